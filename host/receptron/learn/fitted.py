"""What the learners return: classifiers in integers, over codes, with no limit on their size."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..plan import most_near_votes
from .arrays import CODE_COUNT, Floats, Ints, Mask
from .boxes import CodeBox
from .near import Near, allows, near_windows, separates

_VOTES_PER_NAT = 16
_CHEAP_INPUTS = 4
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
    near: Near = field(default_factory=dict)

    @property
    def inputs(self) -> list[int]:
        return sorted({*self.weights, *_inputs_of(self.boxes), *(j for _, j in self.near)})

    def predict(self, codes: Ints) -> Ints:
        """A row that is near no class still gets one."""
        totals = self.bias + (_MAX_TOTAL << 1) * allows(self.near, codes, len(self.bias))
        for j, steps in self.weights.items():
            totals += steps.votes[np.searchsorted(steps.edges, codes[:, j], side="right")]
        for box, votes in zip(self.boxes, self.box_votes, strict=True):
            totals[box.holds(codes.T)] += votes
        return np.asarray(totals.argmax(axis=1))

    def is_near(self, codes: Ints) -> Mask:
        return np.asarray(allows(self.near, codes, len(self.bias)).any(axis=1))

    def kept_near(self, codes: Ints, labels: Ints) -> "Voting":
        """With each class confined to where these rows have it, and its votes scaled to suit."""
        near, class_count = _near(codes, labels, self.inputs, True), len(self.bias)
        curves = {}
        for j, steps in self.weights.items():
            own = {(label, 0): windows for (label, of), windows in near.items() if of == j}
            allowed = allows(own, np.arange(CODE_COUNT)[:, None], class_count)
            counts = np.logical_or.reduceat(allowed, np.append(0, steps.edges))
            # Votes for a class that cannot win there only take room.
            least = np.where(counts, steps.votes, steps.votes.max()).min(axis=1, keepdims=True)
            curves[j] = steps.edges, (steps.votes - least) * counts / _VOTES_PER_NAT
        most = most_near_votes(len({j for _, j in near}), class_count)
        most -= (len(curves) + len(self.boxes) + 2) // 2  # what rounding can add
        nats = self.bias / _VOTES_PER_NAT, curves, self.boxes, self.box_votes / _VOTES_PER_NAT
        return replace(in_whole_votes(*nats, most), near=near)


@dataclass(frozen=True)
class Rules:
    """The first box that holds a sample names its class. The last box holds everything."""

    boxes: list[CodeBox]
    classes: list[int]
    near: Near = field(default_factory=dict)

    @property
    def inputs(self) -> list[int]:
        return sorted({*_inputs_of(self.boxes), *(j for _, j in self.near)})

    def _holding(self, codes: Ints) -> Ints:
        """For each rule and row: 0 outside its box, 1 inside, and 2 if near its class as well."""
        is_near = allows(self.near, codes, max([*self.classes, *(c for c, _ in self.near)]) + 1)
        return np.array([box.holds(codes.T) for box in self.boxes]) * (1 + is_near.T[self.classes])

    def predict(self, codes: Ints) -> Ints:
        """A row that is near no class still gets one."""
        return np.asarray(np.take(self.classes, self._holding(codes).argmax(axis=0)))

    def is_near(self, codes: Ints) -> Mask:
        return np.asarray(self._holding(codes).max(axis=0) == 2)

    def kept_near(self, codes: Ints, labels: Ints) -> "Rules":
        return replace(self, near=_near(codes, labels, self.inputs, False))


Fitted = Voting | Rules


def _near(codes: Ints, labels: Ints, inputs: list[int], is_cut: bool) -> Near:
    """A small model also keeps an input that parts the classes, to tell when it is near none."""
    spare = [j for j in range(codes.shape[1]) if j not in inputs]
    near = near_windows(codes, labels, spare[: len(spare) * (len(inputs) < _CHEAP_INPUTS)], is_cut)
    extra = [j for j in sorted({j for _, j in near}) if separates(near, j)]
    return near_windows(
        codes, labels, inputs + extra[: max(0, _CHEAP_INPUTS - len(inputs))], is_cut
    )


def in_whole_votes(
    bias: Floats,
    curves: dict[int, tuple[Ints, Floats]],
    boxes: list[CodeBox],
    box_votes: Floats,
    most_votes: int = _MAX_TOTAL,
) -> Voting:
    """Round scores in nats. Each curve is its edges and a row of scores for each step."""

    def above_least(scores: Floats) -> Floats:
        return np.asarray(scores - scores.min(axis=-1, keepdims=True))

    boxes, box_votes = _merged(boxes, box_votes)
    totals = above_least(bias) + above_least(box_votes).sum(axis=0)
    totals += sum(above_least(rows).max(axis=0) for _, rows in curves.values())
    scale = min(_VOTES_PER_NAT, most_votes / max(totals.max(), 1))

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
