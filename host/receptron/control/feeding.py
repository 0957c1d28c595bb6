"""Streams rows from a PC into a running board, which drives its pins from them."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from receptron_fw.layout import MISSING

from ..compiler import WordMap
from ..devices.client import Device
from ..errors import DeviceError, UserError
from ..frames import Framer
from ..readings import Wanted, stream
from ..trace import Trace


def feed(
    device: Device, program: WordMap, sources: Sequence[str | Path], hold_ms: float = 0
) -> Generator[Trace, None, None]:
    """Yields the decisions on each row. However the stream ends, the inputs become faults."""
    plan = program.plan
    inputs = [input_ for input_ in plan.frame_inputs if input_.kind == "fed"]
    if not inputs:
        raise UserError(
            "every input of the board's config has a pin, so there is nothing to feed; "
            "to try a file without driving pins, use `receptron run`"
        )
    framer, hold_frames = Framer(plan), plan.timing.frames(hold_ms)
    live = not all(source != "-" and Path(source).is_file() for source in sources)
    try:
        for chunk in stream(sources, [Wanted(i.name, i.column) for i in inputs], live=live):
            codes = [
                framer.codes(input_, c) for input_, c in zip(inputs, chunk.values.T, strict=True)
            ]
            for row in np.column_stack(codes).tolist():
                yield device.feed(program, row, plan.decisions, hold_frames)
    finally:
        with suppress(DeviceError):  # a board that has gone lets them go stale by itself
            device.feed(program, [MISSING] * len(inputs), [])
