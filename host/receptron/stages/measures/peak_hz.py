"""The strongest frequency. It is 0 while the signal is flat."""

from ...plan import Ints, Timing
from ...plan.edges import Interval
from ...plan.scale import Scale
from ..scaling import FigureScale
from ..spectra.analysis import Analysis
from ..spectra.job import Job
from ..spectra.spectrum import Spectral
from ..spectra.transform import Slices


class PeakHz(Spectral):
    needed_keys = ("window_ms",)
    unit = "Hz"

    @classmethod
    def scaling(
        cls, key: str, analysis: Analysis, scale: Scale, timing: Timing
    ) -> tuple[FigureScale, int]:
        return FigureScale.of(key, scale, 256 / analysis.bin_hz(timing)), 0

    def reach(self, low: float, high: float, timing: Timing) -> Interval:
        return 0, timing.rate_hz / 2

    def figures(self, slices: Slices) -> Ints:
        return slices.peak_256(self.bins)

    def write(self, job: Job) -> int:
        job.band("peak_hz", self.bins, figure := job.figures())
        return figure


MEASURE = PeakHz
