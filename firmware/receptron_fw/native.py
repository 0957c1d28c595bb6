# How a chip calls a step without MicroPython's dispatch, which is slow and runs from flash.
#
# Viper's code is a C function of (function object, argument count, keyword count, arguments). It
# follows the object to its module's constants, and those to MicroPython's table of helpers, through
# which it converts its argument and its result. A step is given a stand-in for the object, whose
# table leaves both as they are. py/objfun.h, py/bc.h and py/nativeglue.h have the layouts.
from array import array

from machine import disable_irq, enable_irq, mem16, mem32

from .program import refusal
from .viper import Memory, const, micropython, ptr32

_CONTEXT = const(1)  # words of a function object
_CODE = const(3)
_CONSTANTS = const(3)  # of its context
_MOST_CONSTANTS = const(8)  # up to the table of helpers, in any module that has a step
_FROM_OBJECT = const(3)  # helpers
_TO_OBJECT = const(4)
_HELPERS = const(48)  # the last two divide
_FLASH = const(0x10)  # the top byte of its addresses
_RETURN = const(0x4770)  # bx lr
_PUSH_WITH_LR = const(0xB5)
_THUMB = const(1)


@micropython.viper
def _probe() -> object:
    pass


def _constants(function: object) -> "list[int]":
    table = mem32[mem32[id(function) + 4 * _CONTEXT] + 4 * _CONSTANTS]
    return [mem32[table + 4 * n] for n in range(_MOST_CONSTANTS)]


def _helpers() -> int:
    # The one constant that is in flash, and that starts with None.
    found = [at for at in _constants(_probe) if at >> 24 == _FLASH and not at & 3]
    _require(bool(found) and mem32[found[0]] == id(None))
    return found[0]


def _require(is_as_expected: bool) -> None:
    if not is_as_expected:
        raise refusal(
            "outdated", "this MicroPython lays out its functions in a new way; upgrade receptron"
        )


def code_address(function: object) -> int:
    code = mem32[id(function) + 4 * _CODE]
    _require(type(function) is type(_probe) and _helpers() in _constants(function))
    _require(not code & 1 and mem16[code] >> 8 == _PUSH_WITH_LR)
    return int(code | _THUMB)


def stand_in(memory: Memory) -> int:
    # It is its own context too. Its constants follow, and then its helpers.
    real = _helpers()
    first = _CONSTANTS + 1 + _MOST_CONSTANTS
    cells = array("i", (mem32[real + 4 * max(0, n - first)] for n in range(first + _HELPERS)))
    address = memory.keep(cells)
    cells[0], cells[_CONTEXT], cells[_CONSTANTS] = _RETURN, address, address + 4 * _CONSTANTS + 4
    for n in range(_CONSTANTS + 1, first):
        cells[n] = address + 4 * first
    cells[first + _FROM_OBJECT] = cells[first + _TO_OBJECT] = address | _THUMB
    return address


def interrupt_handler(memory: Memory, run_steps: object, steps: int) -> int:
    # For the vector table: it runs these steps. run_steps' own return ends the interrupt.
    code = mem32[id(run_steps) + 8]
    _require(mem32[id(run_steps) + 4] == 1 and mem16[code] >> 8 == _PUSH_WITH_LR)
    # ldr r0, steps; ldr r1, code; bx r1
    return memory.keep(array("i", (0x49024801, 0x4708, steps, code | _THUMB))) | _THUMB


@micropython.viper
def time_us(function: object, argument: object, clock_us: ptr32) -> int:
    interrupts = disable_irq()
    began_us = clock_us[0]
    function(argument)  # type: ignore[operator]
    taken_us = clock_us[0] - began_us
    enable_irq(interrupts)
    return taken_us
