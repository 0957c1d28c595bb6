"""Fits on contiguous blocks of rows, to choose a kind of model and to say how well it will do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from .arrays import Ints, Mask
from .fitted import Fitted
from .rules import fit_rules
from .voting import fit_linear, fit_voting

BLOCK_COUNT = 3
DEFAULT_BOXES = 32

Kind = Literal["linear", "voting", "rules"]
Progress = Callable[[int, int], None]  # fits done, and fits in all


@dataclass(frozen=True)
class Trial:
    held_out: Mask
    model: Fitted  # fitted to the other rows


@dataclass(frozen=True)
class Choice:
    kind: Kind
    model: Fitted  # fitted to every row
    trials: list[Trial]


def blocks(labels: Ints) -> Ints:
    """Each row's block. Every class is cut on its own, since a file may be sorted by class."""
    block = np.empty(len(labels), np.intp)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        block[rows] = np.arange(len(rows)) * BLOCK_COUNT // len(rows)
    return block


def fit_codes(
    codes: Ints,
    labels: Ints,
    *,
    max_boxes: int = DEFAULT_BOXES,
    rules: bool = False,
    progress: Progress = lambda done, total: None,
) -> Choice:
    """Learn from 12-bit `codes`, a row per sample in recorded order, and labels from 0 up."""
    class_count = int(labels.max()) + 1
    learners: dict[Kind, Callable[[Ints, Ints], Fitted]]
    if rules:
        learners = {"rules": partial(fit_rules, max_boxes=max_boxes)}
    else:
        learners = {
            "linear": partial(fit_linear, class_count=class_count),
            "voting": partial(fit_voting, class_count=class_count, max_boxes=max_boxes),
        }
    block = blocks(labels)
    masks = [block == b for b in np.unique(block)] if block.any() else []
    trials: dict[Kind, list[Trial]] = {kind: [] for kind in learners}
    for done, held_out in enumerate(masks):
        progress(done, len(masks) + 1)
        for kind, learner in learners.items():
            trials[kind].append(Trial(held_out, learner(codes[~held_out], labels[~held_out])))
    progress(len(masks), len(masks) + 1)
    best = max(learners, key=lambda kind: _merit(trials[kind], codes, labels))
    model = learners[best](codes, labels)
    progress(len(masks) + 1, len(masks) + 1)
    return Choice(best, model, trials[best])


def _merit(trials: list[Trial], codes: Ints, labels: Ints) -> float:
    """Accuracy in conditions that were recorded plus accuracy in new ones: a board meets both.

    Held-out blocks alone would pick a model that cannot even fit the recording whenever the
    blocks differ so much that nothing carries over.
    """
    merit = 0.0
    for trial in trials:
        right = trial.model.predict(codes) == labels
        merit += right[trial.held_out].mean() + right[~trial.held_out].mean()
    return merit
