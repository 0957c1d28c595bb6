# A file on its way from the host. It is kept in memory if there is room, since writing to flash
# holds up decisions, and otherwise in a draft beside the stored file.
from .layout import MAX_STORED_BYTES
from .link import MAX_LINE_BYTES
from .program import Refused, refusal
from .store import PIECE_BYTES
from .viper import collect, const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from .hardware import Hardware

_SPARE_LINES = const(9)


def require_spare_memory() -> None:
    # Enough for the link, and for the code that installs a file or saves a lesson.
    blocks = []
    try:
        for _ in range(_SPARE_LINES):
            blocks.append(bytearray(MAX_LINE_BYTES))
    finally:
        blocks.clear()  # or a stale pointer to the list could keep them


class Upload:
    def __init__(self, hardware: "Hardware", size: int) -> None:
        if not 0 <= size <= MAX_STORED_BYTES:
            raise Refused("the config is too large")
        self._hardware, self._workshop = hardware, hardware.workshop()
        self._size, self._received = size, 0
        self._draft: BinaryIO | None = None
        self.read_once = False  # if so, memory is given back as the reader moves on
        collect()
        pieces: list[bytearray] = []
        self._pieces: list[bytearray] | None = pieces
        try:
            for _ in range(0, size, PIECE_BYTES):
                pieces.append(bytearray(PIECE_BYTES))
            require_spare_memory()
        except MemoryError:
            self._free()
            self._draft = self._workshop.open_draft()

    def _free(self) -> None:
        if self._pieces:
            self._pieces.clear()
        self._pieces = None

    def put(self, offset: int, data: bytes) -> None:
        if offset != self._received or offset + len(data) > self._size:
            raise refusal("interrupted", "the upload was interrupted")
        self._received += len(data)
        if self._draft:
            self._draft.write(data)
        rest = memoryview(data)
        while self._pieces and rest:
            number, at = divmod(offset, PIECE_BYTES)
            part = rest[: PIECE_BYTES - at]
            self._pieces[number][at : at + len(part)] = part
            offset, rest = offset + len(part), rest[len(part) :]

    def finish(self) -> None:
        if self._received < self._size:
            raise refusal("interrupted", "the upload was interrupted")
        self._close()

    def read(self, offset: int, size: int) -> "bytes | None":
        # Up to a piece's length.
        if self._pieces is None:
            return self._hardware.read_store(offset, size, True)
        number, at = divmod(offset, PIECE_BYTES)
        size, data = min(size, self._size - offset), b""
        for piece in self._pieces[number : number + 2]:
            data += memoryview(piece)[at : at + max(0, size - len(data))]
            at = 0
        if self.read_once and number:
            for earlier in range(max(0, number - 2), number):
                self._pieces[earlier] = bytearray()
        return data

    def move_to_flash(self) -> None:
        if self._pieces is not None:
            self._draft = self._workshop.open_draft()
            for offset in range(0, self._size, PIECE_BYTES):
                self._draft.write(self._pieces[offset // PIECE_BYTES][: self._size - offset])
            self._close()
            self._free()

    def _close(self) -> None:
        draft, self._draft = self._draft, None
        if draft:
            draft.close()

    def drop(self) -> None:
        self._free()
        try:
            self._close()
        except OSError:  # the flash is full, which has been reported
            pass
        self._workshop.drop_draft()
