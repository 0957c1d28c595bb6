# Makes a list of steps into what `run_steps` takes: each one's code and argument, and then a 0.
import sys
from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .viper import Memory

    Steps = list[tuple["Callable[[int], int] | None", int]]

if TYPE_CHECKING or sys.implementation.name != "micropython":
    from .shim import code_address, stand_in
else:
    from .native import code_address, stand_in


def link(memory: "Memory", steps: "Steps") -> int:
    # A step without a function is an end. The caller keeps the functions, or they would be freed.
    cells = [stand_in(memory)]
    for function, argument in steps:
        cells += [code_address(function) if function else 0, argument]
    return memory.keep(array("i", cells + [0]))
