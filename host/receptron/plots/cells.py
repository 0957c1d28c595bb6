"""From flags on a grid of cells to the few shapes that draw them."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ..plan.scale import Floats

Mask = NDArray[np.bool_]


def runs(flags: Mask) -> list[tuple[int, int]]:
    """Where each stretch of set flags starts and ends."""
    bounds = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(bounds[::2], bounds[1::2], strict=True))


def rectangles(mask: Mask, xs: Floats, ys: Floats) -> Iterator[list[tuple[float, float]]]:
    """The corners of rectangles that tile the set cells."""
    since: dict[tuple[int, int], int] = {}
    for at, row in enumerate([*mask, np.zeros(0, bool)]):
        current = runs(row) if row.any() else []
        for low, high in [run for run in since if run not in current]:
            left, right = xs[since.pop((low, high))], xs[at]
            yield [(left, ys[low]), (right, ys[low]), (right, ys[high]), (left, ys[high])]
        for run in current:
            since.setdefault(run, at)


def creases(mask: Mask, walls: Sequence[Floats]) -> Floats:
    """Segments along the outline of a flat region, or along the edges of a solid one."""
    segments = []
    for along in range(mask.ndim):
        across = [axis for axis in range(mask.ndim) if axis != along]
        # A line is a crease when an odd number of the cells around it are set.
        odd = mask
        for axis in across:
            odd = np.diff(odd, axis=axis, prepend=False, append=False)
        ends = np.argwhere(np.moveaxis(np.diff(odd, 1, along, False, False), along, -1))
        order = np.argsort([*across, along])
        corners = [walls[axis][ends[:, order[axis]]] for axis in range(mask.ndim)]
        segments.append(np.column_stack(corners).reshape(-1, 2, mask.ndim))
    return np.concatenate(segments)


def faces(mask: Mask, walls: Sequence[Floats]) -> Iterator[tuple[int, Floats]]:
    """The surface of a solid region, as the axis that each rectangle faces and its corners."""
    for axis, (first, second) in zip((2, 1, 0), itertools.combinations(range(3), 2), strict=True):
        surfaces = np.moveaxis(np.diff(mask, 1, axis, False, False), axis, 0)
        for level, surface in zip(walls[axis], surfaces, strict=True):
            if surface.any():
                flat = np.array(list(rectangles(surface, walls[first], walls[second])))
                yield axis, np.insert(flat, axis, level, axis=2)
