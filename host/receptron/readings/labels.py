"""Finds labels in a column or in files' names, and gives each class one spelling."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import UserError
from .cells import ABSENT
from .matching import Wanted, best_matches, list_columns
from .table import DataFile

Spellings = dict[str, tuple[str, str]]  # by a loose form: the first label, and where it was
USUAL_HEADERS = ("label", "class")
_MAX_CHARS = 100
_DECIMAL = re.compile(r"[+-]?[0-9]+(?:[.,][0-9]+(?:[eE][+-]?[0-9]+)?|[eE][+-][0-9]+)")
# With the apostrophe that keeps a spreadsheet from taking "-ve" for a formula.
_UNPRINTED = re.compile(r"\x1b\[[0-9;]*m|[\0\u200b\ufeff]|^'(?=\s*[-+=@])")
_TAKE_NUMBER = re.compile(r"(?<=[^\d\s_(-])[\s_-]*(\(\d+\)|\d+|\d{4}-?\d\d-?\d\d[\d_ T-]*)$")


def find_label_column(table: DataFile, label: str | None) -> int | None:
    for name in USUAL_HEADERS if label is None else [label]:
        found = best_matches(Wanted(name, optional=True), table.headers)[1]
        if len(found) > 1:
            both = " and ".join(repr(table.headers[c].text) for c in found)
            raise UserError(f"{table.source}: the label '{name}' matches {both}; rename one")
        if found:
            return found[0]
    return None


class LabelFinder:
    """For the files of one fit, which all have a column of labels or all go by their names."""

    def __init__(
        self,
        sources: Sequence[str | Path],
        label: str | None,
        unlabelled: str,
        classes: Sequence[str] = (),
    ) -> None:
        if not sources:
            raise UserError("no data files were given")
        self.header, self._sources, self._label = label or USUAL_HEADERS[0], sources, label
        self._names, self._may_differ = file_labels(sources, classes), bool(unlabelled)
        is_one = len({*self._names}) < 2 and self._names[0] not in classes
        if is_one or label or (unlabelled and unlabelled not in self._names):
            self._names = [label_in_name(own) or unlabelled * (not label) for own in sources]
        self._has_column: list[bool] = []
        self._cleaned: dict[str, str] = {}
        self._spellings: Spellings = {}

    def column(self, table: DataFile, number: int) -> int | None:
        self._has_column.append((at := find_label_column(table, self._label)) is not None)
        if len({*self._has_column}) > 1 and not self._may_differ:
            lacking = self._sources[self._has_column.index(False)]
            raise UserError(f"{lacking} has no column of labels, though other files have one")
        if at is None and not self._names[number]:
            problem = f"{table.source} has no column '{self.header}' of labels. Its columns are"
            advice = "choose one with --label, or give a file for each class"
            raise UserError(f"{problem} {list_columns(table)}; {advice}")
        return at

    def cleaned(self, number: int, cells: Sequence[str], lines: Sequence[int]) -> Iterable[str]:
        """Of some rows of that file. `cells` is empty if it has no column of labels."""
        for cell, line in zip(cells or [self._names[number]] * len(lines), lines, strict=True):
            if cell not in self._cleaned:
                self._cleaned[cell] = clean_label(cell)
                place = f"{self._sources[number]}" + f", line {line}" * bool(cells)
                check_spelling(self._cleaned[cell], place, self._spellings)
            yield self._cleaned[cell]


def label_in_name(source: str | Path) -> str:
    """The label of a file named `<label>.<id>.csv`, as Edge Impulse names them; otherwise ""."""
    start, has_id, _ = Path(source).stem.partition(".")
    return clean_label(start * bool(has_id))


def file_labels(sources: Sequence[str | Path], classes: Sequence[str] = ()) -> list[str]:
    """From names like knock.3.wav, from folders, or from names like knock_3.wav. All the files
    follow one rule: the first that gives only these classes, or else that tells them apart."""
    paths, by_start = [*map(Path, sources)], [*map(label_in_name, sources)]
    by_folder = [clean_label(path.absolute().parent.name) for path in paths]
    by_name = [label_in_name(p) or clean_label(_TAKE_NUMBER.sub("", p.stem)) for p in paths]
    rules = [by_start] * all(by_start) + [by_folder, by_name]
    known = [labels for labels in rules if set(labels) <= set(classes)]
    return next(iter(known + [labels for labels in rules if len(set(labels)) > 1]), by_name)


def clean_label(cell: str) -> str:
    """The label as text, or "" if it is missing. "1" and "1.0" are one label."""
    text = " ".join(_UNPRINTED.sub("", unicodedata.normalize("NFKC", cell).strip()).split())
    if _DECIMAL.fullmatch(text):
        return f"{float(text.replace(',', '.')) + 0.0:.15g}"
    return "" if text.casefold() in ABSENT else text


def check_spelling(label: str, place: str, spellings: Spellings) -> None:
    """Refuses "Dark" beside "dark": that may be a typo or two classes."""
    if len(label) > _MAX_CHARS:
        raise UserError(f"{place}: a label has {len(label):,} characters, over {_MAX_CHARS}")
    if "\ufffd" in label:
        raise UserError(f"{place}: the label {label!r} is not UTF-8; save it as CSV UTF-8")
    other, there = spellings.setdefault(label.casefold().rstrip(".") or label, (label, place))
    if other != label:
        advice = "spell them alike if they are one class, or else rename one"
        raise UserError(f"{place}: the label {label!r} is nearly {other!r} ({there}); {advice}")
