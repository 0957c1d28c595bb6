# The classifier as part of a user's own MicroPython program. See `start` in __init__.py.
from . import live
from .layout import MISSING
from .program import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .server import Server
    from .turns import Turns


def _along(points: "list[list[float]]", x: float) -> float:
    # A straight line between the two points on either side of x.
    at = 1
    while at < len(points) - 1 and points[at][0] < x:
        at += 1
    (x0, y0), (x1, y1) = points[at - 1], points[at]
    return y0 + (y1 - y0) * (x - x0) / (x1 - x0)


class Classifier:
    def __init__(self, server: "Server", turns: "Turns") -> None:
        self._control, self._turns = server.control, turns
        self._checksum: int | None = None
        try:
            with turns:
                self._control.start()
                live.await_frame(self._control)
                self._read_names()
        except BaseException:
            self.stop()
            raise

    def _read_names(self) -> None:
        # Again after a push.
        control = self._control
        control.live()
        if self._checksum != control.checksum():
            file = control.stored()
            self._inputs = {note["name"]: note for note in file.notes("input")}
            self._decisions = list(file.notes("decision"))
            self._outputs = file.first_note("outputs")
            self._checksum = control.checksum()

    def _snapshot(self) -> "Any":
        with self._turns:
            self._read_names()
            return live.snapshot(self._control)

    def __enter__(self) -> "Classifier":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        with self._turns:
            self._control.stop("stopped")
            self._turns.stop()

    def decisions(self) -> "dict[str, Any]":
        # By name, all from one frame: True or False, a class's name, or None for unknown.
        words = self._snapshot()
        found: dict[str, Any] = {}
        for name, invalid, options, otherwise, answers in self._decisions:
            for number, atoms in [(-1, invalid)] + options + [(otherwise, None)]:
                if atoms is None or any(words[word] & mask for word, mask in atoms):
                    found[name] = None if number < 0 else answers[number]
                    break
        return found

    def values(self) -> "dict[str, float | None]":
        # Each input in its own unit, or None while it has a fault.
        words = self._snapshot()
        values: dict[str, float | None] = {}
        for name, note in self._inputs.items():
            code, (lowest, highest) = live.code_in(words, note["slot"]), note["valid"]
            values[name] = _along(note["points"], code) if lowest <= code <= highest else None
        return values

    def feed(self, **values: "float | None") -> None:
        # They reach the same frame. None, or a value outside the input's range, is a fault.
        with self._turns:
            self._read_names()
            codes = {}
            for name, value in values.items():
                note = self._inputs.get(name)
                if not note or note["fed_slot"] is None:
                    raise Refused("'%s' is not an input without a pin" % name)
                points = sorted([y, x] for x, y in note["points"])
                inside = value is not None and points[0][0] <= value <= points[-1][0]
                codes[note["fed_slot"]] = (
                    int(_along(points, value or 0) + 0.5) if inside else MISSING
                )
            live.feed(self._control, codes)

    def wait(self) -> None:
        # Until the next frame has been decided.
        before = self._frames()
        while self._frames() == before:
            self._control.hardware.idle()

    def _frames(self) -> int:
        with self._turns:
            self._control.live()
            return self._control.counters()["frames"]

    def set(self, name: str, value: float) -> None:
        # It is saved, as by `receptron set`. A float has only about seven digits here.
        from . import settings

        digits, power = ("%.5e" % value).split("e")
        with self._turns:
            billionths = int(digits.replace(".", "")) * 10 ** (int(power) + 54) // 10**50
            settings.change(self._control, name, billionths)

    def reset(self, *outputs: str) -> "list[str]":
        # Clears these outputs' latches, or all of them. Returns those that could not be cleared.
        with self._turns:
            self._read_names()
            for name in outputs:
                if name not in self._outputs:
                    raise Refused("'%s' is not an output" % name)
            bits = sum(1 << self._outputs.index(name) for name in set(outputs))
            left = live.reset_latches(self._control, bits or -1)
            return [name for number, name in enumerate(self._outputs) if left >> number & 1]

    def status(self) -> "dict[str, Any]":
        with self._turns:
            return self._control.status()
