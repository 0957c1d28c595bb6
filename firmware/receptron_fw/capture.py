# RP2040 and RP2350: the free-running ADC, the DMA ring that it fills, and the hard interrupt that
# runs the engine on what has arrived.
#
# One DMA channel writes a block of scans and chains to another, which hands it the next block's
# address from a circular table. So a scan never straddles the ring's end, the channels keep their
# places even if a lap is missed, and no transfer count ever runs out.
from array import array

from machine import mem32
from rp2 import DMA
from uctypes import addressof

from .engine import Engine, load_30, step
from .kernel import run
from .layout import COUNTER_MASK, PULL_DOWN, RING_BLOCKS, TOP_CODE, Channel, Header, Word
from .viper import Memory, const, micropython, ptr8, ptr16, ptr32, signed, uint, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .recorder import record

_IN_FULL_CYCLES = const(3500)  # of an interrupt that checks everything, with some to spare
_STRIKES_TO_STOP = const(8)
_PATIENCE_US = const(20_000_000)  # for a foreground that has promised to keep calling

# The handler's state. Registers first.
_ADC = const(0)
_CLOCK_US = const(1)
_DMA_WRITE = const(2)
_DMA_PENDING = const(3)
_DMA_BIT = const(4)
_WATCHDOG = const(5)
_WORDS = const(6)
_RING = const(7)
_RING_SCANS = const(8)
_STRIDE = const(9)  # bytes a scan
_PER_STRIDE = const(10)  # 65536 / stride, rounded up: dividing is slow
_TAIL = const(11)  # address of the next scan to decide on
_SEEN_US = const(12)  # when the head was last read
_LAP_US = const(13)
_SCAN_256_US = const(14)
_IS_STAGED = const(15)  # or else the kernel reads the ring directly
_TAP = const(16)
_TAP_LEFT = const(17)
_TAP_FRAMES = const(18)
_FRAMES = const(19)
_LOST = const(20)
_REALIGNED = const(21)
_LATE = const(22)
_STRIKES = const(23)
_CHANNELS = const(24)  # address of the channel numbers; 0 if the ADC is never seen at rest
_RUN_CS = const(25)
_WATCHDOG_LOAD = const(26)
_LAPS_LEFT = const(27)  # until a silent foreground counts as hung; negative for never
_ALWAYS_IN_FULL = const(28)
_RING_END = const(29)
_SLOTS = const(30)
_ANALOG_COUNT = const(31)
_SCANS_PER_FRAME = const(32)
_GPIO_IN = const(33)
_DIGITAL = const(34)  # chain of [pin, its pad's register if that must be off between readings]
_PULSE = const(35)  # chain of [PIO instruction register, its FIFO, last count]
_SAFE_LEVELS = const(36)
_SUMS = const(37)  # chain of Channel
_SCANS_LEFT = const(38)
_STATE_CELLS = const(39)

# ADC registers, as words, and their bits (pico-sdk, hardware/regs/adc.h)
_CS = const(0)
_FCS = const(2)
_FIFO = const(3)
_DIV = const(4)
_ENABLE = const(3)  # with the temperature sensor
_START_ONE = const(1 << 2)
_START_MANY = const(1 << 3)
_READY = const(1 << 8)
_FIFO_TO_DMA = const(1 << 24 | 1 << 3 | 1)
_EMPTY = const(1 << 8)
_UNDER = const(1 << 10)
_OVER = const(1 << 11)

# A pad's input buffer, and the aliases of a register that set and clear bits
_INPUT_ENABLE = const(1 << 6)
_SET_BITS = const(0x2000)
_CLEAR_BITS = const(0x3000)

_PIO_PUSH_X = const(0x4020)  # in x, 32

_state = zeros(_STATE_CELLS)
_STATE = addressof(_state)
_calls: object = None  # the running engine's


