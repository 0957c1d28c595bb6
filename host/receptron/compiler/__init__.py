"""From a `Plan` to the bytes that a board runs. firmware/receptron_fw/engine.py reads them."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from receptron_fw import store
from receptron_fw.program import LAYOUT, MAX_WORDS

from ..errors import ConfigError
from ..plan import Ints, Plan, RuleList
from ..trace import Trace
from . import conditioning, logic
from .boxes import Boxes
from .busiest import busiest_frames
from .columns import Choice, Column, columns
from .layout import Cells, Layout
from .networks import Networks

TaughtBoxes = list[tuple[str, str, dict[str, tuple[int, int]]]]
"""As a board stores them, oldest first: classifier, class, and windows of codes."""

_RING_BYTES = 3500


@dataclass(frozen=True)
class Program:
    plan: Plan
    code: bytes
    columns: dict[str, Column]
    table_bytes: int
    """About what it takes of the board's memory once loaded."""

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

    def file(self, taught: TaughtBoxes | None = None, with_text: bool = True) -> bytes:
        """The file that a board stores."""
        text = zlib.compress(self.plan.config.text.encode() if with_text else b"", 9)
        boxes = _json(self.taught if taught is None else taught)
        return b"".join(store.pack(text, boxes, self.code))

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
    cells = conditioning.sampling(plan)
    cells += conditioning.conditioning(plan, layout)
    networks = Networks(plan, layout)
    cells += networks.section()
    boxes = Boxes(plan, layout, any_input_can_fault)
    cells += boxes.sections()
    cells += logic.gates(plan, layout, networks)
    cells += logic.outputs(plan, layout)
    teaching = boxes.for_teaching()
    cells += _buttons(plan, teaching)
    cells += busiest_frames(plan).ravel().tolist()

    found = columns(plan, layout, networks)
    header = [LAYOUT, 3 + len(cells), layout.word_count]
    code = (np.array(header + cells, np.int64) & 0xFFFFFFFF).astype("<u4").tobytes()
    code += _json(_about(plan, layout, found, teaching))
    program = Program(plan, code, found, layout.table_bytes + 4 * layout.word_count + _RING_BYTES)
    _check_size(program, layout)
    return program


def _json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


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


def _about(
    plan: Plan, layout: Layout, found: dict[str, Column], teaching: list[dict[str, Any]]
) -> dict[str, Any]:
    """The names, for teaching and for users' own programs on the board."""
    fed = {each.name: n for n, each in enumerate(plan.frame_inputs) if each.kind == "fed"}
    signals = {}
    for name in plan.decisions:
        column = found[name]
        answers: Sequence[str | bool] = plan.classes(name) or (False, True)
        assert isinstance(column, Choice)
        options: list[Any] = [[answers[n], atoms] for n, atoms in column.options.items()]
        if name not in plan.config.outputs:
            signals[name] = [column.invalid, options + [[False, None]] * (column.otherwise == 0)]
    return {
        "inputs": {
            name: [
                layout.code_slots[name],
                *each.valid,
                fed.get(name),
                list(zip(each.scale.codes, each.scale.values, strict=True)),
            ]
            for name, each in plan.inputs.items()
        },
        "signals": signals,
        "outputs": [each.name for each in plan.outputs],
        "teach": teaching,
        "fixed": {
            name: [not isinstance(each, RuleList), each.classes]
            for name, each in plan.classifiers.items()
            if not getattr(each, "teachable", False)
        },
    }


def _check_size(program: Program, layout: Layout) -> None:
    plan = program.plan
    for what, size, most in (
        (f"bytes of a {plan.board.title}'s memory", program.table_bytes, plan.board.table_bytes),
        ("bytes to store", len(program.file()), store.MAX_BYTES),
        ("words for its signals", layout.word_count, MAX_WORDS),
    ):
        if size > most:
            raise ConfigError(
                "",
                f"too large: it needs {size:,} {what}, and the limit is {most:,}; "
                "use fewer inputs, boxes, classes or weight curves",
                plan.config.file,
            )
