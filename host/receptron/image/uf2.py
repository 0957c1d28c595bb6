"""UF2 files that hold MicroPython, the firmware and a config, for an RP2040's boot drive."""

import json
import struct
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from ..compiler import Program
from ..compiler.notes import stated_values
from ..compiler.sensors import driver_modules, drivers_name
from ..errors import UserError
from ..plan.boards import Board
from ..resources import require_extra
from . import drivers, firmware

if TYPE_CHECKING:
    from littlefs import LittleFS

BLOCK_BYTES = 4096
FLASH_ADDRESS = 0x10000000

# UF2: https://github.com/microsoft/uf2
_RECORD = struct.Struct("<8I476sI")
_MAGIC = (0x0A324655, 0x9E5D5157, 0x0AB16F30)
_HAS_FAMILY = 0x2000
_RP2040_FAMILY = 0xE48BFF56
_PAGE_BYTES = 256


def config_files(program: Program) -> dict[str, bytes]:
    """What a push would leave on a new board, by path."""
    plan, files = program.plan, {firmware.STORE: program.file()}
    if driver_modules(plan):
        files[firmware.BESIDE + drivers_name(plan)] = drivers.bundle(plan)
    if values := stated_values(plan):
        files[f"{firmware.BESIDE}settings"] = json.dumps(values).encode()
    return files


def board_files(board: Board, stored: bytes | None = None) -> dict[str, bytes]:
    """The firmware's files, by path, and a stored config."""
    require_extra("image")
    library = firmware.library(board)
    files = {f"{firmware.DIRECTORY}/{name}": data for name, data in library.items()}
    files["main.py"] = firmware.main_py()
    return files | ({firmware.STORE: stored} if stored else {})


def _filesystem(board: Board) -> "LittleFS":
    """With MicroPython's parameters, and not yet mounted."""
    require_extra("image")
    from littlefs import LittleFS

    blocks = board.filesystem["blocks"]
    return LittleFS(block_size=BLOCK_BYTES, block_count=blocks, prog_size=256, mount=False)


def filesystem_image(board: Board, files: dict[str, bytes]) -> bytes:
    filesystem = _filesystem(board)
    filesystem.format()
    filesystem.mount()
    for path, data in files.items():
        if "/" in path:
            filesystem.makedirs(str(PurePosixPath(path).parent), exist_ok=True)
        with filesystem.open(path, "wb") as file:
            file.write(data)
    return bytes(filesystem.context.buffer)


def read_file(board: Board, image: bytes, path: str) -> bytes | None:
    filesystem = _filesystem(board)  # an open file does not keep this alive, so a name must
    filesystem.context.buffer[:] = image
    filesystem.mount()
    try:
        with filesystem.open(path, "rb") as file:
            return bytes(file.read())
    except FileNotFoundError:
        return None


def own_files(board: Board, image: bytes) -> dict[str, bytes]:
    """The stored config and the files beside it, by path."""
    filesystem = _filesystem(board)
    filesystem.context.buffer[:] = image
    filesystem.mount()
    names = [name for name in filesystem.listdir("/") if name.startswith(firmware.BESIDE)]
    return {name: read_file(board, image, name) or b"" for name in names}


def read_pages(uf2: bytes) -> dict[int, bytes]:
    """The flash pages of an RP2040 UF2, by address."""
    pages = {}
    if not uf2 or len(uf2) % _RECORD.size:
        raise UserError("it is not a UF2 file")
    for first, second, flags, address, size, _, _, family, data, last in _RECORD.iter_unpack(uf2):
        if (first, second, last) != _MAGIC:
            raise UserError("it is not a UF2 file")
        if not flags & _HAS_FAMILY or family != _RP2040_FAMILY:
            raise UserError("it is not built for the RP2040")
        pages[address] = data[:size].ljust(_PAGE_BYTES, b"\xff")
    return pages


def combine(micropython: bytes, board: Board, files: dict[str, bytes]) -> bytes:
    if board.chip != "rp2040" or not board.filesystem:
        raise UserError(f"images are for RP2040 boards; on a {board.title}, use `receptron flash`")
    pages = read_pages(micropython)
    start = board.filesystem["address"]
    content = b"".join(pages.values())
    if f"{board.title} with {board.machine}".encode() not in content or max(pages) >= start:
        raise UserError(f"it is not MicroPython for a {board.title}; get it from {board.download}")
    # The boot ROM keeps track of erased sectors by block number, so the pages leave no gaps. Even
    # the file system's free blocks are written, lest an older one's records be taken for its own.
    flash = b"".join(pages.get(a, b"\xff" * _PAGE_BYTES) for a in range(FLASH_ADDRESS, start, 256))
    flash += filesystem_image(board, board_files(board) | files)
    count = len(flash) // _PAGE_BYTES
    return b"".join(
        _RECORD.pack(
            *_MAGIC[:2],
            _HAS_FAMILY,
            FLASH_ADDRESS + _PAGE_BYTES * number,
            _PAGE_BYTES,
            number,
            count,
            _RP2040_FAMILY,
            flash[_PAGE_BYTES * number : _PAGE_BYTES * (number + 1)],
            _MAGIC[2],
        )
        for number in range(count)
    )
