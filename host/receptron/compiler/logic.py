"""Turns truth tables into the kernel's gates, and writes the outputs' section."""

from collections import defaultdict

import numpy as np

from receptron_fw.program import RESET, WANT, ZERO

from .. import plan as p
from ..config.expression import TruthTable
from .layout import Atoms, Cells, Layout, merge
from .networks import Networks

_SHARED_NAMES = 8  # outputs share one truth table for as long as it stays this small


class _Gates:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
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
        cells = Cells()
        cells.records([(4 * word, mask, bits) for (word, bits), mask in masks.items()])
        cells.records([] if table is None else table[:, None].tolist())
        cells.words(target if target in self._written else ZERO, target)
        self._written.add(target)
        self.records.append(cells)
        tally = self._layout.tally
        tally.charge(16 * len(masks) + 24)
        tally.work["gate"] += 1
        tally.work["atom"] += len(masks)
        if table is not None:
            tally.charge(4 * len(table))
            tally.work["truth table"] += 1

    def signal(self, table: TruthTable) -> Atoms:
        """An OR needs no gate: whoever uses it can test all its atoms."""
        if table.is_any():
            return merge(atom for name in table.names for atom in self._layout.signals[name])
        if self._shared_bits == 32:
            self._shared_word, self._shared_bits = self._layout.new_words(), 0
        self._shared_bits += 1
        bit = 1 << self._shared_bits - 1
        self.functions(self._shared_word, [(table, bit)], [])
        return [(self._shared_word, bit)]

    def functions(
        self, target: int, tables: list[tuple[TruthTable, int]], plain: list[tuple[Atoms, int]]
    ) -> None:
        """Compute each table into its bit of `target`, with as few gates as is easy."""
        signals = self._layout.signals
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
        count, word = len(rows), self._layout.new_words()
        self.gate(word, inputs[:_SHARED_NAMES], (1 << np.arange(count)) @ rows)
        picking = [([(word, 1 << n)], 1 << n) for n in range(count)]
        picking += [(atoms, bit >> _SHARED_NAMES << count) for atoms, bit in inputs[_SHARED_NAMES:]]
        choice, bits = np.divmod(np.arange(count << count), 1 << count)
        self.gate(target, picking, (bits >> choice & 1) * entries.max())


def gates(plan: p.Plan, layout: Layout, networks: Networks) -> Cells:
    built = _Gates(layout)
    for name, signal in plan.signals.items():
        match signal:
            case p.Gate(table=table):
                layout.signals[name] = built.signal(table)
            case p.Answer(owner=owner, bit=bit):
                layout.signals[name] = [(layout.answer_words[owner], 1 << bit)]
            case p.Invalid(of=sources):
                layout.signals[name] = layout.any_invalid(sources)
            case p.Spike(network=owner, node=node):
                layout.signals[name] = [networks.spikes[owner][node]]
    for name, network in plan.networks.items():
        levels = [(layout.signals[node], bit) for node, bit in networks.level_bits[name].items()]
        built.gate(
            networks.signal_words[name], [(layout.any_invalid(network.depends_on), 1), *levels]
        )
    outputs = list(enumerate(plan.outputs))
    faults = [(layout.any_invalid(each.depends_on), 1 << 16 + n) for n, each in outputs]
    built.functions(WANT, [(each.when, 1 << n) for n, each in outputs], faults)
    built.functions(RESET, [(each.reset, 1 << n) for n, each in outputs if each.reset], [])
    cells = Cells()
    cells.records(built.records[::-1])
    return cells


def outputs(plan: p.Plan, layout: Layout) -> Cells:
    cells = Cells()
    cells.records(
        [
            [
                -1 if each.pin is None else each.pin,
                each.active_low,
                each.safe,
                each.latch,
                each.on_delay_frames,
                each.off_delay_frames,
                each.pulse_frames,
            ]
            for each in plan.outputs
        ]
    )
    tally, count = layout.tally, len(plan.outputs)
    delays = [(each.on_delay_frames, each.off_delay_frames) for each in plan.outputs]
    timers: dict[int, tuple[int, ...]] = {
        n: frames for n, frames in enumerate(delays) if any(frames)
    }
    timers |= {16 + n: (o.pulse_frames,) for n, o in enumerate(plan.outputs) if o.pulse_frames}
    ages = max(timers, default=-1) + 1
    for size_bytes in (4 << min(8, count), 4 << max(0, count - 8), 8 * ages, 24 * len(timers)):
        tally.charge(size_bytes + 4)
    tally.timer_count = len(timers)
    tally.shortest_timer_frames = min((n for each in timers.values() for n in each if n), default=1)
    tally.work["age of a timer"] = ages
    tally.work["pulses"] = any(each.pulse_frames for each in plan.outputs)
    tally.work["latches"] = any(each.latch for each in plan.outputs)
    return cells
