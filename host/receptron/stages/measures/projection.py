"""A weighted sum of features, each counted in spreads from its centre."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from receptron_fw.spectra_layout import SPREAD_BITS

from ...config import schema
from ...errors import ConfigError
from ...plan import Input, Ints, Timing
from ...plan.scale import Floats, Scale
from ..scaling import FigureScale
from ..spectra.analysis import Analysis
from ..spectra.features import FeatureSet, FromFeatures
from ..spectra.job import Job

_TOTAL_WEIGHT = 1 << 15
_MOST_NAMED = 3


def weight_rows(key: str, rows: list[list[float]], of: FeatureSet) -> Floats:
    """With a weight for each feature that has a centre. Those that are left out are 0."""
    count = len(of.centres)
    if (longest := max(map(len, rows))) > count:
        problem = (
            f"it has {longest} weights, but features.{of.name} has {count} centres and spreads"
        )
        raise ConfigError(key, f"{problem}; give each weight's feature one of each")
    weights = np.array([row + [0] * (count - len(row)) for row in rows], float)
    if not weights.any(axis=1).all():
        raise ConfigError(key, "all the weights are 0; give it one that is not")
    return weights


def write_sum(job: Job, weights: Ints, standard: int, target: int) -> None:
    used = np.flatnonzero(weights)
    first, end = (int(used[0]), int(used[-1]) + 1) if len(used) else (0, 1)
    job.add_vector("projection", standard + 4 * first, end - first, target, weights[first:end])


@dataclass(frozen=True)
class Projection(FromFeatures):
    weights: Ints

    keys = meaning_keys = frozenset({"source", "measure", "weights"})
    needed_keys = ("weights",)

    @classmethod
    def build(
        cls, key: str, entry: schema.Input, of: Input | Analysis, scale: Scale, timing: Timing
    ) -> Self:
        assert isinstance(of, FeatureSet) and entry.weights
        (weights,) = weight_rows(f"{key}.weights", [entry.weights], of)
        per_weight = _TOTAL_WEIGHT / np.abs(weights).sum()
        figure_scale = FigureScale.of(key, scale, per_weight * (1 << SPREAD_BITS))
        return cls(of.span_frames, of, figure_scale, np.rint(weights * per_weight).astype(np.int64))

    @property
    def figure_count(self) -> int:
        return 1

    def figures(self, features: Ints, standard: Ints) -> Ints:
        return standard @ self.weights

    def write(self, job: Job, features: int, standard: int, own: int) -> int:
        write_sum(job, self.weights, standard, own)
        return own

    def in_words(self, owner: Input, timing: Timing) -> str:
        heaviest = np.argsort(-np.abs(self.weights), kind="stable")[:_MOST_NAMED]
        names = ", ".join(self.analysis.features[n].name for n in heaviest if self.weights[n])
        return f"a weighted sum of {self.analysis.name}'s features (most of all {names})"


MEASURE = Projection
