"""The sections that say how frames are made, and what is worked out before the kernel."""

import numpy as np

from receptron_fw import conditioning as op
from receptron_fw.program import TOP_CODE, ZERO

from ..plan import Curve, Input, Plan, Threshold, Train
from .cost import heap_bytes
from .layout import Cells, Layout, slot_offset

_PULLS = ("none", "up", "down")
_MEASURES = {
    "mean": op.MEAN,
    "rms": op.RMS,
    "peak_to_peak": op.PEAK_TO_PEAK,
    "rate": op.RATE,
    "frequency": op.FREQUENCY,
}
_WORK = {op.HOLD: "fed", op.STUCK: "stuck", op.CURVE: "curve", op.THRESHOLD: "threshold"}
_WORK |= {kind: name for name, kind in _MEASURES.items()}
_RECORD_BYTES = {op.CURVE: 28, op.THRESHOLD: 28}


def sampling(plan: Plan) -> Cells:
    cells, inputs, timing = Cells(), plan.frame_inputs, plan.timing
    cells.records([[i.channel or 0, *i.valid] for i in inputs if i.kind == "analog"])
    cells.add(timing.period_256, timing.scans_per_frame, timing.scans_per_block)
    for kind in ("digital", "pulse"):
        cells.records([[i.pin or 0, _PULLS.index(i.pull)] for i in inputs if i.kind == kind])
    cells.add(sum(each.kind == "fed" for each in inputs))
    return cells


def conditioning(plan: Plan, layout: Layout) -> Cells:
    ops: list[list[int]] = []
    tally = layout.tally
    raw_slots = {each.name: slot for slot, each in enumerate(plan.frame_inputs)}
    free_slots = iter(range(len(raw_slots), 48))
    as_values = {each.measure.source for each in plan.inputs.values() if each.measure}
    for network in plan.networks.values():
        as_values |= {n.name for n in network.nodes if isinstance(n, Train) and n.kind == "analog"}

    def curve(shape: Curve, slot: int, target: int, addend: int) -> None:
        segments = np.column_stack([shape.first_codes, shape.values, shape.slopes_256])
        ops.append([op.CURVE, slot, 4 * target, 4 * addend, len(segments), *segments.flat])
        tally.charge(12 * len(segments) + 4)
        tally.charge(257)
        tally.work["segment of a curve"] += int(np.bincount(shape.first_codes >> 4).max())

    faults = layout.new_words()
    for number, (name, each) in enumerate(plan.inputs.items()):
        # If having no value is its only fault, its last step can say so, which spares a look-up.
        bit = 0
        if each.valid == (0, TOP_CODE) and (each.kind == "fed" or each.stuck_frames):
            layout.invalid[name] = [(faults, bit := 1 << number)]
        slot = raw_slots.get(name, 0)
        if each.measure:
            ops.append(_measure(plan, layout, each, slot, slot := next(free_slots)))
        elif each.kind == "fed":
            limits = each.stale_frames, 0, 4 * faults, 0 if each.stuck_frames else bit
            ops.append([op.HOLD, slot, slot := next(free_slots), *limits])
        if each.stuck_frames:
            limits = each.stuck_frames, each.stuck_codes, 4 * faults, bit
            ops.append([op.STUCK, slot, slot := next(free_slots), *limits])
        layout.code_slots[name] = slot
        layout.linear_offsets[name] = slot_offset(slot)
        if each.linear and name in as_values:
            curve(each.linear, slot, word := layout.new_words(), ZERO)
            layout.linear_offsets[name] = 4 * word

    for name, signal in plan.signals.items():
        if isinstance(signal, Threshold):
            layout.sum_words[name] = total = layout.new_words()
            for number, (input_name, term) in enumerate(signal.terms.items()):
                curve(term, layout.code_slots[input_name], total, total if number else ZERO)
            fires = layout.new_words()
            ops.append([op.THRESHOLD, 4 * total, 4 * fires, signal.above, signal.up_to])
            layout.signals[name] = [(fires, 1)]
    for kind, *_ in ops:
        tally.work[_WORK[kind]] += 1
        tally.fixed_bytes += heap_bytes(24) * (kind in _MEASURES.values())
    tally.charge(sum(_RECORD_BYTES.get(kind, 52) for kind, *_ in ops))
    tally.is_staged |= bool(ops)
    tally.work["conditioning"] = bool(ops)
    cells = Cells([bool(ops)])
    if ops:
        cells.records(ops)
    return cells


def _measure(plan: Plan, layout: Layout, each: Input, raw_slot: int, target: int) -> list[int]:
    measure = each.measure
    assert measure
    slot, value, valid = raw_slot, slot_offset(raw_slot), (0, TOP_CODE)
    if source := measure.source:
        slot, value = layout.code_slots[source], layout.linear_offsets[source]
        valid = plan.inputs[source].valid
    scaling = measure.origin, measure.shift, measure.span, measure.edge_shift
    return [_MEASURES[measure.kind], measure.window_frames, slot, target, value, *valid, *scaling]
