"""Finds a file's labels, and gives each class one spelling."""

import re
import unicodedata
from collections.abc import Iterable

from ..errors import UserError
from .cells import ABSENT, fold
from .clock import label_in_name
from .matching import Wanted, best_matches, list_columns
from .table import DataFile

USUAL_HEADERS = ("label", "class")
_DECIMAL = re.compile(r"[+-]?[0-9]+(?:[.,][0-9]+(?:[eE][+-]?[0-9]+)?|[eE][+-][0-9]+)")
_UNPRINTED = re.compile(r"\x1b\[[0-9;]*m|[\0\u200b\ufeff]")


def find_label_column(table: DataFile, label: str | None, is_optional: bool = False) -> int | None:
    """The column of labels, or None if the file's name is the label."""
    for name in USUAL_HEADERS if label is None else [label]:
        found = best_matches(Wanted(name), table.headers)[1]
        if len(found) > 1:
            both = " and ".join(repr(table.headers[c].text) for c in found)
            raise UserError(f"{table.source}: the label '{name}' matches {both}; rename one")
        if found:
            return found[0]
    if label_in_name(table.source) or is_optional:
        return None
    raise UserError(
        f"{table.source} has no column '{label or USUAL_HEADERS[0]}' of labels. Its columns are "
        f"{list_columns(table)}; choose one of them, or name each file <label>.<id>.csv"
    )


def clean_label(cell: str) -> str:
    """The label as text, or "" if it is missing. "1" and "1.0" are one label."""
    text = " ".join(_UNPRINTED.sub("", unicodedata.normalize("NFKC", cell)).split())
    if _DECIMAL.fullmatch(text):
        return f"{float(text.replace(',', '.')) + 0.0:.15g}"
    return "" if fold(text) in ABSENT else text


def check_spellings(first_seen: Iterable[tuple[str, str]]) -> None:
    """Refuses "Dark" beside "dark": that may be a typo or two classes. Takes (label, place)."""
    spellings: dict[str, tuple[str, str]] = {}
    for label, place in first_seen:
        if "\ufffd" in label:
            raise UserError(f"{place}: the label {label!r} is not UTF-8; save it as CSV UTF-8")
        other, there = spellings.setdefault(label.casefold().rstrip(".") or label, (label, place))
        if other != label:
            raise UserError(
                f"{place}: the label {label!r} is nearly {other!r} ({there}); "
                "spell them alike if they are one class, or else rename one"
            )
