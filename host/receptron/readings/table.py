"""One open data file: its layout, and its rows as cells or as numbers."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError
from .cells import Floats, NotANumber, NumberReader, find_mark, finite, fold
from .dialect import split
from .endings import RECENT_ROWS, check_not_cut, check_not_summary
from .layout import HEAD_LINES, find_layout, is_comment, starts_data
from .lines import Lines, line_error, open_lines, source_name

Columns = list[Sequence[str]]
_SWAP_MARKS = str.maketrans(".,", ",.")
_FILLER_ROWS = 10_000


class DataFile:
    def __init__(
        self, source: str, batches: Iterator[Lines], hints: Collection[str], live: bool
    ) -> None:
        self.source, self._live = source, live
        head, rest = self._read_head(batches)
        self.layout = find_layout(head, source, hints, live)
        self.headers = self.layout.headers
        body = head.only([i for i, n in enumerate(head.numbers) if n >= self.layout.first_line])
        self._batches = chain([body, rest], batches)
        rows = split(self._data_only(body).texts, self.layout.delimiter)
        whole = [self._padded(row) for row in rows if len(row) >= self.layout.min_cells]
        self.sample: Columns = [[row[c] for row in whole] for c in range(len(self.headers))]
        self._first_entity: str | None = None
        self._entities = [c for c, header in enumerate(self.headers) if header.text == "entity_id"]

    def _read_head(self, batches: Iterator[Lines]) -> tuple[Lines, Lines]:
        """Enough lines to find the layout, and any that were read beyond them."""
        head = Lines([], [])
        for batch in batches:
            head = head.then(batch)
            # Of a run of comments, only the last may be a header. The rest must not fill the head.
            comments = [*map(is_comment, head.texts), False]
            head = head.only([i for i, pair in enumerate(pairwise(comments)) if not all(pair)])
            if self._live and starts_data(head.texts):
                break
            if len(head.texts) >= HEAD_LINES:
                if self._live:
                    raise UserError(f"{self.source} has no numbers in its first {HEAD_LINES} lines")
                break
        indices = range(len(head.texts))
        return head.only(indices[:HEAD_LINES]), head.only(indices[HEAD_LINES:])

    def number_reader(self, used: Collection[int]) -> NumberReader:
        """A reader for these columns. If they do not show the decimal mark, the others may."""
        sample = [self.sample[c] for c in used]
        return NumberReader(
            find_mark(sample) or find_mark(self.sample), self.layout.delimiter, sample
        )

    def batches(self, used: Collection[int]) -> Iterator[Lines]:
        """The lines of data. `used` are the columns in which a cut-off value would matter."""
        recent: deque[str] = deque(maxlen=RECENT_ROWS + 1)
        data = filter(lambda lines: lines.texts, map(self._data_only, self._batches))
        held = None
        for lines in data if self._live else self._without_empty_tail(data):
            recent.extend(lines.texts[-RECENT_ROWS - 1 :])
            if lines.unterminated:
                rows = split(list(recent), self.layout.delimiter)
                if len(rows[-1]) - 1 in used and not lines.texts[-1].endswith('"'):
                    check_not_cut(rows, self.source, lines.numbers[-1], self._live)
            if self._live:
                yield lines
                continue
            # One batch is held back, so that a row of totals is refused before it is read.
            if held:
                yield held
            held = lines
        if held:
            rows = split(list(recent), self.layout.delimiter)
            check_not_summary(rows, self.sample[0][:-3], self.source, held.numbers[-1])
            yield held

    def _data_only(self, lines: Lines) -> Lines:
        preamble, joined = self.layout.preamble, "".join(lines.texts)
        suspect = any(mark in joined for mark in ("#", "`", "\ufeff"))
        if not suspect and not any(text in joined for text in preamble):
            return lines
        return lines.where(lambda t: not is_comment(t) and t.lstrip("\ufeff") not in preamble)

    def _without_empty_tail(self, batches: Iterator[Lines]) -> Iterator[Lines]:
        """Rows of bare separators are missing readings, unless no data follows them."""
        delimiter, waiting = self.layout.delimiter, 0
        for lines in batches:
            end = len(lines.texts)
            while end and not lines.texts[end - 1].strip(delimiter + ' "'):
                end -= 1
            while end and waiting:
                count = min(waiting, _FILLER_ROWS)
                filler = delimiter.join(['""'] * len(self.headers))
                yield Lines([lines.numbers[0]] * count, [filler] * count)
                waiting -= count
            if end:
                yield lines if end == len(lines.texts) else lines.only(range(end))
            waiting += len(lines.texts) - end

    def cells(self, lines: Lines) -> Columns:
        """The batch's cells, column by column."""
        rows = split(lines.texts, self.layout.delimiter)
        width, needed = len(self.headers), self.layout.min_cells
        if width > needed or set(map(len, rows)) != {width}:
            for i, row in enumerate(rows):
                if len(row) < needed or "".join(row[needed:]).strip():
                    raise self._shape_error(lines, i, row)
                rows[i] = self._padded(row)
        columns: Columns = list(zip(*rows, strict=True))
        for c in self._entities:
            self._check_one_entity(lines, columns[c])
        return columns

    def _padded(self, row: list[str]) -> list[str]:
        width = len(self.headers)
        return row[:width] + [""] * (width - len(row))

    def _shape_error(self, lines: Lines, at: int, row: list[str]) -> UserError:
        needed = self.layout.min_cells
        if len(row) < needed:
            advice = "the line may be cut off, so complete or delete it"
        elif self.layout.delimiter == ",":
            advice = "give every column a header, and quote any cell that has a comma in it"
        else:
            advice = "give every column a header"
        found = f"{len(row)} cell{'s' * (len(row) != 1)} where {needed} are expected"
        shown = lines.texts[at][:60]
        return line_error(self.source, lines.numbers[at], f"{found} in {shown!r}; {advice}")

    def _check_one_entity(self, lines: Lines, cells: Sequence[str]) -> None:
        """Home Assistant's history puts the readings of all its sensors in one column."""
        if not any(fold(header.text) == "state" for header in self.headers):
            return
        for number, cell in zip(lines.numbers, cells, strict=True):
            self._first_entity = self._first_entity or cell
            if cell and cell != self._first_entity:
                mixed = f"column 'state' mixes {self._first_entity} and {cell}"
                raise line_error(self.source, number, f"{mixed}; give each sensor its own column")

    def numbers(self, lines: Lines, used: Sequence[int], reader: NumberReader) -> Floats:
        """The batch's values, rows by `used`."""
        values = np.empty((len(lines.texts), len(used)))
        rows = None if self._live or self._entities else self._parse_in_bulk(lines, used, reader)
        if rows is not None:
            for i, c in enumerate(used):
                values[:, i] = rows[str(c)]
            return finite(values)
        columns = self.cells(lines)
        for i, c in enumerate(used):
            values[:, i], faults = reader.many(columns[c])
            for cell, fault in faults.items():
                raise self.cell_error(lines.numbers[columns[c].index(cell)], c, cell, fault)
        return values

    def cell_error(self, line: int, column: int, cell: str, fault: NotANumber) -> UserError:
        shown = f"{cell.strip()[:60]!r} in column {self.headers[column].text!r}"
        return line_error(self.source, line, f"{shown} {fault}")

    def _parse_in_bulk(self, lines: Lines, used: Sequence[int], reader: NumberReader) -> Any:
        """A record for each row, from NumPy's C parser, or None unless all are plain numbers."""
        texts, delimiter = lines.texts, self.layout.delimiter
        if reader.mark == "," and delimiter != ",":
            # Swapped, so that a point among decimal commas fails here and is reported there.
            texts = "\n".join(texts).translate(_SWAP_MARKS).split("\n")
        elif not reader.points_are_decimal:
            return None
        # Every column is listed so that NumPy checks the length of each row.
        width = len(self.headers)
        fields = np.dtype([(str(c), "f8" if c in used else "U1") for c in range(width)])
        try:
            rows = np.loadtxt(
                texts, fields, comments=None, delimiter=delimiter, quotechar='"', ndmin=1
            )
        except ValueError:
            return None
        spare = range(self.layout.min_cells, width)
        if len(rows) != len(texts) or any(c in used or rows[str(c)].any() for c in spare):
            return None
        return rows


@contextmanager
def open_table(
    source: str | Path, hints: Collection[str], live: bool = False
) -> Iterator[DataFile]:
    with open_lines(source, live) as batches:
        yield DataFile(source_name(source), batches, hints, live)
