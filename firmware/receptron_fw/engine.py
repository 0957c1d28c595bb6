# One loaded program and its state; loader.py builds it. It touches no hardware: until it is given
# registers, its pins and latches are scratch words, which is how a replay runs beside live control.
from . import kernel
from .kernel import run
from .program import FRAME, Refused
from .viper import const, micropython, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from typing import Any

    from .conditioning import condition
    from .lookups import Lane
    from .network import step_networks
    from .search import search
    from .viper import Memory

# The stages of a frame
_CONDITIONING = const(0)
_KERNEL = const(1)
_NETWORKS = const(2)
_SLOTS = const(3)
_SEARCHED = const(6)
# The kernel's words that its caller sets
_FRAMES = const(0)
_COUNT = const(1)


@micropython.viper
def step(stages: ptr32) -> object:
    # One frame, whose slots are already filled in.
    words = ptr32(stages[_KERNEL])
    if stages[_CONDITIONING]:
        condition(stages[_CONDITIONING])
    if stages[_NETWORKS]:
        step_networks(stages[_NETWORKS])
    if stages[_SEARCHED]:
        search(stages[_SEARCHED])
    words[_FRAMES] = stages[_SLOTS]
    words[_COUNT] = 1
    run(stages[_KERNEL])


def import_stages(stages: "array[int]") -> None:
    # Their code takes 10 KB of memory, so it is imported only for a program that uses it.
    global condition, step_networks, search
    if stages[_CONDITIONING]:
        from .conditioning import condition
    if stages[_NETWORKS]:
        from .network import step_networks
    if stages[_SEARCHED]:
        from .search import search


class Sampling:
    # How frames are made. A frame's slots are its analog inputs in channel order, then its
    # digital, pulse and fed inputs. A scan converts each channel once.
    channels: "list[int]"
    valid: "list[tuple[int, int]]"  # each channel's lowest and highest code
    period_256: int  # of a conversion, in ADC cycles
    scan_width: int
    scans_per_frame: int
    scans_per_block: int
    scan_ns: int
    frame_ns: int
    digital: "list[tuple[int, int]]"  # pin and pull
    pulse: "list[tuple[int, int]]"
    first_fed: int
    width: int
    direct: bool  # with nothing to work out first, the kernel reads blocks where DMA put them
    worst_cycles: int  # of a frame, as the compiler estimates it
    clock_mhz: int  # of the board that the config names


class Engine:
    memory: "Memory"
    words: "array[int]"
    base: int  # the words' address
    ring: "array[int]"  # for whoever runs it: samples, or a replay's records
    slots: int
    stages: int
    sampling: Sampling
    all_outputs: int
    safe_levels: "dict[int, int]"  # by pin
    pin_bits: "array[int]"  # by output
    buttons: "list[list[int]]"  # pin, classifier and class, the last two by number
    busiest: "list[int]"  # two frames
    teachable_lanes: "list[Lane]"
    class_tables: "list[tuple[bytearray, int]]"

    def check_pins(self, board: "Any") -> None:
        sampling, analog = self.sampling, board["analog"]
        if not all(str(channel) in analog for channel in sampling.channels):
            raise Refused("the config uses an ADC channel that a %s lacks" % board["name"])
        pins = [analog[str(channel)] for channel in sampling.channels]
        pins = [pin for pin in pins if pin is not None] + list(self.safe_levels)
        pins += [each[0] for each in sampling.digital + sampling.pulse]
        pins += [each[0] for each in self.buttons]
        for pin in pins:
            if pin not in board["pins"] or pins.count(pin) > 1:
                raise Refused("GPIO %d is not free on a %s" % (pin, board["name"]))

    def resume(self, kept_address: int, identity: int) -> None:
        # Takes up this program's latches, and the pulses that any program has given on its pins.
        words = self.words
        latched, check, pulsed_pins = (_load_30(kept_address, n) for n in range(3))
        words[kernel.IDENTITY] = identity = identity & 0x3FFFFFFF
        latched = latched & words[kernel.LATCHES] if latched ^ check == identity else 0
        spent = sum(1 << n for n, bit in enumerate(self.pin_bits) if bit & pulsed_pins)
        words[kernel.SPENT] = words[kernel.PULSED] = spent = spent & words[kernel.PULSES]
        pulsed_pins = sum(bit for n, bit in enumerate(self.pin_bits) if spent >> n & 1)
        words[kernel.LATCHED], words[kernel.KEPT] = latched, kept_address
        for n, value in enumerate((latched, latched ^ identity, pulsed_pins)):
            _store_32(kept_address, n, value)

    def set_slot(self, slot: int, code: int) -> None:
        _store_16(self.base + 4 * FRAME + 2 * slot, code)


@micropython.viper
def _store_16(cell: ptr16, value: int) -> object:
    cell[0] = value


@micropython.viper
def _store_32(cells: ptr32, at: int, value: int) -> object:
    cells[at] = value


@micropython.viper
def _load_30(cells: ptr32, at: int) -> int:
    return cells[at] & 0x3FFFFFFF
