"""What one cell means: a number, a missing value, a time or text."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from .units import UNIT, conversion

Floats = NDArray[np.float64]

SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!")
ABSENT = frozenset(["", "na", "n/a", "<na>", "nan", "null", "unavailable", "unknown"])
ABSENT |= {error.casefold() for error in SPREADSHEET_ERRORS}
# These could name a class, but never a reading. Arduino prints "ovf" for a float out of range.
_NO_READING = ["none", "-", "--", "?", "-nan", "ovf"]
_NO_READING += [sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")]
_WORDS = dict.fromkeys((*ABSENT, *_NO_READING), math.nan)
_WORDS |= {"true": 1.0, "on": 1.0, "false": 0.0, "off": 0.0}
_MARKS = {".": "point", ",": "comma"}

NUMBER = r"[+-]?(?:[0-9]++[.,]?[0-9]*+|[.,][0-9]++)(?:[eE][+-]?[0-9]++)?"
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<g>[., '\u2019])\d{3}(?:(?P=g)\d{3})*(?:[.,]\d+)?")
# A number, perhaps with a unit: one that we know, or after a space, any word.
_READING = re.compile(rf"({NUMBER}|{_GROUPED.pattern})(?: ?({UNIT})| ([^\W\d][\w/]{{0,9}}))?")
_TIME = re.compile(r"\d{1,4}([-/.:])\d\d?\1\d|\d\d?:\d\d|\d\d?[ -][A-Za-z]{3}[ -]\d\d")


def plain(cell: str) -> str:
    """The cell without differences of character width or surrounding space."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell.replace("º", "°")).replace("\u2212", "-")
    return cell.strip()


def reading(cell: str) -> tuple[str, str]:
    """The cell's digits and its unit. Both are empty if it has no number."""
    found = _READING.fullmatch(plain(cell))
    return (found[1], found[3] or found[4] or "") if found else ("", "")


def kind(cell: str) -> str:
    """Gives "number", even for a missing one; "time", "text", or "" if it is empty."""
    if not (text := plain(cell)):
        return ""
    if text.casefold() in _WORDS or _READING.fullmatch(text):
        return "number"
    return "time" if _TIME.match(text) else "text"


def _proven_mark(digits: str) -> str:
    """The decimal mark, if a number shows it for certain: "1,5" does, and "1,500" does not."""
    marks = re.findall("[.,]", digits)
    return marks[-1] if len({*marks}) == 2 or (marks and not _GROUPED.fullmatch(digits)) else ""


def find_mark(columns: Iterable[Sequence[str]]) -> str:
    """The decimal mark that most cells prove, if any does."""
    marks = [_proven_mark(reading(cell)[0]) for column in columns for cell in set(column)]
    return mark if (mark := max(".,", key=marks.count)) in marks else ""


class NumberReader:
    """Reads the numbers of one file, which must keep to one decimal mark."""

    def __init__(self, mark: str, delimiter: str, sample: Sequence[Sequence[str]]) -> None:
        # Spreadsheets use semicolons where the comma is the decimal mark. There, a column of
        # "1.500" and "12" may hold thousands, whereas a logger would have printed "12.000".
        self.mark, self.likely_mark = mark, mark or "."
        for column in sample if delimiter == ";" and not mark else ():
            marks = {re.sub("[^.,]", "", own) for cell in column if (own := reading(cell)[0])}
            if "," in marks or marks == {"", "."}:
                self.likely_mark = ","

    def lenient(self, cell: str) -> float:
        """NaN if it cannot be read."""
        with suppress(ValueError):
            return self.value(cell)
        return math.nan

    def value(self, cell: str, unit: str = "") -> float:
        """In the column's unit, or NaN if it is missing. A ValueError ends a sentence about it."""
        if self.likely_mark == "." and "_" not in cell:  # float() takes "1_0" for 10
            with suppress(ValueError):
                return float(cell)
        if (word := plain(cell).casefold()) in _WORDS:
            return _WORDS[word]
        digits, own = reading(cell)
        if not digits or (own and not unit and not re.fullmatch(UNIT, own)):
            raise ValueError("is not a number; correct it, or leave the cell empty")
        if not re.fullmatch(NUMBER, digits):
            raise ValueError("has a thousands separator; save the numbers without one")
        if not self.mark and (mark := _proven_mark(digits)):
            self.mark = self.likely_mark = mark
        if (other := ".,".replace(self.likely_mark, "")) in digits:
            if _GROUPED.fullmatch(digits):
                doubt = f"may have a thousands separator or a decimal {_MARKS[other]}"
                raise ValueError(f"{doubt}; save it with decimal points and no such separator")
            raise ValueError(f"has a decimal {_MARKS[other]}, unlike the others; use one mark")
        with suppress(ValueError):
            if found := conversion(own or unit, unit or own):
                return float(digits.replace(",", ".")) * found[0] + found[1]
        raise ValueError(f"cannot be converted to the column's {unit}; correct it")
