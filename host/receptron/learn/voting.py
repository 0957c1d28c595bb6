"""Fits weight functions and voting boxes together, on the softmax loss."""

import numpy as np

from .additive import Additive
from .arrays import CODE_COUNT, Ints
from .box_votes import BoxSearch
from .boxes import Grid
from .curves import MAX_EDGES
from .fitted import Voting
from .softmax import at_label, log_probabilities
from .teacher import with_taught_points

_WAVES = 12
_SPARE_BOXES = 8  # grown beyond the budget, so that the weakest can be dropped
_SEARCH_ROWS = 2400
_FINAL_ROWS = 12_000
_MAX_FAILURES = 3
# What an input of pure noise can earn on the rows that it was fitted to.
_CHANCE_NATS_PER_FREEDOM = 0.5
_CHANCE_NATS_PER_EDGE = 6.0


def fit_linear(codes: Ints, labels: Ints, class_count: int, edge_count: int = MAX_EDGES) -> Voting:
    """A constant weight for each input, written as steps, and no boxes."""
    model = _fit_curves(codes, labels, class_count, 0, 0, edge_count)
    _drop_useless_inputs(model)
    model.solve(4, _FINAL_ROWS)
    return model.rounded()


def fit_taught(
    codes: Ints, labels: Ints, class_count: int, max_boxes: int, edge_count: int = MAX_EDGES
) -> Voting:
    """As `fit_voting`, with a forest to fill the gaps between the rows."""
    more_codes, more_labels = with_taught_points(codes, labels)
    repeats = (len(more_codes) / len(codes)) ** 0.25  # the forest passes on part of its noise
    return fit_voting(more_codes, more_labels, class_count, max_boxes, edge_count, repeats)


def fit_voting(
    codes: Ints,
    labels: Ints,
    class_count: int,
    max_boxes: int,
    edge_count: int = MAX_EDGES,
    repeats: float = 1,
) -> Voting:
    """A curve for each input that helps, and at most `max_boxes` voting boxes.

    Noise earns `repeats` times as much if the rows were made from fewer.
    """
    slot_count = max_boxes + min(max_boxes, _SPARE_BOXES)
    model = _fit_curves(codes, labels, class_count, _WAVES, slot_count, edge_count)
    _grow(model)
    if _drop_useless_inputs(model, repeats):
        _grow(model)
    while (excess := len(model.boxes) - max_boxes) > 0:
        weakest = sorted(model.boxes, key=lambda slot: model.worth_nats(slice(slot, slot + 1)))
        for slot in weakest[: min(2, excess)]:
            model.remove(slot)
        model.solve(1)
    _revise(model, Grid(model.columns, CODE_COUNT), _FINAL_ROWS)
    model.solve(4, _FINAL_ROWS)
    return model.rounded()


def _fit_curves(
    codes: Ints, labels: Ints, class_count: int, wave_count: int, slot_count: int, edge_count: int
) -> Additive:
    columns = np.array(codes.T, np.int16, order="C")
    model = Additive(columns, labels, class_count, wave_count, slot_count, edge_count)
    for _ in range(4):
        model.solve(3)
        model.adapt_priors()
    return model


def _search(model: Additive, grid: Grid, row_count: int) -> BoxSearch:
    return BoxSearch(grid, model.labels, model.scores, row_count, model.draws())


def _grow(model: Additive) -> None:
    """Add boxes while there is room and they gain more than they cost."""
    grid = Grid(model.columns)
    failures = added = 0
    while model.free_slots and failures < _MAX_FAILURES:
        candidate = _search(model, grid, _SEARCH_ROWS).propose(model.rng)
        # A fresh, larger sample exposes a box that only suited the first.
        candidate = _search(model, grid, 3 * _SEARCH_ROWS).improve(candidate)
        if candidate.worth_nats <= 0:
            failures += 1
            continue
        model.add(candidate)
        added += 1
        if added % 6 == 0:
            model.solve(2)
            model.adapt_priors()
        if added == 16:
            _revise(model, grid, 2 * _SEARCH_ROWS)
    _revise(model, grid, 2 * _SEARCH_ROWS)
    model.solve(2)


def _revise(model: Additive, grid: Grid, row_count: int) -> None:
    """Fit each box again with the others held fixed."""
    for slot in list(model.boxes):
        candidate = model.remove(slot)
        candidate = _search(model, grid, row_count).improve(candidate)
        if candidate.worth_nats > 0:
            model.add(candidate)


def _drop_useless_inputs(model: Additive, repeats: float = 1) -> bool:
    """Each input costs the board time and RAM, and is one more sensor that can fail."""
    before = len(model.spans)
    while len(model.spans) > 1:
        surplus, weakest = min((_surplus_nats(model, j, repeats), j) for j in model.spans)
        if surplus > 0:
            break
        model.drop_input(weakest)
        model.solve(3)
    return len(model.spans) < before


def _surplus_nats(model: Additive, j: int, repeats: float) -> float:
    """What an input earns through its curve and its windows, beyond what noise would."""
    scores, edge_count = model.scores.copy(), 0
    for slot, box in model.boxes.items():
        if box.inputs[j]:
            wider = box.without(j)
            let_in = wider.holds(model.columns) & ~box.holds(model.columns)
            scores += model.weights[:, slot, None] * let_in
            edge_count += box.edge_count - wider.edge_count
    loss = at_label(log_probabilities(model.scores) - log_probabilities(scores), model.labels).sum()
    span = model.spans[j]
    freedoms = float(model.freedoms()[span].sum())
    curve = model.worth_nats(span) - repeats * _CHANCE_NATS_PER_FREEDOM * freedoms
    return curve + max(float(loss) - repeats * _CHANCE_NATS_PER_EDGE * edge_count, 0)
