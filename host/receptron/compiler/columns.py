"""Where each column of a trace is among the board's words, and how to read it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from receptron_fw import kernel
from receptron_fw.program import FRAME, LEVELS_SET, MISSING, ON

from ..plan import Ints, Plan
from ..trace import PINS
from .layout import Atoms, Layout
from .networks import Networks

Words = Mapping[int, Ints]

# What a live board can tell of each output, as the column OUTPUT.STATE.
OUTPUT_STATES = {
    "delayed": kernel.DELAYED,
    "pulsing": kernel.PULSING,
    "latched": kernel.LATCHED,
    "active": kernel.ACTIVE,  # false during a lesson
}


def _any(atoms: Atoms, words: Words) -> Ints:
    return np.asarray(sum((words[word] & mask != 0 for word, mask in atoms), 0))


@dataclass(frozen=True)
class Choice:
    """The number of the first option that is true, or `otherwise`; -1 while invalid."""

    invalid: Atoms
    options: dict[int, Atoms]
    otherwise: int

    def words(self) -> set[int]:
        return {word for atoms in (self.invalid, *self.options.values()) for word, _ in atoms}

    def read(self, words: Words) -> Ints:
        result = np.asarray(self.otherwise)
        for number, atoms in [*reversed(self.options.items()), (-1, self.invalid)]:
            result = np.where(_any(atoms, words), number, result)
        return result


@dataclass(frozen=True)
class Code:
    slot: int
    valid: tuple[int, int]

    def words(self) -> set[int]:
        return {FRAME + self.slot // 2}

    def read(self, words: Words) -> Ints:
        codes = words[FRAME + self.slot // 2] >> 16 * (self.slot % 2) & 0xFFFF
        return np.where((self.valid[0] <= codes) & (codes <= self.valid[1]), codes, MISSING)


@dataclass(frozen=True)
class Whole:
    word: int

    def words(self) -> set[int]:
        return {self.word}

    def read(self, words: Words) -> Ints:
        return words[self.word]


Column = Choice | Code | Whole


def columns(plan: Plan, layout: Layout, networks: Networks) -> dict[str, Column]:
    found: dict[str, Column] = {PINS: Whole(LEVELS_SET)}
    for name, signal in plan.signals.items():
        found[name] = Choice(layout.any_invalid(signal.depends_on), {1: layout.signals[name]}, 0)
    for name, each in plan.inputs.items():
        found[name] = Code(layout.code_slots[name], each.valid)
    for name, unit in (*plan.classifiers.items(), *plan.networks.items()):
        options = {n: [(layout.answer_words[name], 1 << n)] for n in range(len(unit.classes))}
        found[name] = Choice(layout.any_invalid(getattr(unit, "depends_on", ())), options, -1)
    for name, word in layout.sum_words.items():
        found[f"{name}.sum"] = Whole(word)
    for name, network in plan.networks.items():
        for number, node in enumerate(network.nodes):
            found[f"{name}.{node.name}.fired"] = Choice([], {1: [networks.spikes[name][number]]}, 0)
        for number, word in networks.potential_words[name].items():
            found[f"{name}.{network.nodes[number].name}.potential"] = Whole(word)
    for number, output in enumerate(plan.outputs):
        found[output.name] = Choice([], {1: [(ON, 1 << number)]}, 0)
        for state, word in OUTPUT_STATES.items():
            found[f"{output.name}.{state}"] = Choice([], {1: [(word, 1 << number)]}, 0)
    return found
