"""The words and slots that a program's signals live in, and the cells that it is written as."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from receptron_fw.layout import Word

from .cost import Tally

Atoms = list[tuple[int, int]]
"""A signal as the board sees it: true when any of these (word, mask) has a bit set."""


def merge(atoms: Iterable[tuple[int, int]]) -> Atoms:
    masks: dict[int, int] = {}
    for word, mask in atoms:
        masks[word] = masks.get(word, 0) | mask
    return sorted(masks.items())


def slot_offset(slot: int) -> int:
    return 4 * Word.FRAME + 2 * slot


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
    word_count: int = Word.CELLS
    tally: Tally = field(default_factory=Tally)
    code_slots: dict[str, int] = field(default_factory=dict)
    """Where each input's code is, once it has been held, measured or checked."""
    linear_offsets: dict[str, int] = field(default_factory=dict)
    sum_words: dict[str, int] = field(default_factory=dict)
    answer_words: dict[str, int] = field(default_factory=dict)
    signals: dict[str, Atoms] = field(default_factory=dict)
    invalid: dict[str, Atoms] = field(default_factory=dict)
    """For an input or a network. An input that cannot fault has none."""

    def new_words(self, count: int = 1) -> int:
        self.word_count += count
        return self.word_count - count

    def any_invalid(self, sources: Iterable[str]) -> Atoms:
        return merge(atom for name in sources for atom in self.invalid.get(name, ()))
