# RP2040 and RP2350: starts the pins, the free-running ADC, DMA and the interrupt in capture.py.
#
# One DMA channel writes a block of scans and chains to a second, which hands it the next block's
# address from a circular table. So a scan never straddles the ring's end, the channels keep their
# places even if a lap is missed, and no transfer count ever runs out. A third then forces the ADC's
# own interrupt, which nothing else uses: DMA's stay free for `rp2.DMA` and `machine.I2S`.
import time
from array import array

import machine
from machine import Pin, mem32
from rp2 import DMA

from . import capture as steps
from .layout import (
    CLEAR_BITS,
    INPUT_ENABLE,
    PULL_DOWN,
    STEP_BYTES,
    Adc,
    Header,
    PinReader,
    Sampler,
    Word,
)
from .linker import link
from .native import interrupt_handler
from .viper import Memory, const, micropython, ptr32, run_steps, signed, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .capture import Capture
    from .engine import Engine, Sampling
    from .linker import Steps

_WATCHDOG_MS = const(2000)  # outlasts the slowest flash erase, and the slowest lap of the ring
_CHECKED_CYCLES = const(2000)  # of an interrupt that checks everything, with some to spare
_QUICK_NS = const(12_000)  # for frames shorter than this, quick.py is worth its memory
_SLOW_NS = const(200_000)  # frames this long mostly leave time to check every one
_PULLS = (None, Pin.PULL_UP, Pin.PULL_DOWN)

# The processor's registers, from the one that enables an interrupt.
_DISABLE = const(0x80)
_PEND = const(0x100)
_UNPEND = const(0x180)
_PRIORITIES = const(0x300)
_VECTOR_TABLE = const(0xC08)
_PRIORITY = const(0x40)  # above USB's and the user's, so that they cannot delay a decision
_JOB_PRIORITY = const(0xC0)  # below them, so that a spectrum cannot delay theirs


def _is_quick(sampling: "Sampling") -> bool:
    return sampling.scans_per_block == 1 and sampling.scan_ns < _QUICK_NS


def load_steps(sampling: "Sampling") -> None:
    # Those that it may need.
    for name, is_needed in (
        ("digital", sampling.digital),
        ("pulses", sampling.pulse),
        ("average", sampling.scans_per_frame > 1),
        ("usual", sampling.scan_ns < _SLOW_NS),
        ("quick", _is_quick(sampling)),
    ):
        if is_needed:
            __import__("receptron_fw." + name)


