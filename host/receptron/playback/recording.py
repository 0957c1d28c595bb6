"""Plays a data file through the host model or a board, one row a frame."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from ..errors import UserError
from ..frames import Framer
from ..plan import Plan, Train
from ..quantise import quantise
from ..readings import Chunk, Wanted, stream
from ..trace import Frames

Note = Callable[[str], None]

_MOST_FRAMES_AT_ONCE = 1 << 18
_MOST_HOLD_FRAMES = 1 << 24


@dataclass
class Recording:
    plan: Plan
    """The config's, except that measures which the file already holds are taken from it."""
    hold_frames: int
    frames: Iterator[Frames]
    """Each has whole rows."""


def recording(
    plan: Plan, sources: Sequence[str | Path], hold_ms: float = 0, note: Note = lambda _: None
) -> Recording:
    """`note` is told what a user should know about how the file was read."""
    inputs = [plan.inputs[name] for name in plan.config.inputs]
    derived = {input_.name for input_ in inputs if input_.kind == "derived"}
    chunks = stream(sources, [Wanted(i.name, i.column, i.name in derived) for i in inputs])
    first = next(chunks)

    present = {input_.name for input_, there in zip(inputs, first.present, strict=True) if there}
    given = derived & present
    for name in sorted(given):
        note(f"{name} is read from its column, not worked out from its source")
    # A column of frequencies has no edges, so they are made up only for a network that needs them.
    trains = {n.name for net in plan.networks.values() for n in net.nodes if isinstance(n, Train)}
    given |= {input_.name for input_ in inputs if input_.kind == "pulse"} - trains
    if given:
        plan = quantise(plan.config, given)
    if not 0 <= hold_ms <= plan.timing.duration_ms(_MOST_HOLD_FRAMES):
        most_ms = int(plan.timing.duration_ms(_MOST_HOLD_FRAMES))
        raise UserError(f"at this config's rate, --hold-ms goes from 0 to {most_ms}")
    hold_frames = max(1, plan.timing.frames(hold_ms))
    _check_period(plan, first, hold_frames, note)

    def frames() -> Iterator[Frames]:
        framer = Framer(plan)
        rows_at_once = max(1, _MOST_FRAMES_AT_ONCE // hold_frames)
        for chunk in chain([first], chunks):
            for at in range(0, len(chunk.values), rows_at_once):
                columns = chunk.values[at : at + rows_at_once].T
                values = {input_.name: c for input_, c in zip(inputs, columns, strict=True)}
                yield framer.frames(values, hold_frames)
        for name, count in (+framer.saturated).items():
            least, most = plan.inputs[name].scale.limits
            note(f"{count:,} values of {name} lay outside [{least:g}, {most:g}], and saturated")

    return Recording(plan, hold_frames, frames())


def _check_period(plan: Plan, chunk: Chunk, hold_frames: int, note: Note) -> None:
    row_ms = plan.timing.duration_ms(hold_frames)
    if chunk.period_s and not 0.9 < 1000 * chunk.period_s / row_ms < 1.1:
        file_ms = 1000 * chunk.period_s
        advice = (
            f"--hold-ms {file_ms:.6g}" if file_ms > row_ms else f"rate_hz = {1000 / file_ms:.6g}"
        )
        note(
            f"the timestamps in {chunk.source} are {file_ms:.6g} ms apart, but each row lasts "
            f"{row_ms:.6g} ms here; to keep delays and windows true to the file, use {advice}"
        )
