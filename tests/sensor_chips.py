"""Simulated sensors, a byte at a time, for the buses of emulated and of Linux boards."""

import struct


class I2cChip:
    attached = True

    def connect(self, is_read):
        """Returns whether it acknowledges."""
        self.count = 0
        return self.attached

    def plug(self, attached):
        self.attached = attached


class Sht31(I2cChip):
    address = 0x44

    def __init__(self, celsius=20.0):
        self.celsius, self.percent, self.is_garbled = celsius, 50.0, False

    def write(self, byte):
        pass

    def read(self):
        words = (self.celsius + 45) / 175, self.percent / 100
        reply = b"".join(_with_crc(round(65535 * word).to_bytes(2, "big")) for word in words)
        self.count += 1
        return reply[(self.count - 1) % 6] ^ (self.is_garbled and self.count == 1)


def _with_crc(data):
    crc = 0xFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1 ^ 0x31 * (crc >> 7)) & 0xFF
    return data + bytes([crc])


class Mpu6050(I2cChip):
    """It powers up asleep, and reads 0 until it is woken."""

    address = 0x68
    _POWER, _RANGE, _ACCELERATION = 0x6B, 0x1C, 0x3B

    def __init__(self, acceleration):
        """`acceleration()` gives three figures in g."""
        self.acceleration, self.reading_count = acceleration, 0
        self._reset()

    def _reset(self):
        self.registers, self._at = bytearray(256), 0
        self.registers[0x75], self.registers[self._POWER] = 0x68, 0x40

    def plug(self, attached):
        super().plug(attached)
        self._reset()

    def write(self, byte):
        self.count += 1
        if self.count == 1:
            self._at = byte
            if byte == self._ACCELERATION and not self.registers[self._POWER] & 0x40:
                per_g = 16384 >> (self.registers[self._RANGE] >> 3 & 3)
                counts = (max(-32768, min(32767, round(g * per_g))) for g in self.acceleration())
                struct.pack_into(">3h", self.registers, byte, *counts)
                self.reading_count += 1
        elif self._at == self._POWER and byte & 0x80:
            self._reset()
        else:
            self.registers[self._at] = byte
            self._at += 1

    def read(self):
        self._at += 1
        return self.registers[self._at - 1]


class Ads1115(I2cChip):
    """At gain 1. Its conversions take no time, unless it is `hung`."""

    address = 0x48

    def __init__(self):
        self.volts, self.hung = [0.0] * 4, False
        self._registers, self._pointer, self._high = [0, 0x8583, 0, 0], 0, 0

    def write(self, byte):
        self.count += 1
        if self.count == 1:
            self._pointer = byte
        elif self.count == 2:
            self._high = byte
        elif self._pointer == 1:
            self._registers[1] = (self._high << 8 | byte) & 0x7FFF | 0x8000 * (not self.hung)
            self._registers[0] = round(self.volts[self._high >> 4 & 3] / 4.096 * 32768) & 0xFFFF

    def read(self):
        self.count += 1
        return self._registers[self._pointer].to_bytes(2, "big")[(self.count - 1) % 2]


class Mcp3008:
    """Without it, every bit is pulled up."""

    def __init__(self):
        self.volts, self.attached = [0.0] * 8, True
        self._count = self._code = 0

    def exchange(self, byte):
        self._count = 1 if byte == 1 else self._count + 1
        if self._count == 2:
            self._code = min(1023, int(self.volts[byte >> 4 & 7] / 3.3 * 1024))
        reply = {2: 0xF8 | self._code >> 8, 3: self._code & 0xFF}.get(self._count, 0xFF)
        return reply if self.attached else 0xFF
