"""Writes what is worked out before the kernel: each input's stages."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from receptron_fw import layout
from receptron_fw.layout import SLOTS, TOP_CODE, Word

from ..errors import ConfigError
from ..plan import Input, Plan, Train
from ..plan.stage import Stage, StagePlaces
from ..stages import Analysed, Counter, Debounce, Formula, Measure
from .allocation import Allocation, Cells
from .slicers import Slicers
from .tally import CHANGE, END, FRAME, RUN, key_of

_RECORD_BYTES = 4 * layout.Window.CELLS  # the largest
_MOST_FEEDS_HZ = 2000  # more than the foreground can manage
# Of the modules that FIRMWARE_BYTES leaves out.
_CODE_BYTES = {
    "counter": 900,
    "debounce": 900,
    "fault_delay": 1000,
    "formula": 2200,
    "median": 1900,
}
_FIRST = "valid", "linear"  # of those at one depth, since the others use what they find


class Stages:
    def __init__(self, plan: Plan, places: Allocation, any_input_can_fault: bool) -> None:
        self._plan, self._places = plan, places
        self._any_can_fault = any_input_can_fault
        self._on_blocks: dict[str, list[list[int]]] = {"stuck": [], "fault_delay": []}
        self._calls: dict[tuple[int, str], list[list[int]]] = defaultdict(list)
        """Records, by their depth in the graph and the firmware's module. A group is one step."""
        self._depths = dict.fromkeys(plan.inputs, 0)
        self._watches: dict[str, int] = {}
        self._changes_hz: dict[object, float] = {}
        self._free_slots = iter(range(len(plan.frame_inputs), SLOTS))

        self._slicers = Slicers(plan, places)
        self._analyses: dict[str, int] = {}
        """Each one's depth."""

        measured = (
            i for i in plan.inputs.values() if i.sources and not isinstance(i.stages[0], Formula)
        )
        as_values = {source.name for input_ in measured for source in input_.sources}
        buffers = iter(range(SLOTS, SLOTS + layout.MAX_BUFFERS))
        for network in plan.networks.values():
            trains = (node for node in network.nodes if isinstance(node, Train))
            as_values |= {train.name for train in trains if train.kind == "analog"}
        # A frame's inputs come first, so an input's number is its slot.
        for number, (name, input_) in enumerate(plan.inputs.items()):
            slot = places.edge_slots[name] = number
            for stage in input_.stages:
                slot = self._add(input_, stage, slot, 1 << number)
                if isinstance(stage, Debounce):
                    places.edge_slots[name] = slot
            places.code_slots[name] = places.value_slots[name] = slot
            if input_.linear and name in as_values:
                places.value_slots[name] = buffer = self._take(buffers)
                record = layout.Linear.write(codes=slot, target=buffer)
                record += places.curve(input_.linear, FRAME, key_of(plan, name))
                self._calls[self._depths[name], "linear"].append(record)
                places.tally.add(RUN, "valid source", key_of(plan, name))
                places.tally.charge(2 * layout.MAX_RUN_FRAMES)
        is_fed = any(input_.kind == "fed" for input_ in plan.frame_inputs)
        places.tally.changes_hz = sum(self._changes_hz.values()) + _MOST_FEEDS_HZ * is_fed

    def _take(self, places: Iterator[int]) -> int:
        if (place := next(places, None)) is None:
            problem = "they have too many steps between them; remove an input, or a key such as"
            raise ConfigError(
                "inputs", f"{problem} stuck_ms or fault_delay_ms", self._plan.config.file
            )
        return place

    def _add(self, input_: Input, stage: Stage, slot: int, fault_bit: int) -> int:
        """The stage reads this slot, unless it has a source. Returns the slot of its result."""
        places, tally, name = self._places, self._places.tally, input_.name
        if isinstance(stage, Analysed):
            return self._add_analysed(input_, stage, fault_bit)
        key, source = key_of(self._plan, name), next(iter(stage.sources), None)
        tally.add(RUN, f"{stage.name()}, each run", key)
        if isinstance(stage, Formula):
            return self._add_formula(input_, stage, fault_bit)
        if slot < places.sampled_slots:
            # It can only find or hide faults, and does so among the samples.
            self._on_blocks[stage.name()].append(stage.record(StagePlaces(slot, slot, slot, 0, 0)))
            tally.add(FRAME, f"{stage.name()}, each frame", key)
            return slot

        value_slot, watch = slot, 0
        if source:
            slot, value_slot = places.code_slots[source.name], places.value_slots[source.name]
            self._depths[name] = self._depths[source.name]
        rate_hz = stage.changes_hz(self._plan.timing)
        can_fault = not source or source.can_fault or self._any_can_fault
        if isinstance(stage, Measure):
            watch = self._watch(source or input_, needs_check=bool(source) and can_fault)
            tally.add(FRAME, f"{stage.name()}, each frame", key)
            tally.add(END, f"{stage.name()}, each end", key)
            tally.ends_hz = max(tally.ends_hz, rate_hz)
            can_fault &= bool(source)
            if stage.heap_entries:
                tally.add(FRAME, "heap level", key, stage.heap_entries.bit_length() - 1)
                tally.charge(2 * stage.heap_entries + 4, is_copied=False)
        # Windows of one length end together, until a fault restarts one. That is a change too.
        origin = (source or input_).name if can_fault else None
        self._changes_hz[origin, stage.frames] = rate_hz * (1 + can_fault)

        fault_bit = self._fault_bit(input_, stage, fault_bit)
        where = StagePlaces(slot, value_slot, self._take(self._free_slots), fault_bit, 4 * watch)
        if isinstance(stage, Counter):
            places.count_words[name] = places.new_words()
            if name in self._plan.counter_resets:
                places.reset_words[name], tally.is_single = places.new_words(), True
            words = places.count_words[name], places.reset_words.get(name, Word.ZERO)
            where = replace(where, own_offsets=(4 * words[0], 4 * words[1]))
        self._calls[self._depths[name], stage.name()].append(stage.record(where))
        self._depths[name] += 1
        return where.result_slot

    def _add_formula(self, input_: Input, stage: Formula, fault_bit: int) -> int:
        places, key, slot = (
            self._places,
            key_of(self._plan, input_.name),
            self._take(self._free_slots),
        )
        tally, names = places.tally, [source.name for source in stage.sources]
        tally.is_single |= places.is_sampled(names)
        pace = RUN if places.is_sampled(names) else CHANGE
        tally.add(pace, "formula", key)
        tally.add(pace, "operand", key, len(stage.operands))
        tally.add(pace, "product", key, stage.operation == layout.PRODUCT)
        tally.add(pace, "ratio", key, stage.operation == layout.RATIO)
        tally.charge(4 * layout.Operand.CELLS * len(stage.operands) + 4)
        where = StagePlaces(slot, slot, slot, self._fault_bit(input_, stage, fault_bit), 0)
        cells = Cells(stage.record(where))
        cells.add(len(stage.operands))
        for source, number, curve in stage.operands:
            code, (lowest, highest) = places.code_slots[source.name], source.valid
            cells += layout.Operand.write(code=code, lowest=lowest, highest=highest, sum=number)
            cells += places.curve(curve, pace, key)
        depth = max(self._depths[name] for name in names)
        self._calls[depth, stage.name()].append(cells)
        self._depths[input_.name] = depth + 1
        return slot

    def _add_analysed(self, input_: Input, stage: Analysed, fault_bit: int) -> int:
        analysis, tally, slot = stage.analysis, self._places.tally, self._take(self._free_slots)
        self._slicers.add_result(input_.name, slot, self._fault_bit(input_, stage, fault_bit))
        depth = max(self._depths[source.name] for source in analysis.sources)
        self._analyses[analysis.name], self._depths[input_.name] = depth, depth + 1
        for source in analysis.sources:
            self._source_watch(source)
        rate_hz = self._plan.timing.rate_hz / analysis.step_frames
        tally.ends_hz = max(tally.ends_hz, rate_hz)
        self._changes_hz[analysis.name] = 2 * rate_hz  # a slice's end, and its results
        return slot

    def _source_watch(self, source: Input) -> int:
        return self._watch(source, source.can_fault or self._any_can_fault)

    def _fault_bit(self, input_: Input, stage: Stage, bit: int) -> int:
        """If having no value is its only fault, its last stage says so, which spares a look-up."""
        if stage is not input_.stages[-1] or input_.valid != (0, TOP_CODE):
            return 0
        self._places.invalid[input_.name] = [(Word.FAULTS, bit)]
        return bit

    def _watch(self, source: Input, needs_check: bool) -> int:
        """The word of the `Watch` that the source's measures share."""
        places, name = self._places, source.name + "?" * needs_check
        if name not in self._watches:
            self._watches[name] = word = places.new_words(layout.Watch.CELLS)
            if needs_check:
                slot, (lowest, highest) = places.code_slots[source.name], source.valid
                self._calls[self._depths[source.name], "valid"].append(
                    layout.Valid.write(codes=slot, lowest=lowest, highest=highest, watch=4 * word)
                )
                key = key_of(self._plan, source.name)
                places.tally.add(RUN, "valid source", key)
                places.tally.add(
                    FRAME if places.is_sampled([source.name]) else RUN, "valid code", key
                )
        return self._watches[name]

    def section(self, networks: list[Cells]) -> Cells:
        def order(call: tuple[int, str]) -> tuple[int, int, str]:
            depth, module = call
            return depth, (*_FIRST, module).index(module), module

        tally = self._places.tally
        for records in ([*chain(*self._on_blocks.values())], *self._calls.values()):
            tally.charge(len(records) * _RECORD_BYTES)
        calls = [*self._calls, *((depth, "slicer") for depth in self._analyses.values())]
        analyses = iter(sorted(self._analyses, key=self._analyses.__getitem__))
        cells = Cells()
        for records in self._on_blocks.values():
            cells.records(records)
        cells.add(count := len(calls) + bool(networks))
        for call in sorted(calls, key=order):
            cells.table(call[1].encode())
            if call[1] == "slicer":
                cells += self._slicers.record(next(analyses), self._source_watch)
            else:
                cells.records(self._calls[call])
        if networks:
            cells.table(b"network")
            cells.records(networks)
        tally.add(RUN, "call of a stage", count=count + sum(map(bool, self._on_blocks.values())))
        tally.has_stages = bool(count)
        used = {name for _, name in calls} | {n for n, own in self._on_blocks.items() if own}
        tally.fixed_bytes += sum(_CODE_BYTES.get(name, 0) for name in used)
        return cells
