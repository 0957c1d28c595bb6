"""Counts of answers by true class."""

from collections.abc import Sequence

import numpy as np

from .arrays import Ints


def count_answers(labels: Ints, answers: Ints, label_count: int, class_count: int) -> Ints:
    """A row for each label and a column for each class. The last column, -1, is for unknown."""
    counts = np.zeros((label_count, class_count + 1), np.int64)
    np.add.at(counts, (labels, answers), 1)
    return counts


def as_text(
    labels: Sequence[str], answers: Sequence[str], counts: Ints, recalls: Sequence[float]
) -> list[str]:
    table = [["true \\ answer", *answers, "recall"]]
    for name, row, recall in zip(labels, counts, recalls, strict=True):
        table.append([name, *map(str, row), f"{recall:.1%}"])
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return [
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table
    ]
