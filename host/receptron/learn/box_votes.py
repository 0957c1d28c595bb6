"""Finds the one box, and its votes, that would best fix a model's mistakes."""

from typing import NamedTuple

import numpy as np

from .arrays import Floats, Ints
from .boxes import CodeBox, Grid
from .softmax import at_label, hard_rows, log_probabilities

# A tight prior spreads the work over many overlapping boxes, which generalise as a forest does.
VOTE_PRECISION = 4.0
_EDGE_COST_NATS = 0.3
_STARTS = 8


class Candidate(NamedTuple):
    box: CodeBox
    votes: Floats
    worth_nats: float = 0.0


class BoxSearch:
    """A weighted sample of the rows, with the model's class probabilities for each."""

    def __init__(self, grid: Grid, labels: Ints, scores: Floats, count: int, draws: Floats) -> None:
        self._grid = grid
        self._rows, self._row_weights = hard_rows(scores, labels, count, draws)
        self._columns = grid.columns.take(self._rows, axis=1)
        self._cells = grid.cells.take(self._rows, axis=1)
        self._labels = labels[self._rows]
        self._p = np.exp(log_probabilities(scores.take(self._rows, axis=1)))

    def propose(self, rng: np.random.Generator) -> Candidate:
        """The best of several climbs, each from a row that the model gets wrong."""
        doubt = (1 - at_label(self._p, self._labels).astype(float)).clip(1e-12) * self._row_weights
        found = []
        for attempt, i in enumerate(rng.choice(len(doubt), _STARTS, p=doubt / doubt.sum())):
            rivals = self._p[:, i].copy()
            rivals[self._labels[i]] = -1
            votes = np.zeros(len(rivals), np.float32)
            votes[[self._labels[i], rivals.argmax()]] = rng.uniform(0.3, 1) * np.array([1, -1])
            found.append(
                self.improve(Candidate(self._grid.start(attempt, self._rows[i], rng), votes))
            )
        finalists = sorted(found, key=lambda candidate: -candidate.worth_nats)[:2]
        polished = (self.improve(self.improve(candidate)) for candidate in finalists)
        return max(polished, key=lambda candidate: candidate.worth_nats)

    def improve(self, candidate: Candidate) -> Candidate:
        """The best edges for the votes, then the best votes for those edges."""
        lifts = candidate.votes.take(self._labels) - np.log(np.exp(candidate.votes) @ self._p)
        box = self._grid.climb(
            candidate.box, self._cells, lifts * self._row_weights, _EDGE_COST_NATS
        )
        return self._with_best_votes(box, candidate.votes)

    def _with_best_votes(self, box: CodeBox, votes: Floats) -> Candidate:
        rows = box.holds(self._columns).nonzero()[0]
        before, weights = self._p.take(rows, axis=1), self._row_weights.take(rows)
        counts = np.bincount(self._labels.take(rows), weights, len(votes))
        for _ in range(4):
            p = before * np.exp(votes)[:, None]
            p /= p.sum(axis=0)
            expected = p @ weights
            hessian = np.diag(expected + VOTE_PRECISION) - (p * weights) @ p.T
            step = np.linalg.solve(hessian, counts - expected - VOTE_PRECISION * votes)
            size = np.abs(step).max()
            votes = (votes + step / max(1, size / 1.5)).astype(np.float32)
            if size < 0.2:
                break
        gain = counts @ votes - np.log(np.exp(votes) @ before) @ weights
        price = VOTE_PRECISION * (votes @ votes) / 2 + _EDGE_COST_NATS * box.edge_count
        # A box with no edges is only the bias again.
        return Candidate(box, votes, float(gain - price) if box.edge_count else 0.0)