@micropython.viper
def _on_block(_dma: object) -> object:
    # The usual case at full rate, in as few cycles as can be. All else is left to _in_full.
    c = ptr32(int(_STATE))
    entered_us = ptr32(c[_CLOCK_US])[0]
    unusual = ptr32(c[_ADC])[_FCS] & _OVER | c[_ALWAYS_IN_FULL] | c[_TAP]
    unusual |= c[_SEEN_US] + c[_LAP_US] - entered_us >> 31
    decide = run
    # Last, since by now one more frame may have arrived, and need not wait for the next block.
    scans = ptr32(c[_DMA_WRITE])[0] - c[_TAIL]
    if scans >> 31:  # DMA has wrapped
        scans = c[_RING_END] - c[_TAIL]
    scans = scans * c[_PER_STRIDE] >> 16
    if unusual or not scans:
        scans = int(_in_full(_STATE))
    else:
        ptr32(c[_WORDS])[Word.FRAMES] = c[_TAIL]
        ptr32(c[_WORDS])[Word.FRAME_COUNT] = scans
        decide(c[_WORDS])
        c[_SEEN_US] = entered_us
        c[_FRAMES] = scans + c[_FRAMES]  # `+=` on an element costs twice as much
        c[_TAIL] = scans * c[_STRIDE] + c[_TAIL]
        if not c[_TAIL] ^ c[_RING_END]:
            c[_TAIL] = c[_RING]
            _feed_watchdog(_STATE)
            scans += int(_in_full(_STATE))

    if ptr32(c[_DMA_PENDING])[0] & c[_DMA_BIT]:
        # The next block is already here. Now and then it waits, so that Ctrl-C gets a turn.
        c[_LATE] += 1
        if not c[_LATE] & 3:
            ptr32(c[_DMA_PENDING])[0] = c[_DMA_BIT]
        if ptr32(c[_CLOCK_US])[0] - entered_us <= scans * c[_SCAN_256_US] >> 8:
            c[_STRIKES] = 0
        else:
            c[_STRIKES] += 1
            if c[_STRIKES] >= _STRIKES_TO_STOP:
                _halt(_STATE)
    else:
        c[_LATE] = 0
        c[_STRIKES] = 0


@micropython.viper
def _in_full(c: ptr32) -> int:
    # Checks that the waiting scans can be trusted, decides on them, and returns their number.
    adc = ptr32(c[_ADC])
    gap_us = ptr32(c[_CLOCK_US])[0] - c[_SEEN_US]
    c[_SEEN_US] = gap_us + c[_SEEN_US]

    # Samples carry no channel number. If one was lost, or someone else used the ADC, what is
    # waiting may be rotated, so none of it is used. At rest, the ADC shows its next channel.
    control = adc[_CS]
    tries = 16 if c[_CHANNELS] else 0
    while tries and not control & _READY:
        tries -= 1
        control = adc[_CS]
    drained = adc[_FCS] & _EMPTY
    offset = ptr32(c[_DMA_WRITE])[0] - c[_RING]
    head = offset * c[_PER_STRIDE] >> 16
    rotated = adc[_FCS] & _OVER
    if c[_CHANNELS] and control & _READY and drained and control == adc[_CS]:
        rotated |= ptr8(c[_CHANNELS])[offset - head * c[_STRIDE] >> 1] ^ control >> 12 & 7
    count = head - ((c[_TAIL] - c[_RING]) * c[_PER_STRIDE] >> 16)
    if count < 0:
        count += c[_RING_SCANS]
    if rotated or uint(gap_us) > uint(c[_LAP_US]):
        count = int(_skip(_STATE, count, head, gap_us & COUNTER_MASK, rotated))

    left = count
    while left:
        scans = (c[_RING_END] - c[_TAIL]) * c[_PER_STRIDE] >> 16
        if not scans:
            c[_TAIL] = c[_RING]
            _feed_watchdog(_STATE)
            continue
        if left < scans:
            scans = left
        if c[_TAP] and c[_TAP_LEFT] < scans:
            scans = c[_TAP_LEFT]
        frames = scans
        if c[_IS_STAGED]:
            frames = int(_gather(_STATE, scans))
        else:
            ptr32(c[_WORDS])[Word.FRAMES] = c[_TAIL]
            ptr32(c[_WORDS])[Word.FRAME_COUNT] = scans
            run(c[_WORDS])
        left -= scans
        c[_TAIL] = scans * c[_STRIDE] + c[_TAIL]
        c[_FRAMES] = frames + c[_FRAMES]
        if c[_TAP]:
            c[_TAP_LEFT] -= frames
            if not c[_TAP_LEFT]:
                c[_TAP_LEFT] = c[_TAP_FRAMES]
                _show(_STATE)
                record(c[_TAP])
    return count


