"""Character encoding detection."""

import codecs
import locale
import os
import re
from typing import NamedTuple

from knn.errors import InputError, ParseError

ENCODING_TITLES = {
    "cp1252": "Western (Windows-1252)",
    "mac-roman": "Western (Mac Roman)",
    "cp850": "Western (DOS 850)",
    "cp1250": "Central European (Windows-1250)",
    "iso8859-2": "Central European (ISO 8859-2)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp874": "Thai (Windows-874)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp932": "Japanese (Shift JIS)",
    "euc_jis_2004": "Japanese (EUC-JP)",
    "cp949": "Korean (Windows-949)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "big5hkscs": "Traditional Chinese (Big5)",
    "utf-8": "Unicode (UTF-8)",
}
"""The encodings to offer in a menu, by the name of their Python codec."""

# A table has too little prose to tell one single-byte code page from another, so only that of the
# user's language is a candidate. Multi-byte encodings have a structure that identifies them.
UNICODE_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
MULTI_BYTE_ENCODINGS = ("cp932", "euc_jis_2004", "cp949", "gb18030", "big5hkscs")
DEFAULT_CODE_PAGE = "cp1252"
ASCII_SAMPLE_SIZE = 1 << 16
"""All candidates decode ASCII alike, so a sample suffices to tell it from binary content."""
LANGUAGES_BY_CODE_PAGE = {
    "cp1250": ("bs", "cs", "hr", "hu", "pl", "ro", "sk", "sl", "sq", "sr-latn"),
    "cp1251": ("be", "bg", "kk", "ky", "mk", "mn", "ru", "sr", "tg", "tt", "uk"),
    "cp1253": ("el",),
    "cp1254": ("az", "tr", "uz"),
    "cp1255": ("he", "yi"),
    "cp1256": ("ar", "fa", "ur"),
    "cp1257": ("et", "lt", "lv"),
    "cp1258": ("vi",),
    "cp874": ("th",),
    "cp932": ("ja",),
    "cp949": ("ko",),
    "gb18030": ("zh",),
}


class DecodedText(NamedTuple):
    text: str
    encoding: str
    """Empty if the text was detected as Unicode."""


def decode_text(
    content: bytes, name: str, encoding: str = "", language: str = "", preferred_encoding: str = ""
) -> DecodedText:
    """Decode the `content` of the file `name` with `encoding`, or else with the detected one.

    `language` is a tag such as "pl-PL". `preferred_encoding` applies if the text is not Unicode.
    """
    if encoding:
        return _decode_strictly(content, name, encoding)
    import chardet  # Imported late because the page downloads it on first use.

    code_page = get_code_page(language)
    is_ascii = content.isascii() and b"\0" not in content
    detected = chardet.detect(
        content,
        max_bytes=ASCII_SAMPLE_SIZE if is_ascii else len(content) + 1,
        include_encodings=(*UNICODE_ENCODINGS, code_page, *MULTI_BYTE_ENCODINGS),
        no_match_encoding=code_page,
        prefer_superset=False,
        compat_names=False,
    )["encoding"]
    if detected is None:
        problem = "is neither text nor a workbook. Use CSV, TSV, ARFF, xlsx, xls or ods."
        raise ParseError(f"{name} {problem}", f"It {problem}")
    if detected in UNICODE_ENCODINGS:
        return DecodedText(content.decode(detected, errors="replace"), "")
    if preferred_encoding and preferred_encoding not in UNICODE_ENCODINGS:
        detected = preferred_encoding
    return DecodedText(content.decode(detected, errors="replace"), detected)


def _decode_strictly(content: bytes, name: str, encoding: str) -> DecodedText:
    try:
        return DecodedText(content.decode(encoding), codecs.lookup(encoding).name)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        problem = (
            f"is not in the encoding {encoding}: line {line:,} has the invalid byte "
            f"0x{content[error.start]:02X}. Choose another encoding."
        )
        raise ParseError(f"{name} {problem}", f"It {problem}") from error
    except (LookupError, ValueError) as error:
        choices = ", ".join(ENCODING_TITLES)
        raise InputError(f"There is no encoding {encoding!r}; choose from {choices}.") from error


def get_code_page(language: str) -> str:
    """Return the code page in which Windows saves text for a tag such as "pl-PL" or "pl_PL"."""
    subtags = re.split(r"[-_.]", language.lower())
    code_pages = {tag: page for page, tags in LANGUAGES_BY_CODE_PAGE.items() for tag in tags}
    return code_pages.get("-".join(subtags[:2])) or code_pages.get(subtags[0], DEFAULT_CODE_PAGE)


def get_locale_language() -> str:
    """Return the user's locale name, such as "pl_PL.UTF-8", even if it is not installed."""
    if name := os.environ.get("LC_ALL") or os.environ.get("LANG"):
        return name
    return locale.normalize(locale.setlocale(locale.LC_CTYPE).partition("_")[0])  # "Polish_Poland"
