# One sensor: opens its driver, and turns its readings into codes.
from ..layout import COUNTER_MASK, MISSING, TOP_CODE
from ..viper import const
from .watch import Watch, watched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..hardware import SensorPort

UNREAD = "it has not been read yet"
HUNG = "it does not finish its reading"
_FULL_SCALE_VOLTS = 3.3
_OPENING_MS = const(1000)  # on top of its time-out; drivers wait for their chips to reset
_RETRY_MS = const(100)
_MOST_PROBLEM_CHARACTERS = const(120)


class Sensor:
    def __init__(self, note: "Any", port: "SensorPort") -> None:
        self.note, self._port, self._now_ms = note, port, port.now_ms
        self.every_frames, self.read_at_frame = note["every_frames"], 0
        self.driver: Any = None
        self.limit_ms = 0  # while it is being read
        self.codes: list[tuple[int, int]] = []  # with their slots, until they are fed
        self.problem = UNREAD
        self.began_ms, self._pause_ms = port.now_ms(), 0
        self._watch: Watch | None = None
        self._channels: dict[int, Any] = {}

    def begin(self) -> None:
        self.began_ms = self._now_ms()
        self.limit_ms = self.note["timeout_ms"] + (_OPENING_MS if self.driver is None else 0)

    def is_late(self, after_ms: float = 0) -> bool:
        return 0 < self.limit_ms < (self._now_ms() - self.began_ms & COUNTER_MASK) + after_ms

    def check_time(self) -> None:
        if self.is_late():
            raise OSError(HUNG)

    def may_retry(self) -> bool:
        return self._now_ms() - self.began_ms & COUNTER_MASK >= self._pause_ms

    def read(self) -> None:
        # Whatever goes wrong is left in `problem`.
        try:
            if self.driver is None:
                self._open()
            codes, problem = [], ""
            for path, arguments, targets in self.note["readings"]:
                whole = self._value(path, arguments)
                for name, slot, index, per_unit, offset in targets:
                    try:
                        code = int((whole if index is None else whole[index]) * per_unit + offset)
                    except (TypeError, ValueError, LookupError, OverflowError):
                        code = 0
                    # The offset has one more, since int() rounds toward 0.
                    if not 1 <= code <= TOP_CODE + 1:
                        code = MISSING + 1
                        problem = (
                            "it gave %.60r, which does not fit the range of " % (whole,) + name
                        )
                    codes.append((slot, code - 1))
            self.codes, self.problem = codes, problem
        except (Exception, SystemExit) as error:
            words = " ".join(str(error).split())
            is_ours = isinstance(error, OSError) and words.startswith("it ")
            self.fail(words if is_ours else type(error).__name__ + ": " * bool(words) + words)
        finally:
            if self._watch:
                self._watch.unlock()

    def fail(self, problem: str) -> None:
        # A chip that has been unplugged has forgotten its settings, so it is opened afresh.
        self.driver, self._channels = None, {}
        self.problem = problem[:_MOST_PROBLEM_CHARACTERS]
        self.codes = [(target[1], MISSING) for own in self.note["readings"] for target in own[2]]
        # One that hangs must leave as much time for the others, and for the link.
        taken_ms = self._now_ms() - self.began_ms & COUNTER_MASK
        self._pause_ms = taken_ms + max(taken_ms, _RETRY_MS)

    def _open(self) -> None:
        note, port = self.note, self._port
        kind, wires = getattr(port.load(note["modules"][0]), note["class"]), port.wires(note)
        if wires:
            wires[0] = self._watch = watched(wires[0], note["modules"][0], self.check_time)
        driver = kind(*wires, **note["options"])
        for name, value in note["attributes"]:
            getattr(kind if hasattr(kind, name) else driver, name)  # or else it is misspelt
            setattr(driver, name, value)
        self.driver = driver

    def _value(self, path: "list[str] | int", arguments: "list[int] | None") -> "Any":
        value = self.driver
        if isinstance(path, int):  # a converter's channel, which saturates as an analog pin does
            if path not in self._channels:
                self._channels[path] = self._port.load(self.note["modules"][1]).AnalogIn(
                    value, path
                )
            value = min(max(self._channels[path].voltage, 0), _FULL_SCALE_VOLTS)
        else:
            for name in path:
                value = getattr(value, name)
            value = value if arguments is None else value(*arguments)
        if self._watch:
            self._watch.require_answer()
        return value
