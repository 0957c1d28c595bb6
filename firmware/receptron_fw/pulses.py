# Counts a pin's rising edges in a PIO state machine, so that no frequency can load the processor.
# The names in the program below are supplied by rp2.asm_pio.
# ruff: noqa: F821
import rp2
from machine import Pin

from .layout import COUNTER_MASK, STEP_BYTES, TOP_CODE, PinReader
from .viper import const, ptr16, ptr32, step

_PUSH_X = const(0x4020)  # in x, 32


@rp2.asm_pio(autopush=True, push_thresh=32)
def _counter() -> None:
    label("again")
    wait(0, pin, 0)
    wait(1, pin, 0)
    jmp(x_dec, "again")


def count_edges(number: int, gpio: int) -> "rp2.StateMachine":
    machine = rp2.StateMachine(number, _counter, in_base=Pin(gpio))
    machine.exec(0xE020)  # set x, 0
    machine.active(1)
    return machine


@step
def run(i: int) -> int:
    # In the sampling interrupt, once for each run: the edges since the last.
    r = ptr32(i)
    while r[0]:
        ptr32(r[PinReader.INSTRUCTION])[0] = _PUSH_X
        i = r[PinReader.COUNT]  # between the two, to give the state machine its cycle
        r[PinReader.COUNT] = ptr32(r[PinReader.REGISTER])[0]
        i = i - r[PinReader.COUNT] & COUNTER_MASK
        ptr16(r[PinReader.SLOT])[0] = TOP_CODE if i >> 12 else i
        r = ptr32(r[0])
    return STEP_BYTES
