"""Installs the firmware on a board that has MicroPython, with mpremote."""

import json
import re
import subprocess
import sys
import tempfile
import time
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import boards, firmware_files
from .deploy import rebuild
from .devices.client import Device
from .devices.serial_port import SerialPort
from .errors import DeviceError, UserError
from .firmware_files import DIRECTORY, STORE
from .resources import MAIN_PY
from .stored import Stored

OLDEST_MICROPYTHON = (1, 25)

_RESTART_S = 20
_MPY_VERSION = 6 | 3 << 8
_ARM_ARCHITECTURES = range(4, 9)  # armv6m to armv7emdp, as py/persistentcode.h numbers them

_SURVEY = f"""
import binascii, json, os, sys
def read(path):
    try:
        with open(path, "rb") as file:
            return binascii.b2a_base64(file.read(70000)).decode()
    except OSError:
        return None
print("\\nfacts", json.dumps([
    os.uname().machine, sys.implementation.version[:2], getattr(sys.implementation, "_mpy", 0),
    os.listdir("/"), read("/main.py"), read("/{STORE}"),
]))
"""

# Each file is whole before it takes the old one's place.
_HELPERS = """
import binascii, os
def put(path, text):
    with open(path + ".new", "wb") as file:
        file.write(binascii.a2b_base64(text))
    os.rename(path + ".new", path)
def folder(path):
    try:
        os.mkdir(path)
    except OSError:
        pass
"""


@dataclass(frozen=True)
class Flashed:
    board: boards.Board
    starts_at_boot: bool
    """False if the user's own main.py was left in place."""
    backup: str | None
    config_note: str


def _mpremote(port: str, scripts: list[str], *last: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        arguments = []
        for number, script in enumerate(scripts):
            path = Path(scratch, f"{number}.py")
            path.write_text(script)
            arguments += ["run", str(path), "+"]
        command = [sys.executable, "-m", "mpremote", "connect", port, *arguments, *last]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        last_line = (done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2]
        if "OSError: 28" in last_line or "ENOSPC" in last_line:
            raise DeviceError(f"the flash of {port} is full; remove some files and try again")
        raise DeviceError(f"mpremote failed on {port}: {last_line}. Does it run MicroPython?")
    return done.stdout


def identify(machine: str, version: list[int], mpy: int) -> boards.Board:
    """The board that reports these facts, if its MicroPython can run the firmware."""

    def squeezed(text: str) -> str:
        return re.sub(r"[\s-]|RISCV", "", text)

    known = [boards.board(name) for name in boards.names()]
    found = next(
        (b for b in known if squeezed(f"{b.title}with{b.machine}") == squeezed(machine)), None
    )
    if found is None:
        titles = ", ".join(each.title for each in known)
        raise DeviceError(f"this is a {machine}; the firmware runs on: {titles}")
    mend = f"Hold BOOTSEL while plugging it in, and copy a .uf2 from {found.download} onto it"
    release = ".".join(map(str, version))
    if tuple(version) < OLDEST_MICROPYTHON:
        oldest = ".".join(map(str, OLDEST_MICROPYTHON))
        raise DeviceError(f"MicroPython {release} is too old; {oldest} or later is needed. {mend}")
    if mpy >> 10 & 0xF not in _ARM_ARCHITECTURES:
        raise DeviceError(f"this MicroPython is built for RISC-V; the Arm build is needed. {mend}")
    if mpy & 0x3FF != _MPY_VERSION:
        raise DeviceError(
            f"MicroPython {release} cannot load this release's files; upgrade receptron"
        )
    return found


def flash(
    port: str, replace_main: bool = False, say: Callable[[str], None] = lambda _: None
) -> Flashed:
    """Only the firmware's own folder, its stored program and an untouched main.py are written."""
    SerialPort(port).close()  # for its better messages about a busy or forbidden port
    facts = _mpremote(port, [_SURVEY]).rpartition("facts ")[2]
    machine, version, mpy, names, main, stored = json.loads(facts)
    board = identify(machine, version, mpy)
    say(f"Installing the firmware on the {board.title} at {port}")

    library = firmware_files.library(board)
    files = {f"{DIRECTORY}/{name}": data for name, data in library.items()}
    config_note = ""
    if stored is not None:
        try:
            old = Stored(b64decode(stored))
            files[STORE] = rebuild(old).file(old.taught)
            config_note = "Its stored config was kept, and rebuilt for this firmware."
        except UserError as error:
            config_note = f"Its stored config was left as it is: {error}"

    ours = MAIN_PY.read_bytes()
    theirs = main is not None and b64decode(main) != ours
    backup = None
    finish = f"""
for name in os.listdir("/{DIRECTORY}"):
    if name not in {sorted(library)!r}:
        os.remove("/{DIRECTORY}/" + name)
"""
    if theirs and replace_main:
        backup = next(
            n for i in range(len(names) + 1) if (n := f"main.old{i or ''}.py") not in names
        )
        finish += f"os.rename('/main.py', '/{backup}')\n"
    if backup or main is None:
        finish += _put("main.py", ours)
    start = f"{_HELPERS}folder('/lib')\nfolder('/{DIRECTORY}')\n"
    _mpremote(port, [start, *(_put(*each) for each in files.items()), finish], "reset")
    if not theirs or replace_main:
        _await_restart(port)
    return Flashed(board, not theirs or replace_main, backup, config_note)


def _await_restart(port: str) -> None:
    """The port goes away for a moment, and the user's next command should find it back."""
    deadline_s = time.monotonic() + _RESTART_S
    while True:
        time.sleep(1)
        try:
            Device(SerialPort(port)).close()
            return
        except DeviceError as error:
            if time.monotonic() > deadline_s:
                raise DeviceError(f"the firmware was copied, but since the reset {error}") from None


def _put(path: str, data: bytes) -> str:
    return f"put('/{path}', {b64encode(data)!r})\n"
