# One loaded program and its state; loader.py builds it. It touches no hardware: until it is given
# registers, its pins and latches are scratch words, which is how a replay runs beside live control.
from .layout import COUNTER_MASK, FOR_STEADY, Word
from .viper import micropython, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Sequence
    from typing import Any

    from .linker import Steps
    from .lookups import LoadedLane
    from .stages.trips import Keeper
    from .viper import Memory


class Sampling:
    # How frames are made. A frame's slots are its analog inputs in channel order, then its
    # digital, pulse and fed inputs. A scan converts each channel once.
    header: "list[int]"
    analog: "list[list[int]]"  # a Channel for each
    channels: "list[int]"
    digital: "list[tuple[int, int]]"  # GPIO and pull
    pulse: "list[tuple[int, int]]"
    first_fed: int
    width: int
    scan_width: int
    scans_per_frame: int
    scans_per_block: int
    scan_ns: int
    frame_ns: int
    is_single: bool  # whether it takes one frame at a time


class Engine:
    memory: "Memory"
    words: "array[int]"
    base: int  # the words' address
    slots: int
    ring: "array[int]"  # for whoever runs it: samples, or a replay's records
    steps: "Steps"  # the stages, then the kernel
    jobs: "Steps"  # those of them that a lower interrupt may do ahead of time
    trips: "Keeper | None" = None
    has_settings = False
    sensors: "Sequence[Any]" = ()  # their notes
    kernel_names: "list[str]"  # the modules of its one or two
    modules: "list[Any]"  # that those are in
    entry: int  # the steps, linked
    slowest: int  # a chain of what to store where, to time the worst frame
    windows: "list[int]"  # their addresses, for the same
    sampling: Sampling
    all_outputs: int
    safe_levels: "dict[int, int]"  # by pin
    pin_bits: "array[int]"  # by output
    buttons: "list[list[int]]"
    busiest: "list[int]"  # two frames
    teachable_lanes: "list[LoadedLane]"
    class_tables: "list[tuple[bytearray, int]]"

    def set_slot(self, slot: int, code: int) -> None:
        _store_16(self.slots + 2 * slot, code)
        self.words[Word.DIRTY] |= FOR_STEADY


@micropython.viper
def _store_16(cell: ptr16, value: int) -> object:
    cell[0] = value


@micropython.viper
def load_30(cells: ptr32, at: int) -> int:
    return cells[at] & COUNTER_MASK
