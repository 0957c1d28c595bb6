"""The models that a waveform fit tries: which inputs it derives, and how those vote."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from receptron_fw.layout import TOP_CODE

from ...plan.scale import Scale
from ..arrays import Floats, Ints
from ..boxes import cut_points
from ..fitted import Voting, in_whole_votes
from ..ranges import scale_for, widened
from ..voting import fit_voting
from .discriminants import Discriminant, Sums, best_features
from .examples import Examples

_STEP_EDGES = 20  # spread evenly, and as many again among the rows
_MOST_VOTING_ROWS = 4000
_MOST_SPREADS = 32  # as on a board


@dataclass(frozen=True)
class Standard:
    """The features' centres and spreads, in figures."""

    centres: Floats
    spreads: Floats

    @classmethod
    def of(cls, rows: Ints, least_spread: float = 8) -> "Standard":
        return cls(np.rint(rows.mean(axis=0)), np.rint(np.maximum(rows.std(axis=0), least_spread)))

    def __call__(self, rows: Ints) -> Floats:
        return np.asarray(
            ((rows - self.centres) / self.spreads).clip(-_MOST_SPREADS, _MOST_SPREADS)
        )


@dataclass(frozen=True)
class Recipe:
    """With a discriminant alone, its sums vote in straight lines. Otherwise boxes vote."""

    discriminant: Discriminant | None
    has_boxes: bool = False
    share: float = 1
    """Of the usual number of inputs, and of steps in a line."""

    def fit(
        self,
        examples: Examples,
        rows: Ints,
        labels: Ints,
        class_count: int,
        most_inputs: int,
        max_boxes: int,
    ) -> "WaveModel":
        standard, most_inputs = Standard.of(rows), math.ceil(self.share * most_inputs)
        weights: Floats = np.zeros((rows.shape[1], 0))
        scaled, plain = standard(rows), []
        if self.discriminant:
            sums = self.discriminant.fit(
                examples.features, standard.spreads, scaled, labels, class_count
            )
            weights = sums.weights[:, :most_inputs].round(4)
            weights = weights[:, np.cumprod(weights.any(axis=0)) > 0]
        if self.has_boxes or not weights.size:
            names = examples.features.feature_names
            usable = [
                n for n, name in enumerate(names) if "clipped" not in name and name != "duration"
            ]
            plain = best_features(scaled, labels, most_inputs - weights.shape[1], np.array(usable))
        inputs = Inputs(examples, standard, weights, plain)
        values = inputs.values(rows)
        scales = [inputs.scale(number, column) for number, column in enumerate(values.T)]
        codes = _codes(scales, values)
        if plain or self.has_boxes:
            step = math.ceil(len(codes) / _MOST_VOTING_ROWS)
            voting = fit_voting(codes[::step], labels[::step], class_count, max_boxes)
        else:
            voting = _lines(sums, scales, codes, round(self.share * _STEP_EDGES))
        return WaveModel(inputs, scales, voting, values)


@dataclass(frozen=True)
class Inputs:
    examples: Examples
    standard: Standard
    weights: Floats
    """A column for each projection."""
    plain: Sequence[int]
    """The features that follow those as they are."""

    def values(self, rows: Ints) -> Floats:
        features = self.examples.features.features
        plain = [features[number].value(rows[:, number]) for number in self.plain]  # type: ignore[arg-type]
        return np.column_stack([self.standard(rows) @ self.weights, *plain])

    def scale(self, number: int, values: Floats) -> Scale:
        # A board refuses a range that has too few figures in it.
        if number < self.weights.shape[1]:
            least_span = 0.001 * np.abs(self.weights[:, number]).sum()
        else:
            feature = self.plain[number - self.weights.shape[1]]
            least_span = 256 / self.examples.features.features[feature].per_unit
        low, high = widened(values)
        return scale_for(np.array([min(low, high - least_span), high]))


@dataclass(frozen=True)
class WaveModel:
    inputs: Inputs
    scales: list[Scale]
    voting: Voting
    seen: Floats
    """The inputs' values in the rows that it was fitted to."""

    def answers(self, rows: Ints) -> Ints:
        """A class's number, or -1 outside the known ranges."""
        values, used = self.inputs.values(rows), self.voting.inputs
        lows, highs = np.array([widened(column) for column in self.seen.T]).T
        is_known = ((lows <= values) & (values <= highs))[:, used].all(axis=1)
        return np.where(is_known, self.voting.predict(_codes(self.scales, values)), -1)


def _codes(scales: Sequence[Scale], values: Floats) -> Ints:
    columns = [scale.code(column) for scale, column in zip(scales, values.T, strict=True)]
    return np.column_stack(columns).astype(np.int64)


def _lines(sums: Sums, scales: Sequence[Scale], codes: Ints, edge_count: int) -> Voting:
    """Each sum's straight lines, in steps that are finest where the rows are."""
    curves = {}
    for number, (scale, column) in enumerate(zip(scales, codes.T, strict=True)):
        across = np.linspace(column.min(), column.max(), edge_count).astype(int)
        edges = np.unique(np.concatenate([cut_points(column, edge_count), across]))
        edges = edges[(edges > 0) & (edges <= TOP_CODE)]
        beyond = np.ptp(column) / edge_count
        bounds = np.concatenate([edges[:1] - beyond, edges, edges[-1:] + beyond])
        middles = scale.value((bounds[1:] + bounds[:-1] - 1) / 2)
        curves[number] = edges, np.outer(middles, sums.slopes[:, number])
    return in_whole_votes(sums.biases, curves, [], np.zeros((0, len(sums.biases))))
