"""Writes what is worked out before the kernel: inputs' stages, and receptrons' weighted sums."""

from collections import defaultdict

import numpy as np

from receptron_fw import layout
from receptron_fw.layout import SLOTS, TOP_CODE, Word

from ..plan import Curve, Plan, Threshold, Train
from ..plan.stage import StagePlaces
from .allocation import Allocation, Cells, slot_offset

Calls = dict[tuple[int, str], list[list[int]]]
"""Records, by their depth in the graph and the firmware's module. One call runs each group."""

_RECORD_BYTES = 4 * layout.Window.CELLS  # the largest


def stages(plan: Plan, places: Allocation) -> Calls:
    calls: Calls = defaultdict(list)
    tally = places.tally
    raw_slots = {input_.name: slot for slot, input_ in enumerate(plan.frame_inputs)}
    free_slots = iter(range(len(raw_slots), SLOTS))
    sources = (stage.source for input_ in plan.inputs.values() for stage in input_.stages)
    as_values = {source.name for source in sources if source}
    for network in plan.networks.values():
        as_values |= {n.name for n in network.nodes if isinstance(n, Train) and n.kind == "analog"}

    def add_curve(depth: int, curve: Curve, slot: int, target: int, addend: int) -> None:
        cells = Cells(layout.Curve.write(code=slot, addend=4 * addend, target=4 * target))
        segments = zip(curve.first_codes, curve.values, curve.slopes_256, strict=True)
        cells.records(
            [layout.Segment.write(first_code=c, value=v, slope_256=s) for c, v, s in segments]
        )
        calls[depth, "curve"].append(cells)
        tally.charge(4 * layout.Segment.CELLS * len(curve.values) + 4)
        tally.charge(257)
        tally.work["curve"] += 1
        tally.work["segment of a curve"] += int(np.bincount(curve.first_codes >> 4).max())

    faults, depths = places.new_words(), dict.fromkeys(plan.inputs, 0)
    for number, (name, input_) in enumerate(plan.inputs.items()):
        slot = raw_slots.get(name, 0)
        for stage in input_.stages:
            value_offset, bit = slot_offset(slot), 0
            if source := stage.source:
                slot, value_offset = (
                    places.code_slots[source.name],
                    places.linear_offsets[source.name],
                )
                depths[name] = depths[source.name]
            # If having no value is its only fault, its last stage can say so.
            if (
                stage is input_.stages[-1]
                and stage.reports_faults
                and input_.valid == (0, TOP_CODE)
            ):
                places.invalid[name] = [(faults, bit := 1 << number)]
            where = StagePlaces(slot, value_offset, slot := next(free_slots), 4 * faults, bit)
            calls[depths[name], stage.name()].append(stage.record(where))
            depths[name] += 1
            tally.cycles[stage.name()] = stage.cycles
            tally.work[stage.name()] += 1
        places.code_slots[name], places.linear_offsets[name] = slot, slot_offset(slot)
        if input_.linear and name in as_values:
            add_curve(depths[name], input_.linear, slot, word := places.new_words(), Word.ZERO)
            places.linear_offsets[name] = 4 * word
            depths[name] += 1

    depth = max(depths.values())
    for name, signal in plan.signals.items():
        if isinstance(signal, Threshold):
            places.sum_words[name] = total = places.new_words()
            for number, (input_name, term) in enumerate(signal.terms.items()):
                add_curve(
                    depth,
                    term,
                    places.code_slots[input_name],
                    total,
                    total if number else Word.ZERO,
                )
            fires = places.new_words()
            limits = {"above": signal.above, "up_to": signal.up_to}
            record = layout.Threshold.write(sum=4 * total, target=4 * fires, **limits)
            calls[depth + 1, "threshold"].append(record)
            tally.work["threshold"] += 1
            places.signals[name] = [(fires, 1)]
    for (_, module), records in calls.items():
        is_small = module in ("curve", "threshold")
        tally.charge(len(records) * (4 * layout.Curve.CELLS if is_small else _RECORD_BYTES))
    return calls


def section(calls: Calls, networks: list[Cells], places: Allocation) -> Cells:
    in_order = [(module, calls[depth, module]) for depth, module in sorted(calls)]
    in_order += [("network", list(networks))] if networks else []
    cells = Cells([len(in_order)])
    for module, records in in_order:
        cells.table(module.encode())
        cells.records(records)
    places.tally.work["call of a stage"] += len(in_order)
    places.tally.is_staged |= bool(in_order)
    return cells
