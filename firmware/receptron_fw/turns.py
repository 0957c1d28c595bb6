# Gives the server its turns beside a user's own program, from a timer, and shares the terminal
# with that program.
import io
import os
import time

import micropython
from machine import Timer

from .link import NO_TAG, seal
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
# Of the stack's 7,936 bytes, the most that may be in use for any request, and for the simple ones.
_ROOMY_STACK_BYTES = const(2250)
_MOST_STACK_BYTES = const(3600)
_MOST_PUT_OFF = const(40)
# A host's first line is "#", hex digits and spaces, and then this.
_GREETING = b"#hello"
_IN_A_TAG = tuple(b"0123456789abcdef ")


class _Terminal(io.IOBase):
    # A soft reset frees the heap but leaves DMA writing into it, and runs no Python to say so.
    # It does print a line first, which a duplicate terminal gets to see. It can also add input.
    # What MicroPython calls is native code, which Ctrl-C cannot interrupt: it would remove a
    # terminal that raised an exception.
    def __init__(self, server: "Server") -> None:
        self._control = server.control
        self._input = io.BytesIO()
        self._matched = 0
        self.echoed_a_host = False
        self._inner = os.dupterm(self)

    @micropython.native
    def write(self, data: bytes) -> int:
        # Interrupt handlers print too, and they cannot allocate.
        if len(data) >= 16 and data[0] == 77 and bytes(data[:16]) == b"MPY: soft reboot":
            self._control.stop("stopped by a soft reset")
        # `input()` and the prompt echo what they read, a byte at a time.
        if len(data) == 1:
            self._note_echo(data[0])
        return self._inner.write(data) if self._inner else len(data)

    @micropython.native
    def _note_echo(self, byte: int) -> None:
        if byte == _GREETING[0]:
            self._matched = 1
        elif self._matched and byte == _GREETING[self._matched]:
            self._matched += 1
        elif self._matched > 1 or byte not in _IN_A_TAG:
            self._matched = 0
        if self._matched == len(_GREETING):
            self._matched, self.echoed_a_host = 0, True

    @micropython.native
    def readinto(self, buffer: bytearray) -> "int | None":
        return self._input.readinto(buffer) or (self._inner and self._inner.readinto(buffer))

    @micropython.native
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
        self._terminal, self._has_link = _Terminal(server), link
        self._timer = Timer()
        self._callback = self._turn
        self._put_off = 0  # turns in a row that found the stack too full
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

    def _turn(self, _: object = None) -> None:
        if self._busy or self._stopped:
            return
        self._busy = True
        interrupted = False
        try:
            polls = _MOST_POLLS if self._has_room() else 0
            # A program in `input()` would take the host's lines, so it waits until that has gone.
            is_held = polls and self._take_over_from_input()
            while polls or (is_held and self._has_host):
                self._got_data = False
                self._server.poll(_HOST_PERIOD_MS if is_held else 0)
                polls = polls - 1 if polls and self._got_data else 0
            if is_held:
                self._terminal.give_back(b"\x15")  # Ctrl-U clears what it had taken
        except KeyboardInterrupt:
            interrupted, self._has_host = True, False  # what follows Ctrl-C is for the prompt
        finally:
            # One shot at a time, since waiting callbacks would crowd out the program's own.
            period_ms = _HOST_PERIOD_MS if self._has_host or self._put_off else _IDLE_PERIOD_MS
            self._due_ms = time.ticks_add(time.ticks_ms(), period_ms)
            self._busy = False
            self._timer.init(mode=Timer.ONE_SHOT, period=period_ms, callback=self._callback)
        if interrupted:
            # MicroPython would only print it here, so the program gets a Ctrl-C of its own. This
            # comes last, since any jump after it would raise that here too.
            self._terminal.give_back(b"\3")

    def _has_room(self) -> bool:
        # A request needs much of the stack, and fails if it runs out. So a turn
        # waits for the program to return from its deeper calls, and failing that does less.
        used_bytes = micropython.stack_use()
        self._server.control.is_short_of_stack = is_short = used_bytes > _ROOMY_STACK_BYTES
        self._put_off = self._put_off + 1 if is_short else 0
        return not is_short or (self._put_off > _MOST_PUT_OFF and used_bytes <= _MOST_STACK_BYTES)

    def _take_over_from_input(self) -> bool:
        if not (self._terminal.echoed_a_host and self._has_link):
            return False
        self._terminal.echoed_a_host, self._has_host = False, True
        self._heard_ms = time.ticks_ms()
        self._pico.send(b"\n" + seal(NO_TAG, "damaged"))  # so that the host repeats its line
        return True

    def _receive(self, wait_ms: int) -> bytes:
        if self._has_host:
            data = self._pico.receive(wait_ms)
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
