"""Fits with rows held out, to choose a kind of model and to say how well it will do."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..arguments import check_against
from ..errors import as_numbers, wrong_argument
from .arrays import CODE_COUNT, Floats, Ints, Mask, one_thread
from .curves import MAX_EDGES
from .fitted import Fitted
from .folds import Folds, folds
from .rules import fit_rules
from .voting import fit_linear, fit_taught, fit_voting

BLOCK_COUNT = 3
DEFAULT_BOXES = 32

_ENOUGH_ROWS = 15_000  # a forest has little to add to so many
_CLEAN_ERRORS = 0.002
_CLEAN_INPUTS = 4
_CLEAN_ROWS = 5000
_CLEAR_LEAD = 0.001

Progress = Callable[[int, int], None]  # fits done, and fits in all
Trainers = Mapping[str, Callable[[Any, Ints], Any]]
"""By kind: from rows and labels to a model. A second kind is the simpler one."""


class Trial(NamedTuple):
    held_out: Mask
    model: Any  # fitted to the other rows, and of the kind that the other trials chose


class Selection(NamedTuple):
    kind: str
    model: Any  # fitted to every row
    trials: list[Trial]


def blocks(labels: Ints, files: Ints | None = None) -> Folds:
    """Every class is cut on its own, since a file may be sorted by class."""
    return folds(labels, np.zeros_like(labels) if files is None else files, BLOCK_COUNT)


def select(
    trainers: Trainers, rows: Floats | Ints, labels: Ints, block: Ints, progress: Progress
) -> Selection:
    """Try each trainer with each block held out, and fit the best to all the rows."""
    masks = [block == b for b in np.unique(block)] if block.any() else []
    models = []
    for done, held_out in enumerate(masks):
        progress(done, len(masks) + 1)
        training = rows[~held_out], labels[~held_out]
        models.append({kind: train(*training) for kind, train in trainers.items()})
    progress(len(masks), len(masks) + 1)
    first, *simpler = trainers
    errors = [
        {kind: _errors(own[kind], rows, labels, held_out) for kind in own if simpler}
        for own, held_out in zip(models, masks, strict=True)
    ]

    def best(without: int = -1) -> str:
        for kind in simpler:
            found = [(own[kind], own[first]) for n, own in enumerate(errors) if n != without]
            theirs, ours = np.mean(found, axis=0) if found else (0, 0)
            # On a few inputs it is the safer guess. On many, it can lean on ones that drift.
            chance = 2 * (theirs / len(labels)) ** 0.5
            if theirs <= ours + (chance if rows.shape[1] <= _CLEAN_INPUTS else -_CLEAR_LEAD):
                return kind
        return first

    model = trainers[best()](rows, labels)
    progress(len(masks) + 1, len(masks) + 1)
    # No block has a say in the kind that is scored on it, or the score would flatter.
    return Selection(best(), model, [Trial(own, models[n][best(n)]) for n, own in enumerate(masks)])


def _errors(model: Any, rows: Floats | Ints, labels: Ints, held_out: Mask) -> float:
    """The share of held-out rows plus the share of training rows: a board meets both conditions.

    Held-out blocks alone would pick a model that cannot even fit the recording whenever the
    blocks differ so much that nothing carries over.
    """
    is_wrong = model.predict(rows) != labels
    return float(is_wrong[held_out].mean() + is_wrong[~held_out].mean())


def box_trainers(
    codes: Ints, labels: Ints, max_boxes: int, rules: bool, edge_count: int = MAX_EDGES
) -> Trainers:
    if rules:
        return {"rules": _kept_near(partial(fit_rules, max_boxes=max_boxes))}
    class_count, train = int(labels.max()) + 1, fit_voting
    if len(codes) < _ENOUGH_ROWS and max_boxes:
        # Where few inputs or many rows part the classes cleanly, a forest would only add cost.
        model = fit_voting(codes, labels, class_count, max_boxes)
        errors = np.mean(model.predict(codes) != labels)
        if errors > _CLEAN_ERRORS or (
            len(model.inputs) > _CLEAN_INPUTS and len(codes) < _CLEAN_ROWS
        ):
            train = fit_taught  # type: ignore[assignment]
    sizes: dict[str, Any] = {"class_count": class_count, "edge_count": edge_count}
    return {
        "voting": _kept_near(partial(train, max_boxes=max_boxes, **sizes)),
        "linear": _kept_near(partial(fit_linear, **sizes)),
    }


def _kept_near(train: Callable[[Ints, Ints], Fitted]) -> Callable[[Ints, Ints], Fitted]:
    return lambda codes, labels: train(codes, labels).kept_near(codes, labels)


@one_thread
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
    trainers = box_trainers(codes, labels, max_boxes, rules)
    return select(trainers, codes, labels, blocks(labels).numbers, progress)


def _whole_numbers(name: str, value: object, dimensions: int) -> Ints:
    wanted = f"a {dimensions}-dimensional array of whole numbers from 0 to {CODE_COUNT - 1}"
    array = as_numbers(name, value, wanted, dimensions)
    if not array.size or not np.isin(array, np.arange(CODE_COUNT)).all():
        raise wrong_argument(name, value, wanted)
    return array.astype(np.intp)
