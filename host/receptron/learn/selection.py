"""Fits on contiguous blocks of rows, to choose a kind of model and to say how well it will do."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..arguments import check_against
from ..errors import as_numbers, wrong_argument
from .arrays import CODE_COUNT, Floats, Ints, Mask
from .rules import fit_rules
from .voting import fit_linear, fit_voting

BLOCK_COUNT = 3
DEFAULT_BOXES = 32

Progress = Callable[[int, int], None]  # fits done, and fits in all
Trainers = Mapping[str, Callable[[Any, Ints], Any]]  # by kind: from rows and labels to a model


class Trial(NamedTuple):
    held_out: Mask
    model: Any  # fitted to the other rows


class Selection(NamedTuple):
    kind: str
    model: Any  # fitted to every row
    trials: list[Trial]


def blocks(labels: Ints) -> Ints:
    """Each row's block. Every class is cut on its own, since a file may be sorted by class."""
    block = np.empty(len(labels), np.intp)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        block[rows] = np.arange(len(rows)) * BLOCK_COUNT // len(rows)
    return block


def select(trainers: Trainers, rows: Floats | Ints, labels: Ints, progress: Progress) -> Selection:
    """Try each trainer with each block held out, and fit the best to all the rows."""
    block = blocks(labels)
    masks = [block == b for b in np.unique(block)] if block.any() else []
    trials: dict[str, list[Trial]] = {kind: [] for kind in trainers}
    for done, held_out in enumerate(masks):
        progress(done, len(masks) + 1)
        for kind, train in trainers.items():
            trials[kind].append(Trial(held_out, train(rows[~held_out], labels[~held_out])))
    progress(len(masks), len(masks) + 1)
    best, *rivals = trainers
    if rivals:
        best = max(trainers, key=lambda kind: _merit(trials[kind], rows, labels))
    model = trainers[best](rows, labels)
    progress(len(masks) + 1, len(masks) + 1)
    return Selection(best, model, trials[best])


def _merit(trials: list[Trial], rows: Floats | Ints, labels: Ints) -> float:
    """Accuracy on held-out rows plus accuracy on training rows: a board meets both conditions.

    Held-out blocks alone would pick a model that cannot even fit the recording whenever the
    blocks differ so much that nothing carries over.
    """
    merit = 0.0
    for held_out, model in trials:
        right = model.predict(rows) == labels
        merit += right[held_out].mean() + right[~held_out].mean()
    return merit


def box_trainers(class_count: int, max_boxes: int, rules: bool) -> Trainers:
    if rules:
        return {"rules": partial(fit_rules, max_boxes=max_boxes)}
    return {
        "linear": partial(fit_linear, class_count=class_count),
        "voting": partial(fit_voting, class_count=class_count, max_boxes=max_boxes),
    }


def fit_codes(
    codes: Ints,
    labels: Ints,
    *,
    max_boxes: int = DEFAULT_BOXES,
    rules: bool = False,
    progress: Progress = lambda done, total: None,
) -> Selection:
    """Learn from 12-bit `codes`, a row per sample in recorded order, and labels from 0 up."""
    check_against("rules", rules, bool)
    codes, labels = _whole_numbers("codes", codes, 2), _whole_numbers("labels", labels, 1)
    if len(labels) != len(codes) or not (rules or labels.any()):
        raise wrong_argument("labels", labels, f"{len(codes)} numbers, of two classes or more")
    check_against("progress", progress, Progress)
    check_against("max_boxes", max_boxes, int)
    if max_boxes < rules:
        raise wrong_argument("max_boxes", max_boxes, f"{int(rules)} or more")
    return select(box_trainers(int(labels.max()) + 1, max_boxes, rules), codes, labels, progress)


def _whole_numbers(name: str, value: object, dimensions: int) -> Ints:
    wanted = f"a {dimensions}-dimensional array of whole numbers from 0 to {CODE_COUNT - 1}"
    array = as_numbers(name, value, wanted, dimensions)
    if not array.size or not np.isin(array, np.arange(CODE_COUNT)).all():
        raise wrong_argument(name, value, wanted)
    return array.astype(np.intp)
