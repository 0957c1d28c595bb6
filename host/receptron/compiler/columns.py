"""Where each column of a trace is among the board's words, and how to read it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from receptron_fw.layout import MISSING, Word

from ..plan import Ints, Plan
from ..trace import PINS, Trace
from .allocation import Allocation, Atoms
from .networks import Networks
from .sequence import RESTING, TIMED_OUT

Words = Mapping[int, Ints]

# What a live board can tell of each output, as the column OUTPUT.STATE. It is not active during a
# lesson.
OUTPUT_STATES = "delayed", "pulsing", "latched", "active", "resting", "timed_out"


def _any(atoms: Atoms, words: Words) -> Ints:
    return np.asarray(sum((words[word] & mask != 0 for word, mask in atoms), 0))


@dataclass(frozen=True)
class FirstTrue:
    """The number of the first option that is true, or `otherwise`; -1 while invalid."""

    invalid: Atoms
    options: list[tuple[int, Atoms]]
    otherwise: int

    def words(self) -> set[int]:
        return {word for _, atoms in [(-1, self.invalid), *self.options] for word, _ in atoms}

    def read(self, words: Words) -> Ints:
        result = np.asarray(self.otherwise)
        for number, atoms in [*reversed(self.options), (-1, self.invalid)]:
            result = np.where(_any(atoms, words), number, result)
        return result


@dataclass(frozen=True)
class Code:
    slot: int
    valid: tuple[int, int]

    def words(self) -> set[int]:
        return {Word.FRAME + self.slot // 2}

    def read(self, words: Words) -> Ints:
        codes = words[Word.FRAME + self.slot // 2] >> 16 * (self.slot % 2) & 0xFFFF
        return np.where((self.valid[0] <= codes) & (codes <= self.valid[1]), codes, MISSING)


@dataclass(frozen=True)
class Whole:
    word: int

    def words(self) -> set[int]:
        return {self.word}

    def read(self, words: Words) -> Ints:
        return words[self.word]


Column = FirstTrue | Code | Whole


@dataclass(frozen=True)
class WordMap:
    """All that a host needs to watch a program."""

    plan: Plan
    checksum: int
    columns: dict[str, Column]

    def watch(self, names: Sequence[str]) -> list[int]:
        """The words that these columns are read from."""
        return sorted(set[int]().union(*(self.columns[name].words() for name in names))) or [0]

    def read(self, names: Sequence[str], records: Ints) -> Trace:
        """`records` has a row a frame, and a column for each word of `watch(names)`."""
        words = dict(zip(self.watch(names), records.astype(np.int64).T, strict=True))
        return {n: np.broadcast_to(self.columns[n].read(words), len(records)) for n in names}


def bit(word: int, mask: int) -> FirstTrue:
    return FirstTrue([], [(1, [(word, mask)])], 0)


def state_words(places: Allocation) -> dict[str, int]:
    """Of the OUTPUT_STATES that the program has."""
    words = [Word.DELAYED, Word.PULSING, Word.LATCHED, Word.ACTIVE]
    if places.sequence_word:
        words += [places.sequence_word + RESTING, places.sequence_word + TIMED_OUT]
    return dict(zip(OUTPUT_STATES, words, strict=False))


def output_states(outputs: Sequence[str], words: Mapping[str, int]) -> dict[str, Column]:
    return {
        f"{name}.{state}": bit(words[state], 1 << number)
        if state in words
        else FirstTrue([], [], 0)
        for number, name in enumerate(outputs)
        for state in OUTPUT_STATES
    }


def live_columns(plan: Plan, places: Allocation) -> dict[str, Column]:
    """Those that a program describes in its notes, but for the outputs' states."""
    found: dict[str, Column] = {PINS: Whole(Word.LEVELS_SET)}
    for name, signal in plan.signals.items():
        found[name] = FirstTrue(
            places.any_invalid(signal.depends_on), [(1, places.signals[name])], 0
        )
    for name, input_ in plan.inputs.items():
        found[name] = Code(places.code_slots[name], input_.valid)
    for name, unit in (*plan.classifiers.items(), *plan.networks.items()):
        options = [(n, [(places.answer_words[name], 1 << n)]) for n in range(len(unit.classes))]
        found[name] = FirstTrue(places.any_invalid(getattr(unit, "depends_on", ())), options, -1)
    found |= {f"{name}.sum": Whole(word) for name, word in places.sum_words.items()}
    found |= {f"{name}.count": Whole(word) for name, word in places.count_words.items()}
    return found | {output.name: bit(Word.ON, 1 << n) for n, output in enumerate(plan.outputs)}


def network_columns(plan: Plan, networks: Networks) -> dict[str, Column]:
    found: dict[str, Column] = {}
    for name, network in plan.networks.items():
        for number, node in enumerate(network.nodes):
            found[f"{name}.{node.name}.fired"] = bit(*networks.spikes[name][number])
        for number, word in networks.potential_words[name].items():
            found[f"{name}.{network.nodes[number].name}.potential"] = Whole(word)
    return found
