"""A board's pins through Blinka. An output is at its safe level from its first instant."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from receptron_fw.program import Refused

from ..errors import DeviceError, suggest
from .descriptions import LinuxBoard
from .wiring import bus_pins, low_start_refusal


def library(name: str) -> Any:
    """Blinka looks for its board as it is imported, so nothing imports it before it is needed."""
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if error.name == "hid":
            raise DeviceError("Blinka needs hidapi for USB; run `pip install hidapi`") from None
        raise DeviceError(
            f"{error.name} is missing; install this package again as receptron[blinka]"
        ) from None
    except Exception as error:  # each of Blinka's back ends has errors of its own
        raise DeviceError(
            f"Blinka cannot load `{name}` here ({reason(error)}); check --board, and that "
            "the board is attached and yours to use"
        ) from None


def reason(error: Exception) -> str:
    return " ".join(str(error).split()) or type(error).__name__


@contextmanager
def refusing(what: str, advice: str) -> Iterator[None]:
    """Turns any error from a driver into Refused, with advice on how to fix it."""
    try:
        yield
    except Refused:
        raise
    except Exception as error:
        if isinstance(error, PermissionError):
            advice = "add yourself to the group that owns it (gpio, spi or i2c), then log in again"
        raise Refused(f"{what} ({reason(error)}); {advice}") from None


class BlinkaPins:
    def __init__(self, board: LinuxBoard) -> None:
        for name, value in board.environment.items():
            os.environ.setdefault(name, value)
        self.blinka = library("board")
        found = self.blinka.board_id or "no board"
        if not found.startswith(board.blinka_id):
            raise DeviceError(
                f"Blinka finds {found}, but the board file is for the {board.title}; "
                "choose another --board"
            )
        self._digitalio = library("digitalio")
        self._board = board
        self._known = {name: pin for name, pin in vars(self.blinka).items() if hasattr(pin, "id")}
        # Blinka has several names for some pins, so the buses' are guarded here too.
        self._roles = {name: use for name, use in bus_pins(board).items() if name in self._known}
        self._inputs: dict[str, Any] = {}
        self._outputs: dict[str, Any] = {}
        self._selects: dict[str, Any] = {}
        self._safe_levels: dict[str, int] = {}
        self._lock = threading.Lock()  # the watchdog has a thread of its own
        self.held = True
        """While this is set, no output leaves its safe level."""

    def find(self, name: str, role: str) -> Any:
        """Blinka's pin. Its role is fixed, so that testing a config cannot upset the live one."""
        if name not in self._known:
            raise Refused(f"Blinka has no pin {name} on this board; {suggest(name, self._known)}")
        pin = self._known[name]
        for other, old_role in self._roles.items():
            if other != name and self._known[other].id == pin.id:
                raise Refused(f"{name} and {other} are one pin; fix the board file")
            if other == name and old_role != role:
                raise Refused(
                    f"{name} is {old_role}, and cannot become {role} while `receptron serve` "
                    "runs; stop it, rewire, and start it with the new config"
                )
        self._roles[name] = role
        return pin

    def bus(self, kind: str) -> Any:
        """The board's own I2C or SPI."""
        if not hasattr(self.blinka, kind):
            raise Refused(f"this board has no {kind} bus")
        with self._lock:  # Blinka makes it on first use
            return getattr(self.blinka, kind)()

    def chip_select(self, name: str) -> Any:
        if name not in self._selects:
            pin = self.find(name, "a chip select")
            with refusing(f"{name} cannot be driven", "close whatever else uses it"):
                self._selects[name] = self._digitalio.DigitalInOut(pin)
                self._selects[name].switch_to_output(True)
        return self._selects[name]

    def open_input(self, name: str, pull: int) -> None:
        pin = self.find(name, "an input" + ("", " pulled up", " pulled down")[pull])
        if name in self._inputs:
            return
        with refusing(f"{name} cannot be opened", "close whatever else uses it"):
            line = self._digitalio.DigitalInOut(pin)
            try:
                line.pull = (None, self._digitalio.Pull.UP, self._digitalio.Pull.DOWN)[pull]
            except (NotImplementedError, AttributeError):
                raise Refused(
                    f"{name} has no pull-{('', 'up', 'down')[pull]} resistor; fit one, and add "
                    "external_pulls = true to a copy of the board file"
                ) from None
        self._inputs[name] = line

    def read(self, name: str) -> bool:
        return bool(self._inputs[name].value)

    def check_output(self, name: str, safe_level: int) -> Any:
        pin = self.find(name, "an output")
        if safe_level and not _back_end(pin) and not self._board.accept_low_at_start:
            raise low_start_refusal(name, self._board)
        return pin

    def open_output(self, name: str, safe_level: int) -> None:
        pin = self.check_output(name, safe_level)
        with self._lock, refusing(f"{name} cannot be driven", "close whatever else uses it"):
            if name not in self._outputs:
                # digitalio's own switch_to_output(True) drives the pin low first, which would
                # click an active-low relay. The pin under it can be given its level beforehand.
                line = self._digitalio.DigitalInOut(pin)._pin
                if _back_end(line) == "libgpiod":
                    line._value = safe_level
                elif _back_end(line) == "mcp2221":
                    line.value(safe_level)
                line.init(mode=line.OUT)
                self._outputs[name] = line
            self._safe_levels[name] = safe_level
            self._outputs[name].value(safe_level)

    def write(self, levels: dict[str, int]) -> None:
        # Pins change one at a time, so break before make: forward and reverse must not overlap.
        for name in sorted(levels, key=lambda name: levels[name] != self._safe_levels[name]):
            with self._lock:
                if not self.held:
                    self._outputs[name].value(levels[name])

    def make_safe(self) -> list[str]:
        """Tries every output that was ever opened, and returns those that failed."""
        stuck = []
        with self._lock:
            self.held = True
            for name, level in self._safe_levels.items():
                try:
                    self._outputs[name].value(level)
                except Exception:
                    stuck.append(name)
        return stuck


def _back_end(pin: object) -> str:
    """Which of the back ends that can start an output high this pin has, if any."""
    modules = " ".join(kind.__module__ for kind in type(pin).__mro__)
    return next((name for name in ("libgpiod", "mcp2221") if f".{name}." in modules), "")
