# Lines of text to and from the host. A program's line is "#CRC TAG text", where the CRC-32 covers
# all that follows it and the reply repeats the tag. To the MicroPython prompt that is a comment.
# A line without the "#" was typed by a person.
from binascii import crc32

from .viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hardware import Hardware

PROTOCOL = const(1)
MAX_LINE_BYTES = const(1536)
NO_TAG = "-"  # on a line that answers no request


def seal(tag: str, text: str) -> bytes:
    body = (tag + " " + text).encode()
    return ("#%08x " % crc32(body)).encode() + body + b"\n"


def unseal(line: bytes) -> "list[str] | None":
    # Returns [tag, text], or None if the line is damaged.
    body = line[10:]
    if line[:10] != ("#%08x " % crc32(body)).encode() or b" " not in body:
        return None
    return body.decode().split(" ", 1)


class Link:
    def __init__(self, hardware: "Hardware") -> None:
        self._hardware = hardware
        self._line = bytearray(MAX_LINE_BYTES)
        self._length = 0
        self._too_long = False

    def read_line(self) -> "bytes | None":
        # Never waits. An over-long line comes back as a damaged one.
        self._length = length = self._hardware.receive(self._line, self._length)
        if length and self._line[length - 1] in (10, 13):
            line = b"#" if self._too_long else bytes(memoryview(self._line)[: length - 1])
            self._length, self._too_long = 0, False
            return line
        if length == MAX_LINE_BYTES:
            self._length, self._too_long = 0, True
        return None
