"""A board that is watched all day, and whose port other commands can still use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..resources import home
from .client import Device
from .link import Port
from .serial_port import Busy, SerialPort


class SharedBoard:
    """Each turn locks its port, and raises `Busy` if another program has it."""

    def __init__(self, name: str, port: Port | None = None) -> None:
        """With a `port`, or the name "virtual", there is nothing to share."""
        if name == "virtual" and not port:
            from .simulated.virtual import LiveVirtualBoard

            port = LiveVirtualBoard(home() / "virtual.dat")
        self.name, self.port = name, port
        self._device: Device | None = None

    @contextmanager
    def turn(self, wait_s: float = 0) -> Iterator[Device]:
        if not self.port:
            self.port = _SharedPort(self.name, wait_s)
        elif isinstance(self.port, _SharedPort):
            self.port.take(wait_s)
        try:
            # Quietly, since it may be any Pico with MicroPython, running someone's own program.
            self._device = self._device or _Lent(self.port, quietly=True)
            yield self._device
        finally:
            if isinstance(self.port, _SharedPort):
                self.port.release()

    def close(self) -> None:
        if self.port:
            self.port.close()


class _Lent(Device):
    def close(self) -> None:
        """It stays open for the next turn."""


class _SharedPort(SerialPort):
    def take(self, wait_s: float) -> None:
        if self._serial.is_open:
            try:
                return self._lock(True)
            except Busy:
                if not wait_s:
                    raise
                self.close()
        self._open(wait_s)

    def release(self) -> None:
        if sys.platform == "win32" or "://" in self.name:  # these have one user at a time
            self.close()
        elif self._serial.is_open:
            self._lock(False)

    def _lock(self, is_wanted: bool) -> None:
        """pyserial's own lock, which every command takes as it opens a port."""
        assert sys.platform != "win32"
        import fcntl

        try:
            operation = fcntl.LOCK_EX | fcntl.LOCK_NB if is_wanted else fcntl.LOCK_UN
            fcntl.flock(self._serial.fileno(), operation)
        except OSError as error:
            raise self._refusal(error) from None
