"""Where each class may be answered: near its own readings, on every input."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from receptron_fw.layout import TOP_CODE

from .arrays import Ints, Mask

Near = dict[tuple[int, int], list[tuple[int, int]]]
"""By class and input: the first and the last code of each window."""

# Beyond a cluster's furthest readings, by the number of inputs: of many, one is sure to wander.
_MARGIN_SPREADS = (1.7, 1.7, 2.3, 2.9, 3.5)
_FEW_ROWS = 12  # a cluster this small may be a spread wider than it looks
_LEAST_MARGIN_STEPS = 2.5  # of the sensor's own
_GAP_SPREADS = 14  # a class is cut in two at a gap this wide
_MOST_CUTS = 2  # in depth
_FEW_INPUTS = 3  # with more, clusters are as likely to be occasions between which a sensor drifted
_DRIFT_BLOCKS = 5
_DRIFT_MARGIN = 3


def near_windows(codes: Ints, labels: Ints, inputs: Sequence[int], is_cut: bool = True) -> Near:
    """Rows are in their recorded order. Unless `is_cut`, a class has one window on an input."""
    near: Near = {}
    margin_spreads = _MARGIN_SPREADS[min(len(inputs), len(_MARGIN_SPREADS)) - 1]
    for j in inputs:
        by_class = {label: codes[labels == label, j] for label in np.unique(labels).tolist()}
        steps = np.diff(np.unique(codes[:, j]))
        # A class that happened to be steady may spread as much as the others usually do.
        least = _LEAST_MARGIN_STEPS * np.median(steps if len(steps) else 1) / margin_spreads
        depth = _MOST_CUTS * (len(inputs) <= _FEW_INPUTS)
        spreads = [part.std() for own in by_class.values() for part in _clusters(own, least, depth)]
        least = max(least, np.quantile(spreads, 0.5, method="lower"))
        for label, own in by_class.items():
            clusters = _clusters(own, least, _MOST_CUTS if is_cut else depth)
            windows = _joined(_window(cluster, least, margin_spreads) for cluster in clusters)
            near[label, j] = windows if is_cut else [(windows[0][0], windows[-1][1])]
    return near


def _clusters(codes: Ints, least_spread: float, depth: int) -> Iterator[Ints]:
    if depth and len(values := np.unique(codes)) > 1:
        gaps = np.diff(values)
        is_low = codes <= values[gaps.argmax()]
        parts = codes[is_low], codes[~is_low]
        if gaps.max() > _GAP_SPREADS * max(least_spread, *(part.std() for part in parts)):
            for part in parts:
                yield from _clusters(part, least_spread, depth - 1)
            return
    yield codes


def _window(codes: Ints, least_spread: float, margin_spreads: float) -> tuple[int, int]:
    spread = max(float(codes.std()), least_spread)
    margin = spread * (margin_spreads + min(2, _FEW_ROWS / len(codes)))
    if len(codes) >= _DRIFT_BLOCKS * 8:
        # A reading that drifted while it was recorded, by more than chance, will drift again.
        middles = [np.median(block) for block in np.array_split(codes, _DRIFT_BLOCKS)]
        chance = 4 * spread * (_DRIFT_BLOCKS / len(codes)) ** 0.5
        margin += _DRIFT_MARGIN * max(0, np.ptp(middles) - chance)
    return max(0, int(codes.min() - margin)), min(TOP_CODE, int(codes.max() + margin) + 1)


def _joined(windows: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for first, last in sorted(windows):
        if joined and first <= joined[-1][1]:
            first, last = joined[-1][0], max(last, joined.pop()[1])
        joined.append((first, last))
    return joined


def allows(near: Near, codes: Ints, class_count: int) -> Mask:
    """For each row, whether it is near each class."""
    found = np.ones((len(codes), class_count), bool)
    for (label, j), windows in near.items():
        found[:, label] &= np.any([(a <= codes[:, j]) & (codes[:, j] <= b) for a, b in windows], 0)
    return found


def separates(near: Near, j: int) -> bool:
    """Whether some two classes share no code of this input."""
    hulls = [(own[0][0], own[-1][1]) for (_, of), own in near.items() if of == j]
    return max(first for first, _ in hulls) > min(last for _, last in hulls)
