"""Streams rows from a PC into a running board, which drives its pins from them."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from receptron_fw.layout import MISSING

from ..compiler import WordMap
from ..devices.client import Device
from ..errors import DeviceError, UserError
from ..frames import Framer
from ..plan import Input, Plan
from ..playback.waves import WavePlayer, wave_inputs
from ..readings import Wanted, stream
from ..readings.waves import are_waves
from ..trace import Frames, Trace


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
    hold_frames = plan.timing.frames(hold_ms)
    try:
        for codes in _codes(plan, inputs, sources):
            for row in codes.tolist():
                yield device.feed(program, row, plan.decisions, hold_frames)
    finally:
        with suppress(DeviceError):  # a board that has gone lets them go stale by itself
            device.feed(program, [MISSING] * len(inputs), [])


def _codes(plan: Plan, inputs: Sequence[Input], sources: Sequence[str | Path]) -> Iterator[Frames]:
    if are_waves(sources):
        if wave_inputs(plan)[0].kind != "fed":
            raise UserError("a WAV file stands for the analog pins, which cannot be fed")
        player = WavePlayer(plan, lambda _: None)
        for source in sources:
            yield from (frames[:, -len(inputs) :] for frames in player.frames(source))
        return
    framer = Framer(plan)
    live = not all(source != "-" and Path(source).is_file() for source in sources)
    for chunk in stream(sources, [Wanted(i.name, i.column) for i in inputs], live=live):
        columns = zip(inputs, chunk.values.T, strict=True)
        yield np.column_stack([framer.codes(input_, values) for input_, values in columns])
