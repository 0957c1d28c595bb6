# Stands between a driver and its bus, and raises OSError for the faults that a driver would miss.
# Drivers wait for ever on a dead chip, and take a missing one's silence for a reading.
from ..viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_LEAST_SILENT_BYTES = const(3)  # fewer could be a true reading
_ADS_CONFIG = const(1)  # an ADS1x15's register, whose top bit is the only one that it changes


class Watch:
    def __init__(self, bus: "Any", check_time: "Callable[[], None]") -> None:
        self._bus, self._check_time = bus, check_time
        self._is_held = False
        if hasattr(bus, "writeto_then_readfrom"):  # the usual one, which __getattr__ would slow
            self.writeto_then_readfrom = bus.writeto_then_readfrom

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._bus, name)

    def try_lock(self) -> bool:
        self._check_time()  # every exchange begins here
        self._is_held = self._bus.try_lock()
        return self._is_held  # type: ignore[no-any-return]

    def unlock(self) -> None:
        if self._is_held:
            self._is_held = False
            self._bus.unlock()

    def require_answer(self) -> None:
        # After each reading. On I2C, a missing chip is an error already.
        pass


class AdsWatch(Watch):
    # An ADS1x15 that resets in the middle of a conversion would read as 0 V.
    def __init__(self, bus: "Any", check_time: "Callable[[], None]") -> None:
        super().__init__(bus, check_time)
        self.writeto_then_readfrom, self._config = self._ask, -1

    def writeto(self, address: int, data: "Any", **ends: "Any") -> None:
        self._bus.writeto(address, data, **ends)
        if len(data) == 3 and data[0] == _ADS_CONFIG:
            self._config = (data[1] & 0x7F) << 8 | data[2]

    def _ask(self, address: int, sent: "Any", got: "Any", **ends: "Any") -> None:
        self._bus.writeto_then_readfrom(address, sent, got, **ends)
        is_config = self._config >= 0 and sent[0] == _ADS_CONFIG
        if is_config and (got[0] & 0x7F) << 8 | got[1] != self._config:
            raise OSError("it has lost its settings")


class SpiWatch(Watch):
    # SPI has no acknowledgement, but with no chip every bit is pulled up.
    _heard_bytes, _has_answered = 0, False

    def readinto(self, got: "Any", **more: "Any") -> None:
        self._bus.readinto(got, **more)
        self._hear(got[more.get("start", 0) : more.get("end")])

    def write_readinto(self, sent: "Any", got: "Any", **ends: "Any") -> None:
        self._bus.write_readinto(sent, got, **ends)
        self._hear(got[ends.get("in_start", 0) : ends.get("in_end")] if ends else got)

    def _hear(self, got: "Any") -> None:
        self._heard_bytes += len(got)
        self._has_answered = self._has_answered or (len(got) > 0 and min(got) < 0xFF)

    def require_answer(self) -> None:
        is_silent = self._heard_bytes >= _LEAST_SILENT_BYTES and not self._has_answered
        self._heard_bytes, self._has_answered = 0, False
        if is_silent:
            raise OSError("it does not answer")


def watched(bus: "Any", module: str, check_time: "Callable[[], None]") -> Watch:
    # For a driver from this module.
    if hasattr(bus, "write_readinto"):
        return SpiWatch(bus, check_time)
    return (AdsWatch if module.startswith("adafruit_ads1x15") else Watch)(bus, check_time)
