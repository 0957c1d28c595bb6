"""Simulated chips, at the level of their buses. Everything above them is Adafruit's own code."""

import errno
import math
from collections import defaultdict


class FakeClock:
    """Time passes only in sleeps and on buses."""

    def __init__(self):
        self.time_ns = 10**9

    def now_ns(self):
        return self.time_ns

    def sleep(self, duration_ns):
        self.time_ns += duration_ns


class World:
    """What is wired to the board."""

    def __init__(self, clock):
        self.clock = clock
        self.volts = defaultdict(float)
        """By the converter's channel: a number, or a function of the time in seconds."""
        self.applied = {}
        self.changes = defaultdict(list)
        """By pin: (time in ms, level) for each change, however brief. None is undriven."""
        self.busy = set()
        self.on_change = lambda name, level: None
        self.on_conversion = lambda: None

    def spend(self, duration_ns):
        if isinstance(self.clock, FakeClock):
            self.clock.sleep(int(duration_ns))

    def convert(self, channel, reference_volts, steps, lowest=0):
        self.on_conversion()
        volts = self.volts[channel]
        volts = volts(self.clock.now_ns() / 1e9) if callable(volts) else volts
        return min(max(math.floor(steps * volts / reference_volts), lowest), steps - 1)

    def drive(self, name, level):
        if level != self.level(name):
            self.changes[name].append((self.clock.now_ns() / 1e6, level))
            self.on_change(name, level)

    def level(self, name):
        return self.changes[name][-1][1] if self.changes.get(name) else None

    def levels(self, name):
        return [level for _, level in self.changes[name]]


class Mcp3008:
    """As a spidev device. It follows the clock bit by bit; MISO is pulled up."""

    def __init__(self, world):
        self.world, self.reference_volts, self.attached = world, 3.3, True
        self.mode = self.max_speed_hz = self.bits_per_word = None
        self.select_pin = None

    def transfer(self, data):
        assert self.mode in (0, 3)
        self.world.spend(20_000 + 8e9 * len(data) / self.max_speed_hz)
        if not self.attached or (self.select_pin and self.world.level(self.select_pin) != 0):
            return [0xFF] * len(data)
        bits = "".join(f"{byte:08b}" for byte in data)
        start = bits.index("1")
        assert bits[start + 1] == "1", "a differential reading"
        code = self.world.convert(int(bits[start + 2 : start + 5], 2), self.reference_volts, 1024)
        # After the address: a clock for sampling, a null bit, then the result.
        reply = ("1" * (start + 6) + f"0{code:010b}").ljust(len(bits), "0")
        return [int(reply[at : at + 8], 2) for at in range(0, len(bits), 8)]


class Ads1115:
    """As an SMBus at 100 kHz. A result appears only once its conversion has had its time."""

    _RANGES_VOLTS = (6.144, 4.096, 2.048, 1.024, 0.512, 0.256, 0.256, 0.256)
    _RATES_HZ = (8, 16, 32, 64, 128, 250, 475, 860)

    def __init__(self, world):
        self.world, self.address, self.attached, self.hung = world, 0x48, True, False
        self.reset()

    def reset(self):
        self._registers, self._ready_ns = [0, 0x8583, 0x8000, 0x7FFF], None

    def _address(self, address, byte_count):
        self.world.spend(90_000 * byte_count)
        if address != self.address or not self.attached:
            raise OSError(errno.EREMOTEIO, "Remote I/O error")
        if self._ready_ns and self.world.clock.now_ns() >= self._ready_ns and not self.hung:
            config, self._ready_ns = self._registers[1], None
            assert config & 0x4000, "a differential reading"
            range_volts = self._RANGES_VOLTS[config >> 9 & 7]
            self._registers[:2] = 0, config | 0x8000
            code = self.world.convert(config >> 12 & 3, range_volts, 32768, -32768)
            self._registers[0] = code & 0xFFFF

    def write_bytes(self, address, data):
        self._address(address, 1 + len(data))
        if len(data) == 3:
            self._registers[data[0]] = value = int.from_bytes(data[1:], "big")
            if data[0] == 1:
                self._registers[1] ^= 0x8000  # written, it starts a conversion; read, it is "idle"
                if value & 0x8000:
                    rate_hz = self._RATES_HZ[value >> 5 & 7]
                    self._ready_ns = self.world.clock.now_ns() + 1e9 / rate_hz

    def read_bytes(self, address, count):
        self._address(address, 1 + count)
        return bytes(count)

    def read_i2c_block_data(self, address, command, count):
        self._address(address, 3 + count)
        return self._registers[command[0]].to_bytes(2, "big")


class Mcp2221:
    """As a hidapi device. A pin's setting is: level << 4 | is input << 3 | function."""

    def __init__(self, world):
        self.world, self.attached, self.resets = world, True, 0
        self._settings = [0x08] * 4
        self._reply = []

    def open(self, *_):
        pass

    def close(self):
        pass

    def write(self, frame):
        self.world.spend(2_000_000)
        if not self.attached:
            return -1
        report, reply, settings = frame[1:], bytearray(64), self._settings
        reply[0] = report[0]
        self.resets += report[0] == 0x70
        for pin in range(4):
            if report[0] == 0x60 and report[7] & 0x80:
                settings[pin] = report[8 + pin]
            elif report[0] == 0x50:
                set_level, level, set_direction, is_input = report[2 + 4 * pin : 6 + 4 * pin]
                if set_level:
                    settings[pin] = settings[pin] & ~0x10 | level << 4
                if set_direction:
                    settings[pin] = settings[pin] & ~0x08 | is_input << 3
            elif report[0] == 0x51:
                reply[2 + 2 * pin] = self.world.applied.get(f"G{pin}", 0)
            elif report[0] == 0x10 and settings[pin] & 7 == 2:
                code = self.world.convert(pin - 1, 3.3, 1024)
                reply[48 + 2 * pin : 50 + 2 * pin] = code.to_bytes(2, "little")
            self.world.drive(f"G{pin}", None if settings[pin] & 0x0F else settings[pin] >> 4)
        self._reply = list(reply)
        return len(frame)

    def read(self, size):
        return self._reply
