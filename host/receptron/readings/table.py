"""One open data file: its layout, and its rows as numbers, texts and times."""

import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from .cells import Floats, NumberReader, find_mark, reading
from .checks import RECENT_ROWS, check_not_cut, check_not_summary
from .dialect import split
from .headers import unit_columns
from .layout import find_layout, is_comment
from .lines import Batches, Lines, line_error, open_lines
from .wrappers import has_a_row, unwrapped

HEAD_LINES = 200

Texts = dict[int, Sequence[str]]
_SWAP_MARKS = str.maketrans(".,", ",.")


class DataFile:
    def __init__(self, source: str, batches: Batches, hints: Collection[str], live: bool) -> None:
        self.source, self._live = source, live
        head, batches = unwrapped(*self._read_head(batches, hints), source, live)
        self.layout = find_layout(head.where(str.strip), source, hints)
        self.headers = self.layout.headers
        body = head.only([i for i, n in enumerate(head.numbers) if n >= self.layout.first_line])
        self.head, self._batches = self._data_only(body), chain([body], batches)
        rows = [*map(self._padded, split(self.head.texts, self.layout.delimiter))]
        self.sample = [[row[c] for row in rows] for c in range(len(self.headers))]
        self._unit_columns = unit_columns(self.headers, self.sample)
        # A unit in the cells outranks the header's.
        for c, cells in enumerate(self._with_units(self.sample)):
            units = [unit for digits, unit in map(reading, cells[:20]) if digits]
            if 2 * units.count("") < len(units):
                self.headers[c] = self.headers[c]._replace(unit=max(units, key=units.count))

    def _with_units(self, columns: Sequence[Sequence[str]]) -> list[Sequence[str]]:
        found = list(columns)
        for c, at in self._unit_columns.items():
            pairs = zip(columns[c], columns[at], strict=True)
            found[c] = [f"{own} {unit}" if re.search(r"\d *$", own) else own for own, unit in pairs]
        return found

    def _read_head(self, batches: Batches, hints: Collection[str]) -> tuple[Lines, Batches]:
        """Enough lines to find the layout, and the rest."""
        head = Lines([], [])
        for batch in batches:
            head = head.then(batch)
            # Of a run of comments, only the last may be a header. The rest must not fill the head.
            comments = [*(is_comment(text, True) for text in head.texts), False]
            head = head.only([i for i, pair in enumerate(pairwise(comments)) if not all(pair)])
            is_ready = self._live and has_a_row(head, self.source, hints)
            if is_ready or len(head.texts) >= HEAD_LINES:
                break
        places = range(len(head.texts))
        return head.only(places[:HEAD_LINES]), chain([head.only(places[HEAD_LINES:])], batches)

    def number_reader(self, used: Collection[int]) -> NumberReader:
        """A reader for these columns. If they do not show the decimal mark, the others may."""
        sample = [self.sample[c] for c in used]
        mark = find_mark(sample) or find_mark(self.sample)
        return NumberReader(mark, self.layout.delimiter, sample)

    def batches(self, used: Collection[int]) -> Batches:
        """The lines of data. `used` are the columns in which a cut-off value would matter."""
        recent: deque[str] = deque(maxlen=RECENT_ROWS + 1)
        delimiter, held = self.layout.delimiter, Lines([], [])
        for lines in filter(lambda lines: lines.texts, map(self._data_only, self._batches)):
            recent.extend(lines.texts[-RECENT_ROWS - 1 :])
            rows = split(list(recent), delimiter) if lines.unterminated else []
            if rows and len(rows[-1]) - 1 in used and not recent[-1].endswith('"'):
                check_not_cut(rows, self.source, lines.numbers[-1], self._live)
            if self._live:
                yield lines
            # A batch is held back, since the file may end in totals or in rows of bare separators.
            elif held.texts and any(text.strip(delimiter + ' "') for text in lines.texts):
                yield held
                held = lines
            else:
                held = held.then(lines)
        filled = [i for i, text in enumerate(held.texts) if text.strip(delimiter + ' "')]
        if filled:
            last_rows = split([held.texts[i] for i in filled[-RECENT_ROWS:]], delimiter)
            firsts = self.sample[0][:-3] + [row[0] for row in last_rows]
            check_not_summary(firsts, self.source, held.numbers[filled[-1]])
            yield held.only(range(filled[-1] + 1))

    def _data_only(self, lines: Lines) -> Lines:
        skipped, joined = self.layout.preamble, "".join(lines.texts)
        if all(lines.texts) and not any(text in joined for text in ("#", "`", *skipped)):
            return lines
        lines = lines.where(lambda text: text and text.lstrip("\ufeff") not in skipped)
        return lines.where(lambda text: not is_comment(text, self.layout.kinds[:1] == ["text"]))

    def read(
        self, lines: Lines, used: Sequence[int], reader: NumberReader, as_text: Collection[int] = ()
    ) -> tuple[Floats, Texts]:
        """The batch's values, rows by `used`; and the cells of some other columns."""
        if records := self._in_bulk(lines, used, reader, as_text):
            values = np.array([records[c] for c in used], float)
            texts: Texts = {c: records[c].tolist() for c in as_text}
        else:
            cells = self._cells(lines)
            values = np.array([self._numbers(lines, c, cells[c], reader) for c in used], float)
            texts = {c: cells[c] for c in as_text}
        values[np.isinf(values)] = np.nan  # no sensor reads that
        return values.reshape(len(used), len(lines.texts)).T, texts

    def _numbers(self, lines: Lines, c: int, cells: Sequence[str], reader: NumberReader) -> Floats:
        found, header = dict.fromkeys(cells, 0.0), self.headers[c]
        try:
            for cell in found:
                found[cell] = reader.value(cell, header.unit)
        except ValueError as fault:
            problem = f"{cell.strip()[:60]!r} in column {header.text!r} {fault}"
            raise line_error(self.source, lines.numbers[cells.index(cell)], problem) from None
        return np.fromiter(map(found.__getitem__, cells), float)

    def _padded(self, row: list[str]) -> list[str]:
        return row[: len(self.headers)] + [""] * (len(self.headers) - len(row))

    def _cells(self, lines: Lines) -> list[Sequence[str]]:
        rows, width = split(lines.texts, self.layout.delimiter), len(self.headers)
        for i, row in enumerate(rows if set(map(len, rows)) != {width} else ()):
            is_short = "number" in self.layout.kinds[len(row) :] and any(row)
            if is_short or re.search(r"\d", "".join(row[width:])):
                advice = "complete or delete it" if is_short else "quote cells with a separator"
                found = f"{len(row)} cell(s) where {width} are expected in {lines.texts[i][:60]!r}"
                raise line_error(self.source, lines.numbers[i], f"{found}; {advice}")
            rows[i] = self._padded(row)
        return self._with_units([*zip(*rows, strict=True)])

    def _in_bulk(
        self, lines: Lines, used: Sequence[int], reader: NumberReader, as_text: Collection[int]
    ) -> dict[int, Any]:
        """Each column, from NumPy's C parser. It is empty unless all the numbers are plain."""
        texts, delimiter, width = lines.texts, self.layout.delimiter, len(self.layout.kinds)
        has_commas = reader.likely_mark == ","
        if has_commas:  # swapped, so that a point among them fails here and is reported there
            texts = "\n".join(texts).translate(_SWAP_MARKS).split("\n")
        spoils_text = as_text and (has_commas or {*used} & {*as_text} or ' "' in "".join(texts))
        is_odd = self._live or self._unit_columns or (has_commas and delimiter == ",")
        if spoils_text or is_odd or max([0, *used, *as_text]) >= width:
            return {}
        # Every column is listed so that NumPy checks the length of each row.
        kinds = dict.fromkeys(used, "f8") | dict.fromkeys(as_text, "O")
        fields, gap = [(str(c), kinds.get(c, "U1")) for c in range(width)], delimiter.strip(" ")
        with suppress(ValueError):
            rows = np.loadtxt(texts, fields, None, gap or None, ndmin=1, quotechar='"')
            has_spare = any(rows[name].any() for name, _ in fields[len(self.headers) :])
            if len(rows) == len(texts) and not has_spare:
                return {c: rows[str(c)] for c in range(width)}
        return {}


@contextmanager
def open_table(
    source: str | Path, hints: Collection[str], live: bool = False
) -> Iterator[DataFile]:
    name = "standard input" if source == "-" else str(source)
    with open_lines(source, name, live) as batches:
        yield DataFile(name, batches, hints, live)
