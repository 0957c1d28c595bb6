# One loaded program and its state. It touches no hardware: until it is given registers, its pins
# and latches are scratch words, which is how a replay runs beside live control.
from array import array

from . import kernel, program, tables
from .kernel import run
from .program import FRAME, MISSING, SLOTS, UNCHANGED, Reader, Refused, check
from .viper import const, micropython, ptr16, ptr32, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .conditioning import condition
    from .network import step_networks

MAX_BLOCK_CONVERSIONS = const(32)

# The stages of a frame
_CONDITIONING = const(0)
_KERNEL = const(1)
_NETWORKS = const(2)
_SLOTS = const(3)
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
    words[_FRAMES] = stages[_SLOTS]
    words[_COUNT] = 1
    run(stages[_KERNEL])


def _load_optional_stages(reader: Reader) -> "tuple[int, int]":
    # Their code takes 10 KB of memory, so it is imported only for a program that uses it.
    global condition, step_networks
    ops = networks = 0
    if reader.any():
        from .conditioning import condition, load

        ops = load(reader)
    if reader.any():
        from .network import load, step_networks

        networks = load(reader)
    return ops, networks


class Sampling:
    # How frames are made. A frame's slots are its analog inputs in channel order, then its
    # digital, pulse and fed inputs. A scan converts each channel once.
    def __init__(self, reader: Reader) -> None:
        self.channels = [reader.number(0, 7) for _ in reader.each(8)]
        check(self.channels == sorted(set(self.channels)))
        self.scan_width = scan_width = max(1, len(self.channels))
        self.period_256 = reader.number(96 << 8, 65536 << 8)  # of a conversion, in ADC cycles
        self.scans_per_frame = reader.number(1, 1 << 17)
        self.scans_per_block = reader.number(1, MAX_BLOCK_CONVERSIONS // scan_width)
        self.digital = [(reader.number(0, 29), reader.number(0, 2)) for _ in reader.each(16)]
        self.pulse = [(reader.number(0, 29), reader.number(0, 2)) for _ in reader.each(4)]
        self.fed_count = reader.number(0, 16)
        self.first_fed = len(self.channels) + len(self.digital) + len(self.pulse)
        self.width = self.first_fed + self.fed_count
        check(1 <= self.width <= 16)
        self.scan_ns = scan_width * self.period_256 * 125 // 1536
        self.frame_ns = self.scan_ns * self.scans_per_frame


class Engine:
    def __init__(self, code: "bytes | memoryview", taught: "list[Any]") -> None:
        flips: dict[int, list[int]] = {}
        classes: dict[int, bytes] = {}
        if taught:
            from .teach import patch

            patch(program.about(code)["teach"], taught, flips, classes)
        reader = Reader(code)
        self._memory = memory = reader.memory
        self.words = words = reader.words
        self.base = reader.base
        self.sampling = sampling = Sampling(reader)
        ops, networks = _load_optional_stages(reader)
        # With nothing to work out first, the kernel reads whole blocks where DMA put them.
        staged = ops or networks or sampling.scans_per_frame > 1
        self.direct = not staged and sampling.width == len(sampling.channels)
        if self.direct:
            reader.slot_count = sampling.width
        tables.load_lookups(reader, flips)
        tables.load_classifiers(reader, classes)
        tables.load_gates(reader)
        self.safe_levels = tables.load_outputs(reader)
        # [pin, classifier, class], the last two by number
        self.buttons = [[reader.number(0, 29), reader.any(), reader.any()] for _ in reader.each(32)]
        self.busiest = [reader.number(0, MISSING) for _ in range(2 * sampling.width)]
        reader.finish()

        self.all_outputs = words[kernel.ACTIVE]
        scratch = memory.keep(zeros(2))
        words[kernel.SET] = self.base + 4 * program.LEVELS_SET
        words[program.LEVELS_SET] = sum(level << pin for pin, level in self.safe_levels.items())
        words[kernel.CLEAR] = scratch
        words[kernel.LATCHED] = scratch + 4
        words[kernel.STRIDE] = 2 * sampling.width
        words[kernel.DIRTY] = kernel.FOR_LOGIC | kernel.FOR_LISTS
        words[program.ONES] = -1
        for slot in range(SLOTS):
            self.set_slot(slot, UNCHANGED if slot < sampling.width else MISSING)
        self.slots = self.base + 4 * FRAME
        strain = memory.chain(reader.strain)
        self.stages = memory.keep(
            array("i", (ops, self.base, networks, self.slots, sampling.width, strain))
        )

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

    def set_slot(self, slot: int, code: int) -> None:
        _store_16(self.base + 4 * FRAME + 2 * slot, code)


@micropython.viper
def _store_16(cell: ptr16, value: int) -> object:
    cell[0] = value
