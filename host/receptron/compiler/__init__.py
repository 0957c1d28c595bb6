"""From a `Plan` to the bytes that a board runs. firmware/receptron_fw/loader.py reads them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from receptron_fw.program import CAPACITY, LAYOUT, MAX_WORDS

from ..errors import ConfigError
from ..plan import Ints, Plan, RuleList, TaughtBoxes
from ..trace import Trace
from . import conditioning, logic, notes
from .boxes import Boxes
from .busiest import busiest_frames
from .columns import Column, columns
from .cost import Cost, Tally, heap_bytes
from .layout import Cells, Layout
from .networks import Networks
from .stored import pack

__all__ = ["Program", "TaughtBoxes", "compile_plan"]

MAX_STORED_BYTES = 128 * 1024
"""Of the text and the program. What is taught comes on top."""


@dataclass(frozen=True)
class Program:
    plan: Plan
    code: bytes
    columns: dict[str, Column]
    tally: Tally
    cost: Cost
    """With its tables as it asks the board to build them."""

    @property
    def checksum(self) -> int:
        return zlib.crc32(self.code)

    @property
    def taught(self) -> TaughtBoxes:
        """The taught boxes that the config itself lists."""
        return [
            (name, each.label, each.windows)
            for name, classifier in self.plan.classifiers.items()
            if isinstance(classifier, RuleList)
            for each in classifier.taught
        ]

    def file(self, taught: TaughtBoxes | None = None) -> bytes:
        """The file that a board stores."""
        text = zlib.compress(self.plan.config.text.encode(), 9)
        return pack(text, notes.as_json(self.taught if taught is None else taught), self.code)

    def replay_file(self) -> bytes:
        """Only what a replay needs, since it takes up the board's memory."""
        return pack(b"", notes.as_json(self.taught), _without_names(self.code))

    def watch(self, names: Sequence[str]) -> list[int]:
        """The words that these columns are read from."""
        return sorted(set[int]().union(*(self.columns[name].words() for name in names))) or [0]

    def read(self, names: Sequence[str], records: Ints) -> Trace:
        """`records` has a row a frame, and a column for each word of `watch(names)`."""
        words = dict(zip(self.watch(names), records.astype(np.int64).T, strict=True))
        return {n: np.broadcast_to(self.columns[n].read(words), len(records)) for n in names}


def compile_plan(plan: Plan, any_input_can_fault: bool = False) -> Program:
    """`any_input_can_fault` is for replays in which even an analog pin may lack a value."""
    layout = Layout()
    cells = conditioning.conditioning(plan, layout)
    networks = Networks(plan, layout)
    cells += networks.section()
    boxes = Boxes(plan, layout, any_input_can_fault)
    cells += boxes.sections()
    cells += logic.gates(plan, layout, networks)
    cells += logic.outputs(plan, layout)
    teaching = boxes.for_teaching()
    cells += _buttons(plan, teaching)
    practised = plan.with_taught(notes.practice_boxes(plan))
    cells += busiest_frames(practised).ravel().tolist()

    teach_notes = notes.as_lines([("teach", each) for each in teaching])
    tally = layout.tally
    tally.is_staged |= plan.timing.scans_per_frame > 1
    tally.is_staged |= any(each.kind != "analog" for each in plan.frame_inputs)
    tally.charge(4 * layout.word_count)
    tally.upload_bytes += 4 * len(cells) + len(teach_notes)
    for each in teaching:
        # A full classifier's boxes, as a file has them and twice over as the board reads them.
        windows = {name: [4095, 4095] for name, *_ in each["inputs"]}
        box = [each["name"], max(each["classes"], key=len), windows]
        tally.upload_bytes += CAPACITY * len(notes.as_json(box))
        tally.bookkeeping_bytes += 2 * CAPACITY * heap_bytes(4 * len(windows) + 2)
    tally.bookkeeping_bytes += 8 * len(teach_notes)
    cost = tally.choose(plan)

    head = Cells([cost.worst_cycles, plan.board.clock_mhz, cost.is_direct])
    head += conditioning.sampling(plan)
    head.table(bytes(cost.compact))
    head.add(cost.map_count)
    words = [LAYOUT, 3 + len(head) + len(cells), layout.word_count, *head, *cells]
    found = columns(plan, layout, networks)
    code = (np.array(words, np.int64) & 0xFFFFFFFF).astype("<u4").tobytes()
    code += teach_notes + notes.as_lines(list(notes.names(plan, layout, found)))
    program = Program(plan, code, found, tally, cost)
    _check_size(program, layout)
    return program


def _without_names(code: bytes) -> bytes:
    end = 4 * int.from_bytes(code[4:8], "little")
    lines = code[end:].splitlines(keepends=True)
    return code[:end] + b"".join(line for line in lines if line.startswith(b'["teach"'))


def _buttons(plan: Plan, teaching: list[dict[str, Any]]) -> Cells:
    cells = Cells()
    cells.records(
        [
            (pin, number, each["classes"].index(label))
            for number, each in enumerate(teaching)
            for label, pin in plan.config.classifiers[each["name"]].buttons.items()
        ]
    )
    return cells


def _check_size(program: Program, layout: Layout) -> None:
    plan = program.plan
    for what, size, most in (
        ("bytes to store", len(program.file([])), MAX_STORED_BYTES),
        ("words for its signals", layout.word_count, MAX_WORDS),
    ):
        if size > most:
            raise ConfigError(
                "",
                f"too large: it needs {size:,} {what}, and the limit is {most:,}; "
                "use fewer inputs, boxes, classes or weight curves",
                plan.config.file,
            )
