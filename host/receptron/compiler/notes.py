"""The lines of JSON after a program's words: names, for teaching and for users' own programs."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ..plan import Plan, RuleList, TaughtBoxes
from .columns import Choice, Column
from .layout import Layout

Note = tuple[str, Any]


def as_json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def as_lines(notes: Sequence[Note]) -> bytes:
    return b"".join(as_json(note) + b"\n" for note in notes)


def practice_boxes(plan: Plan) -> TaughtBoxes:
    """A box for each class that can be taught, so that a board can time the taught config."""
    return [
        (name, label, {each.inputs[0]: (code, code)})
        for name, each in plan.classifiers.items()
        if isinstance(each, RuleList) and each.teachable
        for number, label in enumerate(each.classes)
        for low, high in [plan.inputs[each.inputs[0]].valid]
        for code in [low + (high - low) * (number + 1) // (len(each.classes) + 1)]
    ]


def names(plan: Plan, layout: Layout, columns: dict[str, Column]) -> Iterator[Note]:
    fed = {each.name: n for n, each in enumerate(plan.frame_inputs) if each.kind == "fed"}
    for name, each in plan.inputs.items():
        points = list(zip(each.scale.codes, each.scale.values, strict=True))
        yield "input", [name, [layout.code_slots[name], *each.valid, fed.get(name), points]]
    for name in plan.decisions:
        column = columns[name]
        answers: Sequence[str | bool] = plan.classes(name) or (False, True)
        assert isinstance(column, Choice)
        options: list[Any] = [[answers[n], atoms] for n, atoms in column.options.items()]
        options += [[False, None]] * (column.otherwise == 0)
        is_output = name in plan.config.outputs
        yield ("output", name) if is_output else ("signal", [name, [column.invalid, options]])
    for name, unit in plan.classifiers.items():
        if not isinstance(unit, RuleList) or not unit.teachable:
            yield "fixed", [name, not isinstance(unit, RuleList), unit.classes]
            continue
        for box, label in unit.rules:
            ends = {n: (w.low, w.high) for n, w in box.items()}
            bounded = {n: pair for n, pair in ends.items() if pair != plan.inputs[n].valid}
            yield "rule", [name, unit.classes[label], bounded]
    yield from (("practice", box) for box in practice_boxes(plan))
