"""Finds the odd reading that is far from all the others, such as a thermometer's -127."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Mask

_LEAST_ROWS = 20
_MOST_SHARE = 0.02  # of all rows, on each side
_MOST_CLASS_SHARE = 0.1  # beyond this, they are what that class looks like
_GAP_SPANS = 4  # of the rest


def strays(values: Floats, labels: NDArray[np.generic]) -> Mask:
    """For each row and column. A missing value is none."""
    found = np.zeros(values.shape, bool)
    classes = np.unique(labels, return_inverse=True)[1]
    for flags, column in zip(found.T, values.T, strict=True):
        ordered = np.sort(column[~np.isnan(column)])
        if len(ordered) < _LEAST_ROWS:
            continue
        most = max(1, int(_MOST_SHARE * len(ordered)))
        for sign, own in ((1, ordered), (-1, -ordered[::-1])):
            # From the low end: the gap above each of the first few, and the span above that gap.
            gaps, spans = np.diff(own[: most + 1]), own[-most - 1] - own[1 : most + 1]
            for at in np.flatnonzero((gaps > _GAP_SPANS * spans) & (spans > 0))[-1:]:
                is_far = sign * column <= own[at]
                shares = np.bincount(classes, is_far) / np.bincount(classes)
                flags |= is_far & (shares <= _MOST_CLASS_SHARE)[classes]
    return found
