"""Carries out the commands that come over MQTT: settings, resets and values for fed inputs."""

import math
import threading
import time
from collections.abc import Iterator

import numpy as np

from receptron_fw.layout import UNCHANGED

from ..compiler import WordMap
from ..control import latches, settings
from ..devices.client import Device
from ..devices.link import Refusal
from ..errors import DeviceError, UserError
from ..frames import Framer
from .allowance import Allowance

_MOST_WAITING = 64
_MOST_PAYLOAD_BYTES = 64
_LIFE_S = 2  # an older one could undo a newer setting, or clear a trip that nobody has seen
_SETTINGS_PER_S, _SETTINGS_BURST = 1 / 60, 30  # each is a write to the flash
_LEVELS = {"on": 1, "true": 1, "off": 0, "false": 0}


class Commands:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[str, tuple[str, float]] = {}
        self._saves = Allowance(_SETTINGS_PER_S, _SETTINGS_BURST)

    def put(self, path: str, payload: bytes) -> None:
        """From any thread. It replaces one that is waiting on the same topic."""
        text = payload.decode(errors="replace").strip() * (len(payload) <= _MOST_PAYLOAD_BYTES)
        with self._lock:
            if path in self._waiting or len(self._waiting) < _MOST_WAITING:
                self._waiting[path] = text, time.monotonic()

    def _take(self) -> dict[str, tuple[str, float]]:
        with self._lock:
            taken, self._waiting = self._waiting, {}
        return taken

    def refuse(self, why: str) -> Iterator[tuple[str, str]]:
        return ((path, why) for path in self._take())

    def carry_out(self, device: Device, program: WordMap) -> Iterator[tuple[str, str]]:
        """Yields the path of each that is refused, and why."""
        for path, (text, came_s) in self._take().items():
            try:
                if time.monotonic() - came_s > _LIFE_S * device.patience:
                    raise UserError("the board was busy for too long; send it again")
                self._one(device, program, path, text)
            except UserError as error:
                yield path, str(error)
                if isinstance(error, DeviceError) and not isinstance(error, Refusal):
                    raise

    def _one(self, device: Device, program: WordMap, path: str, text: str) -> None:
        match path.split("/"):
            case "setting", name, "set":
                if math.isnan(value := _number(text)) and text != "default":
                    raise UserError("send a number, or `default`")
                if not self._saves.left():
                    raise UserError("settings are coming too fast for the flash; wait a minute")
                settings.change(device, program.plan, name, None if text == "default" else value)
                self._saves.spend()
            case "latch" | "input" as kind, name, "reset":
                if (kind == "input") != (name in program.plan.inputs):
                    raise UserError(f"{name!r} is not a {'counter' if kind == 'input' else kind}")
                if text.upper() != "PRESS":
                    raise UserError("send PRESS")
                if kept := latches.reset(device, [name], program)[1]:
                    raise UserError(kept[0])
            case "input", name, "set":
                _feed(device, program, name, text)
            case _:
                raise UserError("that topic takes no commands")


def _number(text: str) -> float:
    try:
        return math.nan if "_" in text else float(text)
    except ValueError:
        return math.nan


def _feed(device: Device, program: WordMap, name: str, text: str) -> None:
    """What is not a number, such as Home Assistant's `unavailable`, is a fault."""
    plan = program.plan
    fed = [input_ for input_ in plan.frame_inputs if input_.kind == "fed"]
    if name not in (input_.name for input_ in fed if not input_.reading):
        raise UserError(f"{name!r} is not an input that can be fed")
    levels = _LEVELS if plan.config.inputs[name].kind == "digital" else {}
    value = np.array([levels.get(text.lower(), _number(text))], float)
    code = int(Framer(plan).codes(plan.inputs[name], value)[0])
    device.feed(program, [code if input_.name == name else UNCHANGED for input_ in fed], [])
