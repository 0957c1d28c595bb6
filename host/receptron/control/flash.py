"""Installs the firmware on a board that has MicroPython.

Everything new is first written under other names. A few renames then take the old firmware away,
replace the stored config and main.py, and put the new firmware in place last. So wherever this is
cut short, the board has the old firmware with the old files, no firmware, or the new firmware with
the new files. It has a whole stored config throughout.
"""

import re
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from ..compiler import compile_plan
from ..compiler.stored import Stored
from ..devices.client import Device
from ..devices.greeting import NoFirmware
from ..devices.link import Port
from ..devices.raw_repl import FlashFull, RawRepl, checksum
from ..errors import DeviceError, UserError
from ..image import firmware
from ..plan import boards
from .deploy import stored_plan

OLDEST_MICROPYTHON = (1, 25)
UNFINISHED = (
    "Any stored config and lessons are kept, but the board may be stopped. "
    "Run `receptron flash` again to finish"
)

_RESTART_S = 20
_MPY_VERSION = 6 | 3 << 8
_ARM_ARCHITECTURES = range(4, 9)  # armv6m to armv7emdp, as py/persistentcode.h numbers them

_FIRMWARE = f"/{firmware.DIRECTORY}"
_NEW_FIRMWARE = f"/{firmware.STAGING}"
_OLD_FIRMWARE = "/receptron_fw.old"
_STORE = f"/{firmware.STORE}"
_MAIN = "/main.py"
_NEW = ".new"
_LEFTOVERS = (_OLD_FIRMWARE, _STORE + _NEW, _MAIN + _NEW)

# boot.py runs even in the raw REPL, and may have loaded the old firmware.
_UNLOAD = """
if "receptron_fw" in sys.modules:
    sys.modules["receptron_fw"].stop()
for name in list(sys.modules):
    if name.split(".")[0] == "receptron_fw":
        del sys.modules[name]
"""
_FACTS = (
    "[os.uname().machine, sys.implementation.version[:2], getattr(sys.implementation, '_mpy', 0)]"
)


@dataclass(frozen=True)
class Flashed:
    board: boards.Board
    starts_at_boot: bool
    """False if the user's own main.py was left in place."""
    backup: str | None
    config_note: str


def identify(machine: str, version: list[int], mpy: int) -> boards.Board:
    """The board that reports these facts, if its MicroPython can run the firmware."""

    def squeezed(text: str) -> str:
        return re.sub(r"[\s-]|RISCV", "", text)

    known = [boards.board(name) for name in boards.names()]
    found = next(
        (b for b in known if squeezed(f"{b.title}with{b.machine}") == squeezed(machine)), None
    )
    if found is None:
        titles = ", ".join(board.title for board in known)
        raise DeviceError(f"this is a {machine}; the firmware runs on: {titles}")
    advice = f"Hold BOOTSEL while plugging it in, and copy a .uf2 from {found.download} onto it"
    release = ".".join(map(str, version))
    if tuple(version) < OLDEST_MICROPYTHON:
        oldest = ".".join(map(str, OLDEST_MICROPYTHON))
        raise DeviceError(
            f"MicroPython {release} is too old; {oldest} or later is needed. {advice}"
        )
    if mpy >> 10 & 0xF not in _ARM_ARCHITECTURES:
        raise DeviceError(
            f"this MicroPython is built for RISC-V; the Arm build is needed. {advice}"
        )
    if mpy & 0x3FF != _MPY_VERSION:
        raise DeviceError(
            f"MicroPython {release} cannot load this release's files; upgrade receptron"
        )
    return found


