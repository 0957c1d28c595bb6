"""Plays a data file through the host model or a board, one row a frame."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path

from ..errors import UserError
from ..frames import Framer
from ..plan import Plan, Train
from ..quantise import quantise
from ..readings import Chunk, Wanted, stream
from ..readings.waves import are_waves
from ..trace import Frames, Trace
from .waves import WavePlayer

Note = Callable[[str], None]
Decide = Callable[[Frames], Trace]

_MOST_FRAMES_AT_ONCE = 1 << 18
_MOST_HOLD_FRAMES = 1 << 24


@dataclass
class Recording:
    plan: Plan
    """The config's, except that measures which the file already holds are taken from it."""
    hold_frames: int
    files: Iterable[Iterable[Frames]]
    """Each file's frames, in parts that have whole rows. Each file is to start afresh."""

    @property
    def frames(self) -> Iterator[Frames]:
        """Of all the files, one after another."""
        return chain.from_iterable(self.files)

    def traces(self, start: Callable[[], Decide]) -> Iterator[Trace]:
        """`start` gives a model or a board as it is at power-up."""
        for file in self.files:
            yield from map(start(), file)


def recording(
    plan: Plan, sources: Sequence[str | Path], hold_ms: float = 0, note: Note = lambda _: None
) -> Recording:
    """`note` is told what a user should know about how the file was read."""
    if are_waves(sources):
        if hold_ms:
            raise UserError("a WAV file has a rate of its own; remove --hold-ms")
        player = WavePlayer(plan, note)
        for source in sources:
            player.channels(source)  # so that a bad file is refused before any output
        return Recording(plan, 1, map(player.frames, sources))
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

    framer, rows_at_once, file_count = Framer(plan), max(1, _MOST_FRAMES_AT_ONCE // hold_frames), 0

    def file_number(chunk: Chunk) -> int:
        nonlocal file_count
        file_count += not chunk.first_row
        return file_count

    def frames(own: Iterable[Chunk]) -> Iterator[Frames]:
        framer.start_afresh()
        for chunk in own:
            for at in range(0, len(chunk.values), rows_at_once):
                columns = chunk.values[at : at + rows_at_once].T
                values = {input_.name: c for input_, c in zip(inputs, columns, strict=True)}
                yield framer.frames(values, hold_frames)

    def files() -> Iterator[Iterator[Frames]]:
        yield from (frames(own) for _, own in groupby(chain([first], chunks), file_number))
        for name, count in (+framer.saturated).items():
            least, most = plan.inputs[name].scale.limits
            note(f"{count:,} values of {name} lay outside [{least:g}, {most:g}], and saturated")

    return Recording(plan, hold_frames, files())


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
