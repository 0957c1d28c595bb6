"""Reads the wanted inputs from files or a pipe, a chunk at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arguments import checks_types
from ..errors import UserError
from .cells import Floats
from .checks import check_one_sensor, sensor_columns
from .clock import Clock, pace
from .matching import Wanted, converter, find_columns
from .table import DataFile, open_table


@dataclass(frozen=True)
class Chunk:
    values: Floats  # rows by wanted inputs, NaN where a value is missing
    present: tuple[bool, ...]  # whether the file has a column for each wanted input
    source: str
    first_row: int  # counted from 0, among the data rows of its file
    period_s: float | None  # the file's usual time step, if its unit is certain
    is_uneven: bool  # whether its steps often differ from that
    lines: Sequence[int]  # each row's number in the file
    times_s: Floats | None  # each row's, if they were asked for
    labels: Sequence[str]  # the same


@checks_types
def stream(
    sources: Sequence[str | Path], wanted: Sequence[Wanted], live: bool = False, timed: bool = False
) -> Iterator[Chunk]:
    """The rows of each source in turn, in bounded memory. "-" is standard input.

    With `live`, each row is a chunk of its own, yielded as soon as its line arrives.
    """
    for source in sources:
        with open_table(source, [item.column or item.name for item in wanted], live) as table:
            yield from chunks(table, wanted, find_columns(table, wanted), timed=timed)


def chunks(
    table: DataFile,
    wanted: Sequence[Wanted],
    columns: Sequence[int | None],
    label: int | None = None,
    timed: bool = False,
) -> Iterator[Chunk]:
    found = {i: c for i, c in enumerate(columns) if c is not None}
    used, present = [*found.values()], tuple(c is not None for c in columns)
    scales = {i: converter(table, wanted[i], c) for i, c in found.items()}
    reader, row, clock = table.number_reader(used), 0, Clock(table)
    steps = pace(Clock(table).times_s(table.head, dict(enumerate(table.sample))))
    sensors = {*sensor_columns(table.layout, table.sample, used)} - {label}
    as_text = {*sensors, *([] if label is None else [label]), *clock.columns * timed}
    for lines in table.batches([*used, *as_text]):
        numbers, texts = table.read(lines, used, reader, as_text)
        values = np.full((len(numbers), len(wanted)), np.nan)
        for own, (i, (factor, offset)) in zip(numbers.T, scales.items(), strict=True):
            # Rounded, or 32 °F would fall just outside a range that starts at 0 °C.
            values[:, i] = (own * factor + offset).round(7) if offset else own * factor
        for c in sensors:
            check_one_sensor(table.sample[c][0], texts[c], table.source, lines)
        times_s = clock.rising_s(lines, texts) if timed else None
        labels = () if label is None else texts[label]
        yield Chunk(values, present, table.source, row, *steps, lines.numbers, times_s, labels)
        row += len(values)
    if not row:
        raise UserError(f"{table.source} has a header but no rows of data")
