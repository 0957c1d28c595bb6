"""Which rows are held out together."""

from typing import NamedTuple

import numpy as np

from .arrays import Ints


class Folds(NamedTuple):
    numbers: Ints
    """For each row."""
    method: str


def folds(labels: Ints, takes: Ints, count: int) -> Folds:
    """Whole recordings, with neighbours together since they are often of one speaker or one day.

    A class that has only one recording is cut into contiguous blocks.
    """
    numbers, cut = np.zeros(len(labels), np.intp), []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        places = np.unique(takes[rows], return_inverse=True)[1]
        cut.append(not places.any())
        places = np.arange(len(rows)) if cut[-1] else places
        numbers[rows] = places * min(count, places.max() + 1) // (places.max() + 1)
    if all(cut):
        return Folds(numbers, f"{numbers.max() + 1} contiguous blocks of each class in turn")
    exception = ", but blocks where a class has one" * any(cut)
    return Folds(numbers, f"{numbers.max() + 1} groups of whole recordings in turn{exception}")
