"""Writes the levels and the rests of outputs that rest, or are named in expressions."""

from dataclasses import replace

from receptron_fw.layout import Level, Rest, Sequence

from ..config.expression import TruthTable
from ..plan import Output, Plan
from .allocation import Allocation, Cells
from .tally import FRAME

NOW, BEFORE, RESTING, TIMED_OUT, HELD = _WORDS = range(5)
_CODE_BYTES = 6000  # beyond the smallest kernel's
_GATES = "gate", "atom", "truth table"
_SWITCH = "outputs", "timer", "pulses", "latches", "look at a timer"


def reserve(plan: Plan, places: Allocation) -> None:
    if plan.is_sequenced:
        places.sequence_word, places.tally.is_sequenced = places.new_words(len(_WORDS)), True


def with_output_signals(plan: Plan, places: Allocation) -> list[Output]:
    """Makes a signal of each output, and two of its last frame: "NAME before" and "NAME held"."""
    for number, output in enumerate(plan.outputs * plan.is_sequenced):
        for suffix, word in (("", NOW), (" before", BEFORE), (" held", HELD)):
            places.signals[output.name + suffix] = [(places.sequence_word + word, 1 << number)]

    def renamed(table: TruthTable, output: Output) -> TruthTable:
        late = {name: f"{name} before" for name in output.late_names}
        if output.holds_itself and table is output.when:
            late[output.name] = f"{output.name} held"
        return replace(table, names=tuple(late.get(name, name) for name in table.names))

    return [
        replace(
            output,
            when=renamed(output.when, output),
            reset=output.reset and renamed(output.reset, output),
        )
        for output in plan.outputs
    ]


def section(plan: Plan, places: Allocation) -> Cells:
    """Call it once the gates and the outputs have been charged."""
    if not plan.is_sequenced:
        return Cells([0])
    fields = "now", "before", "resting", "timed_out", "held"
    offsets = {field: 4 * (places.sequence_word + n) for n, field in enumerate(fields)}
    cells = Cells([1, *Sequence.write(**offsets)])
    bits = {output.name: 1 << n for n, output in enumerate(plan.outputs)}
    cells.add(count := 1 + max(output.level for output in plan.outputs))
    so_far = 0
    for level in range(count):
        own = {1 << n: output for n, output in enumerate(plan.outputs) if output.level == level}
        so_far |= sum(own)
        cells += Level.write(own=sum(own), so_far=so_far)
        cells.records(
            [
                Rest.write(
                    mask=mask,
                    min_on_frames=output.min_on_frames,
                    min_off_frames=output.min_off_frames,
                    max_on_frames=output.max_on_frames,
                    interlocks=sum(bits[name] for name in output.interlocks),
                )
                for mask, output in own.items()
                if output.has_rest
            ]
        )

    tally, rest_count = places.tally, sum(output.has_rest for output in plan.outputs)
    for pace, what, key in tally.work:
        if what in _SWITCH or (what in _GATES and pace == FRAME):
            tally.work[pace, what, key] *= count + (what in _GATES)
    tally.add(FRAME, "sequence", "outputs")
    tally.add(FRAME, "sequenced frame", "outputs")
    tally.add(FRAME, "level", "outputs", count * (count > 1))
    tally.add(FRAME, "rest", "outputs", rest_count)
    tally.charge(4 * (Sequence.CELLS + 4 * Level.CELLS * count + Rest.CELLS * rest_count))
    tally.fixed_bytes += _CODE_BYTES
    return cells
