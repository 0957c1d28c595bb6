"""The host's end of the link: checksummed lines, repeated until they get through."""

import json
import random
import re
import time
from collections import deque
from typing import Any, Protocol

from receptron_fw.link import NO_TAG, seal, unseal

from ..errors import DeviceError

PROMPT = b">>> "  # MicroPython's

_TRIES = 12
_SILENT_TRIES = 4
_LINE_START = re.compile(rb"#[0-9a-f]{8} ")


class Port(Protocol):
    name: str
    patience: float
    """How many times slower than a real board it may be."""

    def write(self, data: bytes) -> None: ...

    def read(self, timeout_s: float) -> bytes:
        """Whatever has arrived, after waiting at most this long for something to."""

    def close(self) -> None: ...


def read_until(port: Port, pattern: bytes, most_s: float, heard: bytes = b"") -> bytes:
    """`heard` and what follows it, until `pattern` is found or the host's clock runs out."""
    deadline_s = time.monotonic() + most_s
    while not re.search(pattern, heard) and time.monotonic() < deadline_s:
        heard += port.read(0.01)
    return heard


class Refusal(DeviceError):
    """The firmware's answer was an error. docs/protocol.md lists the codes."""

    def __init__(self, text: str) -> None:
        code = re.match(r"\[([a-z-]+)\] ", text)
        super().__init__(text[code.end() :] if code else text)
        self.code = code[1] if code else "refused"


class Silence(DeviceError):
    """The firmware did not answer. `heard` is whatever else came from the port."""

    def __init__(self, message: str, heard: bytes) -> None:
        super().__init__(message)
        self.heard = heard


class Link:
    def __init__(self, port: Port) -> None:
        self.port = port
        self.notices: deque[str] = deque(maxlen=4096)
        """Lines that the board sent unasked."""
        self._pending = b""
        self._heard = b""
        # The board answers a repeated tag from memory, so a new link must not reuse the last.
        self._tag = random.SystemRandom().getrandbits(32)

    def request(self, *words: object, timeout_s: float = 2.0, tries: int = _SILENT_TRIES) -> Any:
        self._tag = self._tag + 1 & 0xFFFFFFFF
        tag = f"{self._tag:x}"
        line = seal(tag, " ".join(map(str, words)))
        self._heard = b""
        for attempt in range(_TRIES):
            # A line end first flushes whatever half a line the board is holding.
            self.port.write(b"\n" * bool(attempt) + line)
            reply = self._await(tag, timeout_s)
            if reply:
                verdict, _, rest = reply.partition(" ")
                if verdict != "ok":
                    raise Refusal(rest)
                return json.loads(rest)
            tries -= reply is None
            if not tries:
                break
        raise Silence(f"{self.port.name} does not answer; check its cable and power", self._heard)

    def listen(self, timeout_s: float) -> None:
        """Wait for notices."""
        self._take(self.port.read(timeout_s), None)

    def _await(self, tag: str, timeout_s: float) -> str | None:
        """The reply; or "" if a line was damaged on its way, and None if nothing came."""
        deadline_s = time.monotonic() + timeout_s * self.port.patience
        while data := self.port.read(timeout_s):
            reply = self._take(data, tag)
            if reply is not None:
                return reply
            if self._heard.endswith(PROMPT) or time.monotonic() > deadline_s:
                break
        return None

    def _take(self, data: bytes, tag: str | None) -> str | None:
        self._heard = (self._heard + data)[-2000:]
        *lines, self._pending = (self._pending + data)[-1 << 20 :].split(b"\n")
        reply = None
        for line in lines:
            # What came before the "#" is left over from a line that was cut short.
            starts = (match.start() for match in _LINE_START.finditer(line))
            parts = next(filter(None, (_unseal(line[at:]) for at in starts)), None)
            if parts is None:
                continue
            if parts[0] == tag and parts[1].startswith(("ok ", "error ")):
                reply = parts[1]
            elif parts == [NO_TAG, "damaged"]:
                reply = reply or ""
            elif parts[0] == NO_TAG:
                self.notices.append(parts[1])
        return reply


def _unseal(line: bytes) -> list[str] | None:
    try:
        return unseal(line.rstrip(b"\r"))
    except ValueError:
        return None
