# RP2040 and RP2350: the interrupt that runs the engine on the ADC's samples, and the guards that
# decide whether those can be trusted. capture_setup.py starts it.
#
# It is a list of steps. At high rates it nearly always takes the short way:
#     usual.py, the engine, the end
# Anything unusual takes the long way, as every block does where there is time:
#     check, show, record, take, the engine, tally, halt, the end
from machine import mem32

from .engine import load_30
from .layout import COUNTER_MASK, STEP_BYTES, Adc, Sampler, Word
from .viper import const, inline, micropython, ptr8, ptr16, ptr32, step, uint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from typing import Any

    from .viper import Memory

_STRIKES_TO_STOP = const(4)
_PATIENCE_US = const(20_000_000)  # for a foreground that has promised to keep calling
_SILENT_US = const(20_000)  # a block comes at least every 7 ms
_FAR_FRAMES = const(1 << 29)


@inline
def hand_over(r: ptr32, i: int, is_usual: bool) -> None:
    # Gives the engine this many scans, and moves the tail past them.
    ptr32(r[Sampler.WORDS])[Word.FRAME_COUNT] = i
    i = i * r[Sampler.STRIDE]
    ptr32(r[Sampler.WORDS])[Word.FRAMES] = r[Sampler.TAIL]
    i += r[Sampler.TAIL]
    if not i ^ r[Sampler.RING_END]:
        end_lap(r, is_usual)
        i = r[Sampler.RING]
    r[Sampler.TAIL] = i


@inline
def end_lap(r: ptr32, is_usual: bool) -> None:
    _feed_watchdog(r)
    if is_usual:  # or interrupts that are very late would never count up to a rest
        r[Sampler.LATE] = 0
    if r[Sampler.CHANNELS] or not ptr32(r[Sampler.DMA_ENABLES])[0] & r[Sampler.DMA_BIT]:
        r[Sampler.IS_CHECK_DUE] = 1
    if not r[Sampler.TAP_FRAMES]:
        r[Sampler.TAP_AT] = r[Sampler.FRAMES] + _FAR_FRAMES


@inline
def _feed_watchdog(r: ptr32) -> None:
    if r[Sampler.LAPS_LEFT]:
        ptr32(r[Sampler.WATCHDOG])[1] = r[Sampler.WATCHDOG_LOAD]
        if not r[Sampler.LAPS_LEFT] >> 31:
            r[Sampler.LAPS_LEFT] -= 1


@step
def check(r: ptr32) -> int:
    # Counts the waiting scans that can be trusted.
    if r[Sampler.IS_ALWAYS_CHECKED]:  # so this is the first step
        if not ptr32(r[Sampler.ADC])[Adc.INTF]:  # `take` has asked for a rest
            return r[Sampler.STEPS_BYTES] + 6 * STEP_BYTES
        ptr32(r[Sampler.ADC])[Adc.INTF] = 0
    i = ptr32(r[Sampler.CLOCK_US])[0]
    gap_us = i - r[Sampler.SEEN_US]
    r[Sampler.SEEN_US] = i
    r[Sampler.IS_CHECK_DUE] = 0
    r[Sampler.QUICK_FRAMES] = 0

    # Samples carry no channel number. If one was lost, or someone else used the ADC, what is
    # waiting may be rotated, so none of it is used. At rest, the ADC shows its next channel.
    adc = ptr32(r[Sampler.ADC])
    control = adc[Adc.CS]
    i = 16 if r[Sampler.CHANNELS] else 0
    while i and not control & Adc.READY:
        i -= 1
        control = adc[Adc.CS]
    drained = adc[Adc.FCS] & Adc.EMPTY
    offset = ptr32(r[Sampler.DMA_WRITE])[0] - r[Sampler.RING]
    head = offset * r[Sampler.PER_STRIDE] >> 16
    rotated = adc[Adc.FCS] & Adc.OVER
    if r[Sampler.CHANNELS] and control & Adc.READY and drained and not control ^ adc[Adc.CS]:
        i = offset - head * r[Sampler.STRIDE] >> 1
        rotated |= ptr8(r[Sampler.CHANNELS])[i] ^ control >> 12 & 7
    i = head - ((r[Sampler.TAIL] - r[Sampler.RING]) * r[Sampler.PER_STRIDE] >> 16)
    if i >> 31:
        i += r[Sampler.RING_SCANS]
    if rotated or uint(gap_us) > uint(r[Sampler.LAP_US]):
        i = _skip(r, i, head, gap_us, rotated)
    if r[Sampler.IS_ALWAYS_CHECKED] and r[Sampler.BLOCK_SCANS] - i >> 31:
        r[Sampler.LATE] += 1
    r[Sampler.WAITING_SCANS] = i
    r[Sampler.CHECKED_SCANS] = i
    return 3 * STEP_BYTES


