"""The kinds of stage. Each has a module here, and one of the same name in the firmware.

A module in `measures` is found by its name, which is also the value of the key `measure`.
"""

from importlib import import_module
from pkgutil import iter_modules

from ..plan.stage import Stage
from . import measures
from .counter import Counter
from .debounce import Debounce
from .fault_delay import FaultDelay
from .formula import Formula
from .frequency import Frequency
from .hold import Hold
from .spectra.analysis import Analysed
from .stuck import Stuck
from .window import Measure

__all__ = [
    "KINDS",
    "MEASURES",
    "Analysed",
    "Counter",
    "Debounce",
    "FaultDelay",
    "Formula",
    "Frequency",
    "Hold",
    "Measure",
    "Stuck",
]

MEASURES: dict[str, type[Measure] | type[Analysed]] = {
    module.name: import_module(f"{measures.__name__}.{module.name}").MEASURE
    for module in iter_modules(measures.__path__)
}
KINDS: list[type[Stage]] = [
    Hold,
    Stuck,
    FaultDelay,
    Debounce,
    Counter,
    Formula,
    Frequency,
    *MEASURES.values(),
]
