# Puts adc_guard.py in the place of the `machine` module, throughout the user's program.
import sys

import machine

from . import adc_guard
from .adc_guard import ADC, require_free

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _guarded_call(function: "Any") -> "Any":
    def call(*arguments: object) -> "Any":
        require_free()
        return function(*arguments)

    return call


def _is_bound_to_an_adc(method: object) -> bool:
    # MicroPython has no __self__. A bound method's third word is its object, and the first word of
    # an object that lives in memory is its type.
    owner = machine.mem32[id(method) + 8]
    return bool(not owner & 3 and machine.mem32[owner] == id(machine.ADC))


def _guarded(value: "Any", depth: int) -> "Any":
    if value is machine:
        return adc_guard
    if value is machine.ADC:
        return ADC
    kind = type(value)
    if kind is machine.ADC:
        return ADC(value)
    if kind is type and issubclass(value, machine.ADC):
        value.read_u16 = _guarded_call(value.read_u16)
        return value
    if kind is type([].pop) and _is_bound_to_an_adc(value):
        return _guarded_call(value)
    if depth and kind is tuple:
        items = tuple(_guarded(item, depth - 1) for item in value)
        return items if any(new is not old for new, old in zip(items, value)) else value
    if depth and kind is not ADC and value is not adc_guard:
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
    sys.modules["machine"] = sys.modules["umachine"] = adc_guard
