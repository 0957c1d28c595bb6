"""One feature of a `[features]` section, in its own unit."""

from dataclasses import dataclass
from typing import Self

from ...config import schema
from ...errors import ConfigError, suggest
from ...plan import Input, Ints, Timing
from ...plan.edges import Interval
from ...plan.scale import Scale
from ..scaling import FigureScale
from ..spectra.analysis import Analysis
from ..spectra.features import FeatureSet, FromFeatures
from ..spectra.job import Job


@dataclass(frozen=True)
class Feature(FromFeatures):
    number: int

    keys = meaning_keys = frozenset({"source", "measure", "feature"})
    needed_keys = ("feature",)

    @classmethod
    def build(
        cls, key: str, entry: schema.Input, of: Input | Analysis, scale: Scale, timing: Timing
    ) -> Self:
        assert isinstance(of, FeatureSet) and entry.feature is not None
        if entry.feature not in of.feature_names:
            problem = f"'{entry.feature}' is not one of {of.name}'s"
            raise ConfigError(
                f"{key}.feature", f"{problem}; {suggest(entry.feature, of.feature_names)}"
            )
        number = of.feature_names.index(entry.feature)
        figure_scale = FigureScale.of(
            key, scale, of.features[number].per_unit, of.features[number].zero
        )
        return cls(of.span_frames, of, figure_scale, number)

    def reach(self, low: float, high: float, timing: Timing) -> Interval:
        return self.analysis.features[self.number].zero, float("inf")

    def figures(self, features: Ints, standard: Ints) -> Ints:
        return features[:, self.number]

    def write(self, job: Job, features: int, standard: int, own: int) -> int:
        return features + 4 * self.number

    def in_words(self, owner: Input, timing: Timing) -> str:
        return f"{self.analysis.features[self.number].meaning}, of {self.analysis.name}"


MEASURE = Feature
