"""Gives each box a bit, and writes the look-ups and the classifiers that use those bits."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from receptron_fw import layout
from receptron_fw.layout import CAPACITY, CODE_COUNT, FOR_LISTS, FOR_LOGIC

from ..plan import AnyBox, Box, Ints, Plan, RuleList, Voter
from .allocation import Allocation, Cells, merge
from .cost import Tradeoff, heap_bytes
from .lanes import ALL_ONES, Lookups, StepTable
from .voters import voter_record


@dataclass(frozen=True)
class _Fault:
    name: str


@dataclass(frozen=True)
class _Untaught:
    classifier: str


_Bit = Box | _Fault | _Untaught | None


class Boxes:
    def __init__(self, plan: Plan, places: Allocation, any_input_can_fault: bool) -> None:
        self._plan, self._places = plan, places
        self._bits: list[_Bit] = []
        self._first_word = places.word_count
        self._lookups = Lookups(places)
        self._taught_tables: dict[tuple[str, str], StepTable] = {}
        self._voters = {n: c for n, c in plan.classifiers.items() if isinstance(c, Voter)}
        self._lists = {n: c for n, c in plan.classifiers.items() if isinstance(c, RuleList)}

        self._list_bits = {name: self._place_list(name, c) for name, c in self._lists.items()}
        lists_end = len(self._bits)
        self._vote_bits = {
            name: [self._place(box) for box, _ in voter.boxes]
            for name, voter in self._voters.items()
        }
        classifiers_end = len(self._bits)
        for name, signal in plan.signals.items():
            if isinstance(signal, AnyBox):
                places.signals[name] = merge(self._atom(self._place(b)) for b in signal.boxes)
        for name, input_ in plan.inputs.items():
            if (input_.can_fault or any_input_can_fault) and name not in places.invalid:
                places.invalid[name] = [self._atom(self._place(_Fault(name)))]
        places.new_words(-(-len(self._bits) // 32))
        for at in range(0, len(self._bits), 32):
            # A voter needs no telling: it works out its answer for every frame.
            end = min(at + 32, len(self._bits))
            dirty_flags = FOR_LISTS * (at < lists_end) | FOR_LOGIC * (end > classifiers_end)
            self._add_masks(self._first_word + at // 32, self._bits[at : at + 32], dirty_flags)
        places.answer_words |= {name: places.new_words() for name in plan.classifiers}

    def _place(self, bit: _Bit) -> int:
        self._bits.append(bit)
        return len(self._bits) - 1

    def _pad(self, multiple: int) -> int:
        self._bits += [None] * (-len(self._bits) % multiple)
        return len(self._bits)

    def _atom(self, bit: int) -> tuple[int, int]:
        return self._first_word + bit // 32, 1 << bit % 32

    def _vote_atoms(self, name: str) -> list[tuple[int, int]]:
        return [self._atom(bit) for bit in self._vote_bits[name]]

    def _place_list(self, name: str, unit: RuleList) -> tuple[int, int, int]:
        """The bits at which its rules and its taught boxes start, and where they end."""
        first = len(self._bits)
        self._bits += [box for box, _ in unit.rules]
        first_taught = self._pad(CAPACITY if unit.teachable else 8)
        self._bits += [_Untaught(name)] * (CAPACITY if unit.teachable else 0)
        return first, first_taught, len(self._bits)

    def _add_masks(self, word: int, bits: list[_Bit], dirty_flags: int) -> None:
        inputs = self._plan.inputs
        # A bit is set for the inputs that it doesn't name.
        used = sum(1 << number for number, bit in enumerate(bits) if bit is not None)
        masks: dict[str, Ints] = defaultdict(lambda: np.full((2, CODE_COUNT), used))
        taught: dict[str, set[str]] = defaultdict(set)
        for number, bit in enumerate(bits):
            off = ALL_ONES ^ 1 << number
            if isinstance(bit, _Fault):
                low, high = inputs[bit.name].valid
                masks[bit.name][:, low : high + 1] &= off
            elif isinstance(bit, _Untaught):
                for name in self._lists[bit.classifier].inputs:
                    masks[name] &= off
                    taught[name].add(bit.classifier)
            elif bit is not None:
                for name, w in bit.items():
                    for row, (low, high) in enumerate([(w.low, w.high), (w.held_low, w.held_high)]):
                        masks[name][row, :low] &= off
                        masks[name][row, high + 1 :] &= off
        names = list(masks) or [next(iter(inputs))]
        holds = any(
            (masks[n][0] != masks[n][1]).any() or (taught[n] and inputs[n].hysteresis_codes)
            for n in names
        )
        tables = []
        for name in names:
            rows = masks[name][: 1 + holds]
            spare_edges = 2 * CAPACITY * len(taught[name]) * len(rows)
            tables.append(StepTable(self._places.code_slots[name], rows, spare_edges))
            self._taught_tables |= {(owner, name): tables[-1] for owner in taught[name]}
        self._lookups.mask(word, tables, dirty_flags)

    def sections(self) -> Cells:
        places = self._places
        votes: list[list[int]] = []
        voters = [
            voter_record(places, self._lookups, name, unit, self._vote_atoms(name), votes)
            for name, unit in self._voters.items()
        ]
        cells = self._lookups.section()
        cells.records(votes)
        cells.records(voters)
        tally = places.tally
        word_of_votes = Tradeoff(4 * heap_bytes(1024), heap_bytes(128), {"compact votes": 1})
        tally.tradeoffs += [word_of_votes] * len(votes)
        tally.work["word of votes"] += len(votes)
        for size_bytes in (36 * len(votes), 24 * len(voters), 24 * len(self._lists)):
            tally.charge(size_bytes + 4)
        cells.add(len(self._lists))
        for name, unit in self._lists.items():
            first, first_taught, end = self._list_bits[name]
            cells += layout.RuleList.write(
                boxes=4 * self._first_word + first // 8,
                target=4 * places.answer_words[name],
                byte_count=(end - first) // 8,
            )
            cells.table(bytes(label for _, label in unit.rules).ljust(first_taught - first, b"\0"))
            tally.charge(end - first + 16)
            tally.charge(256)
            tally.work["list"] += 1
            tally.work["byte of a list"] += (end - first) // 8
        return cells

    def for_teaching(self) -> list[dict[str, Any]]:
        """What the board needs to add boxes by itself. Call it after `sections`."""
        inputs, places = self._plan.inputs, self._places
        return [
            {
                "name": name,
                "classes": unit.classes,
                "list": number,
                "answer": places.answer_words[name],
                "word": self._first_word + self._list_bits[name][1] // 32,
                "first_bit": self._list_bits[name][1] % 32,
                "inputs": [
                    [
                        n,
                        places.code_slots[n],
                        *inputs[n].valid,
                        inputs[n].hysteresis_codes,
                        *self._taught_tables[name, n].numbers,
                    ]
                    for n in unit.inputs
                ],
            }
            for number, (name, unit) in enumerate(self._lists.items())
            if unit.teachable
        ]