@micropython.viper
def _skip(c: ptr32, count: int, head: int, gap_us: int, rotated: int) -> int:
    # Moves the tail past what cannot be trusted, and returns how many scans are left.
    _feed_watchdog(_STATE)
    if gap_us > c[_LAP_US]:
        # Interrupts were masked for a whole lap, most likely by a flash write.
        scan = c[_SCAN_256_US]
        count = (gap_us // scan << 8) + (gap_us % scan << 8) // scan
    if rotated:
        c[_LOST] += count
        c[_REALIGNED] += 1
        _align(_STATE)
        return 0
    c[_LOST] += count - 1
    c[_TAIL] = c[_RING] + (head - 1) % c[_RING_SCANS] * c[_STRIDE]
    return 1


@micropython.viper
def _align(c: ptr32) -> object:
    # Stop, pad the scan in progress to its end, and start again from the first channel.
    adc = ptr32(c[_ADC])
    adc[_CS] = _ENABLE
    offset = 0
    for _ in range(1000):
        if adc[_CS] & _READY and adc[_FCS] & _EMPTY:
            offset = ptr32(c[_DMA_WRITE])[0] - c[_RING]
            if not offset % c[_STRIDE]:
                break
            adc[_CS] = _ENABLE | _START_ONE
            for _ in range(32):  # longer than the ADC takes to drop READY
                pass
    c[_TAIL] = c[_RING] + offset // c[_STRIDE] * c[_STRIDE]
    adc[_FCS] = _FIFO_TO_DMA | _OVER | _UNDER
    adc[_CS] = c[_RUN_CS]
    adc[_CS] = c[_RUN_CS] | _START_MANY
    c[_SEEN_US] = ptr32(c[_CLOCK_US])[0]


@micropython.viper
def _gather(c: ptr32, scans: int) -> int:
    # Averages scans into frames, adds the digital pins, and steps the engine. Returns the frames.
    address = c[_TAIL]
    frames = 0
    slots = ptr16(c[_SLOTS])
    per_frame = c[_SCANS_PER_FRAME]
    while scans:
        scans -= 1
        scan = ptr16(address)
        address += c[_STRIDE]
        slot = c[_ANALOG_COUNT]
        if per_frame == 1:
            while slot:
                slot -= 1
                slots[slot] = scan[slot]
        else:
            total = ptr32(c[_SUMS])
            c[_SCANS_LEFT] -= 1
            for slot in range(c[_ANALOG_COUNT]):
                code = scan[slot]
                total[Channel.SUM] += code
                # Averaged with good readings, a broken wire's would pass for a value.
                if code < total[Channel.LOWEST] or code > total[Channel.HIGHEST]:
                    total[Channel.BAD_CODE] = code
                if not c[_SCANS_LEFT]:
                    code = total[Channel.BAD_CODE]
                    slots[slot] = (
                        (total[Channel.SUM] + (per_frame >> 1)) // per_frame if code < 0 else code
                    )
                    total[Channel.SUM] = 0
                    total[Channel.BAD_CODE] = -1
                total = ptr32(total[0])
            if c[_SCANS_LEFT]:
                continue
            c[_SCANS_LEFT] = per_frame
        slot = c[_ANALOG_COUNT]
        pin = ptr32(c[_DIGITAL])
        while pin[0]:
            if pin[2]:
                ptr32(pin[2] + _SET_BITS)[0] = _INPUT_ENABLE
                code = ptr32(pin[2])[0]  # a slow read, which gives the level time to get through
            slots[slot] = (ptr32(c[_GPIO_IN])[0] >> pin[1] & 1) * TOP_CODE
            if pin[2]:
                ptr32(pin[2] + _CLEAR_BITS)[0] = _INPUT_ENABLE
            slot += 1
            pin = ptr32(pin[0])
        pin = ptr32(c[_PULSE])
        while pin[0]:
            ptr32(pin[1])[0] = _PIO_PUSH_X
            slot += 1  # between the two, to give the state machine its cycle
            left = ptr32(pin[2])[0]
            edges = pin[3] - left & COUNTER_MASK
            pin[3] = left
            slots[slot - 1] = edges if edges < TOP_CODE else TOP_CODE
            pin = ptr32(pin[0])
        step(_calls)
        frames += 1
    return frames


@micropython.viper
def _show(c: ptr32) -> object:
    # Copies the last scan to the slots, which the direct path otherwise leaves empty.
    if not c[_IS_STAGED]:
        scan = ptr16((c[_TAIL] if c[_TAIL] != c[_RING] else c[_RING_END]) - c[_STRIDE])
        for slot in range(c[_ANALOG_COUNT]):
            ptr16(c[_SLOTS])[slot] = scan[slot]


@micropython.viper
def _feed_watchdog(c: ptr32) -> object:
    if c[_LAPS_LEFT]:
        ptr32(c[_WATCHDOG])[1] = c[_WATCHDOG_LOAD]
        if c[_LAPS_LEFT] > 0:
            c[_LAPS_LEFT] -= 1


@micropython.viper
def _halt(c: ptr32) -> object:
    # With the ADC stopped, DMA has nothing to move. The handler may still be called once more,
    # so the kernel too is told that every output is to be safe.
    ptr32(c[_ADC])[_CS] = _ENABLE
    c[_RUN_CS] = 0
    words = ptr32(c[_WORDS])
    words[Word.ACTIVE] = 0
    ptr32(words[Word.SET])[0] = c[_SAFE_LEVELS]
    ptr32(words[Word.CLEAR])[0] = c[_SAFE_LEVELS] ^ words[Word.PINS]
    ptr32(c[_WATCHDOG])[0] = 0


class Capture:
    def __init__(self, engine: Engine, chip: "dict[str, int]", is_shared: bool) -> None:
        # The pins and the PIO counters are already set up. Nothing runs until start().
        sampling = engine.sampling
        self._engine = engine
        self._chip = chip
        self._memory = memory = Memory()
        channels = sampling.channels or [chip["temperature_channel"]]  # a pace is still needed
        stride = 2 * len(channels)
        ring_scans = RING_BLOCKS * sampling.scans_per_block
        ring = memory.keep(engine.ring)
        # DMA wraps only on a boundary of the table's own size.
        table = memory.keep(bytearray(8 * RING_BLOCKS)) + 4 * RING_BLOCKS & -4 * RING_BLOCKS
        for block in range(RING_BLOCKS):
            mem32[table + 4 * block] = ring + block * sampling.scans_per_block * stride
        lap_us = ring_scans * sampling.scan_ns // 1000
        self._patience_laps = _PATIENCE_US // lap_us
        pio = chip["pio0"]
        counters = [[0, pio + 0xD8 + 0x18 * n, pio + 0x20 + 4 * n, 0] for n in range(4)]
        # An RP2350's input buffer leaks more than its pull-down can sink (erratum E9), so once
        # high it would stay high. It leaks only while it is on.
        pads = chip.get("leaky_pads", 0)
        pins = [
            [0, pin, pads and pull == PULL_DOWN and pads + 4 * pin]
            for pin, pull in sampling.digital
        ]
        for _, _, pad in pins:
            if pad:  # or the first frame would see whatever level the pin had last
                mem32[pad + _CLEAR_BITS] = _INPUT_ENABLE
        digital = memory.chain(pins)
        pulse = memory.chain(counters[: len(sampling.pulse)])
        # The channels' order can be checked while the ADC rests between conversions. That is done
        # once a lap; and if there is time, for each block that is slow or that a program may upset.
        rests = sampling.header[Header.PERIOD_256] >= 192 << 8
        block_cycles = sampling.scans_per_block * sampling.scan_ns // 8
        busy_cycles = (
            sampling.scans_per_block * sampling.header[Header.WORST_CYCLES] + _IN_FULL_CYCLES
        )
        is_wanted = is_shared or sampling.scans_per_block == 1
        is_checked = is_wanted and rests and busy_cycles < block_cycles

        self._data = DMA()
        self._control = DMA()
        registers = chip["dma"] + 0x40 * self._data.channel
        for cell, value in (
            (_ADC, chip["adc"]),
            (_CLOCK_US, chip["timer_raw_low"]),
            (_DMA_WRITE, registers + 4),
            (_DMA_PENDING, chip["dma"] + 0x40C),
            (_DMA_BIT, 1 << self._data.channel),
            (_WATCHDOG, chip["watchdog"]),
            (_WORDS, engine.base),
            (_RING, ring),
            (_RING_SCANS, ring_scans),
            (_RING_END, ring + ring_scans * stride),
            (_ALWAYS_IN_FULL, int(is_checked or not sampling.is_direct)),
            (_STRIDE, stride),
            (_PER_STRIDE, -(-65536 // stride)),
            (_LAP_US, lap_us - lap_us // 16),
            (_SCAN_256_US, sampling.scan_ns * 32 // 125),
            (_IS_STAGED, int(not sampling.is_direct)),
            (_CHANNELS, memory.keep(bytes(channels)) if rests else 0),
            (_RUN_CS, sum(1 << 16 + n for n in channels) | channels[0] << 12 | _ENABLE),
            (_LAPS_LEFT, -1),
            (_SLOTS, engine.slots),
            (_ANALOG_COUNT, len(sampling.channels)),
            (_SUMS, memory.chain(sampling.analog)),
            (_SCANS_LEFT, sampling.scans_per_frame),
            (_SCANS_PER_FRAME, sampling.scans_per_frame),
            (_GPIO_IN, chip["gpio_in"]),
            (_DIGITAL, digital),
            (_PULSE, pulse),
            (_SAFE_LEVELS, engine.words[Word.LEVELS_SET]),
        ):
            _state[cell] = signed(value)
        self._table = table
        self._retrigger = registers + 0x2C  # the write address, as a trigger

    def start(self, watchdog_ms: int) -> None:
        global _calls
        chip, sampling, _calls = self._chip, self._engine.sampling, self._engine.calls
        data, control = self._data, self._control
        adc = chip["adc"]
        self._drain()
        mem32[adc + 4 * _FCS] = _FIFO_TO_DMA | _OVER | _UNDER
        # The divider must be 0 for full speed: one of 95 is reported to miss every other start.
        period_256 = sampling.header[Header.PERIOD_256]
        mem32[adc + 4 * _DIV] = 0 if period_256 < 97 << 8 else period_256 - 256
        # Every field is given, since some releases have wrong defaults for the RP2350.
        data.config(
            read=adc + 4 * _FIFO,
            count=sampling.scans_per_block * sampling.scan_width,
            ctrl=data.pack_ctrl(
                size=1,
                inc_read=False,
                treq_sel=chip["adc_dreq"],
                irq_quiet=False,
                high_pri=True,
                chain_to=control.channel,
                ring_size=0,
                ring_sel=False,
            ),
        )
        data.irq(_on_block, hard=True)
        control.config(
            read=self._table,
            write=self._retrigger,
            count=1,
            ctrl=control.pack_ctrl(
                inc_write=False,
                high_pri=True,
                chain_to=control.channel,
                ring_size=8,
                ring_sel=False,
            ),
            trigger=True,
        )
        # Above USB's interrupt, so that serial traffic cannot delay a decision.
        priorities = chip["nvic_priorities"] + (chip["dma_irq"] & ~3)
        shift = 8 * (chip["dma_irq"] & 3)
        mem32[priorities] = mem32[priorities] & ~(0xFF << shift) | 0x40 << shift
        _state[_WATCHDOG_LOAD] = watchdog_ms * chip["watchdog_ticks_per_ms"]
        _align(_STATE)

    def _drain(self) -> None:
        adc = self._chip["adc"]
        mem32[adc + 4 * _CS] = _ENABLE
        while not mem32[adc + 4 * _CS] & _READY:
            pass
        mem32[adc + 4 * _FCS] = 0
        while not mem32[adc + 4 * _FCS] & _EMPTY:
            mem32[adc + 4 * _FIFO]

    def stop(self) -> None:
        _halt(_STATE)
        self._data.irq(None)
        # Disable and unchain both before aborting either, or an abort can start another channel
        # (RP2350-E5). A channel that chains to itself starts none.
        for channel in (self._control, self._data):
            channel.ctrl = channel.pack_ctrl(default=0, chain_to=channel.channel)
        for channel in (self._control, self._data):
            channel.active(False)
            mem32[self._chip["dma"] + 0x40C] = 1 << channel.channel
            channel.close()
        self._drain()
        self._memory.release()
        _state[:] = zeros(_STATE_CELLS)  # its addresses would keep the tables in memory

    def attend(self) -> None:
        _state[_LAPS_LEFT] = self._patience_laps

    def overloaded(self) -> bool:
        return not _state[_RUN_CS]

    def quiet_us(self) -> int:
        seen_us = _state[_SEEN_US]
        return int(mem32[self._chip["timer_raw_low"]] - seen_us & COUNTER_MASK)

    def counters(self) -> "dict[str, int]":
        return {
            "frames": load_30(_STATE, _FRAMES),
            "lost": load_30(_STATE, _LOST) // _state[_SCANS_PER_FRAME],
            "realignments": load_30(_STATE, _REALIGNED),
        }

    def tap(self, address: int, every_frames: int) -> None:
        global record
        from .recorder import record  # only now, to save memory on a board that nobody watches

        _state[_TAP] = 0
        _state[_TAP_LEFT : _TAP_FRAMES + 1] = array("i", (every_frames, every_frames))
        _state[_TAP] = address

    def show_latest(self) -> None:
        if _state[_FRAMES]:
            _show(_STATE)
