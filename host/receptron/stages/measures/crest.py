"""The crest factor: the highest peak over the RMS, both about the mean. It is 1 if flat."""

import math

from receptron_fw.spectra_layout import Shape

from ...plan import Ints, Timing
from ...plan.edges import Interval
from ...plan.scale import Scale
from ..scaling import FigureScale
from ..spectra.analysis import Analysis
from ..spectra.job import Job
from ..spectra.levels import amplitude, amplitude_scaling
from ..spectra.spectrum import Spectral
from ..spectra.transform import Slices


class Crest(Spectral):
    keys = Spectral.keys - {"band_hz"}
    needed_keys = ("window_ms",)
    has_band = False

    @classmethod
    def scaling(
        cls, key: str, analysis: Analysis, scale: Scale, timing: Timing
    ) -> tuple[FigureScale, int]:
        offset, per_unit = amplitude_scaling(0, max(map(abs, scale.limits)))
        return FigureScale.of(key, scale, per_unit), offset

    def reach(self, low: float, high: float, timing: Timing) -> Interval:
        return 1, math.sqrt(self.frames)

    def figures(self, slices: Slices) -> Ints:
        return amplitude(slices.shapes[Shape.CREST] + self.offset)

    def write(self, job: Job) -> int:
        job.outline(figures := job.figures(Shape.CELLS))
        return job.amplitude(figures + 4 * Shape.CREST, self.offset)


MEASURE = Crest
