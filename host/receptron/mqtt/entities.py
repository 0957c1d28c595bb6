"""What a config shows over MQTT: its states, and the discovery message of each entity."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from receptron_fw.layout import MISSING, TOP_CODE

from ..control.events import KINDS
from ..plan import Input, Plan

UNKNOWN = "None"  # Home Assistant's word for it

_FINEST_STEP = 0.001  # that Home Assistant's numbers allow
_DEVICE_CLASSES = {
    **dict.fromkeys(["°C", "°F", "K"], "temperature"),
    **dict.fromkeys(["V", "mV"], "voltage"),
    **dict.fromkeys(["A", "mA"], "current"),
    **dict.fromkeys(["W", "kW"], "power"),
    **dict.fromkeys(["Hz", "kHz"], "frequency"),
    **dict.fromkeys(["Pa", "hPa", "kPa", "bar", "mbar", "psi"], "pressure"),
    "lx": "illuminance",
}

Row = Mapping[str, int]
"""A frame, by the columns of `receptron.trace`."""


@dataclass(frozen=True)
class Entity:
    component: str
    path: str
    """Below the board's topic. It identifies the entity."""
    title: str
    state: Callable[[Row], str] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    command: str = ""
    """The path on which it takes commands."""

    @property
    def is_measurement(self) -> bool:
        return self.component == "sensor" and self.path.startswith("input/")


def columns(plan: Plan) -> list[str]:
    """Those that the entities' states need."""
    more = [f"{output.name}.latched" for output in plan.outputs if output.latch]
    more += [f"{name}.count" for name, e in plan.config.inputs.items() if e.kind == "counter"]
    return [*plan.config.inputs, *plan.config.settings, *plan.decisions, *more]


def entities(plan: Plan, allows_control: bool) -> Iterator[Entity]:
    for name in plan.config.inputs:
        yield from _input(plan, plan.inputs[name], allows_control)
    for name in plan.config.settings:
        yield _setting(plan, plan.inputs[name], allows_control)
    for name in plan.decisions:
        if name not in plan.config.outputs:
            yield _unit(name, plan.classes(name))
    for output in plan.outputs:
        name = output.name
        yield Entity("binary_sensor", f"output/{name}", name, _flag(name))
        if output.latch:
            path = f"latch/{name}"
            yield Entity("binary_sensor", path, f"{name} latched", _flag(f"{name}.latched"))
            yield from [_button(path, name)] * allows_control
    if plan.config.log.entries:
        yield Entity("event", "event", "event", options={"event_types": [*KINDS, "refused"]})


def _flag(column: str) -> Callable[[Row], str]:
    return lambda row: ("OFF", "ON", UNKNOWN)[row[column]]


def _value(input_: Input) -> Callable[[Row], str]:
    def state(row: Row) -> str:
        if (code := row[input_.name]) == MISSING:
            return UNKNOWN
        return f"{row.get(f'{input_.name}.count', input_.scale.digits(code)):.12g}"

    return state


def _measured_in(unit: str) -> dict[str, str]:
    options = {"unit_of_measurement": unit.strip(), "device_class": _DEVICE_CLASSES.get(unit, "")}
    return {key: value for key, value in options.items() if value}


def _button(path: str, name: str) -> Entity:
    return Entity("button", f"{path}/reset", f"reset {name}", command=f"{path}/reset")


def _input(plan: Plan, input_: Input, allows_control: bool) -> Iterator[Entity]:
    name, path, kind = input_.name, f"input/{input_.name}", plan.config.inputs[input_.name].kind

    def level(row: Row) -> str:
        return UNKNOWN if row[name] == MISSING else ("OFF", "ON")[row[name] > TOP_CODE // 2]

    def fault(row: Row) -> str:
        return ("OFF", "ON")[row[name] == MISSING]

    if kind == "digital":
        yield Entity("binary_sensor", path, name, level)
    else:
        options = _measured_in(input_.unit) | {"state_class": "measurement"}
        if kind == "counter":
            options.pop("device_class", None)
            options["state_class"] = "total_increasing"
        yield Entity("sensor", path, name, _value(input_), options)
    if kind == "counter" and allows_control:
        yield _button(path, name)
    if input_.can_fault:
        options = {"device_class": "problem", "entity_category": "diagnostic"}
        yield Entity("binary_sensor", f"fault/{name}", f"{name} fault", fault, options)


def _setting(plan: Plan, input_: Input, allows_control: bool) -> Entity:
    name, path = input_.name, f"setting/{input_.name}"
    if not allows_control:
        return Entity("sensor", path, name, _value(input_), _measured_in(input_.unit))
    low, high = plan.config.settings[name].range
    step = max(_FINEST_STEP, float(f"{input_.scale.mean_step:.6g}"))
    options = {**_measured_in(input_.unit), "min": low, "max": high, "step": step, "mode": "box"}
    return Entity("number", path, name, _value(input_), options, f"{path}/set")


def _unit(name: str, classes: list[str] | None) -> Entity:
    if classes is None:
        return Entity("binary_sensor", f"unit/{name}", name, _flag(name))
    words = [f"{own} (class)" if own == UNKNOWN else own for own in classes]
    options = {"device_class": "enum", "options": words}
    return Entity("sensor", f"unit/{name}", name, lambda row: [*words, UNKNOWN][row[name]], options)


def discovery(plan: Plan, entity: Entity, board_id: str, prefix: str) -> tuple[str, str]:
    """Its topic and its payload. There are no templates, so users' names stay text."""
    base, node = f"receptron/{board_id}", f"receptron_{board_id}"
    key = "--".join(re.sub(r"[^0-9A-Za-z_]", _escaped, part) for part in entity.path.split("/"))
    message = {
        "name": entity.title,
        "unique_id": f"{node}_{key}",
        "availability_topic": f"{base}/availability",
        "device": {
            "identifiers": [node],
            "name": plan.config.name or f"receptron {board_id[-6:]}",
            "manufacturer": "receptron",
        },
        "origin": {"name": "receptron", "sw_version": version("receptron")},
        "state_topic": f"{base}/{entity.path}" if entity.component != "button" else None,
        "command_topic": f"{base}/{entity.command}" if entity.command else None,
        **entity.options,
    }
    payload = json.dumps({k: v for k, v in message.items() if v is not None}, ensure_ascii=False)
    return f"{prefix}/{entity.component}/{node}/{key}/config", payload


def _escaped(character: re.Match[str]) -> str:
    return f"-{ord(character[0]):x}-"