@inline
def _skip(r: ptr32, i: int, head: int, gap_us: int, rotated: int) -> int:
    # Moves the tail past what cannot be trusted, and returns how many of the scans are left.
    _feed_watchdog(r)
    if uint(gap_us) > uint(r[Sampler.LAP_US]):
        # Interrupts were masked for a whole lap, most likely by a flash write.
        i = gap_us & COUNTER_MASK
        scan = r[Sampler.SCAN_256_US]
        i = (i // scan << 8) + (i % scan << 8) // scan
    r[Sampler.LOST] += i
    ptr32(r[Sampler.WORDS])[Word.GAPS] += 1
    if rotated:
        r[Sampler.REALIGNED] += 1
        _align(r)
        i = 0
    else:
        r[Sampler.LOST] -= 1
        i = head if head else r[Sampler.RING_SCANS]
        r[Sampler.TAIL] = (i - 1) * r[Sampler.STRIDE] + r[Sampler.RING]
        i = 1
    return i


@inline
def _align(r: ptr32) -> None:
    # Stop, pad the scan in progress to its end, and start again from the first channel.
    adc = ptr32(r[Sampler.ADC])
    adc[Adc.CS] = Adc.ENABLE
    i = 0
    for _ in range(1000):
        if adc[Adc.CS] & Adc.READY and adc[Adc.FCS] & Adc.EMPTY:
            i = ptr32(r[Sampler.DMA_WRITE])[0] - r[Sampler.RING]
            if not i % r[Sampler.STRIDE]:
                break
            adc[Adc.CS] = Adc.ENABLE | Adc.START_ONE
            for _pause in range(32):  # longer than the ADC takes to drop READY
                pass
    i = i // r[Sampler.STRIDE] % r[Sampler.RING_SCANS]
    r[Sampler.TAIL] = i * r[Sampler.STRIDE] + r[Sampler.RING]
    adc[Adc.FCS] = Adc.FIFO_TO_DMA | Adc.OVER | Adc.UNDER
    adc[Adc.CS] = r[Sampler.RUN_CS]
    adc[Adc.CS] = r[Sampler.RUN_CS] | Adc.START_MANY
    r[Sampler.SEEN_US] = ptr32(r[Sampler.CLOCK_US])[0]


@step
def take(r: ptr32) -> int:
    # Gives the engine the checked scans, up to the ring's end or the next record.
    i = r[Sampler.WAITING_SCANS]
    if i:
        most = (r[Sampler.RING_END] - r[Sampler.TAIL]) * r[Sampler.PER_STRIDE] >> 16
        if most - i >> 31:
            i = most
        most = 1 if r[Sampler.SUMS] else r[Sampler.TAP_AT] - r[Sampler.FRAMES]
        if most - i >> 31:
            i = most
        r[Sampler.WAITING_SCANS] -= i
        r[Sampler.TAKEN_FRAMES] = i
        hand_over(r, i, False)
        return STEP_BYTES

    # Every fourth late interrupt leaves the next block waiting, so that Ctrl-C gets a turn.
    if r[Sampler.LATE] and not r[Sampler.LATE] & 3:
        r[Sampler.LATE] += 1
        ptr32(r[Sampler.ADC])[Adc.INTF] = 0
    # A few frames may take longer than they last, but many that keep doing so are an overload.
    i = ptr32(r[Sampler.CLOCK_US])[0] - r[Sampler.SEEN_US]
    if i <= r[Sampler.CHECKED_SCANS] * r[Sampler.SCAN_256_US] >> 8:
        r[Sampler.STRIKES] = 0
    elif i > r[Sampler.LAP_US] >> 3:
        r[Sampler.STRIKES] += 1
    # MicroPython frees the channels in a soft reset, which nothing else may have told us of.
    if (
        r[Sampler.STRIKES] < _STRIKES_TO_STOP
        and ptr32(r[Sampler.DMA_ENABLES])[0] & r[Sampler.DMA_BIT]
    ):
        return r[Sampler.STEPS_BYTES] + 3 * STEP_BYTES
    return r[Sampler.STEPS_BYTES] + 2 * STEP_BYTES


@step
def tally(r: ptr32) -> int:
    i = r[Sampler.FRAMES] + r[Sampler.TAKEN_FRAMES]
    r[Sampler.FRAMES] = i
    if i ^ r[Sampler.TAP_AT]:
        return -STEP_BYTES - r[Sampler.STEPS_BYTES]
    r[Sampler.TAP_AT] = i + r[Sampler.TAP_FRAMES]
    return -3 * STEP_BYTES - r[Sampler.STEPS_BYTES]


@step
def show(r: ptr32) -> int:
    # Copies the last scan to the slots, which the engine may not have needed.
    i = r[Sampler.TAIL]
    if not i ^ r[Sampler.RING]:
        i = r[Sampler.RING_END]
    scan = ptr16(i - r[Sampler.STRIDE])
    slots = ptr16(r[Sampler.WORDS] + 4 * Word.FRAME)
    for i in range(r[Sampler.SHOWN_SLOTS]):
        slots[i] = scan[i]
    return STEP_BYTES


@step
def halt(r: ptr32) -> int:
    # No interrupt comes after this, and DMA has nothing to move, whoever starts the ADC again.
    ptr32(r[Sampler.NVIC_DISABLE])[0] = r[Sampler.NVIC_BIT]
    ptr32(r[Sampler.ADC])[Adc.CS] = Adc.ENABLE
    ptr32(r[Sampler.ADC])[Adc.FCS] = 0
    r[Sampler.RUN_CS] = 0
    words = ptr32(r[Sampler.WORDS])
    ptr32(words[Word.SET])[0] = r[Sampler.SAFE_LEVELS]
    ptr32(words[Word.CLEAR])[0] = r[Sampler.SAFE_LEVELS] ^ words[Word.PINS]
    ptr32(r[Sampler.WATCHDOG])[0] = 0
    return STEP_BYTES


class Capture:
    # What the foreground needs of it while it runs.
    memory: "Memory"
    state: "array[int]"
    address: int  # of the state
    record_step: int  # the address of its cells
    steps: object  # or their code would be freed
    channels: "list[Any]"  # of DMA
    counters_pio: "list[Any]"
    to_restore: "list[tuple[int, int]]"  # registers, and what to write to them, in this order

    def stop(self) -> None:
        halt(self.address)
        # Disable and unchain all before aborting any, or an abort can start another channel
        # (RP2350-E5). A channel that chains to itself starts none.
        for channel in self.channels:
            channel.ctrl = channel.pack_ctrl(default=0, chain_to=channel.channel)
        while self.channels:
            channel = self.channels.pop()
            channel.active(False)
            mem32[self.state[Sampler.DMA_ENABLES] - 4] = 1 << channel.channel  # its interrupt
            channel.close()
        for register, value in self.to_restore:
            mem32[register] = value
        self.drain()
        while self.counters_pio:
            self.counters_pio.pop().active(0)

    def drain(self) -> None:
        adc = self.state[Sampler.ADC]
        mem32[adc + 4 * Adc.CS] = Adc.ENABLE
        while not mem32[adc + 4 * Adc.CS] & Adc.READY:
            pass
        mem32[adc + 4 * Adc.FCS] = 0
        while not mem32[adc + 4 * Adc.FCS] & Adc.EMPTY:
            mem32[adc + 4 * Adc.FIFO]

    def fault(self, attended: bool) -> str:
        state = self.state
        if attended:
            state[Sampler.LAPS_LEFT] = _PATIENCE_US // state[Sampler.LAP_US]
        if not state[Sampler.RUN_CS]:
            return "overload: frames came faster than they could be decided; lower rate_hz"
        # Twice, since the first may have been taken just after a flash write.
        for _ in range(2):
            seen_us = load_30(self.address, Sampler.SEEN_US)
            if mem32[state[Sampler.CLOCK_US]] - seen_us & COUNTER_MASK <= _SILENT_US:
                return ""
        return "sampling stopped: its interrupt failed, or something else took the ADC"

    def counters(self) -> "dict[str, int]":
        return {
            "frames": load_30(self.address, Sampler.FRAMES),
            "lost": load_30(self.address, Sampler.LOST) // self.state[Sampler.SCANS_PER_FRAME],
            "realignments": load_30(self.address, Sampler.REALIGNED),
        }

    def tap(self, code: int, recorder: int, every_frames: int) -> None:
        # With interrupts off. It records nothing if `every_frames` is 0.
        mem32[self.record_step], mem32[self.record_step + 4] = code, recorder
        self.state[Sampler.TAP_FRAMES], self.state[Sampler.QUICK_FRAMES] = every_frames, 0
        _set_tap(self.address, every_frames or _FAR_FRAMES)

    def show_latest(self) -> None:
        if self.state[Sampler.FRAMES]:
            show(self.address)


@micropython.viper
def _set_tap(state: ptr32, frames: int) -> object:
    state[Sampler.TAP_AT] = state[Sampler.FRAMES] + frames
