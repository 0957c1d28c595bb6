"""Softmax regression with a Gaussian prior, by Newton's method. Arrays have a row per class."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints

_CONJUGATE_STEPS = 6
_CURVATURE_ROWS = 12_000  # shared among the classes
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def log_probabilities(scores: Floats) -> Floats:
    # The floor keeps float32 clear of denormals, which are very slow.
    shifted: Floats = np.maximum(scores - scores.max(axis=0), -30)
    shifted -= np.log(np.exp(shifted).sum(axis=0))
    return shifted


def at_label(per_class: Floats, labels: Ints) -> Floats:
    """Each sample's entry for its true class."""
    return per_class.take(labels * len(labels) + np.arange(len(labels)))


def hard_rows(scores: Floats, labels: Ints, count: int, draws: Floats) -> tuple[Ints, Floats]:
    """About `count` rows, mostly those in doubt, and how many rows each stands for.

    Rows far on the right side of a boundary barely move it, so this loses little and makes the
    cost of a search independent of the length of the recording.
    """
    if len(labels) <= count:
        return np.arange(len(labels)), np.ones(len(labels), np.float32)
    doubt = np.sqrt(np.maximum(1 - np.exp(at_label(log_probabilities(scores), labels)), 0))
    return thinned(doubt + 0.2 * doubt.mean(), count, draws)


def thinned(importance: Floats, count: int, draws: Floats) -> tuple[Ints, Floats]:
    """About `count` rows, chosen by importance with uniform `draws`, and what each stands for."""
    chance = importance + 1e-9
    for _ in range(4):
        chance = np.minimum(chance * (count / chance.sum()), 1)
    rows = np.flatnonzero(draws < chance)
    return rows, 1 / chance[rows]


@dataclass(frozen=True)
class Problem:
    features: Floats  # a row per sample
    labels: Ints
    row_weights: Floats
    precisions: Floats  # of each feature's prior

    def cost(self, weights: Floats) -> float:
        """The negative log posterior, in nats."""
        fit = at_label(log_probabilities(weights @ self.features.T), self.labels) @ self.row_weights
        return float(0.5 * (weights**2 * self.precisions).sum() - fit)

    def covariances(self, weights: Floats) -> Floats:
        """The inverse of each class's own block of the Hessian."""
        p = np.exp(log_probabilities(weights @ self.features.T))
        blocks = []
        # Two classes mirror each other, and between them double the curvature.
        mirrored = len(p) == 2
        curvatures = p * (1 - p) * self.row_weights * (len(p) / (len(p) - 1))
        row_count = _CURVATURE_ROWS // max(len(p), 4)
        evenly = np.arange(len(self.labels)) * _GOLDEN_RATIO % 1
        for curvature in curvatures[:1] if mirrored else curvatures:
            rows, stands_for = thinned(curvature, row_count, evenly)
            scaled = self.features.take(rows, axis=0)
            scaled *= np.sqrt(curvature[rows] * stands_for)[:, None]
            block = (scaled.T @ scaled).astype(np.float64)
            # The relative term outweighs float32's rounding, so the block stays invertible.
            blocks.append(block + np.diag(self.precisions + 1e-6 * block.diagonal()))
        inverses = np.linalg.inv(np.array(blocks)).astype(np.float32)
        return np.repeat(inverses, 2, axis=0) if mirrored else inverses

    def solve(self, weights: Floats, max_steps: int) -> tuple[Floats, Floats]:
        """Better weights, and their covariances."""
        covariances = self.covariances(weights)
        for step in range(max_steps):
            if step % 3 == 2:
                covariances = self.covariances(weights)
            weights, fall = self.descend(weights, self._direction(weights, covariances))
            if fall < 0.002:
                break
        return weights, covariances

    def descend(self, weights: Floats, step: Floats) -> tuple[Floats, float]:
        """The weights after as much of a step as helps, and the share of the cost that it saves."""
        cost = self.cost(weights)
        for _ in range(10):
            if (saving := cost - self.cost(weights + step)) > 0:
                return weights + step, saving / cost
            step = step / 2
        return weights, 0.0

    def _direction(self, weights: Floats, covariances: Floats) -> Floats:
        """The Newton step, by conjugate gradients, so that the full Hessian is never built."""
        p = np.exp(log_probabilities(weights @ self.features.T))
        errors = (self.labels == np.arange(len(p))[:, None]) - p
        residual = (errors * self.row_weights) @ self.features - weights * self.precisions
        step, direction, last = np.zeros_like(weights), np.zeros_like(weights), np.inf
        for _ in range(_CONJUGATE_STEPS):
            guess = (covariances @ residual[:, :, None])[:, :, 0]
            guess -= guess.mean(axis=0)  # adding the same to every class changes nothing
            size = float((guess * residual).sum())
            if size < 1e-2:
                break
            direction, last = guess + (size / last) * direction, size
            moved = p * (direction @ self.features.T)
            moved -= p * moved.sum(axis=0)
            bent = (moved * self.row_weights) @ self.features + direction * self.precisions
            length = size / max(float((direction * bent).sum()), 1e-9)
            step += length * direction
            residual -= length * bent
        return step
