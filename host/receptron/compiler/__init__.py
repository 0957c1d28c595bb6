"""From a `Plan` to the bytes that a board runs. firmware/receptron_fw/loader.py reads them."""

import math
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from receptron_fw import layout
from receptron_fw.layout import CAPACITY, MAX_WORDS, Header

from ..errors import ConfigError
from ..plan import Plan, TaughtBoxes
from . import blocks, event_log, logic, notes, sequence
from .allocation import Allocation, Cells
from .boxes import Boxes
from .busiest import busiest_frames
from .columns import WordMap, live_columns, network_columns, output_states, state_words
from .cost import Cost
from .networks import Networks
from .stages import Stages
from .stored import pack
from .tally import FRAME, RUN, Tally, heap_bytes

__all__ = ["Program", "WordMap", "compile_plan"]

_MOST_CONFIG_BYTES = 128 * 1024
"""Of the text and the program. What is taught comes on top."""
_KEEPER_BYTES = 4500  # its code
_SENSORS_BYTES = 16_000  # the code that reads them, and their notes
_DRIVER_BYTES = 12_000  # about the size of one of Adafruit's
_PULLS = {"none": layout.NO_PULL, "up": layout.PULL_UP, "down": layout.PULL_DOWN}


@dataclass(frozen=True)
class Program(WordMap):
    code: bytes
    cost: Cost
    """With its tables as it asks the board to build them."""

    def file(self, taught: TaughtBoxes | None = None) -> bytes:
        """The file that a board stores, with the plan's taught boxes or with these."""
        text = zlib.compress(self.plan.config.text.encode(), 9)
        return pack(text, notes.as_json(self.plan.taught if taught is None else taught), self.code)

    def replay_file(self) -> bytes:
        """Only what a replay needs, since it takes up the board's memory."""
        end = 4 * int(np.frombuffer(self.code, "<i4", Header.CELLS)[Header.LENGTH - 1])
        lines = self.code[end:].splitlines(keepends=True)
        code = self.code[:end] + b"".join(line for line in lines if line.startswith(b'["teach"'))
        return pack(b"", notes.as_json(self.plan.taught), code)


def compile_plan(plan: Plan, any_input_can_fault: bool = False) -> Program:
    """`any_input_can_fault` is for replays in which even an analog pin may lack a value."""
    places = Allocation(sum(input_.kind == "analog" for input_ in plan.frame_inputs))
    sequence.reserve(plan, places)
    stages = Stages(plan, places, any_input_can_fault)
    networks = Networks(plan, places)
    cells = _capture(plan, places)
    cells += stages.section([networks.record(name) for name in plan.networks])
    boxes = Boxes(plan, places, any_input_can_fault)
    cells += boxes.sections()
    cells += logic.gates(plan, places, networks)
    cells += logic.outputs(plan, places)
    cells += sequence.section(plan, places)
    teaching = boxes.for_teaching()
    cells.records(
        [
            layout.Button.write(gpio=pin, classifier=n, class_number=note["classes"].index(label))
            for n, note in enumerate(teaching)
            for label, pin in plan.config.classifiers[note["name"]].buttons.items()
        ]
    )
    cells += busiest_frames(plan.with_taught(notes.practice_boxes(plan))).ravel().tolist()

    tally = places.tally
    tally.charge(4 * places.word_count)
    tally.upload_bytes += 4 * len(cells)
    _charge_for_teaching(tally, teaching)
    _charge_for_sensors(tally, plan)
    cost = event_log.cost_with_log(plan, places)

    columns, states = live_columns(plan, places), state_words(places)
    features = [("features", [name, *found]) for name, found in places.features.items()]
    code = (
        (np.array(_head(plan, places, cost, len(cells)) + cells) & 0xFFFFFFFF)
        .astype("<u4")
        .tobytes()
    )
    code += notes.as_lines([*event_log.notes(plan, places, cost)])  # first, since a start needs it
    code += notes.as_lines(
        [*(("teach", note) for note in teaching), *notes.names(plan, columns, states), *features]
    )
    columns |= notes.feature_columns([value for _, value in features])
    columns |= network_columns(plan, networks) | output_states([*plan.config.outputs], states)
    program = Program(plan, zlib.crc32(code), columns, code, cost)
    for what, size, most in (
        ("bytes to store", len(program.file([])), _MOST_CONFIG_BYTES),
        ("words for its signals", places.word_count, MAX_WORDS),
    ):
        if size > most:
            problem = f"too large: it needs {size:,} {what}, and the limit is {most:,}"
            advice = "use fewer inputs, boxes, classes or weight curves"
            raise ConfigError("", f"{problem}; {advice}", plan.config.file)
    return program


