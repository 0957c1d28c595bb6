"""Writes the levels and the rests of outputs that rest, or are named in expressions."""

from dataclasses import replace

from receptron_fw.layout import Level, Rest, Sequence

from ..config.expression import TruthTable
from ..plan import Output, Plan
from .allocation import Allocation, Cells
from .tally import FRAME

NOW, BEFORE, RESTING, TIMED_OUT = _WORDS = range(4)
_CODE_BYTES = 6000  # beyond the smallest kernel's
_GATES = "gate", "atom", "truth table"
_SWITCH = "outputs", "timer", "pulses", "latches", "look at a timer"


def reserve(plan: Plan, places: Allocation) -> None:
    if plan.is_sequenced:
        places.sequence_word, places.tally.is_sequenced = places.new_words(len(_WORDS)), True


def with_output_signals(plan: Plan, places: Allocation) -> list[Output]:
    """Makes a signal of each output, and one called "NAME before" of its last frame."""
    for number, output in enumerate(plan.outputs * plan.is_sequenced):
        places.signals[output.name] = [(places.sequence_word + NOW, 1 << number)]
        places.signals[f"{output.name} before"] = [(places.sequence_word + BEFORE, 1 << number)]

    def renamed(table: TruthTable, late: frozenset[str]) -> TruthTable:
        return replace(table, names=tuple(f"{n} before" if n in late else n for n in table.names))

    return [
        replace(
            output,
            when=renamed(output.when, output.late_names),
            reset=output.reset and renamed(output.reset, output.late_names),
        )
        for output in plan.outputs
    ]


def section(plan: Plan, places: Allocation) -> Cells:
    """Call it once the gates and the outputs have been charged."""
    if not plan.is_sequenced:
        return Cells([0])
    now, before, resting, timed_out = (4 * (places.sequence_word + n) for n in _WORDS)
    cells = Cells(
        [1, *Sequence.write(now=now, before=before, resting=resting, timed_out=timed_out)]
    )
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
                )
                for mask, output in own.items()
                if any(output.rests)
            ]
        )

    tally, rest_count = places.tally, sum(any(output.rests) for output in plan.outputs)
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
