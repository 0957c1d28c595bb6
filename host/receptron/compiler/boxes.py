"""Gives each box a bit, and writes the look-ups and the classifiers that use those bits."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from receptron_fw import layout
from receptron_fw.layout import CAPACITY, CODE_COUNT, FOR_LISTS, FOR_LOGIC, FOR_VOTES

from ..plan import AnyBox, Box, Ints, Invalid, Network, Output, Plan, RuleList, Signal, Voter
from .allocation import Allocation, Cells, merge
from .lanes import StepTable
from .lookups import Lookups
from .tally import key_of
from .voters import voter_inputs, voter_records, votes_tradeoff
from .weights import weighted_records

_ALL_ONES = 0xFFFFFFFF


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

        self._uses: dict[int, list[tuple[str, int]]] = defaultdict(list)
        """By word: for each of its bits, the unit that has it and what a change must run again."""
        self._list_bits: dict[str, tuple[int, int, int]] = {}
        self._vote_bits: dict[str, list[int]] = {}

        watched = _watched_for_faults(plan) - places.invalid.keys()
        faults = [
            n
            for n, i in plan.inputs.items()
            if n in watched and (i.can_fault or any_input_can_fault)
        ]
        # What depends on steady inputs alone has words of its own, which frames need not look up.
        self._place_all(False, faults)
        steady_count = self._pad(32) // 32
        self._place_all(True, faults)
        places.new_words(-(-len(self._bits) // 32))
        for word, at in enumerate(range(0, len(self._bits), 32)):
            if uses := self._uses[word]:
                key = key_of(plan, Counter(owner for owner, _ in uses).most_common(1)[0][0])
                flags = sum({flag for _, flag in uses})
                self._add_masks(self._first_word + word, self._bits[at : at + 32], flags, key)
        places.steady_words = {self._first_word + word for word in range(steady_count)}
        places.answer_words |= {name: places.new_words() for name in plan.classifiers}
        self._weighted = weighted_records(plan, places)

    def _place_all(self, is_sampled: bool, faults: list[str]) -> None:
        places = self._places

        def belongs(inputs: Iterable[str]) -> bool:
            return places.is_sampled(inputs) == is_sampled

        for name, unit in self._lists.items():
            if belongs(unit.inputs):
                self._list_bits[name] = self._place_list(name, unit)
        for name, voter in self._voters.items():
            if belongs(voter_inputs(places, voter)):
                self._vote_bits[name] = [self._place(b, name, FOR_VOTES) for b, _ in voter.boxes]
        for name, signal in self._plan.signals.items():
            if isinstance(signal, AnyBox):
                bits = [self._place(box, name, FOR_LOGIC) for box in signal.boxes if belongs(box)]
                places.signals[name] = merge(
                    [*places.signals.get(name, []), *map(self._atom, bits)]
                )
        for name in faults:
            if belongs([name]):
                places.invalid[name] = [self._atom(self._place(_Fault(name), name, FOR_LOGIC))]

    def _place(self, bit: _Bit, owner: str, dirty_flag: int) -> int:
        self._uses[len(self._bits) // 32].append((owner, dirty_flag))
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
        for box, _ in unit.rules:
            self._place(box, name, FOR_LISTS)
        first_taught = self._pad(CAPACITY if unit.teachable else 8)
        for _ in range(CAPACITY * unit.teachable):
            self._place(_Untaught(name), name, FOR_LISTS)
        return first, first_taught, len(self._bits)

    def _add_masks(self, word: int, bits: list[_Bit], dirty_flags: int, key: str) -> None:
        inputs = self._plan.inputs
        # A bit is set for the inputs that it doesn't name.
        used = sum(1 << number for number, bit in enumerate(bits) if bit is not None)
        masks: dict[str, Ints] = defaultdict(lambda: np.full((2, CODE_COUNT), used))
        taught: dict[str, set[str]] = defaultdict(set)
        for number, bit in enumerate(bits):
            off = _ALL_ONES ^ 1 << number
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
        names = list(masks) or [next(reversed(inputs))]  # a steady one, if there is any
        holds = any(
            (masks[n][0] != masks[n][1]).any() or (taught[n] and inputs[n].hysteresis_codes)
            for n in names
        )
        tables = []
        for name in names:
            rows = masks[name][: 1 + holds]
            spare_edges = 2 * CAPACITY * len(taught[name]) * len(rows)
            tables.append(StepTable(self._places.code_slots[name], rows, key, spare_edges))
            self._taught_tables |= {(owner, name): tables[-1] for owner in taught[name]}
        self._lookups.mask(word, tables, dirty_flags)

    def sections(self) -> Cells:
        places, tally = self._places, self._places.tally
        voters = {
            name: voter_records(places, self._lookups, name, unit, self._vote_atoms(name))
            for name, unit in self._voters.items()
        }
        cells = self._lookups.lanes_section()
        has_units = []
        for is_sampled in (False, True):
            own = {
                name: records
                for name, records in voters.items()
                if places.is_sampled(voter_inputs(places, self._voters[name])) == is_sampled
            }
            lookups = self._lookups.section(is_sampled)
            cells += lookups
            cells.records([record for _, votes in own.values() for record in votes])
            cells.records([record for record, _ in own.values()])
            cells.records(self._weighted[is_sampled])
            for name, (_, votes) in own.items():
                tally.tradeoffs += [votes_tradeoff(name, is_sampled)] * len(votes)
            has_units.append(bool(lookups[0] or self._weighted[is_sampled]))
        tally.has_steady_units, tally.has_sampled_units = has_units
        tally.charge(24 * len(self._lists) + 4)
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
            tally.add(tally.logic_pace, "list", f"classifiers.{name}")
            tally.add(tally.logic_pace, "byte of a list", f"classifiers.{name}", (end - first) // 8)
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


def _watched_for_faults(plan: Plan) -> set[str]:
    """The inputs whose faults something depends on."""
    users: list[Signal | Network | Output] = [
        *plan.signals.values(),
        *plan.networks.values(),
        *plan.outputs,
    ]
    names = {name for user in users for name in user.depends_on}
    return names.union(*(s.of for s in plan.signals.values() if isinstance(s, Invalid)))
