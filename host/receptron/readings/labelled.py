"""Loads labelled recordings whole, for fitting."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..arguments import checks_types
from ..errors import UserError
from .cells import Floats, NumberReader, UnclearNumber
from .clock import find_period_s, label_in_name
from .features import ColumnData, reason_to_ignore
from .headers import Header, identifiers, key
from .labels import USUAL_HEADERS, check_spellings, clean_label, find_label_column
from .lines import Lines
from .matching import Wanted, find_columns, hints
from .table import DataFile, open_table


@dataclass(frozen=True)
class Labelled:
    columns: tuple[str, ...]  # the features' headers, as the first file writes them
    names: tuple[str, ...]  # an identifier for each
    units: tuple[str, ...]
    values: Floats  # rows by features, NaN where a value is missing
    labels: NDArray[np.str_]  # "" where the label is missing
    file_index: NDArray[np.intp]  # each row's place in `sources`
    ignored: dict[str, str]  # header -> why it is not a feature
    period_s: float | None
    label_header: str = USUAL_HEADERS[0]


@dataclass
class _Recording:
    source: str
    period_s: float | None
    label_column: int | None
    chosen: list[int | None]  # each wanted input's column
    columns: dict[int, ColumnData]  # every column but that of the labels
    labels: list[str] = field(default_factory=list)
    first_seen: dict[str, str] = field(default_factory=dict)  # label -> file and line


@checks_types
def load_labelled(
    sources: Sequence[str | Path],
    label: str | None,
    wanted: Sequence[Wanted] | None = None,
    unlabelled: str = "",
) -> Labelled:
    """Reads all the sources. Without `wanted`, every column that holds readings is a feature.

    Labels come from the column `label` ("label" or "class" if None), or else from file names.
    A file with neither is refused, unless `unlabelled` is the label for it.
    """
    if not sources:
        raise UserError("no data files were given")
    files = [_read(source, label, wanted, unlabelled) for source in sources]
    by_name = [file.source for file in files if file.label_column is None]
    if 0 < len(by_name) < len(files) and not unlabelled:
        raise UserError(f"{by_name[0]} has no column of labels, though other files have one")
    check_spellings(seen for file in files for seen in file.first_seen.items())
    if wanted is None:
        headers, values, ignored = _choose_features(files)
        names = identifiers(headers)
    else:
        headers, values, ignored = _take_wanted(files, wanted)
        names = [item.name for item in wanted]
    periods_s = [file.period_s for file in files if file.period_s is not None]
    return Labelled(
        columns=tuple(header.text for header in headers),
        names=tuple(names),
        units=tuple("" if "\ufffd" in header.unit else header.unit for header in headers),
        values=values,
        labels=np.array([text for file in files for text in file.labels], dtype=np.str_),
        file_index=np.repeat(np.arange(len(files)), [len(file.labels) for file in files]),
        ignored=ignored,
        period_s=float(np.median(periods_s)) if periods_s else None,
        label_header=label or USUAL_HEADERS[0],
    )


def _read(
    source: str | Path, label: str | None, wanted: Sequence[Wanted] | None, unlabelled: str
) -> _Recording:
    with open_table(source, [label or USUAL_HEADERS[0], *hints(wanted or [])]) as table:
        at, named = (
            find_label_column(table, label, bool(unlabelled and not label)),
            table.layout.named,
        )
        chosen = [] if wanted is None else find_columns(table, wanted, at)
        if at is not None and at in chosen:
            both = f"column {table.headers[at].text!r} cannot be both the label and an input"
            raise UserError(f"{table.source}: {both}")
        columns = {
            c: ColumnData(
                header, named[c], c == 0, row_names=c == 0 and any(named) and not named[0]
            )
            for c, header in enumerate(table.headers[: table.layout.min_cells])
            if c != at
        }
        file = _Recording(table.source, find_period_s(table), at, chosen, columns)
        used = [c for c in columns if wanted is None or c in chosen]
        reader = table.number_reader(used)
        for lines in table.batches(used if at is None else [*used, at]):
            cells = table.cells(lines)
            for c in used:
                _add_cells(columns[c], c, cells[c], lines, table, reader)
            from_name = [label_in_name(table.source) or unlabelled] * len(lines.texts)
            _add_labels(file, from_name if at is None else cells[at], lines)
    if not file.labels:
        raise UserError(f"{file.source} has a header but no rows of data")
    for c in used:
        columns[c].parts = [np.concatenate(columns[c].parts)]
    return file


def _add_cells(
    column: ColumnData,
    c: int,
    cells: Sequence[str],
    lines: Lines,
    table: DataFile,
    reader: NumberReader,
) -> None:
    values, faults = reader.many(cells)
    column.parts.append(values)
    if not faults:
        return
    texts = {cell for cell, fault in faults.items() if not isinstance(fault, UnclearNumber)}
    column.text_cells += sum(cell in texts for cell in cells)
    if column.fault is None:
        cell, fault = next(iter(faults.items()))
        column.first_text = cell
        column.fault = table.cell_error(lines.numbers[cells.index(cell)], c, cell, fault)


def _add_labels(file: _Recording, cells: Sequence[str], lines: Lines) -> None:
    cleaned: dict[str, str] = {}
    for number, cell in zip(lines.numbers, cells, strict=True):
        if cell not in cleaned:
            cleaned[cell] = clean_label(cell)
            place = file.source if file.label_column is None else f"{file.source}, line {number}"
            file.first_seen.setdefault(cleaned[cell], place)
        file.labels.append(cleaned[cell])


def _take_wanted(
    files: Sequence[_Recording], wanted: Sequence[Wanted]
) -> tuple[list[Header], Floats, dict[str, str]]:
    headers: dict[int, Header] = {}
    blocks, ignored = [], {}
    for file in files:
        blocks.append(np.full((len(file.labels), len(wanted)), np.nan))
        for i, c in enumerate(file.chosen):
            if c is not None and (column := file.columns.get(c)):
                if column.fault:
                    raise column.fault
                headers.setdefault(i, column.header)
                blocks[-1][:, i] = column.parts[0]
        for c, column in file.columns.items():
            if c not in file.chosen:
                ignored[column.header.text] = "not an input"
    found = [headers.get(i, Header("", "", "")) for i in range(len(wanted))]
    return found, np.concatenate(blocks), ignored


def _choose_features(files: Sequence[_Recording]) -> tuple[list[Header], Floats, dict[str, str]]:
    headers, values, ignored = [], [], {}
    for column, owners in _merge_columns(files):
        text = column.header.text
        if reason := reason_to_ignore(column):
            ignored[text] = reason
            continue
        for index, file in enumerate(files):
            if owners.count(index) > 1:
                raise UserError(f"{file.source} has two columns named {text!r}; rename one")
            if index not in owners:
                raise UserError(
                    f"{file.source} has no column {text!r}, which {files[owners[0]].source} has; "
                    "give the files the same columns, or list the inputs in a config"
                )
        headers.append(column.header)
        values.append(np.concatenate(column.parts))
    if not headers:
        reasons = ", ".join(f"{text!r} ({reason})" for text, reason in ignored.items())
        raise UserError(f"{files[0].source} has no column of readings: {reasons or 'only labels'}")
    return headers, np.column_stack(values), ignored


def _merge_columns(files: Sequence[_Recording]) -> list[tuple[ColumnData, list[int]]]:
    """Joins the columns that are headed alike, and lists the files that each came from."""
    merged: dict[str, tuple[ColumnData, list[int]]] = {}
    for index, file in enumerate(files):
        keys = [key(column.header.text) for column in file.columns.values()]
        for column, loose in zip(file.columns.values(), keys, strict=True):
            # "T" and "t", or "x+" and "x-", are two columns when one file has both.
            name = loose if loose and keys.count(loose) == 1 else f"={column.header.text}"
            first, owners = merged.setdefault(name, (column, []))
            owners.append(index)
            if first is not column:
                first.parts += column.parts
                first.text_cells += column.text_cells
                first.first_text = first.first_text or column.first_text
                first.fault = first.fault or column.fault
    return list(merged.values())
