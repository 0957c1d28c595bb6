"""Finding a Pico among the serial ports, and opening one."""

import errno
import os
import string
import sys
import time
from glob import glob

import serial
from serial.tools.list_ports import comports

from ..errors import DeviceError

USB_ID = (0x2E8A, 0x0005)  # MicroPython on any Pico

_EMULATED_PATIENCE = 30.0
# On Windows a blocked read ignores Ctrl-C, and changing an open port's timeout reconfigures it,
# which is slow and can lose data. So the timeout is short and fixed, and a long wait is many reads.
_READ_S = 0.02
_MOST_READ_BYTES = 65536
_BUSY_S = 2.0  # `receptron mqtt` takes the port in short turns
_BOOT_DRIVES = ("RPI-RP2", "RP2350")


def attached_boards() -> list[str]:
    return sorted(port.device for port in comports() if (port.vid, port.pid) == USB_ID)


def boot_drives() -> list[str]:
    """Where a Pico in BOOTSEL mode has been mounted."""
    if sys.platform == "win32":
        patterns = [f"{letter}:/" for letter in string.ascii_uppercase[2:]]
    else:
        folders = ("/Volumes", "/media", "/media/*", "/run/media/*", "/mnt")
        patterns = [f"{folder}/{drive}*/" for folder in folders for drive in _BOOT_DRIVES]
    return [path[: -len("INFO_UF2.TXT")] for p in patterns for path in glob(p + "INFO_UF2.TXT")]


def the_only_board() -> str:
    ports = attached_boards()
    if len(ports) > 1:
        raise DeviceError(
            f"{len(ports)} boards are attached ({', '.join(ports)}); name one with --device"
        )
    if ports:
        return ports[0]
    if drives := boot_drives():
        raise DeviceError(
            f"the Pico at {drives[0]} is in BOOTSEL mode, and has no MicroPython running. Copy its "
            ".uf2 file from https://micropython.org/download/ onto that drive, then run "
            "`receptron flash`"
        )
    raise DeviceError(
        "no Pico with MicroPython was found. Check that the cable carries data, name a port with "
        "--device, or try --device virtual"
    )


class Busy(DeviceError):
    """Another program has the port."""


def _why_not_open(name: str, error: Exception) -> str:
    number, text = getattr(error, "errno", None), str(error)
    if number in (errno.EACCES, errno.EPERM):
        return (
            f"you have no permission to use {name}; add yourself to the group that owns it "
            "(sudo usermod -aG dialout $USER), then log in again"
        )
    if number == errno.ENOENT or "FileNotFound" in text:
        choices = ", ".join([*attached_boards(), "virtual", "emulator"])
        return f"there is no port {name}; choose from: {choices}"
    return f"{name} cannot be opened: {text}"


class SerialPort:
    """A `Port`."""

    def __init__(self, name: str, wait_s: float | None = None) -> None:
        self.name = name
        # `receptron emulate` offers a socket or a pseudo-terminal, and runs far below real time.
        target = os.path.realpath(name) if os.path.islink(name) else name
        emulated = target.startswith(("socket://", "/dev/pts/", "/dev/ttys"))
        self.patience = _EMULATED_PATIENCE if emulated else 1.0
        self._open(_BUSY_S * (5 if emulated else 1) if wait_s is None else wait_s)

    def _open(self, wait_s: float) -> None:
        deadline_s = time.monotonic() + wait_s
        while True:
            try:
                self._serial = serial.serial_for_url(
                    self.name, 115200, exclusive=True, timeout=_READ_S, write_timeout=30
                )
                return
            except (OSError, ValueError) as error:
                refusal = self._refusal(error)
                if not isinstance(refusal, Busy) or time.monotonic() >= deadline_s:
                    raise refusal from None
            time.sleep(0.005)

    def _refusal(self, error: Exception) -> DeviceError:
        # Windows reports a port that is in use as one that is denied.
        is_denied = sys.platform == "win32" and "Permission" in str(error)
        if is_denied or getattr(error, "errno", None) in (errno.EBUSY, errno.EAGAIN):
            advice = "close the program that has it open (Thonny, mpremote, a monitor)"
            return Busy(f"{self.name} is busy; {advice}")
        return DeviceError(_why_not_open(self.name, error))

    def write(self, data: bytes) -> None:
        try:
            self._serial.write(data)
        except OSError:
            raise self._gone() from None

    def read(self, timeout_s: float) -> bytes:
        # Short waits are for polling, which a slow board must not make sluggish.
        deadline_s = time.monotonic() + timeout_s * (self.patience if timeout_s > 1 else 1)
        data = bytearray()
        try:
            while not data and time.monotonic() < deadline_s:
                data += self._serial.read(1)
            while len(data) < _MOST_READ_BYTES and (count := self._serial.in_waiting):
                data += self._serial.read(count)
            return bytes(data)
        except OSError:
            raise self._gone() from None

    def _gone(self) -> DeviceError:
        return DeviceError(f"{self.name} has gone; was it unplugged or reset?")

    def close(self) -> None:
        self._serial.close()
