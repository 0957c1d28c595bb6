# The stored file: a header, then the config's text, what was taught, and the program. Each part
# has its own checksum, so the text can be pulled even if the program is damaged. A file can be
# larger than the free memory, so it is only ever read in pieces.
import json
import struct
from binascii import crc32

from .layout import MAX_STORED_BYTES, Header
from .program import check, refusal
from .viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

FORMAT = const(1)
TEXT = const(0)  # UTF-8, compressed with zlib; the board never reads it
TAUGHT = const(1)  # JSON
PROGRAM = const(2)
PIECE_BYTES = const(512)

_MAGIC = b"RCPT"
_HEADER = "<4s7I"  # magic, format, then a length and a CRC-32 for each part
_HEADER_BYTES = const(32)


def measure(pieces: "Iterable[bytes]") -> "tuple[int, int]":
    # Their length and their checksum.
    length = checksum = 0
    for piece in pieces:
        length, checksum = length + len(piece), crc32(piece, checksum)
    return length, checksum


def header(*parts: "tuple[int, int]") -> bytes:
    return struct.pack(_HEADER, _MAGIC, FORMAT, *[value for part in parts for value in part])


class File:
    def __init__(self, read: "Callable[[int, int], bytes | None]") -> None:
        # `read` takes an offset and a size.
        self._read = read
        self.header = read(0, _HEADER_BYTES) or b""
        if len(self.header) < _HEADER_BYTES or self.header[:4] != _MAGIC:
            raise refusal("damaged", "the config is damaged")
        fields = struct.unpack(_HEADER, self.header)
        if fields[1] != FORMAT:
            raise refusal("damaged", "the config is damaged, or was stored by a later release")
        self.parts: list[tuple[int, int]] = [(fields[n], fields[n + 1]) for n in (2, 4, 6)]

    def read(self, part: int, offset: int, size: int = PIECE_BYTES) -> bytes:
        first = _HEADER_BYTES + sum(length for length, _ in self.parts[:part]) + offset
        size = min(size, self.parts[part][0] - offset)
        data = self._read(first, size) if size > 0 and first < MAX_STORED_BYTES else b""
        if data is None or len(data) < size:
            raise refusal("damaged", "the config is damaged: it is cut short")
        return data

    def pieces(self, part: int, offset: int = 0) -> "Iterator[bytes]":
        for at in range(offset, min(self.parts[part][0], MAX_STORED_BYTES), PIECE_BYTES):
            yield self.read(part, at)

    def checked(self, *parts: int) -> "File":
        for part in parts:
            if measure(self.pieces(part)) != self.parts[part]:
                raise refusal("damaged", "the config is damaged: a checksum does not match")
        return self

    def first_note(self, kind: str) -> "Any":
        for note in self.notes(kind):
            return note
        return None

    def notes(self, kind: str) -> "Iterator[Any]":
        # After its words, a program has lines of JSON, each of them [kind, value].
        start, words = ('["' + kind + '"').encode(), self.read(PROGRAM, 4 * (Header.LENGTH - 1), 2)
        check(len(words) == 2)
        rest = b""
        for piece in self.pieces(PROGRAM, 4 * struct.unpack("<H", words)[0]):
            lines = (rest + piece).split(b"\n")
            rest = lines.pop()
            for line in lines:
                if line.startswith(start):
                    yield json.loads(line)[1]
