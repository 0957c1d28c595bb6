"""What the learners return: classifiers in integers, over codes, with no limit on their size."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints
from .boxes import CodeBox

_VOTES_PER_NAT = 16
_MAX_TOTAL = 29_000  # under the board's limit by more than rounding can add


@dataclass(frozen=True)
class StepFunction:
    """A weight function. A code at or above `edges[i]` selects row i + 1 of `votes`."""

    edges: Ints
    votes: Ints


@dataclass(frozen=True)
class Voting:
    """The class with the most votes wins, and the first on a tie."""

    bias: Ints
    weights: dict[int, StepFunction]
    boxes: list[CodeBox]
    box_votes: Ints

    @property
    def inputs(self) -> list[int]:
        return sorted({*self.weights, *_inputs_of(self.boxes)})

    def predict(self, codes: Ints) -> Ints:
        totals = np.tile(self.bias, (len(codes), 1))
        for j, steps in self.weights.items():
            totals += steps.votes[np.searchsorted(steps.edges, codes[:, j], side="right")]
        for box, votes in zip(self.boxes, self.box_votes, strict=True):
            totals[box.holds(codes.T)] += votes
        return np.asarray(totals.argmax(axis=1))


@dataclass(frozen=True)
class Rules:
    """The first box that holds a sample names its class. The last box holds everything."""

    boxes: list[CodeBox]
    classes: list[int]

    @property
    def inputs(self) -> list[int]:
        return sorted(_inputs_of(self.boxes))

    def predict(self, codes: Ints) -> Ints:
        first = np.argmax([box.holds(codes.T) for box in self.boxes], axis=0)
        return np.asarray(np.take(self.classes, first))


Fitted = Voting | Rules


def in_whole_votes(
    bias: Floats, curves: dict[int, tuple[Ints, Floats]], boxes: list[CodeBox], box_votes: Floats
) -> Voting:
    """Round scores in nats. Each curve is its edges and a row of scores for each step."""

    def above_least(scores: Floats) -> Floats:
        return np.asarray(scores - scores.min(axis=-1, keepdims=True))

    boxes, box_votes = _merged(boxes, box_votes)
    totals = above_least(bias) + above_least(box_votes).sum(axis=0)
    totals += sum(above_least(rows).max(axis=0) for _, rows in curves.values())
    scale = min(_VOTES_PER_NAT, _MAX_TOTAL / max(totals.max(), 1))

    def whole(scores: Floats) -> Ints:
        return np.asarray(np.rint(above_least(scores) * scale), np.int64)

    weights = {}
    for j, (edges, rows) in curves.items():
        votes = whole(rows)
        changes = np.diff(votes, axis=0).any(axis=1)
        if changes.any():
            weights[j] = StepFunction(edges[changes], votes[np.append(True, changes)])
    nonzero = np.flatnonzero(whole(box_votes).any(axis=1))
    return Voting(whole(bias), weights, [boxes[i] for i in nonzero], whole(box_votes)[nonzero])


def _merged(boxes: list[CodeBox], votes: Floats) -> tuple[list[CodeBox], Floats]:
    """One box for all those that have the same edges."""
    same: dict[bytes, list[int]] = {}
    for i, box in enumerate(boxes):
        same.setdefault(box.low.tobytes() + box.stop.tobytes(), []).append(i)
    sums = np.array([votes[group].sum(axis=0) for group in same.values()])
    return [boxes[group[0]] for group in same.values()], sums.reshape(-1, votes.shape[1])


def _inputs_of(boxes: list[CodeBox]) -> set[int]:
    return {int(j) for box in boxes for j in np.flatnonzero(box.inputs)}
