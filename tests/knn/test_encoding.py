"""Detection of a text file's encoding, and the options that override it."""

import codecs

import pytest

from knn import read_table
from knn.errors import ParseError
from knn.io.encoding import ENCODING_TITLES, decode_text, get_code_page
from knn.io.formats import parse_content
from knn.progress import run_to_completion

pytest.importorskip("chardet")

POLISH = "długość;gatunek\n1;żółw\n2;łoś\n"


def parse_bytes(content, options={}, **hints):  # noqa: B006
    return run_to_completion(parse_content(content, "a.csv", options, **hints))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_unicode_ignores_the_hints_and_is_not_reported(encoding):
    result = parse_bytes(POLISH.encode(encoding), language="ru", preferred_encoding="cp1251")
    assert result.table.columns[0].name == "długość"
    assert "encoding" not in result.parse_options


@pytest.mark.parametrize(
    ("language", "encoding", "header", "labels"),
    [
        ("", "cp1252", "Größe;Preis;Klasse", ["günstig", "teuer"]),
        ("en-US", "cp1252", "durée;prix;gravité", ["sévère", "légère"]),
        ("it", "cp1252", "età;prezzo;risposta", ["sì", "no"]),
        ("cs-CZ", "cp1250", "délka;cena;barva", ["žlutá", "červená"]),
        ("ru_RU.UTF-8", "cp1251", "длина;цена;вид", ["яблоко", "груша"]),
        ("tr", "cp1254", "ağırlık;fiyat;sınıf", ["şeftali", "çilek"]),  # noqa: RUF001
        ("en", "cp932", "重さ;値段;果物", ["りんご", "みかん"]),
        ("en", "euc_jis_2004", "重さ;値段;果物", ["りんご", "みかん"]),
        ("en", "cp949", "무게;가격;과일", ["사과", "바나나"]),
        ("en", "gb18030", "重量;价格;水果", ["苹果", "香蕉"]),
        ("zh-TW", "big5hkscs", "重量;價格;水果", ["蘋果", "香蕉"]),
    ],
)
def test_language_selects_the_code_page(language, encoding, header, labels):
    unit = " €" * encoding.startswith("cp125")
    text = "\r\n".join([header, *(f"{n},5;{n}2,50{unit};{labels[n % 2]}" for n in range(1, 9))])
    assert decode_text(text.encode(encoding), "a.csv", language=language) == (text, encoding)


def test_script_subtag_takes_precedence_over_the_language():
    assert (get_code_page("sr-Latn-RS"), get_code_page("sr-RS")) == ("cp1250", "cp1251")


def test_accent_late_in_a_file_is_decoded():
    assert decode_text(("1,a\n" * 100_000 + "2,piña").encode(), "a.csv").text.endswith("piña")


def test_second_file_follows_the_preferred_encoding():
    content = POLISH.encode("iso8859-2")
    assert decode_text(content, "a.csv", preferred_encoding="iso8859-2") == (POLISH, "iso8859-2")
    assert decode_text(b"x,k\n1,\xe9t\xe9", "a.csv", preferred_encoding="utf-8").text[-3:] == "été"


def test_forced_encoding_is_reported_by_its_menu_name():
    result = parse_bytes(POLISH.encode("cp1250"), {"encoding": "Windows-1250"})
    assert (result.table.columns[0].name, result.parse_options["encoding"]) == ("długość", "cp1250")
    assert [codecs.lookup(name).name for name in ENCODING_TITLES] == list(ENCODING_TITLES)


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ("utf-8", "not in the encoding utf-8: line 1 has the invalid byte 0xB3"),
        ("klingon", "no encoding 'klingon'"),
        ("base64", "no encoding 'base64'"),
    ],
)
def test_wrong_or_unknown_encoding_is_rejected(encoding, message):
    with pytest.raises(ParseError, match=message):
        parse_bytes(POLISH.encode("cp1250"), {"encoding": encoding})


def test_read_table_follows_the_locale_and_names_its_guess(tmp_path, monkeypatch):
    (path := tmp_path / "a.csv").write_text(POLISH, encoding="cp1250")
    monkeypatch.setenv("LC_ALL", "pl_PL.UTF-8")
    guessed = read_table(path)
    assert guessed.y.tolist() == ["żółw", "łoś"]
    assert "Central European (Windows-1250)" in guessed.notes[0]
    monkeypatch.setenv("LC_ALL", "C")
    forced = read_table(path, encoding="cp1250")
    assert (forced.y.tolist(), forced.notes) == (["żółw", "łoś"], ())
