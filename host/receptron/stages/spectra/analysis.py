"""Work that several derived inputs share: their sources' slices, and what is found in each."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from receptron_fw.layout import MISSING
from receptron_fw.spectra_layout import MAX_SLICE_FRAMES, MIN_SLICE_FRAMES, Pending

from ...config import schema
from ...errors import ConfigError
from ...plan import Input, Ints, Plan, Timing
from ...plan.edges import Interval
from ...plan.scale import Scale
from ...plan.stage import Codes, Simulator, Stage, StagePlaces
from ..scaling import FigureScale
from .job import Job
from .transform import Slices, Transform, transform

_MOST_DELAY_MS = 100
_BATCH_SAMPLES = 1 << 16  # stays in the processor's cache


class News(NamedTuple):
    """Of the slices that changed anything."""

    slices: Ints
    codes: Ints
    """A row for each of those slices, and a column for each reader."""
    features: Ints


Worker = Callable[[Sequence[Slices]], News]
"""It is given each source's next slices. A fault in a source calls for a new one."""


@dataclass(frozen=True, eq=False)
class Analysis(ABC):
    name: str
    """Inputs whose analyses have the same name share one."""
    key: str
    """Of the config, for messages."""
    sources: tuple[Input, ...]
    slice_frames: int
    step_frames: int
    delay_frames: int
    """From a slice's last frame to the frame in which its results take effect."""

    @property
    def transform(self) -> Transform:
        return transform(self.slice_frames)

    def bin_hz(self, timing: Timing) -> float:
        return timing.rate_hz / self.transform.size

    @property
    def span_frames(self) -> int:
        """The most frames that one result comes from."""
        return self.slice_frames

    @property
    def result_frames(self) -> int:
        """From one result to the next, at least."""
        return self.step_frames

    @property
    def feature_names(self) -> list[str]:
        return []

    @abstractmethod
    def worker(self, readers: Sequence["Analysed"]) -> Worker: ...

    @abstractmethod
    def write(self, job: Job, readers: Mapping[str, "Analysed"]) -> tuple[list[int], int]:
        """`readers` are by key. Returns where each one's figure is, and the first feature."""

    def slices_of(self, values: Ints, first: int, count: int) -> list[list[Slices]]:
        """In batches. `values` has a row for each source, and `first` is a place in it."""
        views = sliding_window_view(values, self.slice_frames, axis=1)[:, first :: self.step_frames]
        batch = max(1, _BATCH_SAMPLES // self.slice_frames)
        return [
            [Slices(view[at : min(at + batch, count)]) for view in views]
            for at in range(0, count, batch)
        ]


def slice_frames(key: str, duration_ms: float, timing: Timing) -> int:
    """The nearest number, since a spectrum is at its best for a power of two."""
    frames = round(duration_ms * timing.rate_hz / 1000)
    if not MIN_SLICE_FRAMES <= frames <= MAX_SLICE_FRAMES:
        least, most = (timing.duration_ms(n) for n in (MIN_SLICE_FRAMES, MAX_SLICE_FRAMES))
        raise ConfigError(
            key,
            f"it must span {MIN_SLICE_FRAMES} to {MAX_SLICE_FRAMES:,} frames, which at "
            f"{timing.rate_hz:,.6g} a second is {least:.4g} to {most:.4g} ms; change it or rate_hz",
        )
    return frames


def delay_frames(slice_frames: int, step_frames: int, timing: Timing) -> int:
    """The time that a board is given for one slice."""
    return min(step_frames, slice_frames // 2, timing.frames(_MOST_DELAY_MS))


@dataclass(frozen=True)
class Analysed(Stage):
    """A measure that takes its figure from an analysis."""

    analysis: Analysis
    figure_scale: FigureScale

    duration_key = "window_ms"
    test_signal = "sounds"
    needed_keys: ClassVar[tuple[str, ...]]
    unit: ClassVar[str] = ""

    @classmethod
    @abstractmethod
    def build(
        cls, key: str, entry: schema.Input, of: "Input | Analysis", scale: Scale, timing: Timing
    ) -> Self: ...

    def reach(self, low: float, high: float, timing: Timing) -> Interval:
        return -np.inf, np.inf

    @property
    def sources(self) -> tuple[Input, ...]:
        return self.analysis.sources

    @property
    def settling_frames(self) -> int:
        return self.frames + self.analysis.delay_frames

    @property
    def step_frames(self) -> int:
        return self.analysis.result_frames

    def settled(self, code: int, owner: Input) -> int:
        steady = np.full(self.settling_frames, code, np.uint16)
        return int(Analyser(self.analysis, [self])([steady] * len(self.sources))[0][-1])

    def simulator(self) -> Simulator:
        """Its `Analyser` has done the work."""
        return lambda codes: codes

    def record(self, places: StagePlaces) -> list[int]:
        return Pending.write(
            codes=places.result_slot,
            result=places.result_slot,
            fault_bit=places.fault_bit,
            figure=places.figure_offset,
            **self.figure_scale._asdict(),
        )

    def why_missing(self, timing: Timing) -> str:
        first = f"its first {timing.duration_ms(self.settling_frames):.4g} ms are not over"
        return f"{first}, or a spectrum was not finished in time"


def analyses(plan: Plan) -> dict[str, dict[str, Analysed]]:
    """The readers of each analysis, by their inputs' names."""
    found: dict[str, dict[str, Analysed]] = {}
    for name, input_ in plan.inputs.items():
        if input_.stages and isinstance(stage := input_.stages[0], Analysed):
            found.setdefault(stage.analysis.name, {})[name] = stage
    return found


def feature_columns(plan: Plan) -> list[str]:
    found = (next(iter(readers.values())).analysis for readers in analyses(plan).values())
    return [f"{analysis.name}.{name}" for analysis in found for name in analysis.feature_names]


class Analyser:
    """An analysis in the host model. Its state carries on from one call to the next."""

    def __init__(self, analysis: Analysis, readers: Sequence[Analysed]) -> None:
        self._analysis, self._readers = analysis, readers
        self._now = np.zeros(len(readers) + len(analysis.feature_names), np.int64)
        """The codes and the features. A fault leaves the features as they were."""
        self._states: list[Ints] = []
        self._starts: list[Ints] = []
        self._frame_count = 0
        self._restart()

    def _restart(self) -> None:
        self._work = self._analysis.worker(self._readers)
        self._values: Ints = np.zeros((len(self._analysis.sources), 0), np.int64)
        self._next = 0  # where the next slice starts among those values, or after them
        self._now = np.append([MISSING] * len(self._readers), self._now[len(self._readers) :])

    def __call__(self, sources: Sequence[Codes]) -> list[Codes]:
        """Each reader's codes."""
        pairs = list(zip(self._analysis.sources, sources, strict=True))
        values = np.array([source.linear_codes(codes) for source, codes in pairs])
        valid = np.all([(s.valid[0] <= codes) & (codes <= s.valid[1]) for s, codes in pairs], 0)
        self._states, self._starts, self._frame_count = [], [], len(valid)
        bounds = [0, *(np.flatnonzero(np.diff(valid)) + 1).tolist(), len(valid)]
        for first, end in pairwise(bounds):
            if not valid[first]:
                self._restart()
            self._note(np.array([first]), self._now[None])
            if valid[first]:
                self._take(values[:, first:end], first)
        return [self._column(n).astype(np.uint16) for n in range(len(self._readers))]

    def feature(self, name: str) -> Ints:
        """In each frame of the last call."""
        return self._column(len(self._readers) + self._analysis.feature_names.index(name))

    def _column(self, number: int) -> Ints:
        lengths = np.diff(np.concatenate(self._starts), append=self._frame_count)
        return np.concatenate([states[:, number] for states in self._states]).repeat(lengths)

    def _note(self, frames: Ints, states: Ints) -> None:
        self._starts.append(frames)
        self._states.append(states)
        self._now = states[-1]

    def _take(self, values: Ints, first_frame: int) -> None:
        """A slice is worked on only when it is due, so that a fault before that undoes nothing."""
        analysis, step = self._analysis, self._analysis.step_frames
        first_frame -= self._values.shape[1]
        values = np.concatenate([self._values, values], axis=1)
        due = self._next + analysis.slice_frames - 1 + analysis.delay_frames
        count = len(range(due, values.shape[1], step))
        for batch in analysis.slices_of(values, self._next, count) if count else ():
            news = self._work(batch)
            if len(news.slices):
                states = np.column_stack([news.codes, news.features])
                self._note(first_frame + due + step * news.slices, states)
            due += step * len(batch[0].codes)
        self._next += step * count
        used = min(self._next, values.shape[1])
        self._values, self._next = values[:, used:], self._next - used
