"""Synthetic recordings whose right answers are known."""

from pathlib import Path

import numpy as np


def square(rows=600, seed=0):
    """Two inputs from 0 to 100 and a third of noise. "in" is 30..60 by 20..70, with a margin."""
    values = np.random.default_rng(seed).uniform(0, 100, (2 * rows, 3)).round(1)
    x, y = values[:, 0], values[:, 1]
    distance = np.maximum(abs(x - 45) - 15, abs(y - 45) - 25)
    clear = np.flatnonzero(abs(distance) > 2)[:rows]
    return values[clear], np.where(distance[clear] < 0, "in", "out")


def write_csv(path: Path, header: str, values, labels) -> Path:
    rows = (",".join([*map(str, row), label]) for row, label in zip(values, labels, strict=True))
    path.write_text("\n".join([header, *rows]) + "\n", encoding="utf-8")
    return path
