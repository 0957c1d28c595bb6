# One loaded program and its state; loader.py builds it. It touches no hardware: until it is given
# registers, its pins and latches are scratch words, which is how a replay runs beside live control.
from .layout import COUNTER_MASK, Button, Kept, Word
from .program import Refused
from .viper import micropython, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from typing import Any

    from .lookups import LoadedLane
    from .viper import Memory


@micropython.viper
def step(calls: object) -> object:
    # One frame, whose slots are already filled in.
    while calls:
        function, address, calls = calls  # type: ignore[misc]
        function(address)  # type: ignore[has-type]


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
    is_direct: bool


class Engine:
    memory: "Memory"
    words: "array[int]"
    base: int  # the words' address
    slots: int
    ring: "array[int]"  # for whoever runs it: samples, or a replay's records
    calls: "Any"  # each stage and then the kernel, as (function, its argument, the rest or None)
    slowest: int  # a chain of what to store where, to time the worst frame
    sampling: Sampling
    all_outputs: int
    safe_levels: "dict[int, int]"  # by pin
    pin_bits: "array[int]"  # by output
    buttons: "list[list[int]]"
    busiest: "list[int]"  # two frames
    teachable_lanes: "list[LoadedLane]"
    class_tables: "list[tuple[bytearray, int]]"

    def check_pins(self, board: "Any") -> None:
        sampling, analog = self.sampling, board["analog"]
        if not all(str(channel) in analog for channel in sampling.channels):
            raise Refused("the config uses an ADC channel that a %s lacks" % board["name"])
        pins = [analog[str(channel)] for channel in sampling.channels]
        pins = [pin for pin in pins if pin is not None] + list(self.safe_levels)
        pins += [pin for pin, _ in sampling.digital + sampling.pulse]
        pins += [button[Button.GPIO] for button in self.buttons]
        for pin in pins:
            if pin not in board["pins"] or pins.count(pin) > 1:
                raise Refused("GPIO %d is not free on a %s" % (pin, board["name"]))

    def resume(self, kept: int, identity: int) -> None:
        # Takes up this program's latches, and the pulses that any program has given on its pins.
        words = self.words
        words[Word.IDENTITY] = identity = identity & COUNTER_MASK
        latched, pulsed_pins = load_30(kept, Kept.LATCHES), load_30(kept, Kept.PULSED)
        latched &= words[Word.LATCHES] if latched ^ load_30(kept, Kept.CHECK) == identity else 0
        spent = sum(1 << n for n, bit in enumerate(self.pin_bits) if bit & pulsed_pins)
        words[Word.SPENT] = words[Word.PULSED] = spent = spent & words[Word.PULSES]
        words[Word.LATCHED], words[Word.KEPT] = latched, kept
        _store_32(kept, Kept.LATCHES, latched)
        _store_32(kept, Kept.CHECK, latched ^ identity)
        _store_32(kept, Kept.PULSED, sum(b for n, b in enumerate(self.pin_bits) if spent >> n & 1))

    def set_slot(self, slot: int, code: int) -> None:
        _store_16(self.slots + 2 * slot, code)

    def decide_from_slots(self) -> None:
        # As opposed to from a block of frames somewhere else.
        words = self.words
        words[Word.FRAMES], words[Word.FRAME_COUNT] = self.slots, 1
        words[Word.STRIDE] = 2 * self.sampling.width


def code_in(words: "array[int]", slot: int) -> int:
    return words[Word.FRAME + (slot >> 1)] >> 16 * (slot & 1) & 0xFFFF


@micropython.viper
def _store_16(cell: ptr16, value: int) -> object:
    cell[0] = value


@micropython.viper
def _store_32(cells: ptr32, at: int, value: int) -> object:
    cells[at] = value


@micropython.viper
def load_30(cells: ptr32, at: int) -> int:
    return cells[at] & COUNTER_MASK