def prepare(engine: "Engine", board: "Any") -> "Capture":
    # Nothing is taken from the chip yet, but from here on `stop` can undo whatever is.
    chip, sampling, capture = board["chip"], engine.sampling, steps.Capture()
    capture.memory, capture.state = Memory(), zeros(Sampler.CELLS)
    capture.address = capture.memory.keep(capture.state)
    capture.channels, capture.counters_pio, capture.to_restore = [], [], []
    engine.words[Word.SET] = signed(chip["gpio_set"])
    engine.words[Word.CLEAR] = signed(chip["gpio_clear"])
    channels = sampling.channels or [chip["temperature_channel"]]  # a pace is still needed
    stride = 2 * len(channels)
    ring = capture.memory.keep(engine.ring)
    ring_scans = sampling.scans_per_block << sampling.header[Header.RING_BITS]
    lap_us = ring_scans * sampling.scan_ns // 1000
    # The channels' order can be checked while the ADC rests between conversions.
    rests = sampling.header[Header.PERIOD_256] >= 192 << 8
    is_averaged = sampling.scans_per_frame > 1
    for cell, value in (
        (Sampler.NVIC_DISABLE, chip["nvic"] + _DISABLE + 4 * (chip["adc_irq"] >> 5)),
        (Sampler.NVIC_BIT, 1 << (chip["adc_irq"] & 31)),
        (Sampler.ADC, chip["adc"]),
        (Sampler.CLOCK_US, chip["timer_raw_low"]),
        (Sampler.WATCHDOG, chip["watchdog"]),
        (Sampler.DMA_ENABLES, chip["dma"] + 0x404),
        (Sampler.WORDS, engine.base),
        (Sampler.RING, ring),
        (Sampler.TAIL, ring),
        (Sampler.RING_END, ring + ring_scans * stride),
        (Sampler.RING_SCANS, ring_scans),
        (Sampler.BLOCK_SCANS, sampling.scans_per_block),
        (Sampler.STRIDE, stride),
        (Sampler.PER_STRIDE, -(-65536 // stride)),
        (Sampler.LAP_US, lap_us - lap_us // 16),
        (Sampler.LAPS_LEFT, -1),
        (Sampler.WATCHDOG_LOAD, _WATCHDOG_MS * chip["watchdog_ticks_per_ms"]),
        (Sampler.CHANNELS, capture.memory.keep(bytes(channels)) if rests else 0),
        (Sampler.SCAN_256_US, sampling.scan_ns * 32 // 125),
        (Sampler.RUN_CS, sum(1 << 16 + n for n in channels) | channels[0] << 12 | Adc.ENABLE),
        (Sampler.SHOWN_SLOTS, 0 if is_averaged else len(sampling.channels)),
        (Sampler.SAFE_LEVELS, engine.words[Word.LEVELS_SET]),
        (Sampler.SUMS, capture.memory.chain(sampling.analog) if is_averaged else 0),
        (Sampler.SCANS_PER_FRAME, sampling.scans_per_frame),
        (Sampler.SCANS_LEFT, sampling.scans_per_frame),
    ):
        capture.state[cell] = signed(value)
    return capture


def start(capture: "Capture", engine: "Engine", board: "Any", is_shared: bool) -> None:
    chip, sampling, state = board["chip"], engine.sampling, capture.state
    for channel in sampling.channels:
        pin = board["analog"][str(channel)]
        if pin is not None:
            machine.ADC(Pin(pin))  # from a Pin, so that the pad's pulls and digital input go off
    is_checked = state[Sampler.SUMS] or (state[Sampler.CHANNELS] and _has_time(sampling, is_shared))
    state[Sampler.IS_ALWAYS_CHECKED] = bool(is_checked)
    entry = _link(capture, engine, _pin_readers(capture, engine, chip))
    time.sleep_ms(1)  # for the pulls to settle

    adc = chip["adc"]
    capture.drain()
    mem32[adc + 4 * Adc.FCS] = Adc.FIFO_TO_DMA | Adc.OVER | Adc.UNDER
    # The divider must be 0 for full speed: one of 95 is reported to miss every other start.
    period_256 = sampling.header[Header.PERIOD_256]
    mem32[adc + 4 * Adc.DIV] = 0 if period_256 < 97 << 8 else period_256 - 256
    _start_dma(capture, sampling, chip)
    capture.to_restore.append((adc + 4 * Adc.INTF, 0))
    mem32[adc + 4 * Adc.INTF] = 0
    _take_interrupt(capture, chip, chip["adc_irq"], _PRIORITY, entry)
    if engine.jobs:
        number, jobs = chip["spare_irq"], link(capture.memory, engine.jobs, engine.entry)
        _take_interrupt(capture, chip, number, _JOB_PRIORITY, jobs)
        engine.words[Word.JOB_REGISTER] = signed(chip["nvic"] + _PEND + 4 * (number >> 5))
        engine.words[Word.JOB_BIT] = signed(1 << (number & 31))
    machine.WDT(timeout=_WATCHDOG_MS)
    _start_adc(capture.address)
    # Only loading, timing and starting need these, and they take memory.
    del engine.steps, engine.jobs, engine.kernel_names, engine.windows, engine.busiest
    del engine.pin_bits
    del sampling.header, sampling.analog, sampling.channels, sampling.digital, sampling.pulse


@micropython.viper
def _start_adc(state: ptr32) -> object:
    ptr32(state[Sampler.ADC])[Adc.CS] = state[Sampler.RUN_CS]
    state[Sampler.SEEN_US] = ptr32(state[Sampler.CLOCK_US])[0]
    ptr32(state[Sampler.ADC])[Adc.CS] = state[Sampler.RUN_CS] | Adc.START_MANY


def _has_time(sampling: "Sampling", is_shared: bool) -> bool:
    # The channels' order is checked once a lap; and if there is time, for each block that is slow
    # or that a program of the user's may upset.
    frame, run, change, _ = sampling.header[Header.CYCLES : Header.CYCLES + 4]
    block_cycles = sampling.scans_per_block * sampling.scan_ns // 8
    busy_cycles = sampling.scans_per_block * (frame + run + change) + _CHECKED_CYCLES
    return bool(busy_cycles < block_cycles if is_shared else 2 * busy_cycles < block_cycles)


def _pin_readers(capture: "Capture", engine: "Engine", chip: "Any") -> "Steps":
    sampling, readers = engine.sampling, []
    for slot, (pin, pull) in enumerate(sampling.digital + sampling.pulse, len(sampling.channels)):
        Pin(pin, Pin.IN, _PULLS[pull])
        readers.append(reader := [0] * PinReader.CELLS)
        reader[PinReader.WORDS], reader[PinReader.SLOT] = engine.base, engine.slots + 2 * slot
        reader[PinReader.GPIO] = pin
    found: Steps = []
    if sampling.digital:
        from . import digital

        for reader, (pin, pull) in zip(readers, sampling.digital):
            reader[PinReader.REGISTER] = signed(chip["gpio_in"])
            # An RP2350's input buffer leaks more than its pull-down can sink (erratum E9), so once
            # high it would stay high. It leaks only while it is on.
            if pull == PULL_DOWN and "leaky_pads" in chip:
                reader[PinReader.PAD] = pad = chip["leaky_pads"] + 4 * pin
                mem32[pad + CLEAR_BITS] = INPUT_ENABLE
        found.append((digital.run, capture.memory.chain(readers[: len(sampling.digital)])))
    if sampling.pulse:
        from . import pulses

        readers = readers[len(sampling.digital) :]
        for number, reader in enumerate(readers):
            capture.counters_pio.append(pulses.count_edges(number, reader[PinReader.GPIO]))
            reader[PinReader.INSTRUCTION] = chip["pio0"] + 0xD8 + 0x18 * number
            reader[PinReader.REGISTER] = chip["pio0"] + 0x20 + 4 * number
        found.append((pulses.run, capture.memory.chain(readers)))
    return found


def _link(capture: "Capture", engine: "Engine", readers: "Steps") -> int:
    # In the order that capture.py gives.
    def own(*functions: "Any") -> "Steps":
        return [(function, capture.address) for function in functions]

    deciding = readers + engine.steps
    engine.words[Word.AGAIN] = STEP_BYTES * (1 - len(deciding))
    if capture.state[Sampler.SUMS]:
        from . import average

        deciding = own(average.run) + deciding
    capture.state[Sampler.STEPS_BYTES] = STEP_BYTES * len(deciding)
    before_record = own(steps.check, steps.show)
    if not capture.state[Sampler.IS_ALWAYS_CHECKED]:
        from . import usual

        before_record = own(usual.run) + deciding + own(None) + before_record
        is_plain = len(deciding) == 1 and engine.kernel_names == ["sampled_boxes"]
        if is_plain and _is_quick(engine.sampling):
            from . import quick

            before_record = own(quick.run) + before_record
            capture.state[Sampler.HAS_QUICK] = 1
    capture.steps = [function for function, _ in before_record + deciding]
    entry = link(
        capture.memory,
        before_record + own(None, steps.take) + deciding + own(steps.tally, steps.halt),
        engine.entry,
    )
    capture.record_step = entry + 4 + STEP_BYTES * len(before_record)
    capture.tap(0, 0, 0)
    return entry


def _start_dma(capture: "Capture", sampling: "Sampling", chip: "Any") -> None:
    for _ in range(3):
        capture.channels.append(DMA())
    data, control, bell = capture.channels
    state, memory, bits = capture.state, capture.memory, sampling.header[Header.RING_BITS]
    # DMA wraps only on a boundary of the table's own size.
    table = memory.keep(bytearray(8 << bits)) + (4 << bits) & -4 << bits
    block_bytes = sampling.scans_per_block * state[Sampler.STRIDE]
    for block in range(1 << bits):
        mem32[table + 4 * block] = state[Sampler.RING] + block * block_bytes
    registers = chip["dma"] + 0x40 * data.channel
    state[Sampler.DMA_WRITE], state[Sampler.DMA_BIT] = registers + 4, 1 << bell.channel

    def set_up(
        channel: "Any", then: "Any", read: int, write: int, count: int, **more: "Any"
    ) -> None:
        # Every field is given, since some releases have wrong defaults for the RP2350.
        fields = {"high_pri": True, "chain_to": then.channel, "ring_size": 0, "ring_sel": False}
        fields.update(more)
        channel.config(read=read, write=write, count=count, ctrl=channel.pack_ctrl(**fields))

    fifo, force = (chip["adc"] + 4 * register for register in (Adc.FIFO, Adc.INTF))
    ring, count = state[Sampler.RING], block_bytes // 2
    set_up(data, control, fifo, ring, count, size=1, inc_read=False, treq_sel=chip["adc_dreq"])
    # It writes the data channel's write address, as a trigger.
    set_up(control, bell, table + 4, registers + 0x2C, 1, inc_write=False, ring_size=bits + 2)
    set_up(bell, bell, memory.keep(array("i", (1,))), force, 1, inc_read=False, inc_write=False)
    # The channel is quiet, so this is never called. It sets the bit that capture.py watches.
    bell.irq(bool)
    data.active(True)


def _take_interrupt(
    capture: "Capture", chip: "Any", number: int, priority: int, entry: int
) -> None:
    nvic = chip["nvic"]
    bank, bit = nvic + 4 * (number >> 5), 1 << (number & 31)
    vector = (mem32[nvic + _VECTOR_TABLE] & 0xFFFFFFFF) + 4 * (16 + number)
    handler = interrupt_handler(capture.memory, run_steps, entry)
    capture.to_restore += [(bank + _DISABLE, bit), (bank + _UNPEND, bit), (vector, mem32[vector])]
    priorities, shift = nvic + _PRIORITIES + (number & ~3), 8 * (number & 3)
    mem32[priorities] = mem32[priorities] & ~(0xFF << shift) | priority << shift
    mem32[vector] = handler
    mem32[bank + _UNPEND] = mem32[bank] = bit
