# The classifier as part of a user's own MicroPython program. See `start` in __init__.py.
import io
import os

from . import program
from .controller import Controller
from .program import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .hardware import Hardware


class SoftResetGuard(io.IOBase):
    # A soft reset frees the heap but leaves DMA writing into it, and runs no Python to say so.
    # It does print a line first, which a duplicate terminal gets to see.
    def __init__(self, control: Controller) -> None:
        self._control = control
        self._inner = os.dupterm(self)

    def write(self, data: bytes) -> int:
        # Interrupt handlers print too, and they cannot allocate.
        if len(data) >= 16 and data[0] == 77 and bytes(data[:16]) == b"MPY: soft reboot":
            self._control.stop("stopped by a soft reset")
        return self._inner.write(data) if self._inner else len(data)

    def readinto(self, buffer: bytearray) -> "int | None":
        return self._inner.readinto(buffer) if self._inner else None

    def ioctl(self, request: int, argument: int) -> int:
        return 0

    def remove(self) -> None:
        current = os.dupterm(self._inner)
        if current is not self:
            os.dupterm(current)


def _along(points: "list[list[float]]", x: float) -> float:
    # A straight line between the two points on either side of x.
    at = 1
    while at < len(points) - 1 and points[at][0] < x:
        at += 1
    (x0, y0), (x1, y1) = points[at - 1], points[at]
    return y0 + (y1 - y0) * (x - x0) / (x1 - x0)


class Classifier:
    def __init__(self, hardware: "Hardware", guarded: bool) -> None:
        self._control = control = Controller(hardware, False)
        self._guard = SoftResetGuard(control) if guarded else None
        try:
            control.start()
            control.await_frame()
            file = control.stored()
            self._inputs = dict(file.notes("input"))
            self._signals = dict(file.notes("signal"))
            self._outputs = list(file.notes("output"))
        except BaseException:
            self.stop()
            raise

    def __enter__(self) -> "Classifier":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        self._control.stop("stopped")
        if self._guard:
            self._guard.remove()
            self._guard = None

    def decisions(self) -> "dict[str, Any]":
        # By name, all from one frame: True or False, a class's name, or None for unknown.
        words = self._control.snapshot()
        answers: dict[str, Any] = {}
        for name, (invalid, choices) in self._signals.items():
            answers[name] = None
            if not any(words[word] & mask for word, mask in invalid):
                for answer, atoms in choices:
                    if atoms is None or any(words[word] & mask for word, mask in atoms):
                        answers[name] = answer
                        break
        for number, name in enumerate(self._outputs):
            answers[name] = bool(words[program.ON] >> number & 1)
        return answers

    def values(self) -> "dict[str, float | None]":
        # Each input in its own unit, or None while it has a fault.
        words = self._control.snapshot()
        values: dict[str, float | None] = {}
        for name, (slot, lowest, highest, _, points) in self._inputs.items():
            code = words[program.FRAME + (slot >> 1)] >> 16 * (slot & 1) & 0xFFFF
            values[name] = _along(points, code) if lowest <= code <= highest else None
        return values

    def feed(self, **values: "float | None") -> None:
        # They reach the same frame. None, or a value outside the input's range, is a fault.
        codes = {}
        for name, value in values.items():
            if name not in self._inputs or self._inputs[name][3] is None:
                raise Refused("'%s' is not an input without a pin" % name)
            slot, points = self._inputs[name][3:]
            points = sorted([y, x] for x, y in points)
            inside = value is not None and points[0][0] <= value <= points[-1][0]
            codes[slot] = int(_along(points, value or 0) + 0.5) if inside else program.MISSING
        self._control.feed(codes)

    def wait(self) -> None:
        # Until the next frame has been decided.
        self._control.await_frame()

    def reset(self, *outputs: str) -> "list[str]":
        # Clears these outputs' latches, or all of them. Returns those that could not be cleared.
        for name in outputs:
            if name not in self._outputs:
                raise Refused("'%s' is not an output" % name)
        bits = sum(1 << self._outputs.index(name) for name in set(outputs))
        left = self._control.reset_latches(bits or -1)
        return [name for number, name in enumerate(self._outputs) if left >> number & 1]

    def status(self) -> "dict[str, Any]":
        return self._control.status()
