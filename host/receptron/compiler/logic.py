"""Turns truth tables into the kernel's gates, and writes the outputs' section."""

from collections import defaultdict

import numpy as np

from receptron_fw.layout import SECOND_HALF, Atom, Gate, Output, Word

from .. import plan as p
from ..config.expression import TruthTable
from .allocation import Allocation, Atoms, Cells, merge
from .networks import Networks

_SHARED_NAMES = 8  # outputs share one truth table for as long as it stays this small


class _Gates:
    def __init__(self, places: Allocation) -> None:
        self._places = places
        self.records: list[Cells] = []
        self._written: set[int] = set()
        self._shared_word, self._shared_bits = 0, 32

    def gate(
        self, target: int, inputs: list[tuple[Atoms, int]], table: p.Ints | None = None
    ) -> None:
        """OR into `target` the bits of each input that is true, or the table's entry at them."""
        by_atom: dict[tuple[int, int], int] = defaultdict(int)
        for atoms, bits in inputs:
            for atom in atoms:
                by_atom[atom] |= bits
        masks: dict[tuple[int, int], int] = defaultdict(int)
        for (word, mask), bits in by_atom.items():
            masks[word, bits] |= mask
        if not masks and table is None:
            return
        source = target if target in self._written else Word.ZERO
        cells = Cells(Gate.write(source=4 * source, target=4 * target))
        cells.records(
            [Atom.write(source=4 * w, mask=m, bits=bits) for (w, bits), m in masks.items()]
        )
        cells.records([] if table is None else table[:, None].tolist())
        self._written.add(target)
        self.records.append(cells)
        tally = self._places.tally
        tally.charge(16 * len(masks) + 24)
        tally.work["gate"] += 1
        tally.work["atom"] += len(masks)
        if table is not None:
            tally.charge(4 * len(table))
            tally.work["truth table"] += 1

    def signal(self, table: TruthTable) -> Atoms:
        """An OR needs no gate: whoever uses it can test all its atoms."""
        if table.is_any():
            return merge(atom for name in table.names for atom in self._places.signals[name])
        if self._shared_bits == 32:
            self._shared_word, self._shared_bits = self._places.new_words(), 0
        self._shared_bits += 1
        bit = 1 << self._shared_bits - 1
        self.functions(self._shared_word, [(table, bit)], [])
        return [(self._shared_word, bit)]

    def functions(
        self, target: int, tables: list[tuple[TruthTable, int]], plain: list[tuple[Atoms, int]]
    ) -> None:
        """Compute each table into its bit of `target`, with as few gates as is easy."""
        signals = self._places.signals
        packs: list[tuple[list[str], list[tuple[TruthTable, int]]]] = []
        for table, bit in tables:
            if table.is_any():
                plain = [*plain, *((signals[name], bit) for name in table.names)]
                continue
            pack = next((k for k in packs if len({*k[0], *table.names}) <= _SHARED_NAMES), None)
            if pack is None:
                packs.append(pack := ([], []))
            pack[0].extend(name for name in table.names if name not in pack[0])
            pack[1].append((table, bit))
        self.gate(target, plain)
        for names, members in packs:
            inputs = [(signals[name], 1 << n) for n, name in enumerate(reversed(names))]
            entries = sum(table.over(names).astype(np.int64) * bit for table, bit in members)
            if len(names) > _SHARED_NAMES:
                self._in_two_steps(target, inputs, np.asarray(entries))
            else:
                self.gate(target, inputs, np.asarray(entries))

    def _in_two_steps(self, target: int, inputs: list[tuple[Atoms, int]], entries: p.Ints) -> None:
        """One function of many names, as two small tables in place of one of up to 4 KB.

        The first gives a bit for each combination of the highest names, and the second picks one.
        """
        rows = entries.reshape(-1, 1 << _SHARED_NAMES) != 0
        count, word = len(rows), self._places.new_words()
        self.gate(word, inputs[:_SHARED_NAMES], (1 << np.arange(count)) @ rows)
        picking = [([(word, 1 << n)], 1 << n) for n in range(count)]
        picking += [(atoms, bit >> _SHARED_NAMES << count) for atoms, bit in inputs[_SHARED_NAMES:]]
        choice, bits = np.divmod(np.arange(count << count), 1 << count)
        self.gate(target, picking, (bits >> choice & 1) * entries.max())


def gates(plan: p.Plan, places: Allocation, networks: Networks) -> Cells:
    built = _Gates(places)
    for name, signal in plan.signals.items():
        match signal:
            case p.Gate(table=table):
                places.signals[name] = built.signal(table)
            case p.Answer(owner=owner, bit=bit):
                places.signals[name] = [(places.answer_words[owner], 1 << bit)]
            case p.Invalid(of=sources):
                places.signals[name] = places.any_invalid(sources)
            case p.Spike(network=owner, node=node):
                places.signals[name] = [networks.spikes[owner][node]]
    for name, network in plan.networks.items():
        levels = [(places.signals[node], bit) for node, bit in networks.level_bits[name].items()]
        built.gate(
            networks.signal_words[name], [(places.any_invalid(network.depends_on), 1), *levels]
        )
    outputs = list(enumerate(plan.outputs))
    faults = [
        (places.any_invalid(output.depends_on), 1 << SECOND_HALF + n) for n, output in outputs
    ]
    built.functions(Word.WANT, [(output.when, 1 << n) for n, output in outputs], faults)
    built.functions(
        Word.RESET, [(output.reset, 1 << n) for n, output in outputs if output.reset], []
    )
    cells = Cells()
    cells.records(built.records[::-1])
    return cells


def outputs(plan: p.Plan, places: Allocation) -> Cells:
    cells = Cells()
    cells.records(
        [
            Output.write(
                gpio=-1 if output.pin is None else output.pin,
                active_low=output.active_low,
                safe=output.safe,
                latch=output.latch,
                on_delay_frames=output.on_delay_frames,
                off_delay_frames=output.off_delay_frames,
                pulse_frames=output.pulse_frames,
            )
            for output in plan.outputs
        ]
    )
    tally, count = places.tally, len(plan.outputs)
    delays = [(output.on_delay_frames, output.off_delay_frames) for output in plan.outputs]
    timers: dict[int, tuple[int, ...]] = {
        n: frames for n, frames in enumerate(delays) if any(frames)
    }
    timers |= {
        SECOND_HALF + n: (o.pulse_frames,) for n, o in enumerate(plan.outputs) if o.pulse_frames
    }
    ages = max(timers, default=-1) + 1
    for size_bytes in (4 << min(8, count), 4 << max(0, count - 8), 8 * ages, 24 * len(timers)):
        tally.charge(size_bytes + 4)
    tally.timer_count = len(timers)
    tally.shortest_timer_frames = min(
        (n for output in timers.values() for n in output if n), default=1
    )
    tally.work["pulses"] = any(output.pulse_frames for output in plan.outputs)
    tally.work["latches"] = any(output.latch for output in plan.outputs)
    return cells
