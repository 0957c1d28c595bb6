"""Plays a data file through the host model or a board, one row a frame."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from ..errors import UserError
from ..frames import Framer
from ..plan import Ints, Plan, Train
from ..plan.scale import Floats
from ..quantise import quantise
from ..readings import Chunk, Wanted, stream
from ..readings.waves import are_waves
from ..trace import Frames, Trace
from .waves import WavePlayer

Note = Callable[[str], None]
Decide = Callable[[Frames], Trace]

Hold = float | Literal["timed"]
"""How long each row lasts: in ms, or until the next row's time."""

_MOST_FRAMES_AT_ONCE = 1 << 18
_MOST_HOLD_FRAMES = 1 << 24
_MOST_TIMED_FRAMES = 1 << 32


class Part(NamedTuple):
    frames: Frames
    last_frames: Ints
    """Of the rows that end in it."""

    @classmethod
    def of(cls, frames: Frames) -> "Part":
        """With a row for each frame."""
        return cls(frames, np.arange(len(frames)))


@dataclass
class Recording:
    plan: Plan
    """The config's, except that measures which the file already holds are taken from it."""
    parts: Iterable[Iterable[Part]]
    """Of each file, which is to start afresh."""

    @property
    def files(self) -> Iterator[Iterator[Frames]]:
        return ((part.frames for part in file) for file in self.parts)

    def traces(self, start: Callable[[], Decide], only_last: bool = False) -> Iterator[Trace]:
        """`start` gives a model or a board as it is at power-up."""
        for file in self.parts:
            decide = start()
            for frames, last in file:
                trace = decide(frames)
                yield {name: own[last] for name, own in trace.items()} if only_last else trace


def wanted_inputs(plan: Plan) -> list[Wanted]:
    inputs = (plan.inputs[name] for name in plan.config.inputs)
    return [Wanted(i.name, i.column, i.kind == "derived", i.unit) for i in inputs]


def recording(
    plan: Plan, sources: Sequence[str | Path], hold_ms: Hold = 0, note: Note = lambda _: None
) -> Recording:
    """`note` is told what a user should know about how the file was read."""
    if are_waves(sources):
        if hold_ms:
            raise UserError("a WAV file has a rate of its own; remove --hold-ms and --timed")
        player = WavePlayer(plan, note)
        for source in sources:
            player.channels(source)  # so that a bad file is refused before any output
        return Recording(plan, (map(Part.of, player.frames(source)) for source in sources))
    inputs = [plan.inputs[name] for name in plan.config.inputs]
    derived = {input_.name for input_ in inputs if input_.kind == "derived"}
    inputs += (settings := [plan.inputs[name] for name in plan.config.settings])
    wanted = wanted_inputs(plan) + [Wanted(s.name, None, True, s.unit) for s in settings]
    chunks = stream(sources, wanted, timed=hold_ms == "timed")
    first = next(chunks)

    present = {input_.name for input_, there in zip(inputs, first.present, strict=True) if there}
    given = derived & present
    for name in sorted(given):
        note(f"{name} is read from its column, not worked out from its source")
    for name in sorted(present & plan.config.settings.keys()):
        note(f"the setting {name} is read from its column")
    unset = plan.config.settings.keys() - present
    # A column of frequencies has no edges, so they are made up only for a network that needs them.
    trains = {n.name for net in plan.networks.values() for n in net.nodes if isinstance(n, Train)}
    given |= {input_.name for input_ in inputs if input_.kind == "pulse"} - trains
    if given:
        plan = quantise(plan.config, given)
    framer, file_count = Framer(plan), 0
    check_hold(plan, hold_ms)

    def file_number(chunk: Chunk) -> int:
        nonlocal file_count
        file_count += not chunk.first_row
        return file_count

    def parts(own: Iterable[Chunk]) -> Iterator[Part]:
        framer.start_afresh()
        for rows, counts in held_rows(plan, own, hold_ms, note):
            ends = np.cumsum(counts)
            for first in range(0, max(1, ends[-1]), _MOST_FRAMES_AT_ONCE):
                within = (ends - first).clip(0, _MOST_FRAMES_AT_ONCE)
                counts = np.diff(within, prepend=0)
                kept = np.flatnonzero(counts)
                values = {i.name: column for i, column in zip(inputs, rows[kept].T, strict=True)}
                values = {name: own for name, own in values.items() if name not in unset}
                is_last = (first < ends) & (ends <= first + _MOST_FRAMES_AT_ONCE)
                yield Part(framer.frames(values, counts[kept]), within[is_last] - 1)

    def all_parts() -> Iterator[Iterator[Part]]:
        yield from (parts(own) for _, own in groupby(chain([first], chunks), file_number))
        for name, count in (+framer.saturated).items():
            least, most = plan.inputs[name].scale.limits
            note(f"{count:,} values of {name} lay outside [{least:g}, {most:g}], and saturated")

    return Recording(plan, all_parts())


