# Lines of text to and from the host. A program's line is "#CRC TAG text", where the CRC-32 covers
# all that follows it and the reply repeats the tag. To the MicroPython prompt that is a comment.
# A line without the "#" was typed by a person.
from binascii import crc32

from .viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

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
        self.receive: Callable[[int], bytes] = hardware.receive
        self._pending = b""

    def read_line(self, wait_ms: int) -> "bytes | None":
        if b"\n" not in self._pending:
            self._pending += self.receive(wait_ms).replace(b"\r", b"\n")
        end = self._pending.find(b"\n")
        if end >= 0:
            line, self._pending = self._pending[:end], self._pending[end + 1 :]
            return line
        if len(self._pending) > MAX_LINE_BYTES:
            self.drop_line()
        return None

    def drop_line(self) -> None:
        self._pending = b"#?"  # whatever follows, this line is now a damaged one
