"""Turns truth tables into the kernel's gates, and writes the outputs' section."""

from collections import defaultdict

import numpy as np

from receptron_fw.layout import SECOND_HALF, Atom, Gate, Output, Timer, Word

from .. import plan as p
from ..config.expression import TruthTable
from .allocation import Allocation, Atoms, Cells, merge
from .networks import Networks
from .sequence import with_output_signals
from .tally import CHANGE, FRAME, key_of

_SHARED_NAMES = 8  # outputs share one truth table for as long as it stays this small


class _Gates:
    def __init__(self, places: Allocation, pace: int) -> None:
        self._places, self._pace = places, pace
        self.records: list[Cells] = []
        self.key = ""
        """Of the config, which is charged with the next gates' time."""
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
        tally.charge(4 * (Atom.CELLS * len(masks) + Gate.CELLS + 1))
        tally.add(self._pace, "gate", self.key)
        tally.add(self._pace, "atom", self.key, len(masks))
        if table is not None:
            tally.charge(4 * len(table))
            tally.add(self._pace, "truth table", self.key)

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

    def held(self, starts: Atoms, keeps: Atoms, invalid: Atoms) -> Atoms:
        """On from when it starts, for as long as it is kept and valid. The gate reads itself."""
        state = [(word := self._places.new_words(), 1)]
        is_invalid, was_on, is_kept, is_started = np.indices((2, 2, 2, 2)).reshape(4, -1)
        table = (is_started | is_kept & was_on) & ~is_invalid
        self.gate(word, [(starts, 1), (keeps, 2), (state, 4), (invalid, 8)], table)
        return state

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
    built, steady = _Gates(places, places.tally.logic_pace), _Gates(places, CHANGE)
    for name, signal in plan.signals.items():
        built.key = key_of(plan, name)
        match signal:
            case p.Gate(table=table):
                places.signals[name] = built.signal(table)
            case p.Threshold(terms=terms) if signal.has_hysteresis:
                places.signals[name] = built.held(
                    places.signals[name], places.near_thresholds[name], places.any_invalid(terms)
                )
            case p.Answer(owner=owner, bit=bit):
                places.signals[name] = [(places.answer_words[owner], 1 << bit)]
            case p.Invalid(of=sources):
                places.signals[name] = places.any_invalid(sources)
            case p.Spike(network=owner, node=node):
                places.signals[name] = [networks.spikes[owner][node]]
    for name, network in plan.networks.items():
        built.key = key_of(plan, name)
        levels = [(places.signals[node], bit) for node, bit in networks.level_bits[name].items()]
        built.gate(
            networks.signal_words[name], [(places.any_invalid(network.depends_on), 1), *levels]
        )
    built.key = steady.key = "outputs"
    outputs = list(enumerate(with_output_signals(plan, places)))
    faults = [
        (places.any_invalid(output.depends_on), 1 << SECOND_HALF + n) for n, output in outputs
    ]
    built.functions(Word.WANT, [(output.when, 1 << n) for n, output in outputs], faults)
    # A reset button is looked at only when it changes.
    resets = [(output.reset, 1 << n) for n, output in outputs if output.reset]
    words = {
        word for table, _ in resets for name in table.names for word, _ in places.signals[name]
    }
    (steady if words <= places.steady_words else built).functions(Word.RESET, resets, [])
    for name, reset in plan.counter_resets.items():
        built.key, invalid = key_of(plan, name), places.any_invalid(reset.depends_on)
        built.functions(places.reset_words[name], [(reset.table, 1)], [(invalid, 2)])
    cells = Cells()
    for group in (steady, built):
        cells.records(group.records[::-1])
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
                can_fault=bool(places.any_invalid(output.depends_on)),
                on_delay_frames=output.on_delay_frames,
                off_delay_frames=output.off_delay_frames,
                pulse_frames=output.pulse_frames,
            )
            for output in plan.outputs
        ]
    )
    tally, count = places.tally, len(plan.outputs)
    durations = [(o.on_delay_frames, o.off_delay_frames) for o in plan.outputs]
    timers = [pair for pair in durations + [(o.pulse_frames, 0) for o in plan.outputs] if any(pair)]
    for size_bytes in (4 << min(8, count), 4 << max(0, count - 8), 4 * Timer.CELLS * len(timers)):
        tally.charge(size_bytes + 4)
    pace = tally.logic_pace
    tally.add(pace, "outputs", "outputs")
    has_guard = any(o.safe or places.any_invalid(o.depends_on) for o in plan.outputs)
    tally.add(pace, "safe states", "outputs", has_guard)
    tally.add(pace, "timer", "outputs", len(timers))
    tally.add(pace, "pulses", "outputs", any(output.pulse_frames for output in plan.outputs))
    tally.add(pace, "latches", "outputs", any(output.latch for output in plan.outputs))
    # The timers are looked at when one may have run out.
    tally.add(CHANGE, "look at a timer", "outputs", len(timers))
    if timers and pace == FRAME:
        shortest = min(frames for pair in timers for frames in pair if frames)
        tally.add(FRAME, "look at a timer", "outputs", len(timers) / shortest)
    return cells
