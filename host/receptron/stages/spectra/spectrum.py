"""Measures of one window of one input. Those with the same window share its transform."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self, cast

import numpy as np

from receptron_fw.layout import MAX_FRAMES

from ...config import schema
from ...errors import ConfigError
from ...plan import Input, Ints, Timing
from ...plan.scale import Scale
from ..scaling import FigureScale
from .analysis import Analysed, Analysis, News, Worker, delay_frames, slice_frames
from .job import Job
from .transform import Bins, Slices

_LOBE_BINS = 4  # a Hann window spreads a tone over this many


@dataclass(frozen=True, eq=False)
class Spectrum(Analysis):
    def worker(self, readers: Sequence[Analysed]) -> Worker:
        def work(slices: Sequence[Slices]) -> News:
            measures = cast(Sequence[Spectral], readers)
            codes = np.column_stack([m.figure_scale.codes(m.figures(slices[0])) for m in measures])
            return News(np.arange(len(codes)), codes, codes[:, :0])

        return work

    def write(self, job: Job, readers: Mapping[str, Analysed]) -> tuple[list[int], int]:
        measures = cast(Mapping[str, Spectral], readers)
        figures = {}
        job.key = next(iter(readers))
        job.gather(0)
        # The transform overwrites the samples, so those that need only these come before it.
        for key in sorted(measures, key=lambda key: (measures[key].has_band, measures[key].name())):
            job.key = key
            if measures[key].has_band and not job.has_spectrum:
                job.spectrum()
            figures[key] = measures[key].write(job)
        return [figures[key] for key in readers], 0


@dataclass(frozen=True)
class Spectral(Analysed):
    bins: Bins
    offset: int
    """For a measure that is an amplitude: what is added to its level first."""

    keys = frozenset({"source", "measure", "window_ms", "step_ms", "band_hz"})
    meaning_keys = keys - {"step_ms"}
    needed_keys: ClassVar[tuple[str, ...]] = ("window_ms", "band_hz")
    has_band: ClassVar[bool] = True

    @abstractmethod
    def figures(self, slices: Slices) -> Ints: ...

    @abstractmethod
    def write(self, job: Job) -> int:
        """Adds its tasks, and returns where its figure is."""

    @classmethod
    @abstractmethod
    def scaling(
        cls, key: str, analysis: Analysis, scale: Scale, timing: Timing
    ) -> tuple[FigureScale, int]:
        """And its offset."""

    @classmethod
    def build(
        cls, key: str, entry: schema.Input, of: Input | Analysis, scale: Scale, timing: Timing
    ) -> Self:
        assert isinstance(of, Input) and entry.window_ms
        step = frames = slice_frames(f"{key}.window_ms", entry.window_ms, timing)
        if entry.step_ms:
            timing.checked_frames(entry.step_ms, f"{key}.step_ms", MAX_FRAMES)
            step = max(1, round(entry.step_ms * timing.rate_hz / 1000))
        delay = delay_frames(frames, step, timing)
        analysis = Spectrum(f"{of.name}/{frames}/{step}", key, (of,), frames, step, delay)
        low_hz, high_hz = entry.band_hz or (0, np.inf)
        bins, bin_hz = (
            analysis.transform.bins(low_hz, high_hz, timing.rate_hz),
            analysis.bin_hz(timing),
        )
        if (
            low_hz < 0
            or timing.rate_hz / 2 * 1.001 < high_hz < np.inf
            or low_hz >= timing.rate_hz / 2
        ):
            problem = f"it must lie between 0 and {timing.rate_hz / 2:,.6g} Hz, half of rate_hz"
            raise ConfigError(f"{key}.band_hz", f"{problem}; change it, or raise rate_hz")
        if bins.first >= bins.end:
            problem = f"it holds no bin of the spectrum, which has one every {bin_hz:.4g} Hz"
            raise ConfigError(f"{key}.band_hz", f"{problem}; widen it, or lengthen window_ms")
        figure_scale, offset = cls.scaling(key, analysis, scale, timing)
        return cls(frames, analysis, figure_scale, bins, offset)

    def in_words(self, owner: Input, timing: Timing) -> str:
        analysis = self.analysis
        words = f"{self.name().replace('_hz', ' frequency')} of {self.sources[0].name}"
        if self.has_band:
            low_hz, high_hz = analysis.transform.edges_hz(self.bins, timing.rate_hz)
            resolution_hz = timing.rate_hz / analysis.slice_frames
            words += f" from {low_hz:.5g} to {high_hz:.5g} Hz"
            words += f" (resolution {resolution_hz:.4g} Hz"
            is_narrow = high_hz - low_hz < (_LOBE_BINS - 1) * resolution_hz
            whole_hz = low_hz + _LOBE_BINS / 2 * resolution_hz
            if is_narrow:
                words += ", so even a tone at its centre reads low"
            elif whole_hz > 1.5 * low_hz:
                words += f", so a tone under {whole_hz:.3g} Hz reads wrong"
            words += ")"
        window, step, delay = (
            f"{timing.duration_ms(frames):.4g} ms"
            for frames in (self.frames, analysis.step_frames, analysis.delay_frames)
        )
        return f"{words} over {window}, every {step}, taking effect {delay} later"
