"""State that lasts from frame to frame, worked out for many frames at once."""

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]


def last_true(flags: Flags) -> NDArray[np.int32]:
    """For each frame, the latest frame up to it in which the flag was set, or -1."""
    numbers = np.arange(1, len(flags) + 1, dtype=np.int32) * flags
    return np.asarray(np.maximum.accumulate(numbers) - 1)


def flip_flop(sets: Flags, clears: Flags, before: bool) -> Flags:
    """True from each set until the next clear. A set wins over a clear in the same frame."""
    decided = sets | clears
    if decided.all():
        return sets
    # Only the first frame of each undecided gap needs looking up.
    bounds = np.flatnonzero(np.diff(decided, prepend=True, append=True))
    starts = bounds[::2]
    kept = np.where(starts > 0, sets[starts - 1], before)
    result = sets.copy()
    result[~decided] = np.repeat(kept, bounds[1::2] - starts)
    return result


def run_lengths(flags: Flags, before: int) -> NDArray[np.int32]:
    """For each frame, how many in a row have had the flag set, counting `before` earlier ones."""
    at = last_true(~flags)
    return np.asarray(np.arange(len(flags), dtype=np.int32) - np.where(at < 0, -1 - before, at))
