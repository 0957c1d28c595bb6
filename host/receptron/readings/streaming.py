"""Reads the wanted inputs from files or a pipe, a chunk at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arguments import checks_types
from ..errors import UserError
from .cells import Floats
from .clock import find_period_s
from .matching import Wanted, find_columns, hints
from .table import open_table


@dataclass(frozen=True)
class Chunk:
    values: Floats  # rows by wanted inputs, NaN where a value is missing
    present: tuple[bool, ...]  # whether the file has a column for each wanted input
    source: str
    first_row: int  # counted from 0, among the data rows of its file
    period_s: float | None  # the file's usual time step, if its unit is certain


@checks_types
def stream(
    sources: Sequence[str | Path], wanted: Sequence[Wanted], *, live: bool = False
) -> Iterator[Chunk]:
    """The rows of each source in turn, in bounded memory. "-" is standard input.

    With `live`, each row is a chunk of its own, yielded as soon as its line arrives.
    """
    for source in sources:
        with open_table(source, hints(wanted), live) as table:
            columns = find_columns(table, wanted)
            present = tuple(column is not None for column in columns)
            used = [column for column in columns if column is not None]
            reader, period_s, row = table.number_reader(used), find_period_s(table), 0
            for lines in table.batches(used):
                values = found = table.numbers(lines, used, reader)
                if not all(present):
                    values = np.full((len(found), len(wanted)), np.nan)
                    values[:, np.flatnonzero(present)] = found
                yield Chunk(values, present, table.source, row, period_s)
                row += len(values)
            if not row:
                raise UserError(f"{table.source} has a header but no rows of data")
