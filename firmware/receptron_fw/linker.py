# Finds an engine's steps, and makes a list of them into what `run_steps` takes: each one's code and
# argument, and then a 0.
import sys
from array import array

from .engine import load_30
from .program import check, refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .engine import Engine
    from .viper import Memory

    Steps = list[tuple["Callable[[int], int] | None", int]]

if TYPE_CHECKING or sys.implementation.name != "micropython":
    from .shim import code_address, stand_in
else:
    from .native import code_address, stand_in


class Modules:
    # Those that an engine's steps are in.
    def __init__(self, beside: "Engine | None") -> None:
        self._lent = beside.modules if beside else []
        self.used: list[Any] = []

    def get(self, package: str, name: str) -> "Any":
        check(name.replace("_", "").isalpha())
        path = "receptron_fw.%s.%s" % (package, name)
        found = [module for module in self._lent if module.__name__ == path]
        try:
            self.used.append(found[0] if found else __import__(path, None, None, ["run"]))
            return self.used[-1]
        except ImportError:
            pass  # MicroPython prints a warning for `raise ... from`
        raise refusal(
            "outdated", "the firmware has no %s/%s.py; run `receptron flash`" % (package, name)
        )


def link(memory: "Memory", steps: "Steps", beside: int = 0) -> int:
    # A step without a function is an end. The caller keeps the functions, or they would be freed.
    # `beside` is a list that outlasts this one, and can lend it its stand-in.
    cells = [load_30(beside, 0) if beside else stand_in(memory)]
    for function, argument in steps:
        cells += [code_address(function) if function else 0, argument]
    return memory.keep(array("i", cells + [0]))
