# Makes a list of steps into what `run_steps` takes: each one's code and argument, and then a 0.
import sys
from array import array

from .engine import load_30

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .viper import Memory

    Steps = list[tuple["Callable[[int], int] | None", int]]

if TYPE_CHECKING or sys.implementation.name != "micropython":
    from .shim import code_address, stand_in
else:
    from .native import code_address, stand_in


def link(memory: "Memory", steps: "Steps", beside: int = 0) -> int:
    # A step without a function is an end. The caller keeps the functions, or they would be freed.
    # `beside` is a list that outlasts this one, and can lend it its stand-in.
    cells = [load_30(beside, 0) if beside else stand_in(memory)]
    for function, argument in steps:
        cells += [code_address(function) if function else 0, argument]
    return memory.keep(array("i", cells + [0]))