def flash(
    open_port: Callable[[], Port],
    replace_main: bool = False,
    say: Callable[[str], None] = lambda _: None,
) -> Flashed:
    """Only the firmware's own folder, its stored program and an untouched main.py are written.

    `open_port` is called again after the board's reset. It is an error if the board has a stored
    config that does not run afterwards.
    """
    with closing(open_port()) as port:
        repl = RawRepl(port)
        board = identify(*repl.evaluate(_FACTS))
        say(f"Installing the firmware on the {board.title} at {port.name}")
        try:
            repl.run(_UNLOAD)
            stored = repl.read(_STORE)
            rebuilt, why_not = _rebuild(stored)
            files = {_STORE: rebuilt} if rebuilt and rebuilt != stored else {}

            ours, main = firmware.main_py(), repl.checksum(_MAIN)
            theirs = main not in (None, checksum(ours), checksum(ours.replace(b"\n", b"\r\n")))
            backup = _backup_name(repl) if theirs and replace_main else None
            if backup or main is None:
                files[_MAIN] = ours

            _install(repl, firmware.library(board), files, backup)
        except DeviceError as error:
            raise DeviceError(f"{error}. {UNFINISHED}") from None
        repl.reset()

    starts_at_boot = replace_main or not theirs
    # The user's own main.py may not answer the link, so there only the rebuild can be judged.
    problem = _problem_after_reset(open_port, port.patience) if starts_at_boot else why_not
    if stored is not None and problem:
        raise DeviceError(
            f"the firmware is on the {board.title}, but its stored config is not running: "
            f"{why_not or problem}. The config is still stored; `receptron pull` prints it, and "
            "`receptron push` replaces it"
        )
    if why_not:
        note = f"Its stored config was left as it is: {why_not}"
    else:
        note = "Its stored config was kept, and rebuilt for this firmware." if rebuilt else ""
        if rebuilt and rebuilt != stored:
            note += (
                " As after a push, latches were cleared. CHANGELOG.md says what may now decide "
                "differently, and `receptron check` notes the keys concerned."
            )
    return Flashed(board, starts_at_boot, backup, note)


def _rebuild(stored: bytes | None) -> tuple[bytes | None, str]:
    """The stored file as this release builds it, or else why it cannot be built."""
    if stored is None:
        return None, ""
    try:
        old = Stored(stored)
        return compile_plan(stored_plan(old)).file(old.taught), ""
    except UserError as error:
        return None, str(error)


def _backup_name(repl: RawRepl) -> str:
    number = 0
    while repl.checksum("/" + (name := f"main.old{number or ''}.py")):
        number += 1
    return name


def _install(
    repl: RawRepl, library: dict[str, bytes], files: dict[str, bytes], backup: str | None
) -> None:
    """`library` becomes the firmware's folder, and `files` replace those at their paths."""
    repl.remove(*_LEFTOVERS, _NEW_FIRMWARE)
    try:
        for folder in sorted({PurePosixPath(_NEW_FIRMWARE, name).parent for name in library}):
            repl.run(f"os.mkdir('{folder}')")
        repl.run("if 'lib' not in os.listdir('/'): os.mkdir('/lib')")
        for name, data in library.items():
            repl.write(f"{_NEW_FIRMWARE}/{name}", data, similar=f"{_FIRMWARE}/{name}")
        for path, data in files.items():
            _write_making_room(repl, path + _NEW, data)
    except FlashFull:
        with suppress(DeviceError):  # give the room back, so that lessons can still be saved
            repl.remove(*_LEFTOVERS, _NEW_FIRMWARE)
        raise
    keep_main = [(_MAIN, f"/{backup}")] if backup else []
    replace_files = [(path + _NEW, path) for path in files]
    repl.rename(
        [(_FIRMWARE, _OLD_FIRMWARE), *keep_main, *replace_files, (_NEW_FIRMWARE, _FIRMWARE)]
    )
    repl.remove(_OLD_FIRMWARE)


def _write_making_room(repl: RawRepl, path: str, data: bytes) -> None:
    """Gives up the old firmware early if that is enough.

    A Pico W has no room for two firmwares and two copies of the largest config.
    """
    try:
        repl.write(path, data)
    except FlashFull as full:
        if full.missing_bytes is None or full.missing_bytes > repl.folder_bytes(_FIRMWARE):
            raise
        repl.rename([(_FIRMWARE, _OLD_FIRMWARE)])
        repl.remove(_OLD_FIRMWARE)
        repl.write(path, data)


def _problem_after_reset(open_port: Callable[[], Port], patience: float) -> str:
    """Why no config is running, or "". The port goes away for a moment first."""
    deadline_s = time.monotonic() + _RESTART_S * patience
    while True:
        try:
            with Device(open_port()) as device:
                return str(device.status()["problem"])
        except DeviceError as error:
            if isinstance(error, NoFirmware) or time.monotonic() > deadline_s:
                raise DeviceError(f"the firmware was copied, but since the reset {error}") from None
        time.sleep(0.5)
