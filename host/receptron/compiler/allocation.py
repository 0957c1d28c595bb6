"""The words and slots that a program's signals live in, and the cells that it is written as."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from receptron_fw.layout import Segment, Word

from ..plan import Curve
from .tally import Tally

Atoms = list[tuple[int, int]]
"""A signal as the board sees it: true when any of these (word, mask) has a bit set."""


def merge(atoms: Iterable[tuple[int, int]]) -> Atoms:
    masks: dict[int, int] = {}
    for word, mask in atoms:
        masks[word] = masks.get(word, 0) | mask
    return sorted(masks.items())


class Cells(list[int]):
    """One section of a program."""

    def add(self, *values: int | np.integer) -> None:
        self.extend(map(int, values))

    def records(self, records: Sequence[Iterable[int]]) -> None:
        self.append(len(records))
        for record in records:
            self.add(*record)

    def table(self, data: bytes) -> None:
        self.append(len(data))
        self.extend(np.frombuffer(data + bytes(-len(data) % 4), "<u4").tolist())


@dataclass
class Allocation:
    sampled_slots: int
    """The analog inputs come first, and have a new code in every frame. The others are steady."""
    word_count: int = Word.CELLS
    tally: Tally = field(default_factory=Tally)
    code_slots: dict[str, int] = field(default_factory=dict)
    """Where each input's code is, once it has been held, measured or checked."""
    value_slots: dict[str, int] = field(default_factory=dict)
    """Where it is once it has been spread evenly over its unit, if anything needs that."""
    edge_slots: dict[str, int] = field(default_factory=dict)
    """Where a pulse input's edges are, once they have been debounced."""
    count_words: dict[str, int] = field(default_factory=dict)
    reset_words: dict[str, int] = field(default_factory=dict)
    """By counter. The second is 1 while its `reset` holds and is valid."""
    sequence_word: int = 0
    """The first of a `Sequence`'s, if the outputs have one."""
    steady_words: set[int] = field(default_factory=set)
    """Those of boxes on steady inputs alone."""
    sum_words: dict[str, int] = field(default_factory=dict)
    near_thresholds: dict[str, Atoms] = field(default_factory=dict)
    """By weighted receptron: whether its sum is within its hysteresis of firing."""
    answer_words: dict[str, int] = field(default_factory=dict)
    features: dict[str, tuple[int, list[str]]] = field(default_factory=dict)
    """By section: the first one's word, and their names."""
    signals: dict[str, Atoms] = field(default_factory=dict)
    invalid: dict[str, Atoms] = field(default_factory=dict)
    """For an input or a network. An input that cannot fault has none."""

    def new_words(self, count: int = 1) -> int:
        self.word_count += count
        return self.word_count - count

    def is_sampled(self, inputs: Iterable[str]) -> bool:
        """Whether any of them is."""
        return any(self.code_slots[name] < self.sampled_slots for name in inputs)

    def curve(self, curve: Curve, pace: int, key: str) -> Cells:
        """Its cells. It is worked out at this pace."""
        cells = Cells()
        segments = zip(curve.first_codes, curve.values, curve.slopes_256, strict=True)
        cells.records([Segment.write(first_code=c, value=v, slope_256=s) for c, v, s in segments])
        self.tally.charge(4 * Segment.CELLS * len(curve.values) + 4)
        self.tally.charge(257)
        self.tally.add(pace, "curve", key)
        self.tally.add(pace, "segment of a curve", key, np.bincount(curve.first_codes >> 4).max())
        return cells

    def any_invalid(self, sources: Iterable[str]) -> Atoms:
        return merge(atom for name in sources for atom in self.invalid.get(name, ()))
