"""What all measures share: consecutive windows, and how a window's figure becomes a code."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from receptron_fw.layout import MAX_WINDOW_FRAMES, MISSING, TOP_CODE, Window

from ..errors import ConfigError
from ..plan import Input, Ints, Timing
from ..plan.edges import Interval
from ..plan.scale import Scale
from ..plan.stage import Codes, Simulator, Stage, StagePlaces
from .scaling import FigureScale

Memory = dict[str, int]
"""What a measure carries from one window to the next. A fault in its source empties it."""


@dataclass(frozen=True)
class Measure(Stage):
    of: Input | None
    """None for a pulse input, which measures its own edges."""
    figure_scale: FigureScale
    parameter: int
    blind_windows: int = 0
    """How many windows may pass without a value while its figures are all 0."""

    duration_key = "window_ms"
    keys = meaning_keys = frozenset({"source", "measure", "window_ms"})
    needed_keys: ClassVar[tuple[str, ...]] = ("window_ms",)
    test_signal = "waves"
    is_level: ClassVar[bool] = False
    """Whether its figure is a reading of the source, as a mean is, and not a difference."""
    most_frames: ClassVar[int] = MAX_WINDOW_FRAMES

    @abstractmethod
    def figures(self, windows: Ints, memory: Memory) -> Ints:
        """One for each row of codes, in 1/256 of a code."""

    def reach(self, low: float, high: float, timing: Timing) -> Interval:
        """Its least and greatest true value, for a source that stays within these."""
        return (low, high) if self.is_level else (0, high - low)

    @classmethod
    def scaling(
        cls, key: str, frames: int, of: Input | None, scale: Scale, timing: Timing
    ) -> tuple[int, float, int]:
        """The window's frames, the figure that stands for 1 in its unit, and its parameter."""
        assert of
        least, most = of.scale.limits
        return frames, 256 * TOP_CODE / (most - least), 0

    @classmethod
    def build(
        cls, key: str, window_ms: float, of: Input | None, scale: Scale, timing: Timing
    ) -> Self:
        frames = timing.checked_frames(window_ms, f"{key}.window_ms", cls.most_frames)
        if frames < 2:
            problem = "it must span two frames; lengthen it or raise rate_hz"
            raise ConfigError(f"{key}.window_ms", problem)
        frames, per_unit, parameter = cls.scaling(key, frames, of, scale, timing)
        zero = of.scale.limits[0] if of and cls.is_level else 0
        return cls(frames, of, FigureScale.of(key, scale, per_unit, zero), parameter)

    @property
    def sources(self) -> tuple[Input, ...]:
        return (self.of,) if self.of else ()

    @property
    def heap_entries(self) -> int:
        """Of 16 bits, if the board keeps some of a window's codes in order."""
        return 0

    @property
    def _valid(self) -> tuple[int, int]:
        return self.of.valid if self.of else (0, TOP_CODE)

    @property
    def settling_frames(self) -> int:
        return self.frames * (1 + self.blind_windows)

    def settled(self, code: int, owner: Input) -> int:
        if not self.of or code == MISSING:
            return code
        return int(owner.scale.code(self.of.scale.value(code) if self.is_level else 0))

    def simulator(self) -> Simulator:
        return _Windows(self)

    def record(self, places: StagePlaces) -> list[int]:
        return Window.write(
            codes=places.value_slot,
            result=places.result_slot,
            fault_bit=places.fault_bit,
            watch=places.watch_offset,
            size=self.frames,
            parameter=self.parameter,
            blind_windows=self.blind_windows,
            **self.figure_scale._asdict(),
        )

    def in_words(self, owner: Input, timing: Timing) -> str:
        what = f"{self.name().replace('_', ' ')} of {self.of.name} " if self.of else ""
        return f"{what}over {timing.duration_ms(self.frames):g} ms"

    def why_missing(self, timing: Timing) -> str:
        return f"its first {timing.duration_ms(self.frames):g} ms window is not over"


def mean_256(windows: Ints) -> Ints:
    return np.asarray(256 * windows.sum(axis=1) // windows.shape[1])


class _Windows:
    def __init__(self, measure: Measure) -> None:
        self._measure = measure
        self._restart()

    def _restart(self) -> None:
        self._unfinished: Ints = np.zeros(0, np.int64)
        self._code = MISSING
        self._memory: Memory = {}
        self._blind_windows = self._measure.blind_windows

    def __call__(self, source: Codes) -> Codes:
        of, (lowest, highest) = self._measure.of, self._measure._valid
        values = of.linear_codes(source) if of else source.astype(np.int64)
        valid = (lowest <= source) & (source <= highest)
        codes = np.full(len(values), MISSING, np.uint16)
        changes = np.flatnonzero(np.diff(valid, prepend=False, append=False))
        for first, end in changes.reshape(-1, 2).tolist():
            if first:
                self._restart()
            codes[first:end] = self._without_faults(values[first:end])
        if not valid[-1]:
            self._restart()
        return codes

    def _without_faults(self, values: Ints) -> Ints:
        measure, size = self._measure, self._measure.frames
        before = len(self._unfinished)
        values = np.concatenate([self._unfinished, values])
        count = len(values) // size
        self._unfinished = values[count * size :]
        codes = np.array([self._code])
        if count:
            figures = measure.figures(values[: count * size].reshape(count, size), self._memory)
            codes = np.append(codes, measure.figure_scale.codes(figures))
            blind = min(self._blind_windows, int(np.append(figures, 1).astype(bool).argmax()))
            codes[1 : 1 + blind] = MISSING
            self._blind_windows = self._blind_windows - count if blind == count else 0
        self._code = int(codes[-1])
        return codes[np.arange(before + 1, len(values) + 1) // size]
