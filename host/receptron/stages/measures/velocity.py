"""The RMS velocity within a band, in mm/s, from an acceleration."""

import math

from receptron_fw.spectra_layout import OCTAVE

from ...errors import ConfigError
from ...plan import Ints, Timing
from ...plan.edges import Interval
from ...plan.scale import Scale
from ..scaling import FigureScale
from ..spectra.analysis import Analysis
from ..spectra.job import Job
from ..spectra.levels import amplitude, amplitude_scaling, level_of
from ..spectra.spectrum import Spectral
from ..spectra.transform import Slices

_GRAVITY_MM_S2 = 9806.65
_MM_S2 = {"g": _GRAVITY_MM_S2, "mg": _GRAVITY_MM_S2 / 1000, "m/s2": 1000, "mm/s2": 1}
_HEADROOM = 12 * OCTAVE  # or the level of a weak band at a high frequency would be negative


class Velocity(Spectral):
    unit = "mm/s"

    @classmethod
    def scaling(
        cls, key: str, analysis: Analysis, scale: Scale, timing: Timing
    ) -> tuple[FigureScale, int]:
        source = analysis.sources[0]
        unit = source.unit.replace("²", "2").replace("^", "").replace(" ", "").replace("G", "g")
        if unit not in _MM_S2:
            problem = f'a velocity comes from an acceleration; give {source.name} unit = "g"'
            raise ConfigError(f"{key}.from", f'{problem}, "mg", "m/s²" or "mm/s²", and its range')
        # The acceleration that makes 1 mm/s in the first bin.
        first_bin = 2 * math.pi * analysis.bin_hz(timing) / _MM_S2[unit]
        top = max(map(abs, scale.limits))
        offset, per_unit = amplitude_scaling(level_of(first_bin, source) + _HEADROOM, top)
        return FigureScale.of(key, scale, per_unit), offset

    def reach(self, low: float, high: float, timing: Timing) -> Interval:
        return 0, math.inf

    def figures(self, slices: Slices) -> Ints:
        return amplitude((slices.integral_level(self.bins) + _HEADROOM).clip(0) + self.offset)

    def write(self, job: Job) -> int:
        job.band("velocity", self.bins, level := job.figures(), raised=_HEADROOM)
        return job.amplitude(level, self.offset)


MEASURE = Velocity
