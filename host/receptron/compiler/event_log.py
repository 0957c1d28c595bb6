"""The note from which a board sets up its event log, and from which a host reads the entries."""

from collections.abc import Iterator
from typing import Any

from receptron_fw.log_file import SAVES_IN_HAND

from ..plan import Plan
from .allocation import Allocation
from .cost import Cost, choose_tables, room_bytes
from .tally import heap_bytes

_COUNTING_CYCLES = 150  # for a change that finds the queue full, besides its outputs
_OUTPUT_CYCLES = 40
_MOST_BUSY_SHARE = 0.8
_FIRST_VALUE_MS = 2000  # for a sensor to be opened, or a host to start feeding
_CODE_BYTES = 6000  # with its queue, and what sets it up and reads it
_SPARE_BYTES = 8000  # its many small objects break up a heap that is nearly full
_ENTRY_BYTES = 21
_ERASE_MS = 50, 400  # of a block, usually and at worst, by the flash chips' data sheets
_FILE_BYTES = 6000  # the code that keeps it in flash


def _slot_count(plan: Plan, places: Allocation) -> int:
    return max(len(plan.frame_inputs), 1 + max(places.code_slots[n] for n in plan.config.inputs))


def cost_with_log(plan: Plan, places: Allocation) -> Cost:
    """A log that the config does not ask for is left out if it would not fit."""
    log, tally = plan.config.log, places.tally
    ring_bytes = heap_bytes(log.entries * (_ENTRY_BYTES + 2 * _slot_count(plan, places)))
    own_bytes = (_CODE_BYTES + ring_bytes) * bool(log.entries) + _FILE_BYTES * log.keep
    tally.live_bytes += own_bytes
    cost, tally.has_log = choose_tables(plan, tally), bool(log.entries)
    if not log.model_fields_set and cost.needed_bytes + _SPARE_BYTES > room_bytes(plan.board):
        tally.live_bytes -= own_bytes
        cost, tally.has_log = choose_tables(plan, tally), False
    return cost


def has_time_to_count(cost: Cost) -> bool:
    """Whether the board can count each output's changes even if they come in every frame."""
    plan = cost.plan
    more_ns = (_COUNTING_CYCLES + _OUTPUT_CYCLES * len(plan.outputs)) * 1000 / plan.board.clock_mhz
    return cost.busy_share + more_ns / plan.timing.frame_ns <= _MOST_BUSY_SHARE


def notes(plan: Plan, places: Allocation, cost: Cost) -> Iterator[tuple[str, Any]]:
    if not cost.tally.has_log:
        return
    inputs = [plan.inputs[name] for name in plan.config.inputs]
    waits = [s.settling_frames for i in inputs for s in i.stages]
    slowest = max((sensor.every_frames for sensor in plan.sensors.values()), default=0)
    note = {
        "entries": plan.config.log.entries,
        "keep": plan.config.log.keep,
        "slots": _slot_count(plan, places),
        "has_time": has_time_to_count(cost),
        "settling_ms": round(plan.timing.duration_ms(sum(waits) + slowest + 2)) + _FIRST_VALUE_MS,
        "watched": [
            [1 << number, places.code_slots[input_.name], *input_.valid]
            for number, input_ in enumerate(inputs)
            if input_.can_fault
        ],
        "inputs": list(plan.config.inputs),
        "settings": list(plan.config.settings),
        "outputs": [
            {
                "name": output.name,
                "when": plan.config.outputs[output.name].when,
                "uses": sorted(output.depends_on),
                "has": [
                    key
                    for key, has in (
                        ("latch", output.latch),
                        ("pulse_ms", output.pulse_frames),
                        ("max_on_ms", output.max_on_frames),
                        ("off_delay_ms", output.off_delay_frames),
                    )
                    if has
                ],
            }
            for output in plan.outputs
        ],
    }
    yield "log", note


def in_words(cost: Cost) -> list[str]:
    log = cost.plan.config.log
    if log.entries and not cost.tally.has_log:
        return ["Log: none, since the config leaves no memory for one"]
    if not log.keep:
        return [f"Log: its last {log.entries} entries, until the power goes"] * bool(log.entries)
    return [
        "Log: kept in flash. During each save the pins stay as they are, and no frame is decided: "
        f"for about {_ERASE_MS[0]} ms, or {2 * _ERASE_MS[1]} ms with the slowest flash. It saves "
        f"after an event, at most {SAVES_IN_HAND} times in a row and then once a minute"
    ]
