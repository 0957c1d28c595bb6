"""The lines of JSON after a program's cells, in which it describes itself to hosts and programs."""

import json
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from receptron_fw.layout import BILLION
from receptron_fw.store import File

from ..plan import Input, Plan, RuleList, TaughtBoxes
from .columns import Code, Column, FirstTrue, Whole, output_states
from .sensors import sensor_notes

Note = tuple[str, Any]


def as_json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def as_lines(notes: Sequence[Note]) -> bytes:
    return b"".join(as_json(note) + b"\n" for note in notes)


def practice_boxes(plan: Plan) -> TaughtBoxes:
    """A box for each class that can be taught, so that a board can time the taught config."""
    return [
        (name, label, {unit.inputs[0]: (code, code)})
        for name, unit in plan.classifiers.items()
        if isinstance(unit, RuleList) and unit.teachable
        for number, label in enumerate(unit.classes)
        for low, high in [plan.inputs[unit.inputs[0]].valid]
        for code in [low + (high - low) * (number + 1) // (len(unit.classes) + 1)]
    ]


def input_note(plan: Plan, input_: Input) -> dict[str, Any]:
    """What its codes mean, and where a program feeds it."""
    slots = [other.name for other in plan.frame_inputs]
    return {
        "name": input_.name,
        "unit": input_.unit,
        "fed_slot": slots.index(input_.name)
        if input_.kind == "fed" and not input_.reading
        else None,
        "points": [
            list(point) for point in zip(input_.scale.codes, input_.scale.values, strict=True)
        ],
    }


def billionths(value: float) -> int:
    """As a board keeps a setting, since its own floats have only seven digits."""
    return round(Fraction(str(value)) * BILLION)


def stated_values(plan: Plan) -> dict[str, int]:
    """Of the settings that the config gives a `value`, as a board saves them."""
    settings = plan.config.settings.items()
    return {name: billionths(entry.value) for name, entry in settings if entry.value is not None}


def setting_note(plan: Plan, name: str) -> dict[str, Any]:
    """Without its `value`, so that pushing what was pulled does not change the program."""
    entry, scale = plan.config.settings[name], plan.inputs[name].scale
    first, last = map(billionths, scale.values)
    return {
        "name": name,
        "slot": list(plan.inputs).index(name),
        "range": [*map(billionths, entry.range)],
        "default": billionths(entry.default),
        "first": first,
        "step": (last - first) // round(scale.codes[-1]),
    }


def feature_columns(sections: Iterable[Any]) -> dict[str, Column]:
    """Each section is its name, its first feature's word, and its features' names."""
    return {
        f"{section}.{name}": Whole(word)
        for section, first, names in sections
        for word, name in enumerate(names, first)
    }


def read_columns(file: File) -> dict[str, Column]:
    """As `names` describes them."""
    found: dict[str, Column] = {name: Whole(word) for name, word in file.notes("word")}
    found |= {note["name"]: Code(note["slot"], note["valid"]) for note in file.notes("input")}
    found |= feature_columns(file.notes("features"))
    for kind in ("signal", "decision"):
        found |= {name: FirstTrue(*fields[:3]) for name, *fields in file.notes(kind)}
    return found | output_states(next(file.notes("outputs"), []), next(file.notes("states"), {}))


def names(plan: Plan, columns: dict[str, Column], states: dict[str, int]) -> Iterator[Note]:
    decisions = set(plan.decisions)
    for name, column in columns.items():
        if isinstance(column, Code):
            place = {"slot": column.slot, "valid": column.valid}
            yield "input", input_note(plan, plan.inputs[name]) | place
        elif isinstance(column, Whole):
            yield "word", [name, column.word]
        elif name in decisions:
            answers: Sequence[object] = plan.classes(name) or (False, True)
            yield "decision", [name, column.invalid, column.options, column.otherwise, answers]
        else:
            yield "signal", [name, column.invalid, column.options, column.otherwise]
    yield "rate_hz", plan.config.rate_hz
    yield "outputs", [output.name for output in plan.outputs]
    yield "states", states
    yield from (("setting", setting_note(plan, name)) for name in plan.config.settings)
    yield from (("sensor", note) for note in sensor_notes(plan))
    for name, unit in plan.classifiers.items():
        if not isinstance(unit, RuleList) or not unit.teachable:
            yield "fixed", [name, not isinstance(unit, RuleList), unit.classes]
            continue
        for box, label in unit.rules:
            ends = {n: (w.low, w.high) for n, w in box.items()}
            bounded = {n: pair for n, pair in ends.items() if pair != plan.inputs[n].valid}
            yield "rule", [name, unit.classes[label], bounded]
    yield from (("practice", box) for box in practice_boxes(plan))
