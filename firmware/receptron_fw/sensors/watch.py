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
    def __init__(self, bus: "Any", check_time: "Callable[[], None]", is_ads: bool) -> None:
        self._bus, self._check_time, self._is_ads = bus, check_time, is_ads
        self._is_held = self._has_answered = False
        self._heard_bytes = 0
        self._config = -1

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._bus, name)

    def try_lock(self) -> bool:
        self._check_time()  # every exchange begins here
        self._is_held = bool(self._bus.try_lock())
        return self._is_held

    def unlock(self) -> None:
        if self._is_held:
            self._is_held = False
            self._bus.unlock()

    def writeto(self, address: int, data: "Any", start: int = 0, end: "int | None" = None) -> None:
        self._bus.writeto(address, data, start=start, end=end)
        if self._is_ads and len(data) == 3 and data[0] == _ADS_CONFIG:
            self._config = (data[1] & 0x7F) << 8 | data[2]

    def writeto_then_readfrom(self, address: int, sent: "Any", got: "Any", **ends: "Any") -> None:
        self._bus.writeto_then_readfrom(address, sent, got, **ends)
        is_config = self._config >= 0 and sent[0] == _ADS_CONFIG
        if is_config and (got[0] & 0x7F) << 8 | got[1] != self._config:
            raise OSError("it has lost its settings")  # and would read as 0 V

    def readinto(self, got: "Any", **more: "Any") -> None:
        self._bus.readinto(got, **more)
        self._hear(got[more.get("start", 0) : more.get("end")])

    def write_readinto(self, sent: "Any", got: "Any", **ends: "Any") -> None:
        self._bus.write_readinto(sent, got, **ends)
        self._hear(got[ends.get("in_start", 0) : ends.get("in_end")])

    def _hear(self, got: "Any") -> None:
        self._heard_bytes += len(got)
        self._has_answered = self._has_answered or (len(got) > 0 and min(got) < 0xFF)

    def require_answer(self) -> None:
        # After each reading. SPI has no acknowledgement, but with no chip every bit is pulled up.
        is_silent = self._heard_bytes >= _LEAST_SILENT_BYTES and not self._has_answered
        self._heard_bytes, self._has_answered = 0, False
        if is_silent:
            raise OSError("it does not answer")
