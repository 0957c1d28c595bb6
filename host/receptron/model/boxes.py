"""Which boxes hold a frame, and what votes it gets. Codes may be single numbers or arrays."""

from collections.abc import Mapping
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from ..plan import Box, Ints, Voter, Window
from .runs import Flags


def in_window(window: Window, codes: ArrayLike, held: bool = False) -> Flags:
    """`held` widens the window by its hysteresis."""
    low, high = (window.held_low, window.held_high) if held else (window.low, window.high)
    # Codes below `low` wrap around to large ones, so one comparison tests both ends.
    offsets = np.subtract(codes, low, dtype=np.uint16, casting="unsafe")
    return np.asarray(offsets < max(0, high + 1 - low))


def in_box(box: Box, codes: Mapping[str, ArrayLike], held: bool = False) -> Flags:
    """Eq. 17: the product of rectangular functions. An input with no codes rules nothing out."""
    found = [in_window(window, codes[name], held) for name, window in box.items() if name in codes]
    return reduce(np.logical_and, found) if found else np.array(True)


def has_hysteresis(*windows: Window) -> bool:
    return any((w.low, w.high) != (w.held_low, w.held_high) for w in windows)


def input_votes(voter: Voter, name: str, codes: ArrayLike) -> Ints:
    """What one input's weight function gives each class. The classes are the last axis."""
    edges, rows = voter.steps[name]
    return np.asarray(rows[np.searchsorted(edges, np.asarray(codes), side="right")])
