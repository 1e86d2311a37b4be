"""Make column names unique, and recognize those that imply a role."""

import re
from collections.abc import Iterable
from enum import IntEnum
from unicodedata import normalize


def _parse_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words are compared in lowercase, and without accents.
EXPLICIT_LABEL_WORDS = _parse_words("label labels target etiqueta etichetta rotulo 标签 ラベル")
CLASS_WORDS = _parse_words("class classe clase klasse klasa класс 类别 クラス")
CLASS_NAMES = CLASS_WORDS | _parse_words(
    "species variety cultivar quality result resultat resultado ergebnis especie espece specie"
)
OUTCOME_WORDS = _parse_words("""
    outcome diagnosis diagnostico diagnose classification verdict esito survived died churn churned
    attrition exited fraud fraudulent defaulted spam purchased approved admitted responded failed
    failure falha falhou fallo panne ausfall
""")
WEAK_LABEL_WORDS = _parse_words(
    "y type kind category group grade status decision response default risk tipo categoria"
)
NEUTRAL_LABEL_WORDS = _parse_words("target outcome quality result resultat resultado ergebnis")
"""Label words that suit a measurement as well as they suit classes."""
TARGET_WORDS = _parse_words("""
    target response output price cost charges sales revenue profit salary wage rent yield value
    prix preis precio preco prezzo salaire salario gehalt
""")
ATTRIBUTE_WORDS = _parse_words("""
    sex gender sexe sexo geschlecht age year month week day weekday hour date city country region
    site color colour department batch fold split
""")
IDENTIFIER_WORDS = _parse_words("id uid uuid guid identifier identifiant identificador kennung")
COUNTER_NAMES = _parse_words("index idx row rownames rowid obs serial sno unnamed")
NUMBER_WORDS = _parse_words("no nr num number numero nummer code codigo codice key номер")
NUMBER_COMPOUND = re.compile(r".*(nummer|编号|序号|番号|번호)|.{3,}[^aiou]id")
COUNT_WORDS = _parse_words("of de di d du da von")
NOTE_WORDS = _parse_words(
    "note notes remark remarks comment comments commentaire remarque bemerkung observaciones"
)
ROW_NAME_WORDS = _parse_words("name names surname title nom nome nombre naam имя 名前 氏名 姓名")


class LabelHint(IntEnum):
    """How strongly a column's name suggests that it is the label."""

    NONE = 0
    WEAK = 1
    """As "type" or "status", which many features are called too."""
    COMPOUND = 2
    """As "fruit_label" or "ticket class"."""
    CLASS = 3
    OUTCOME = 4
    EXPLICIT = 5


def make_names_unique(names: Iterable[str]) -> list[str]:
    """An empty name becomes "column 5", and the second "x" becomes "x (2)"."""
    names_by_key: dict[str, str] = {}
    copy_counts: dict[str, int] = {}
    for position, original in enumerate(names, start=1):
        name = stem = original or f"column {position}"
        key = stem.casefold()
        while name.casefold() in names_by_key:
            copy_counts[key] = copy_counts.get(key, 1) + 1
            name = f"{stem} ({copy_counts[key]})"
        names_by_key[name.casefold()] = name
    return list(names_by_key.values())


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column \d+", name))


def _split_words(name: str) -> list[str]:
    """Split a name such as "PassengerId" or "N° client" into lowercase words without accents."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    name = re.sub(r"#|№|\b[nN]\.?[°º]", " no ", name)
    name = normalize("NFC", re.sub("[\u0300-\u036f]", "", normalize("NFD", name)))
    return re.findall(r"[^\W_]+", name.casefold())


def get_label_hint(name: str) -> LabelHint:
    if not (words := _split_words(name)):
        return LabelHint.NONE
    *modifiers, noun = words
    if modifiers in ([], ["is"], ["has"], ["class"], ["target"]):
        for hint, nouns in (
            (LabelHint.EXPLICIT, EXPLICIT_LABEL_WORDS),
            (LabelHint.OUTCOME, OUTCOME_WORDS),
            (LabelHint.CLASS, CLASS_NAMES),
        ):
            if noun in nouns:
                return hint
    if noun in EXPLICIT_LABEL_WORDS or noun in CLASS_WORDS:
        return LabelHint.COMPOUND
    is_weak = noun in WEAK_LABEL_WORDS or noun in OUTCOME_WORDS or noun in CLASS_NAMES
    return LabelHint.WEAK if is_weak else LabelHint.NONE


def is_label_name(name: str) -> bool:
    return get_label_hint(name) >= LabelHint.COMPOUND


def is_class_name(name: str) -> bool:
    """Whether `name` says that a column holds classes, as "species" does and "target" does not."""
    return is_label_name(name) and NEUTRAL_LABEL_WORDS.isdisjoint(_split_words(name)[-1:])


def is_target_name(name: str) -> bool:
    """Whether `name` is that of an amount which is often predicted, such as "sale price"."""
    return not TARGET_WORDS.isdisjoint(_split_words(name)[-1:])


def is_bare_label_word(name: str) -> bool:
    """Whether `name` has a label hint and no modifier: "status", but not "marital status"."""
    return len(_split_words(name)) == 1 and bool(get_label_hint(name))


def is_attribute_name(name: str) -> bool:
    """Whether `name` is that of a category which is seldom predicted, such as "sex" or "year"."""
    return not ATTRIBUTE_WORDS.isdisjoint(_split_words(name)[-1:])


def is_flag_name(name: str) -> bool:
    return _split_words(name)[:1] in (["is"], ["has"])


def is_identifier_name(name: str) -> bool:
    words = _split_words(name)
    return not IDENTIFIER_WORDS.isdisjoint(words[:1] + words[-1:])


def is_counter_name(name: str) -> bool:
    """Whether `name` is like "index" or "order number", and not a count like "number of rooms"."""
    words = [word for word in _split_words(name) if not word.isdecimal()]
    if not words:
        return not name.strip()
    if not ATTRIBUTE_WORDS.isdisjoint(words):
        return False
    if "".join(words) in COUNTER_NAMES or NUMBER_COMPOUND.fullmatch(words[-1]):
        return True
    # In English, a leading "num" or "number" introduces a count.
    has_prefix = words[0] in NUMBER_WORDS - {"num", "number"} and COUNT_WORDS.isdisjoint(words)
    return has_prefix or words[-1] in NUMBER_WORDS


def is_key_name(name: str) -> bool:
    return is_identifier_name(name) or is_counter_name(name)


def is_note_name(name: str) -> bool:
    words = _split_words(name)
    # "Note" alone is a grade in French and German.
    return words != ["note"] and not NOTE_WORDS.isdisjoint(words[-1:])


def is_row_name_title(name: str) -> bool:
    return not ROW_NAME_WORDS.isdisjoint(_split_words(name))
