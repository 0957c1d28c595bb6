# One sensor: opens its driver, and turns its readings into codes.
from ..layout import MISSING, TOP_CODE
from ..viper import const
from .watch import Watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..hardware import SensorPort

UNREAD = "it has not been read yet"
HUNG = "it does not finish its reading"
_OPENING_MS = const(1000)  # on top of its time-out; drivers wait for their chips to reset
_MOST_PROBLEM_CHARACTERS = const(120)


class Sensor:
    def __init__(self, note: "Any", port: "SensorPort") -> None:
        self.note, self._port = note, port
        self.driver: Any = None
        self.deadline_ms: int | None = None  # while it is being read
        self.codes: list[tuple[int, int]] = []  # by slot, until they are fed
        self.problem = UNREAD
        self._watch: Watch | None = None
        self._channels: dict[int, Any] = {}

    def begin(self) -> None:
        limit_ms = self.note["timeout_ms"] + (_OPENING_MS if self.driver is None else 0)
        self.deadline_ms = self._port.now_ms() + limit_ms

    def is_late(self, after_ms: float = 0) -> bool:
        deadline_ms = self.deadline_ms
        return deadline_ms is not None and self._port.now_ms() + after_ms > deadline_ms

    def check_time(self, after_ms: float = 0) -> None:
        if self.is_late(after_ms):
            raise OSError(HUNG)

    def read(self) -> None:
        # Whatever goes wrong is left in `problem`.
        try:
            if self.driver is None:
                self._open()
            codes, problem = [], ""
            for attribute, arguments, targets in self.note["readings"]:
                whole = self._value(attribute, arguments)
                for name, slot, index, zero, per_unit in targets:
                    code = _code(whole, index, zero, per_unit, isinstance(attribute, int))
                    codes.append((slot, code))
                    if code == MISSING:
                        problem = (
                            "it gave %.60r, which does not suit the range of " % (whole,) + name
                        )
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

    def _open(self) -> None:
        note, port = self.note, self._port
        kind, wires = getattr(port.load(note["modules"][0]), note["class"]), port.wires(note)
        if wires:
            is_ads = note["modules"][0].startswith("adafruit_ads1x15")
            wires[0] = self._watch = Watch(wires[0], self.check_time, is_ads)
        driver = kind(*wires, **note["options"])
        for name, value in note["attributes"]:
            getattr(
                type(driver) if hasattr(type(driver), name) else driver, name
            )  # or it is a typo
            setattr(driver, name, value)
        self.driver = driver

    def _value(self, attribute: "str | int", arguments: "list[int] | None") -> "Any":
        value = self.driver
        if isinstance(attribute, int):  # a converter's channel
            if attribute not in self._channels:
                module = self._port.load(self.note["modules"][1])
                self._channels[attribute] = module.AnalogIn(value, attribute)
            value = self._channels[attribute].voltage
        else:
            for name in attribute.split("."):
                value = getattr(value, name)
            value = value if arguments is None else value(*arguments)
        if self._watch:
            self._watch.require_answer()
        return value


def _code(whole: "Any", index: "int | None", zero: float, per_unit: float, saturates: bool) -> int:
    try:
        code = ((whole if index is None else whole[index]) - zero) * per_unit
        if saturates:
            code = min(max(code, 0), TOP_CODE)
        # The ends themselves are inside, although a board's floats may round them outward.
        return int(code + 0.5) if -0.01 <= code <= TOP_CODE + 0.01 else MISSING
    except (TypeError, LookupError, OverflowError):
        return MISSING