def _capture(plan: Plan, places: Allocation) -> Cells:
    if not plan.capture_frames:
        return Cells([0, 0])
    # A trip is seen at the start of the next block, so a block more is kept before it.
    before, after = plan.capture_frames[0] + layout.MAX_RUN_FRAMES, plan.capture_frames[1]
    tally = places.tally
    tally.add(FRAME, "kept code", "capture", places.sampled_slots)
    tally.add(RUN, "keeper", "capture")
    tally.add(RUN, "call of a stage")
    tally.live_bytes += 2 * heap_bytes(2 * places.sampled_slots * (before + after)) + _KEEPER_BYTES
    return Cells([before, after])


def _head(plan: Plan, places: Allocation, cost: Cost, other_cells: int) -> list[int]:
    """The header, how frames are made, and which tables are compact."""
    cells, inputs, timing = Cells(), plan.frame_inputs, plan.timing
    analog = [(input_.channel, *input_.valid) for input_ in inputs if input_.kind == "analog"]
    cells.records(
        [layout.Channel.write(number=n, lowest=low, highest=high) for n, low, high in analog]
    )
    for kind in ("digital", "pulse"):
        pins = [input_ for input_ in inputs if input_.slot_kind == kind]
        cells.records([layout.InputPin.write(gpio=i.pin, pull=_PULLS[i.pull]) for i in pins])
    cells.table(bytes(number in cost.compact for number in range(len(places.tally.tradeoffs))))
    header = Header.write(
        layout=layout.LAYOUT,
        length=Header.CELLS - 1 + len(cells) + other_cells,
        word_count=places.word_count,
        cycles=cost.cycles,
        job_cycles=min(cost.job_cycles, 1 << 24),
        quiet_cycles=cost.quiet_cycles,
        changes_hz=math.ceil(places.tally.changes_hz),
        ends_hz=math.ceil(places.tally.ends_hz),
        clock_mhz=plan.board.clock_mhz,
        is_single=cost.is_single,
        map_count=cost.map_count,
        period_256=timing.period_256,
        scans_per_frame=timing.scans_per_frame,
        scans_per_block=blocks.scans_per_block(cost),
        ring_bits=blocks.ring_bits(cost),
        fed_count=sum(input_.kind in ("fed", "setting") for input_ in inputs),
        has_sensors=any(input_.reading for input_ in inputs),
        has_settings=bool(plan.config.settings),
    )
    return header + cells


def _charge_for_sensors(tally: Tally, plan: Plan) -> None:
    modules = {sensor.module for sensor in plan.sensors.values()}
    tally.live_bytes += _SENSORS_BYTES * bool(modules) + _DRIVER_BYTES * len(modules)


def _charge_for_teaching(tally: Tally, teaching: list[dict[str, Any]]) -> None:
    """A full classifier's boxes, as a file has them and twice over as the board reads them."""
    for note in teaching:
        windows = {name: [4095, 4095] for name, *_ in note["inputs"]}
        box = [note["name"], max(note["classes"], key=len), windows]
        note_bytes = len(notes.as_json(note))
        tally.upload_bytes += CAPACITY * len(notes.as_json(box)) + note_bytes
        tally.bookkeeping_bytes += 2 * CAPACITY * heap_bytes(4 * len(windows) + 2) + 8 * note_bytes
