# Gives the server its turns beside a user's own program, from a timer, and shares the terminal
# with that program.
import io
import os
import time

from machine import Timer

from .viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .pico import Pico
    from .server import Server

_IDLE_PERIOD_MS = const(40)
_HOST_PERIOD_MS = const(5)
_HOST_GONE_MS = const(3000)
_MOST_POLLS = const(8)  # in one turn
_MOST_UNREAD_BYTES = const(400)  # MicroPython's input buffer holds 512


class _Terminal(io.IOBase):
    # A soft reset frees the heap but leaves DMA writing into it, and runs no Python to say so.
    # It does print a line first, which a duplicate terminal gets to see. It can also add input.
    def __init__(self, server: "Server") -> None:
        self._control = server.control
        self._input = io.BytesIO()
        self._inner = os.dupterm(self)

    def write(self, data: bytes) -> int:
        # Interrupt handlers print too, and they cannot allocate.
        if len(data) >= 16 and data[0] == 77 and bytes(data[:16]) == b"MPY: soft reboot":
            self._control.stop("stopped by a soft reset")
        return self._inner.write(data) if self._inner else len(data)

    def readinto(self, buffer: bytearray) -> "int | None":
        return self._input.readinto(buffer) or (self._inner and self._inner.readinto(buffer))

    def ioctl(self, request: int, argument: int) -> int:
        return 0

    def give_back(self, data: bytes) -> None:
        self._input = io.BytesIO(data)
        os.dupterm_notify(None)

    def remove(self) -> None:
        current = os.dupterm(self._inner)
        if current is not self:
            os.dupterm(current)


class Turns:
    # The user's calls go inside `with`, so that no request can change the engine under them.
    def __init__(self, server: "Server", pico: "Pico", link: bool) -> None:
        self._server, self._pico = server, pico
        server.link.receive = self._receive if link else lambda _: b""
        self._terminal = _Terminal(server)
        self._timer = Timer()
        self._callback = self._on_timer
        self._busy = self._stopped = self._was_waiting = self._has_host = self._got_data = False
        self._heard_ms = self._due_ms = time.ticks_ms()

    def __enter__(self) -> None:
        self._busy = True

    def __exit__(self, error: object, *_: object) -> None:
        self._busy = False
        if not error and time.ticks_diff(time.ticks_ms(), self._due_ms) >= 0:
            self._turn()  # the timer came while the call was busy, or its callback was lost

    def stop(self) -> None:
        if not self._stopped:
            self._stopped = True
            self._timer.deinit()
            self._terminal.remove()

    def _on_timer(self, _: object) -> None:
        try:
            return self._turn()
        except KeyboardInterrupt:
            pass
        # MicroPython would only print it here, so the program gets a Ctrl-C of its own. This comes
        # last, since any jump after it would raise that here too.
        return self._terminal.give_back(b"\3")

    def _turn(self) -> None:
        if self._busy or self._stopped:
            return
        self._busy = True
        try:
            for _ in range(_MOST_POLLS):
                self._got_data = False
                self._server.poll(0)
                if not self._got_data:
                    break
        finally:
            # One shot at a time, since waiting callbacks would crowd out the program's own.
            period_ms = _HOST_PERIOD_MS if self._has_host else _IDLE_PERIOD_MS
            self._due_ms = time.ticks_add(time.ticks_ms(), period_ms)
            self._busy = False
            self._timer.init(mode=Timer.ONE_SHOT, period=period_ms, callback=self._callback)

    def _receive(self, _: int) -> bytes:
        if self._has_host:
            data = self._pico.receive(0)
            self._has_host = time.ticks_diff(time.ticks_ms(), self._heard_ms) < _HOST_GONE_MS
        else:
            data = self._from_a_new_host()
        if data:
            self._has_host = self._got_data = True
            self._heard_ms = time.ticks_ms()
        return data

    def _from_a_new_host(self) -> bytes:
        # Input belongs to the program, unless it has been left unread and has a host's line in it.
        was_waiting, self._was_waiting = self._was_waiting, self._pico.has_input()
        if not (was_waiting and self._was_waiting):
            return b""
        data = b""
        while len(data) < 2048 and self._pico.has_input():
            data += self._pico.receive(0)
        for line in data.replace(b"\r", b"\n").split(b"\n"):
            if line[:1] == b"#" and line[9:10] == b" " and not line[1:9].strip(b"0123456789abcdef"):
                return data[data.find(line) :]
        self._terminal.give_back(data[-_MOST_UNREAD_BYTES:])
        return b""
