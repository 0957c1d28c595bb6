"""The files that make up the firmware on a board, compiled with the pinned mpy-cross."""

import ast
import json
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from ..errors import UserError
from ..plan.boards import Board
from ..resources import MAIN_PY, require_extra
from .inlining import NUMBERS_ONLY, ROOT, inlined
from .shortening import keyword_names, shorten, shorten_shared

DIRECTORY = "lib/receptron_fw"
STAGING = "receptron_fw.new"  # where `flash` gathers the new modules; it is gone when that is done
BESIDE = "receptron."  # how the names of its own files start
STORE = f"{BESIDE}dat"

_FOR_CPYTHON = ("hardware", "shim")
# MicroPython's own names, and those that the tests' and the benchmark's scripts call on a board.
_KNOWN_OUTSIDE: tuple[str, ...] = (
    "CORE_TEMP",
    "read_u16",
    "check_speed",
    "read_store",
    "run_steps",
    "set_slot",
)
_KNOWN_OUTSIDE += ("try_lock", "readfrom_into", "writeto_then_readfrom", "write_readinto")
_KNOWN_OUTSIDE += ("switch_to_output", "monotonic_ns")
# Their programs and drivers call these.
_FOR_USERS = ("__init__", "adc_guard", "background", "pico_buses", "watch")
# littlefs keeps a file of up to 512 bytes inside its folder's own record, which each import then
# reads four times over. MicroPython ignores what follows a module's code.
_LEAST_FILE_BYTES = 513


def cross_compile(module: ast.Module, name: str) -> bytes:
    """For armv6m, which an Arm Pico 2 loads too, and without line numbers, which take memory."""
    require_extra("flash")
    import mpy_cross

    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch, "in.py"), Path(scratch, "out.mpy")
        source.write_text(ast.unparse(module), "utf-8")
        options = ["-march=armv6m", "-O3", "-s", name, "-o", str(output)]
        command = [mpy_cross.mpy_cross, *options, str(source)]
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            reason = done.stderr.strip().rpartition("\n")[2]
            raise UserError(f"{name} cannot be compiled for MicroPython: {reason}")
        return output.read_bytes()


@cache
def _modules() -> dict[str, bytes]:
    sources = sorted(ROOT.rglob("*.py"))
    modules = {s: inlined(s) for s in sources if s.stem not in (*NUMBERS_ONLY, *_FOR_CPYTHON)}
    keywords = keyword_names(modules.values())
    for source, module in modules.items():
        if source.stem not in _FOR_USERS:
            shorten(module, keywords)
    shorten_shared(modules.values(), _KNOWN_OUTSIDE)
    files = {}
    for source, module in modules.items():
        if module.body or source.stem == "__init__":
            code = cross_compile(module, source.stem)
            path = source.relative_to(ROOT).with_suffix(".mpy").as_posix()
            files[path] = code.ljust(_LEAST_FILE_BYTES * (source.parent == ROOT), b"\0")
    return files


def main_py() -> bytes:
    """With LF line ends, however it was checked out."""
    return MAIN_PY.read_bytes().replace(b"\r\n", b"\n")


def library(board: Board) -> dict[str, bytes]:
    """By path within DIRECTORY."""
    return _modules() | {"board.json": json.dumps(board.for_firmware()).encode()}
