"""A voting classifier while it is being fitted: real-valued scores, linear in its weights."""

import numpy as np

from .arrays import Floats, Ints
from .box_votes import VOTE_PRECISION, Candidate
from .boxes import CodeBox, centred
from .curves import Shapes
from .fitted import Voting, in_whole_votes
from .softmax import Problem, hard_rows

# Prior spreads, in nats. Those of lines and waves are the widest allowed.
_BIAS_SPREAD = 10.0
_LINE_SPREAD = 10.0
_WAVE_SPREAD = 2.0
_SOLVE_ROWS = 6000


class Additive:
    """The features are a constant, each input's shapes, and a slot for each box."""

    def __init__(
        self,
        columns: Ints,
        labels: Ints,
        class_count: int,
        wave_count: int,
        slot_count: int,
        edge_count: int,
    ) -> None:
        self.columns, self.labels = columns, labels
        self.rng = np.random.default_rng(0)
        self.shapes = {
            j: Shapes.of(c, wave_count, edge_count) for j, c in enumerate(columns) if np.ptp(c)
        }
        self.spans: dict[int, slice] = {}
        first_slot = 1
        for j, shapes in self.shapes.items():
            self.spans[j] = slice(first_slot, first_slot + shapes.levels.shape[1])
            first_slot = self.spans[j].stop
        width = first_slot + slot_count
        self.boxes: dict[int, CodeBox] = {}
        self.free_slots = list(range(first_slot, width))
        self._features = np.zeros((len(labels), width), np.float32)
        self._precisions = np.full(width, VOTE_PRECISION, np.float32)
        self._features[:, 0], self._precisions[0] = 1, _BIAS_SPREAD**-2
        for j, span in self.spans.items():
            self._features[:, span] = self.shapes[j].at(columns[j])
            self._precisions[span] = _WAVE_SPREAD**-2
            self._precisions[span.start] = _LINE_SPREAD**-2
        self.weights = np.zeros((class_count, width), np.float32)
        self.scores: Floats = np.zeros((class_count, len(labels)), np.float32)
        self._covariances: Floats = np.empty(0)

    def draws(self) -> Floats:
        return self.rng.random(len(self.labels), np.float32)

    def solve(self, max_steps: int, row_count: int = _SOLVE_ROWS) -> None:
        """Refit all the weights together."""
        rows, row_weights = hard_rows(self.scores, self.labels, row_count, self.draws())
        sample = Problem(self._features[rows], self.labels[rows], row_weights, self._precisions)
        whole = Problem(self._features, self.labels, np.ones(len(self.labels)), self._precisions)
        weights, self._covariances = sample.solve(self.weights, max_steps)
        # What suits the sample may overshoot on the rows that it left out.
        self.weights[:] = whole.descend(self.weights, weights - self.weights)[0]
        self.scores = self.weights @ self._features.T

    def freedoms(self) -> Floats:
        """Degrees of freedom: how many of each feature's weights are set by data, not the prior."""
        class_count = len(self.weights)
        unsettled = np.einsum("kii->ki", self._covariances) * self._precisions
        return np.asarray((1 - unsettled).clip(0).sum(axis=0) * (class_count - 1) / class_count)

    def adapt_priors(self) -> None:
        """Flatten each curve as far as the evidence allows, by MacKay's update.

        It never loosens a prior, since it assumes independent rows, which a time series lacks.
        """
        settled = self.freedoms()
        squares = (self.weights**2).sum(axis=0)
        groups = [(np.array([span.start for span in self.spans.values()], int), _LINE_SPREAD)]
        groups += [(np.arange(s.start + 1, s.stop), _WAVE_SPREAD) for s in self.spans.values()]
        for at, spread in groups:
            precision = (settled[at].sum() + 1) / (squares[at].sum() + spread**2)
            self._precisions[at] = max(precision, spread**-2)

    def worth_nats(self, span: slice) -> float:
        """About what losing these features would cost, once the others had made up for them."""
        weights, covariances = self.weights[:, span, None], self._covariances[:, span, span]
        return float((weights * np.linalg.solve(covariances, weights)).sum()) / 2

    def add(self, candidate: Candidate) -> None:
        slot = self.free_slots.pop()
        inside = candidate.box.holds(self.columns)
        self.boxes[slot] = candidate.box
        self._features[:, slot], self.weights[:, slot] = inside, candidate.votes
        self.scores += candidate.votes[:, None] * inside

    def remove(self, slot: int) -> Candidate:
        candidate = Candidate(self.boxes.pop(slot), self.weights[:, slot].copy())
        self.scores -= candidate.votes[:, None] * candidate.box.holds(self.columns)
        self._features[:, slot], self.weights[:, slot] = 0, 0
        self.free_slots.append(slot)
        return candidate

    def drop_input(self, j: int) -> None:
        for slot in [slot for slot, box in self.boxes.items() if box.inputs[j]]:
            candidate = self.remove(slot)
            self.add(Candidate(candidate.box.without(j), candidate.votes))
        span = self.spans.pop(j)
        self.scores -= self.weights[:, span] @ self._features[:, span].T
        self._features[:, span], self.weights[:, span] = 0, 0
        self.columns[j] = 0  # so that no search can put an edge on this input

    def rounded(self) -> Voting:
        curves: dict[int, tuple[Ints, Floats]] = {
            j: (self.shapes[j].edges, self.shapes[j].levels @ self.weights[:, span].T)
            for j, span in self.spans.items()
        }
        boxes = [centred(box, self.columns) for box in self.boxes.values()]
        return in_whole_votes(self.weights[:, 0], curves, boxes, self.weights.T[list(self.boxes)])
