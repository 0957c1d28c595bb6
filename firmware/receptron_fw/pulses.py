# Counts a pin's rising edges in a PIO state machine, so that no frequency can load the processor.
# The names in the program below are supplied by rp2.asm_pio.
# ruff: noqa: F821
import rp2
from machine import Pin


@rp2.asm_pio(autopush=True, push_thresh=32)
def _counter() -> None:
    label("again")
    wait(0, pin, 0)
    wait(1, pin, 0)
    jmp(x_dec, "again")


def count_edges(number: int, gpio: int) -> "rp2.StateMachine":
    # capture.py makes it push its count when a frame is due.
    machine = rp2.StateMachine(number, _counter, in_base=Pin(gpio))
    machine.exec(0xE020)  # set x, 0
    machine.active(1)
    return machine
