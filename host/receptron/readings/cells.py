"""What one cell means: a number, a missing value or text."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!")
ABSENT = frozenset(
    ["", "na", "n/a", "<na>", "nan", "null", "unavailable", "unknown"]
    + [error.casefold() for error in SPREADSHEET_ERRORS]
)
# These could name a class, but never a reading. Arduino prints "ovf" for a float out of range.
_NO_READING = ("none", "-", "--", "?", "-nan", "inf", "+inf", "-inf", "infinity", "-infinity")
_WORDS = dict.fromkeys((*ABSENT, *_NO_READING, "ovf"), math.nan)
_WORDS |= {"true": 1.0, "on": 1.0, "false": 0.0, "off": 0.0}

_NUMBER = re.compile(r"[+-]?(?:[0-9]++[.,]?[0-9]*+|[.,][0-9]++)(?:e[+-]?[0-9]++)?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([., '\u2019])[0-9]{3}(?:\1[0-9]{3})*(?:[.,][0-9]+)?")
_ACCOUNTING = re.compile(r"\([0-9.,]+\)|[0-9.,]+-")
_MARK_NAMES = {".": "point", ",": "comma"}


class NotANumber(ValueError):
    """A cell cannot be read as a number. The text completes a sentence about the cell."""


class UnclearNumber(NotANumber):
    """A cell is surely meant as a number, but is written in a way that we will not guess at."""


def fold(cell: str) -> str:
    """The cell without differences of case, character width or surrounding space."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    return cell.strip().casefold()


def is_number(cell: str) -> bool:
    text = fold(cell)
    return bool(_NUMBER.fullmatch(text) or _GROUPED.fullmatch(text))


def is_value(cell: str) -> bool:
    """Whether the cell holds a number or a word that stands for one. Empty is not a value."""
    return bool(cell.strip()) and (fold(cell) in _WORDS or is_number(cell))


def is_text(cell: str) -> bool:
    return bool(cell.strip()) and not is_value(cell)


def _proven_mark(text: str) -> str | None:
    """The decimal mark, if a folded cell shows it for certain: "1,5" does, "1,500" does not."""
    if _NUMBER.fullmatch(text):
        return None if _GROUPED.fullmatch(text) else next((m for m in ".," if m in text), None)
    if _GROUPED.fullmatch(text) and "." in text and "," in text:
        return max(".,", key=text.rfind)
    return None


def find_mark(columns: Iterable[Sequence[str]]) -> str | None:
    """The decimal mark that most cells prove, if any does."""
    marks = [_proven_mark(fold(cell)) for column in columns for cell in set(column)]
    mark = max(".,", key=marks.count)
    return mark if mark in marks else None


class NumberReader:
    """Reads the numbers of one file, which must keep to one decimal mark."""

    def __init__(self, mark: str | None, delimiter: str, sample: Sequence[Sequence[str]]) -> None:
        # Spreadsheets use semicolons where the comma is the decimal mark. There, a column of
        # "1.500" and "12" may hold thousands, whereas a logger would have printed "12.000".
        self._semicolons = delimiter == ";"
        commas = any("," in cell and is_number(cell) for column in sample for cell in column)
        self.mark = mark or ("," if self._semicolons and commas else None)
        self._doubt_points = self._semicolons and any(
            any(cell.strip().lstrip("-").isdigit() for cell in column)
            and any("." in cell and is_number(cell) for cell in column)
            for column in sample
        )

    @property
    def points_are_decimal(self) -> bool:
        return self.mark == "." or (self.mark is None and not self._doubt_points)

    def one(self, cell: str) -> float:
        """The cell's value, or NaN if it is missing."""
        text = fold(cell)
        if text in _WORDS:
            return _WORDS[text]
        if not _NUMBER.fullmatch(text):
            if _GROUPED.fullmatch(text):
                raise UnclearNumber("has a thousands separator; save the numbers without one")
            if _ACCOUNTING.fullmatch(text):
                raise UnclearNumber("is not a number; write a minus sign in front")
            raise NotANumber("is not a number; correct it, or leave the cell empty")
        if mark := next((mark for mark in ".," if mark in text), None):
            self._check_mark(text, mark)
        value = float(text.replace(",", "."))
        return value if math.isfinite(value) else math.nan

    def _check_mark(self, text: str, mark: str) -> None:
        self.mark = self.mark or _proven_mark(text)
        if mark == self.mark:
            return
        if self.mark is None and (self.points_are_decimal if mark == "." else self._semicolons):
            return
        if self.mark is None or _GROUPED.fullmatch(text):
            raise UnclearNumber(
                f"may have a thousands separator or a decimal {_MARK_NAMES[mark]}; "
                "save the file with commas between cells, decimal points and no thousands separator"
            )
        raise UnclearNumber(
            f"has a decimal {_MARK_NAMES[mark]}, but other numbers have a decimal "
            f"{_MARK_NAMES[self.mark]}; use one mark throughout"
        )

    def many(self, cells: Sequence[str]) -> tuple[Floats, dict[str, NotANumber]]:
        """A column's values, and its unreadable cells in order of appearance, which give NaN."""
        # Python's float() would take "1_0" for 10.
        if self.points_are_decimal and "_" not in "".join(cells):
            try:
                plain = list(map(_WORDS.get, cells, cells))
                return finite(np.array(plain, dtype=np.float64)), {}
            except ValueError:
                pass
        values = dict.fromkeys(cells, math.nan)
        faults = {}
        for cell in values:
            try:
                values[cell] = self.one(cell)
            except NotANumber as fault:
                faults[cell] = fault.with_traceback(None)
        return np.array([values[cell] for cell in cells], dtype=np.float64), faults


def finite(values: Floats) -> Floats:
    """Marks infinities as missing, in place: no sensor reads one."""
    values[np.isinf(values)] = np.nan
    return values
