"""Learning from healthy data alone: the threshold, the report, and boxes around plain rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from receptron_fw.layout import TOP_CODE

from ..config import Config, parse
from ..config.editing import set_table
from ..config.writing import key, long_list, pairs
from ..errors import UserError
from .arrays import Floats, Ints, Mask
from .dataset import Dataset, describe_skipped
from .export import inputs_text, open_window
from .learner import require_runnable

NORMAL_CLASSES = ["normal", "unusual"]
BLOCK_COUNT = 5
LEAST_COUNT = 30

_ALARM_SHARE = 0.002  # of held-out data
_MARGIN = 1.05
_ROWS_PER_BOX = 40
_LEAST_MARGIN_SPREADS = 0.05


class Threshold(NamedTuple):
    value: float
    false_alarms: float
    """The share to expect. No run of held-out data can show that it is 0."""


def threshold(held_out_scores: Floats, least: float = 0) -> Threshold:
    scores = held_out_scores
    value = max(least, _MARGIN * float(np.quantile(scores, 1 - _ALARM_SHARE, method="higher")))
    return Threshold(value, (np.count_nonzero(scores > value) + 1) / (len(scores) + 1))


def held_out_scores(blocks: Ints, scorer: Callable[[Mask], Floats]) -> Floats:
    """`scorer` learns from the rows that are not masked, and scores those that are."""
    return np.concatenate([scorer(blocks == block) for block in np.unique(blocks)])


@dataclass(frozen=True)
class NormalFit:
    text: str
    name: str
    summary: str
    counted: str
    """What it learned from, in words."""
    method: str
    false_alarms: float
    notes: list[str]

    def report(self) -> str:
        expected = f"about {self.false_alarms:.2%}, or 1 in {1 / self.false_alarms:,.0f}"
        return (
            f"{self.counted}\n{self.summary}\n\nFalse alarms to expect: {expected} ({self.method})"
        )


def healthy(labels: Sequence[str], note: Callable[[str], None]) -> list[str]:
    """The labels to learn from: `normal` if there is one of that name, and otherwise all."""
    named = [label for label in labels if label.casefold() == "normal"]
    if named and (others := sorted(set(labels) - set(named))):
        note(f"only what is labelled {named[0]} was used, and not {', '.join(others)}")
    elif len(labels) > 1:
        note(f"all of {', '.join(labels[:8])}{', ...' * (len(labels) > 8)} were taken as normal")
    return named or list(labels)


def classifier_text(name: str, labels: Sequence[str], wheres: Sequence[object]) -> str:
    keys: dict[str, object] = {"classes": NORMAL_CLASSES}
    if others := [label for label in labels if label not in NORMAL_CLASSES]:
        keys["labels"] = dict.fromkeys(others, "normal")
    rules = [{"class": "normal", "where": where} for where in wheres]
    rules.append({"class": "unusual", "where": {}})
    return "\n".join(
        [f"[{key('classifiers', name)}]", *pairs(keys), *long_list("rules", rules), ""]
    )


def _boxes(rows: Floats, most: int) -> Floats:
    """The corners of boxes around the rows. The widest is cut in two until there are enough."""
    groups = [rows]
    while len(groups) < min(most, len(rows) // _ROWS_PER_BOX):
        # Taking off a row makes the variance of equal rows exactly 0.
        spreads = [(own - own[0]).var(axis=0) * (len(own) >= _ROWS_PER_BOX) for own in groups]
        sizes = [spread.max() * len(own) for spread, own in zip(spreads, groups, strict=True)]
        if not max(sizes):
            break
        widest = groups.pop(number := int(np.argmax(sizes)))
        values = widest[:, spreads[number].argmax()]
        groups += [widest[values <= values.mean()], widest[values > values.mean()]]
    # A stray row must not stretch its box.
    return np.array([np.quantile(own, [0.002, 0.998], axis=0, method="nearest") for own in groups])


def _outside(boxes: Floats, rows: Floats) -> Floats:
    """How far each row is from the nearest box, along its furthest input."""
    each = (np.maximum(low - rows, rows - high).max(axis=1) for low, high in boxes)
    return np.asarray(np.min([*each], axis=0))


def fit_normal_rows(data: Dataset, name: str, config: Config | None, max_boxes: int) -> NormalFit:
    notes = list(data.notes)
    labels = healthy(data.classes, notes.append)
    codes = data.codes[np.isin(data.labels, labels)]
    if len(codes) < LEAST_COUNT:
        raise UserError(
            f"too few rows: {len(codes)}; record at least {LEAST_COUNT}, and preferably 1,000"
        )
    spreads = np.maximum(codes.std(axis=0), 1)
    rows, most = codes / spreads, max(1, max_boxes - 1)
    blocks = np.arange(len(rows)) * BLOCK_COUNT // len(rows)
    scores = held_out_scores(blocks, lambda out: _outside(_boxes(rows[~out], most), rows[out]))
    margin = threshold(scores, _LEAST_MARGIN_SPREADS)

    wheres = []
    for low, high in _boxes(rows, most):
        ends = zip(
            data.features,
            (low - margin.value) * spreads,
            (high + margin.value) * spreads,
            codes.T,
            strict=True,
        )
        # A broken wire reads an end of the range, so that is normal only if it was in the data.
        wheres.append(
            {
                feature.name: open_window(
                    feature.scale,
                    max(math.floor(first), min(1, int(seen.min()))),
                    min(math.ceil(last), max(TOP_CODE - 1, int(seen.max()))),
                )
                for feature, first, last, seen in ends
            }
        )
    tables = classifier_text(name, labels, wheres)
    if config:
        result = parse(set_table(config.text, ("classifiers", name), tables), config.file)
    else:
        result = parse(f"{inputs_text(data.features)}\n{tables}", "the fitted config")
    require_runnable(result)
    skipped = f" ({describe_skipped(data.skipped)} skipped)" * bool(data.skipped)
    return NormalFit(
        result.text,
        name,
        f"Classifier '{name}': normal inside {len(wheres)} box(es), and unusual elsewhere",
        f"Columns used: {', '.join(data.columns)}\nRows: {len(rows):,} used{skipped}",
        f"of rows, with {BLOCK_COUNT} contiguous blocks held out in turn",
        margin.false_alarms,
        notes,
    )
