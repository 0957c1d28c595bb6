# Stands in for the `machine` module, with an ADC that refuses to be read while the classifier is
# sampling. There is one converter and its samples carry no channel number, so a reading of the
# user's own would be taken for one of the classifier's, and could switch a pin.
import sys

import machine as _machine
from machine import *  # noqa: F403

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ADC:
    CORE_TEMP = _machine.ADC.CORE_TEMP
    taken = False

    def __init__(self, source: object) -> None:
        self._adc = source if isinstance(source, _machine.ADC) else _machine.ADC(source)

    def read_u16(self) -> "Any":
        _require_free()
        return self._adc.read_u16()


def _require_free() -> None:
    if ADC.taken:
        raise OSError("the classifier has the ADC; make this an input, and use values()")


def _guarded_call(function: "Any") -> "Any":
    def call(*arguments: object) -> "Any":
        _require_free()
        return function(*arguments)

    return call


def _is_bound_to_an_adc(method: object) -> bool:
    # MicroPython has no __self__. A bound method's third word is its object, and the first word of
    # an object that lives in memory is its type.
    owner = _machine.mem32[id(method) + 8]
    return bool(not owner & 3 and _machine.mem32[owner] == id(_machine.ADC))


def _guarded(value: "Any", depth: int) -> "Any":
    if value is _machine:
        return sys.modules[__name__]
    if value is _machine.ADC:
        return ADC
    kind = type(value)
    if kind is _machine.ADC:
        return ADC(value)
    if kind is type and issubclass(value, _machine.ADC):
        value.read_u16 = _guarded_call(value.read_u16)
        return value
    if kind is type([].pop) and _is_bound_to_an_adc(value):
        return _guarded_call(value)
    if depth and kind is tuple:
        items = tuple(_guarded(item, depth - 1) for item in value)
        return items if any(new is not old for new, old in zip(items, value)) else value
    if depth and kind is not ADC and value is not sys.modules[__name__]:
        is_table = kind in (list, dict)
        table = value if is_table else getattr(value, "__dict__", {})
        for key in range(len(table)) if kind is list else list(table):
            new = _guarded(table[key], depth - 1)
            if new is not table[key]:
                if is_table:
                    table[key] = new
                else:
                    setattr(value, str(key), new)
    return value


def install() -> None:
    # Later imports get this module. What the program has already imported or made is replaced.
    import __main__

    for module in [__main__] + list(sys.modules.values()):
        _guarded(module, 4)
    sys.modules["machine"] = sys.modules["umachine"] = sys.modules[__name__]
