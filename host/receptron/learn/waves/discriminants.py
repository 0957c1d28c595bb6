"""Linear discriminants: the few weighted sums of features that best part the classes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from receptron_fw.spectra_layout import Shape

from ...stages.spectra.features import FeatureSet
from ..arrays import Floats, Ints
from ..softmax import Problem

_BIAS_PRECISION = 0.01
_MOST_STEPS = 30
_SMOOTH_SHARE = 0.65  # of a spectrum's cosine terms; the finer ones are mostly a voice's pitch


def within_classes(rows: Floats, labels: Ints) -> Floats:
    """Each row, less its class's mean."""
    present, places = np.unique(labels, return_inverse=True)
    means = np.array([rows[labels == label].mean(axis=0) for label in present])
    return np.asarray(rows - means[places])


def whitener(residuals: Floats, shrinkage: float, least_spreads: Floats | float) -> Floats:
    """A triangle of weights, a row for each sum, whose sums are uncorrelated with a spread of 1."""
    spreads = np.maximum(np.sqrt((residuals**2).mean(axis=0)), least_spreads)
    correlations = (residuals / spreads).T @ (residuals / spreads) / len(residuals)
    np.fill_diagonal(correlations, 1)
    shrunk = (1 - shrinkage) * correlations + shrinkage * np.eye(len(spreads))
    return np.asarray(np.linalg.inv(np.linalg.cholesky(shrunk)) / spreads)


class Sums(NamedTuple):
    """A class's score, in nats, is its bias plus each sum times the class's slope for it."""

    weights: Floats
    """A row for each feature and a column for each sum, the most telling first."""
    slopes: Floats
    biases: Floats


@dataclass(frozen=True)
class Discriminant:
    """Softmax regression, on features whose variation within the classes is partly evened out."""

    shrinkage: float
    """0 takes all their correlation away first, and 1 none."""
    precision: float
    """Of the prior. Recordings are few and alike, so a tight one carries over best."""
    is_smooth: bool = False

    def fit(
        self, features: FeatureSet, spreads: Floats, rows: Floats, labels: Ints, class_count: int
    ) -> Sums:
        """`rows` count in `spreads` from their centres."""
        basis = _basis(features, self.is_smooth) * spreads[:, None]
        least_spreads = np.maximum(0.01 * (rows @ basis).std(axis=0), 1)
        residuals = within_classes(rows, labels) @ basis
        white = basis @ whitener(residuals, self.shrinkage, least_spreads).T
        design = np.column_stack([np.ones(len(rows)), rows @ white]).astype(np.float32)
        precisions = np.full(design.shape[1], self.precision, np.float32)
        precisions[0] = _BIAS_PRECISION
        # How long a class was recorded says little of how often it comes.
        counts = np.bincount(labels)[labels]
        row_weights = np.sqrt(counts.mean() / counts).astype(np.float32)
        problem = Problem(design, labels, row_weights, precisions)
        found = problem.solve(np.zeros((class_count, design.shape[1]), np.float32), _MOST_STEPS)[0]
        found = found - found.mean(axis=0)
        # Adding the same to every class changes nothing, so one sum fewer than the classes will do.
        slopes = np.linalg.svd(found[:, 1:] @ design[:, 1:].T, full_matrices=False)[0]
        slopes = slopes[:, : min(class_count - 1, white.shape[1])]
        return Sums(white @ found[:, 1:].T @ slopes, slopes, found[:, 0])


def _basis(features: FeatureSet, is_smooth: bool) -> Floats:
    """A column for each combination of features that a sum may use. Clipping is never one."""
    count, bands = len(features.features), len(features.edges) - 1
    terms = np.arange(round(_SMOOTH_SHARE * bands) if is_smooth else 0)
    cosines = np.cos(np.pi * (np.arange(bands)[:, None] + 0.5) * terms / bands) / bands**0.5
    every, columns = np.eye(count), []
    for first in range(0, count - features.source_width + 1, features.source_width):
        own = every[:, first : first + bands]
        columns += [own @ cosines if is_smooth else own]
        columns += [every[:, first + bands : first + bands + Shape.CLIPPED]]
    return np.hstack([*columns, every[:, features.width * len(features.pools) :]])


def best_features(rows: Floats, labels: Ints, count: int, usable: Ints) -> list[int]:
    """One by one, the feature that best parts the classes, given those before it."""
    within, total = within_classes(rows, labels), rows - rows.mean(axis=0)
    # The ridge keeps a near copy of a chosen feature from looking valuable.
    scatters = [own.T @ own / len(rows) + 0.03 * np.eye(rows.shape[1]) for own in (within, total)]
    chosen: list[int] = []
    for _ in range(min(count, len(usable))):
        left = np.setdiff1d(usable, chosen)
        ratios = scatters[0].diagonal()[left] / scatters[1].diagonal()[left]
        chosen.append(best := int(left[ratios.argmin()]))
        scatters = [own - np.outer(own[best], own[best]) / own[best, best] for own in scatters]
    return chosen
