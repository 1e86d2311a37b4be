"""Column types and roles that a file declares, and the header rows in which Orange does so."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from knn.table.model import Column, DeclaredRole, normalize_text

ORANGE_CATEGORICAL_TYPES = {"d", "discrete", "s", "string", "text"}
ORANGE_TYPES = {"", "c", "continuous", "t", "time", *ORANGE_CATEGORICAL_TYPES}
ORANGE_ROLES: dict[str, DeclaredRole] = {
    **dict.fromkeys(("c", "class"), "label"),
    **dict.fromkeys(("m", "meta", "i", "ignore", "w", "weight"), "metadata"),
}
ORANGE_WORD = re.compile(r"(?:\\ |\S)+")
ORANGE_PREFIX = re.compile(r"(?=\w)([cmiw]?)([CDST]?)([cmiw]?)#(\S.*)")


class Declaration(NamedTuple):
    is_categorical: bool = False
    role: DeclaredRole = ""
    categories: tuple[str, ...] = ()
    """Values that are never missing, even if they are spelled like NA."""

    def apply_to_column(self, column: Column) -> Column:
        tokens = set(column.missing_tokens) - (set(map(normalize_text, self.categories)) - {"?"})
        column = replace(column, is_categorical=self.is_categorical, declared_role=self.role)
        return replace(column, missing_tokens=tuple(sorted(tokens)))


def parse_orange_rows(types: Sequence[str], flags: Sequence[str]) -> list[Declaration]:
    """Return what the second and third rows of a file declare, or [] if they are data."""
    width = max(len(types), len(flags))
    types, flags = ([*map(str.strip, row), *[""] * (width - len(row))] for row in (types, flags))
    declarations = []
    for type_name, flag_list in zip(types, flags, strict=True):
        # In place of a type, a column may list its values. A flag such as unit=mm is a comment.
        values = [word.replace("\\ ", " ") for word in ORANGE_WORD.findall(type_name)]
        flag_names = [word for word in ORANGE_WORD.findall(flag_list) if "=" not in word]
        is_list = len(values) > 1
        if not (is_list or type_name in ORANGE_TYPES) or set(flag_names) - ORANGE_ROLES.keys():
            return []
        role = ORANGE_ROLES[flag_names[0]] if flag_names else ""
        if type_name in ("s", "string", "text"):
            role = role or "metadata"
        is_categorical = is_list or type_name in ORANGE_CATEGORICAL_TYPES
        declarations.append(Declaration(is_categorical, role, tuple(values) * is_list))
    has_class = "class" in flags and "" in flags
    has_keyword = has_class or not {"continuous", "discrete"}.isdisjoint(types)
    # Rows of single letters could be data, but then the third would not have blanks.
    has_letters = set(types) <= ORANGE_TYPES and sum(map(bool, types)) > 1 and "" in flags
    return declarations if has_keyword or has_letters else []


def parse_orange_prefixes(names: Sequence[str]) -> tuple[list[str], list[Declaration]]:
    """Split names such as "cD#species" into plain names and declarations, if they are Orange's."""
    plain_names, declarations, prefix_count = [], [], 0
    for name in names:
        match = ORANGE_PREFIX.fullmatch(name)
        flag, type_name, late_flag, name = match.groups() if match else ("", "", "", name)
        role = ORANGE_ROLES.get(flag or late_flag, "metadata" if type_name == "S" else "")
        plain_names.append(name)
        declarations.append(Declaration(type_name in ("D", "S"), role))
        prefix_count += bool(match)
    # A single name such as C#Score is no evidence.
    is_orange = prefix_count > 1 or any(declaration.role for declaration in declarations)
    return (plain_names, declarations) if is_orange else (list(names), [])
