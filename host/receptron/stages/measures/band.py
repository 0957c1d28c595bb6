"""The level of a band of frequencies, in dB against 1 of its source's unit, RMS."""

import math

from ...plan import Ints, Timing
from ...plan.edges import Interval
from ...plan.scale import Scale
from ..scaling import FigureScale
from ..spectra.analysis import Analysis
from ..spectra.job import Job
from ..spectra.levels import LEVELS_PER_DB, level_of
from ..spectra.spectrum import Spectral
from ..spectra.transform import Slices


class Band(Spectral):
    unit = "dB"

    @classmethod
    def scaling(
        cls, key: str, analysis: Analysis, scale: Scale, timing: Timing
    ) -> tuple[FigureScale, int]:
        zero_db = -level_of(1, analysis.sources[0]) / LEVELS_PER_DB
        return FigureScale.of(key, scale, LEVELS_PER_DB, zero_db), 0

    def reach(self, low: float, high: float, timing: Timing) -> Interval:
        return -math.inf, 20 * math.log10(max(high - low, 1e-30) / 2)

    def figures(self, slices: Slices) -> Ints:
        return slices.band_levels(self.bins).clip(0).ravel()

    def write(self, job: Job) -> int:
        job.band("band", self.bins, figure := job.figures())
        return figure


MEASURE = Band
