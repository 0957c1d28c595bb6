"""Files in which each row is a window of samples, with its channels in turn, as NanoEdge AI has."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from receptron_fw.spectra_layout import MIN_SLICE_FRAMES

from ..errors import UserError
from ..plan import Plan
from ..readings import Labelled, Wanted
from ..readings.labels import LabelFinder
from ..readings.streaming import chunks
from ..readings.table import open_table
from .takes import Take, table_takes
from .waves import wave_inputs


class Buffers(NamedTuple):
    data: Labelled
    """A row for each sample. Its `file_index` counts stretches that have no gap."""
    sources: list[str]
    """Of each stretch."""
    window_frames: int

    def takes(self, plan: Plan) -> list[Take]:
        names = tuple(input_.name for input_ in wave_inputs(plan))
        if len(names) != len(self.data.names):
            raise UserError(f"the config has {len(names)} signal(s); give --channels that number")
        return table_takes(plan, replace(self.data, names=names), self.sources)


def load_buffers(
    sources: Sequence[str | Path], label: str | None, channel_count: int, unlabelled: str = ""
) -> Buffers:
    """Rows that are too short for a spectrum are taken to follow each other, and are joined."""
    finder, blocks, labels, origins = LabelFinder(sources, label, unlabelled), [], list[str](), []
    for number, source in enumerate(sources):
        with open_table(source, [finder.header]) as table:
            at, kinds = finder.column(table, number), table.layout.kinds
            used = [c for c, own in enumerate(kinds) if own == "number" and c != at]
            used = [c for c in used if not table.headers[c].is_clock]
            if not used or len(used) % channel_count:
                problem = f"{source} has {len(used):,} numbers in a row"
                raise UserError(
                    f"{problem}, which is not whole samples of {channel_count} channels"
                )
            for chunk in chunks(table, [Wanted("", "")] * len(used), used, at):
                blocks.append(chunk.values)
                labels += finder.cleaned(number, chunk.labels, chunk.lines)
                origins += [number] * len(chunk.values)
            if blocks[-1].shape[1] != blocks[0].shape[1]:
                raise UserError(f"the rows of {source} are not as long as those of {sources[0]}")
    frames = blocks[0].shape[1] // channel_count
    is_joined = frames < MIN_SLICE_FRAMES
    names = tuple("xyz"[n] if channel_count <= 3 else f"x{n + 1}" for n in range(channel_count))
    data = Labelled(
        columns=names,
        names=names,
        units=("",) * channel_count,
        values=np.concatenate(blocks).reshape(-1, channel_count),
        labels=np.repeat(labels, frames),
        file_index=np.repeat(origins if is_joined else range(len(labels)), frames),
        ignored={},
        periods_s={},
    )
    stretches = range(len(sources)) if is_joined else origins
    return Buffers(
        data, [str(sources[n]) for n in stretches], -(-MIN_SLICE_FRAMES // frames) * frames
    )
