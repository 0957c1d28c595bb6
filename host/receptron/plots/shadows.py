"""Where a unit gives each answer on a grid, for some value of the inputs that have no axis."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ..model.boxes import in_box
from ..plan import Ints
from .cells import Mask
from .space import Space

_MOST_FRAMES = 1 << 22
_MOST_SLICES = 4096
_CURVE_STEPS = 33


def shadows(space: Space, grid: Mapping[str, Ints], held: Mapping[str, int]) -> dict[int, Mask]:
    """`grid` has the codes along each axis. The unit's inputs in neither mapping are free."""
    shape = tuple(map(len, grid.values()))
    masks = {answer: np.zeros(shape, bool) for answer in space.answers}
    only_boxes = not (space.is_curved or space.voters)
    most = _MOST_SLICES if only_boxes else min(_MOST_SLICES, _MOST_FRAMES // math.prod(shape))
    hidden = [name for name in space.inputs if name not in grid]
    slices = _slices(space, hidden, held, max(1, most))
    if not only_boxes:
        codes = {n: c[..., None] for n, c in zip(grid, np.ix_(*grid.values()), strict=True)}
        answers = space.decide(codes | dict(zip(hidden, slices.T, strict=True)))
        return {answer: np.asarray((answers == answer).any(axis=-1)) for answer in masks}

    # A slice meets few of the boxes, and only their edges divide it: one frame is enough
    # for each piece.
    parts, spreads, count = [], [], 0
    for codes_here, met in _distinct(space, hidden, slices):
        firsts, spread = zip(*(_groups(space, met, *axis) for axis in grid.items()), strict=True)
        frames = np.broadcast_arrays(*np.ix_(*firsts), *codes_here)
        parts.append(np.reshape(frames, (len(frames), -1)))
        spreads.append((count, frames[0].shape, np.ix_(*spread)))
        count += frames[0].size
        if count > _MOST_FRAMES:
            break
    answers = space.decide(dict(zip([*grid, *hidden], np.hstack(parts), strict=True)))
    for first, part_shape, cells in spreads:
        part = answers[first : first + math.prod(part_shape)].reshape(part_shape)
        for answer in masks.keys() & set(np.unique(part).tolist()):
            masks[answer] |= (part == answer)[cells]
    return masks


def _slices(space: Space, hidden: Sequence[str], held: Mapping[str, int], most: int) -> Ints:
    """Rows of codes for the hidden inputs: every cell if they are few, and else a sample."""
    choices = []
    for name in hidden:
        low, high = space.valid[name]
        even = np.linspace(low, high, _CURVE_STEPS).astype(int).tolist() * space.is_curved
        codes = np.unique(np.clip([low, *space.edges(name), *even], low, high))
        choices.append(np.array([held[name]]) if name in held else codes)
    if (count := math.prod(map(len, choices))) <= most:
        return np.array(np.meshgrid(*choices), np.int64).reshape(len(hidden), count).T
    random = np.random.default_rng(0)
    slices = np.column_stack([random.choice(codes, most) for codes in choices])
    # Chance seldom lands in a small box, so each box gets a slice through its middle.
    for row, box in zip(slices, space.boxes, strict=False):
        for at, name in enumerate(hidden):
            if name in box and name not in held:
                row[at] = (box[name].low + box[name].high) // 2
    return slices


def _distinct(space: Space, hidden: Sequence[str], slices: Ints) -> list[tuple[Ints, Ints]]:
    """One slice for each set of boxes that slices meet, with the numbers of those boxes."""
    meets = np.ones((len(slices), len(space.boxes) + 1), bool)
    for number, box in enumerate(space.boxes):
        meets[:, number] = in_box(box, dict(zip(hidden, slices.T, strict=True)))
    firsts = np.sort(np.unique(np.packbits(meets, axis=1), axis=0, return_index=True)[1])
    return [(slices[at], np.flatnonzero(meets[at, :-1])) for at in firsts]


def _groups(space: Space, met: Ints, name: str, codes: Ints) -> tuple[Ints, Ints]:
    """One code from each stretch that no edge divides, and for each code its stretch."""
    windows = [space.boxes[number][name] for number in met if name in space.boxes[number]]
    ends = [space.valid[name], *((w.low, w.high) for w in windows)]
    edges = sorted(edge for low, high in ends for edge in (low, high + 1))
    stretches = np.searchsorted(edges, codes, side="right")
    _, firsts, spread = np.unique(stretches, return_index=True, return_inverse=True)
    return codes[firsts], spread
