"""An emulated board for each chip, with the same ways to inject faults (see `Instruments`)."""

from .pico import InstrumentedPico
from .pico2 import EmulatedPico2

EMULATORS = {"rp2040": InstrumentedPico, "rp2350": EmulatedPico2}
