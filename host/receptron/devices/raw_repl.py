"""A board's files, through MicroPython's raw REPL.

Files move in small pieces, so they may be larger than the board's memory.
"""

import itertools
import json
import re
import time
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from stat import S_IFDIR
from typing import Any
from zlib import crc32

from ..errors import DeviceError
from .link import PROMPT, Port, read_until

_PIECE_BYTES = 1536
_ENOENT = 2
_INTERRUPT_S = 10
_COMMAND_S = 30  # the longest commands copy a module, or take the checksum of a stored config

_BANNER = b"raw REPL; CTRL-B to exit\r\n>"
_FINISHED = rb"(?s)OK(.*)\x04(.*)\x04>"  # what the code printed, then its traceback
_RESULT = "\x1e"  # on both sides of a result, since the user's boot.py may print too
# The raw REPL takes this for a comment. The normal prompt and the firmware both answer it, which
# shows that the board has restarted. An emulator's port stays open through a restart.
_NUDGE = b"#\r"
_RESTARTED = PROMPT + rb"|- damaged\n"

_HELPERS = f"""
import binascii, json, machine, os, sys
def _pieces(path):
    with open(path, "rb") as file:
        while piece := file.read({_PIECE_BYTES}):
            yield piece
def _if_found(action, *paths):
    try:
        return action(*paths)
    except OSError as error:
        if error.errno != {_ENOENT}:
            raise
def _checksum(path):
    size = crc = 0
    for piece in _pieces(path):
        size, crc = size + len(piece), binascii.crc32(piece, crc)
    return [size, crc]
def _copy(source, path):
    with open(path, "wb") as file:
        for piece in _pieces(source):
            file.write(piece)
def _remove(path, mode):
    if mode & {S_IFDIR}:
        for entry in list(os.ilistdir(path)):
            _remove(path + "/" + entry[0], entry[1])
        os.rmdir(path)
    else:
        os.remove(path)
def _rename(moves):
    for move in moves:
        _if_found(os.rename, *move)
"""


class FlashFull(DeviceError):
    """The board's file system has no room left."""

    missing_bytes: int | None = None
    """About how much more room a write needed, if that is known."""


def checksum(data: bytes) -> list[int]:
    return [len(data), crc32(data)]


class RawRepl:
    def __init__(self, port: Port) -> None:
        """Stops whatever the board is running, and clears its memory with a soft reset."""
        self._port = port
        self._interrupt()
        self._exchange(b"\x04", rb"(?s)soft reboot.*" + re.escape(_BANNER), watch=False)
        self.run(_HELPERS)

    def _interrupt(self) -> None:
        port = self._port
        deadline_s = time.monotonic() + _INTERRUPT_S * port.patience
        # A board that is still starting misses Ctrl-C, and a program that is stopping may swallow
        # Ctrl-A. Ctrl-C is repeated less often, to give the program time to make its pins safe.
        keys = itertools.cycle([b"\x03\x01", b"\x01", b"\x01"])
        heard = b""
        while _BANNER not in heard:
            if time.monotonic() > deadline_s:
                raise DeviceError(
                    f"{port.name} does not stop for Ctrl-C. Does it run MicroPython? If so, unplug "
                    "it, plug it in and try again"
                )
            port.write(next(keys))
            heard = heard[-len(_BANNER) :] + read_until(port, re.escape(_BANNER) + b"|" + PROMPT, 1)

    def _exchange(self, data: bytes, wanted: bytes, watch: bool = True) -> re.Match[bytes]:
        """Send `data`, and wait for the pattern `wanted`. `watch` looks out for a restart too."""
        port = self._port
        deadline_s = time.monotonic() + _COMMAND_S * port.patience
        port.write(data)
        heard = b""
        while time.monotonic() < deadline_s:
            heard = read_until(port, wanted, 1, heard)
            if match := re.search(wanted, heard):
                return match
            if watch:
                if re.search(_RESTARTED, heard):
                    raise DeviceError(f"{port.name} has restarted")
                port.write(_NUDGE)
        raise DeviceError(f"{port.name} has stopped answering; check its cable and power")

    def run(self, code: str) -> str:
        """What the code printed."""
        printed, traceback = self._exchange(code.encode() + b"\x04", _FINISHED).groups()
        error = traceback.decode(errors="replace").strip().rpartition("\n")[2]
        if re.match(r"OSError: (28|.*ENOSPC)", error):
            raise FlashFull(f"the flash of {self._port.name} is full; remove some files")
        if error:
            raise DeviceError(f"MicroPython on {self._port.name} reported {error}")
        return printed.decode(errors="replace")

    def evaluate(self, expression: str) -> Any:
        """Its value, which must suit JSON."""
        printed = self.run(f"print({_RESULT!r} + json.dumps({expression}) + {_RESULT!r})")
        try:
            return json.loads(printed.split(_RESULT)[1])
        except (IndexError, ValueError):
            raise self._garbled() from None

    def _garbled(self) -> DeviceError:
        return DeviceError(f"data was damaged on its way to or from {self._port.name}")

    def checksum(self, path: str) -> list[int] | None:
        """As `checksum` gives it, or None if there is no such file."""
        found: list[int] | None = self.evaluate(f"_if_found(_checksum, {path!r})")
        return found

    def folder_bytes(self, path: str) -> int:
        """The size of the files under a folder, or 0 if there is no such folder."""
        entries = self.evaluate(f"list(_if_found(os.ilistdir, {path!r}) or ())")
        return sum(
            self.folder_bytes(f"{path}/{name}") if kind == S_IFDIR else size
            for name, kind, _, size in entries
        )

    def read(self, path: str) -> bytes | None:
        expected = self.checksum(path)
        if expected is None:
            return None
        self.run(f"_file = _pieces({path!r})")
        data = b""
        while piece := self.evaluate("binascii.b2a_base64(next(_file, b'')).decode().strip()"):
            try:
                data += b64decode(piece)
            except ValueError:
                raise self._garbled() from None
        if checksum(data) != expected:
            raise self._garbled()
        return data

    def write(self, path: str, data: bytes, similar: str = "") -> None:
        """If the board's file `similar` already holds this data, it is copied, which is quicker."""
        if similar and self.checksum(similar) == checksum(data):
            self.run(f"_copy({similar!r}, {path!r})")
            return
        self.run(f"_file = open({path!r}, 'wb')")
        for at in range(0, len(data), _PIECE_BYTES):
            text = b64encode(data[at : at + _PIECE_BYTES])
            try:
                self.run(f"_file.write(binascii.a2b_base64({text!r}))")
            except FlashFull as full:
                with suppress(FlashFull):
                    self.run("_file.close()")  # an open file keeps its blocks
                full.missing_bytes = len(data) - at
                raise
        self.run("_file.close()")
        if self.checksum(path) != checksum(data):
            raise self._garbled()

    def remove(self, *paths: str) -> None:
        """Files or whole folders, if they exist."""
        for path in paths:
            self.run(f"_if_found(lambda path: _remove(path, os.stat(path)[0]), {path!r})")

    def rename(self, moves: Sequence[tuple[str, str]]) -> None:
        """Each (source, new path) whose source exists, in order. Each move is atomic.

        They are one command, so the board finishes them even if the host goes away.
        """
        self.run(f"_rename({list(moves)!r})")

    def reset(self) -> None:
        """A hard reset, after which the port must be opened again."""
        self._port.write(b"machine.reset()\x04")
        with suppress(DeviceError):  # a real port goes away now
            read_until(self._port, PROMPT, 1)
