"""How far the features are from their centres: the RMS of several weighted sums of them."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from receptron_fw import spectra_layout as layout
from receptron_fw.spectra_layout import DISTANCE_SHIFT, MOST_DISTANCE, OCTAVE, SPREAD_BITS

from ...config import schema
from ...errors import ConfigError
from ...plan import Input, Ints, Timing
from ...plan.edges import Interval
from ...plan.scale import Scale
from ..scaling import FigureScale
from ..spectra.analysis import Analysis
from ..spectra.features import FeatureSet, FromFeatures
from ..spectra.job import Job
from ..spectra.levels import amplitude, amplitude_scaling, log2
from .projection import weight_rows, write_sum

MOST_ROW_WEIGHT = 120  # so that no sum overflows
_WEIGHT_BITS = 10
_PER_SPREAD = 1 << _WEIGHT_BITS + SPREAD_BITS - DISTANCE_SHIFT


@dataclass(frozen=True)
class Distance(FromFeatures):
    weights: Ints
    offset: int

    keys = meaning_keys = frozenset({"source", "measure", "rows"})
    needed_keys = ("rows",)

    @classmethod
    def build(
        cls, key: str, entry: schema.Input, of: Input | Analysis, scale: Scale, timing: Timing
    ) -> Self:
        assert isinstance(of, FeatureSet) and entry.rows
        weights = weight_rows(f"{key}.rows", entry.rows, of)
        if len(weights) > layout.MAX_DISTANCE_ROWS:
            raise ConfigError(
                f"{key}.rows", f"the limit is {layout.MAX_DISTANCE_ROWS}; remove some"
            )
        if np.abs(weights).sum(axis=1).max() > MOST_ROW_WEIGHT:
            problem = f"the sizes of a row's weights add up to over {MOST_ROW_WEIGHT}"
            raise ConfigError(f"{key}.rows", f"{problem}; scale them down, and the range with them")
        level_of_one = OCTAVE * math.log2(len(weights) * _PER_SPREAD**2)
        offset, per_unit = amplitude_scaling(level_of_one, max(map(abs, scale.limits)))
        whole = np.rint(weights * (1 << _WEIGHT_BITS)).astype(np.int64)
        return cls(of.span_frames, of, FigureScale.of(key, scale, per_unit), whole, offset)

    def reach(self, low: float, high: float, timing: Timing) -> Interval:
        return 0, math.inf

    @property
    def figure_count(self) -> int:
        return len(self.weights) + 2

    def figures(self, features: Ints, standard: Ints) -> Ints:
        sums = (standard @ self.weights.T >> DISTANCE_SHIFT - 1) + 1 >> 1
        total = (sums.clip(-MOST_DISTANCE, MOST_DISTANCE) ** 2).sum(axis=1)
        return amplitude(log2(total) + self.offset)

    def write(self, job: Job, features: int, standard: int, own: int) -> int:
        for number, row in enumerate(self.weights):
            write_sum(job, row, standard, own + 4 * number)
        level = own + 4 * len(self.weights)
        job.add_vector("distance", own, len(self.weights), level)
        return job.amplitude(level, self.offset, level + 4)

    def in_words(self, owner: Input, timing: Timing) -> str:
        return f"how far {self.analysis.name}'s features are from their centres"


MEASURE = Distance