def check_hold(plan: Plan, hold_ms: Hold) -> None:
    if hold_ms != "timed" and not 0 <= hold_ms <= plan.timing.duration_ms(_MOST_HOLD_FRAMES):
        most_ms = int(plan.timing.duration_ms(_MOST_HOLD_FRAMES))
        raise UserError(f"at this config's rate, --hold-ms goes from 0 to {most_ms}")


def held_rows(
    plan: Plan, chunks: Iterable[Chunk], hold_ms: Hold, note: Note
) -> Iterator[tuple[Floats, Ints]]:
    """One file's rows, and the frames that each lasts. Each lasts at least one."""
    if hold_ms != "timed":
        for chunk in chunks:
            count = max(1, plan.timing.frames(hold_ms))
            if not chunk.first_row:
                _check_period(plan, chunk, count, note)
            yield chunk.values, np.full(len(chunk.values), count)
        return
    # A row's length is known only from the next, so the last of each chunk waits.
    rows, start_s, last_frame = None, 0.0, -1
    for chunk in chunks:
        assert chunk.times_s is not None
        start_s = start_s if chunk.first_row else chunk.times_s[0]
        due = np.rint((chunk.times_s - start_s) * plan.timing.rate_hz)
        if due[-1] > _MOST_TIMED_FRAMES:
            problem = f"{chunk.source} lasts for over {_MOST_TIMED_FRAMES:,} frames"
            raise UserError(f"{problem}; split it, or lower rate_hz")
        numbers = np.arange(1, len(due) + 1)
        starts = np.maximum.accumulate(np.maximum(due - numbers, last_frame)).astype(int) + numbers
        counts = np.diff(starts) if rows is None else np.diff(starts, prepend=last_frame)
        rows = chunk.values if rows is None else np.vstack([rows[-1], chunk.values])
        last_frame = int(starts[-1])
        if len(counts):
            yield rows[:-1], counts
    if rows is not None:
        if last_frame > due[-1] * 1.01 + 1:
            note("rows come faster than frames, and each was given one; raise rate_hz")
        yield rows[-1:], np.ones(1, int)


def _check_period(plan: Plan, chunk: Chunk, hold_frames: int, note: Note) -> None:
    row_ms, file_ms = plan.timing.duration_ms(hold_frames), 1000 * (chunk.period_s or 0)
    if chunk.is_uneven:
        steps, advice = "uneven", "--timed"
    elif file_ms and not 0.9 < file_ms / row_ms < 1.1:
        steps = f"{file_ms:.6g} ms apart"
        advice = (
            f"--hold-ms {file_ms:.6g} or --timed"
            if file_ms > row_ms
            else f"rate_hz = {1000 / file_ms:.6g}"
        )
    else:
        return
    note(
        f"the timestamps in {chunk.source} are {steps}, but each row lasts {row_ms:.6g} ms here; "
        f"to keep delays and windows true to the file, use {advice}"
    )
