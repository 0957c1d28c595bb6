"""The files that make up the firmware on a board, compiled with the pinned mpy-cross."""

import json
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import receptron_fw

from .. import extras
from ..plan.boards import Board
from ..resources import MAIN_PY

DIRECTORY = "lib/receptron_fw"
STAGING = "receptron_fw.new"  # where `flash` gathers the new modules; it is gone when that is done
STORE = "receptron.dat"

_FOR_CPYTHON = ("hardware.py", "shim.py")


def cross_compile(source: Path) -> bytes:
    """For armv6m, which an Arm Pico 2 loads too, and without line numbers, which take memory."""
    extras.require("flash")
    import mpy_cross

    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "out.mpy")
        options = ["-march=armv6m", "-O3", "-s", source.name, "-o", str(output)]
        subprocess.run([mpy_cross.mpy_cross, *options, str(source)], check=True)
        return output.read_bytes()


@cache
def _modules() -> dict[str, bytes]:
    sources = sorted(Path(receptron_fw.__file__).parent.glob("*.py"))
    return {f"{s.stem}.mpy": cross_compile(s) for s in sources if s.name not in _FOR_CPYTHON}


def main_py() -> bytes:
    """With LF line ends, however it was checked out."""
    return MAIN_PY.read_bytes().replace(b"\r\n", b"\n")


def library(board: Board) -> dict[str, bytes]:
    """By name within DIRECTORY."""
    return _modules() | {"board.json": json.dumps(board.for_firmware()).encode()}
