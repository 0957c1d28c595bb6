# The stored file: a header, then the config's text, what was taught, and the program. Each part
# has its own checksum, so the text can be pulled even if the program is damaged.
import struct
from binascii import crc32

from .program import Refused
from .viper import const

FORMAT = const(1)
MAX_BYTES = const(64 * 1024)
TEXT = const(0)  # UTF-8, compressed with zlib; the board never reads it
TAUGHT = const(1)  # JSON
PROGRAM = const(2)

_MAGIC = b"RCPT"
_HEADER = "<4s7I"  # magic, format, then a length and a CRC-32 for each part
_HEADER_BYTES = const(32)


def pack(*parts: "bytes | memoryview") -> "list[bytes | memoryview]":
    fields = [value for part in parts for value in (len(part), crc32(part))]
    return [struct.pack(_HEADER, _MAGIC, FORMAT, *fields)] + list(parts)


def header(file: "bytes | bytearray") -> bytes:
    return bytes(file[:_HEADER_BYTES])


def part(file: "bytes | bytearray", which: int) -> memoryview:
    if len(file) < _HEADER_BYTES or file[:4] != _MAGIC:
        raise Refused("the config is damaged")
    fields = struct.unpack_from(_HEADER, file)
    if fields[1] != FORMAT:
        raise Refused("the config is damaged, or was stored by a later release")
    first = _HEADER_BYTES + sum(fields[2 + 2 * earlier] for earlier in range(which))
    length, checksum = fields[2 + 2 * which : 4 + 2 * which]
    if first + length > len(file):
        raise Refused("the config is damaged: it is cut short")
    view = memoryview(file)[first : first + length]
    if crc32(view) != checksum:
        raise Refused("the config is damaged: a checksum does not match")
    return view
