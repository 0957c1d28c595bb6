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
from ..plan import Input, Ints, Plan
from ..playback.recording import Hold, Note, held_rows
from ..playback.waves import WavePlayer, wave_inputs
from ..readings import Wanted, stream
from ..readings.waves import is_wave
from ..trace import Frames, Trace


def feed(
    device: Device,
    program: WordMap,
    sources: Sequence[str | Path],
    hold_ms: Hold = 0,
    note: Note = lambda _: None,
) -> Generator[Trace, None, None]:
    """Yields the decisions on each row. However the stream ends, the inputs become faults."""
    plan = program.plan
    inputs = [input_ for input_ in plan.frame_inputs if input_.kind == "fed"]
    if plan.sensors and "sensors" in device.status():  # the virtual board reads none
        inputs = [input_ for input_ in inputs if not input_.reading]
    if not inputs:
        raise UserError(
            "every input of the board's config has a pin or a sensor, so there is nothing to feed; "
            "to try a file without driving pins, use `receptron run`"
        )
    try:
        for source in sources:
            for codes, counts in _rows(plan, inputs, source, hold_ms, note):
                for row, count in zip(codes.tolist(), counts.tolist(), strict=True):
                    yield device.feed(program, row, plan.decisions, count)
    finally:
        with suppress(DeviceError):  # a board that has gone lets them go stale by itself
            device.feed(program, [MISSING] * len(inputs), [])


def _rows(
    plan: Plan, inputs: Sequence[Input], source: str | Path, hold_ms: Hold, note: Note
) -> Iterator[tuple[Frames, Ints]]:
    """Their codes, and the frames that each lasts."""
    if is_wave(source):
        if wave_inputs(plan)[0].name not in (input_.name for input_ in inputs):
            raise UserError("a WAV file stands for the analog pins or sensors, which cannot be fed")
        for frames in WavePlayer(plan, note).frames(source):
            yield frames[:, [*map(plan.frame_inputs.index, inputs)]], np.ones(len(frames), int)
        return
    framer, live = Framer(plan), source == "-" or not Path(str(source).partition("#")[0]).is_file()
    wanted, noted = [Wanted(i.name, i.column, unit=i.unit) for i in inputs], set[int]()
    chunks = stream([source], wanted, live=live, timed=hold_ms == "timed")
    for rows, counts in held_rows(plan, chunks, hold_ms, note):
        codes = np.column_stack([framer.codes(*pair) for pair in zip(inputs, rows.T, strict=True)])
        for j in {*np.flatnonzero(((codes == MISSING) & ~np.isnan(rows)).any(axis=0))} - noted:
            least, most = inputs[j].scale.limits
            note(
                f"a value of {inputs[j].name} lies outside [{least:g}, {most:g}], which is a fault"
            )
            noted.add(j)
        yield codes, counts
