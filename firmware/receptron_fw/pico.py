# The Hardware of a Pico: pins, watchdog, flash and the USB serial port. capture.py has the ADC.
import gc
import io
import json
import os
import select
import sys
import time

import machine
from machine import Pin, mem32

from . import adc_guard
from .program import Refused
from .viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO

    from .capture import Capture
    from .hardware import Tap, Workshop

_STORE = "/receptron.dat"
_DRAFT = "/receptron.dat.new"

_STALLED_MS = const(100)

# Watchdog registers, from its base. The scratch words outlive everything but a power cycle.
# Words 0 to 3 are left to the user, as machine.mem_backup().
_REASON = const(0x08)
_ARMED = const(0x1C)  # word 4, where the SDK marks a watchdog that was armed to catch a hang
_ARMED_MARK = const(0x6AB73121)
_KEPT = const(0x20)  # words 5 to 7


class Pico:
    has_spare_memory = False

    def __init__(self) -> None:
        board = self.board()
        self.name: str = board["name"]
        # One chip's "clear this pin" is the other's "set", so a mix-up must not get as far as that.
        if board["machine"] not in os.uname().machine:
            raise Refused("this firmware was installed for another chip; run `receptron flash`")
        self._watchdog = watchdog = board["chip"]["watchdog"]
        self.clock_us: int = board["chip"]["timer_raw_low"]
        self.kept_address: int = watchdog + _KEPT
        # Copying a UF2 file also ends in a timed reboot, but without the mark.
        self.has_hung = mem32[watchdog + _REASON] == 1 and mem32[watchdog + _ARMED] == _ARMED_MARK
        self.capture: Capture | None = None
        self._recorder: Tap | None = None
        self._reading: tuple[bool, BinaryIO] | None = None
        self.attended = False
        self.buttons: dict[int, Any] = {}
        self._last_ms = time.ticks_ms()
        self._line_end = io.BytesIO(b"\n")
        self._input, self._output = select.poll(), select.poll()
        self._input.register(sys.stdin, select.POLLIN)
        self._output.register(sys.stdout, select.POLLOUT)

    def board(self) -> "Any":
        with open(__file__.rsplit("/", 1)[0] + "/board.json") as file:
            return json.load(file)

    def workshop(self) -> "Workshop":
        from .pico_workshop import PicoWorkshop

        return PicoWorkshop(self, _STORE, _DRAFT)

    def stop(self) -> None:
        capture = self.capture
        if capture:
            capture.stop()
            adc_guard.ADC.taken = False
            if not self.has_hung:
                mem32[self._watchdog + _ARMED] = 0
            self.capture = None
            capture.memory.release()
        self._recorder = None

    def fault(self) -> str:
        return self.capture.fault(self.attended) if self.capture else ""

    def counters(self) -> "dict[str, int]":
        return self.capture.counters() if self.capture else {}

    def tap(self, recorder: "Tap | None", every_frames: int) -> None:
        capture, cells = self.capture, (0, 0, 0)
        if recorder:
            from .native import code_address

            cells = code_address(recorder.step), recorder.address, every_frames
        if capture:
            self.atomically(lambda: capture.tap(*cells))
        self._recorder = recorder

    def tapped(self) -> bool:
        return bool(self._recorder)

    def atomically(self, action: "Callable[[], Any]") -> "Any":
        # No small object of the action's may start a collection while decisions wait. So room is
        # made first, in a list that is freed at once, and collecting by amount is put off.
        ([0] * 64).clear()
        threshold_bytes = gc.threshold()
        gc.threshold(-1)
        interrupts = machine.disable_irq()
        try:
            self.show_latest()
            return action()
        finally:
            machine.enable_irq(interrupts)
            gc.threshold(threshold_bytes)

    def show_latest(self) -> None:
        if self.capture:
            self.capture.show_latest()

    def uptime_us(self) -> int:
        while True:
            high, low = mem32[self.clock_us - 4], mem32[self.clock_us]
            if high == mem32[self.clock_us - 4]:
                return int(high << 32 | low & 0xFFFFFFFF)

    def pressed(self, pin: int) -> bool:
        if pin not in self.buttons:
            self.buttons[pin] = Pin(pin, Pin.IN, Pin.PULL_UP)
            time.sleep_ms(1)
        return not self.buttons[pin].value()

    def light(self, on: bool) -> None:
        Pin("LED", Pin.OUT, value=on)

    def elapsed_ms(self) -> int:
        last_ms, self._last_ms = self._last_ms, time.ticks_ms()
        return int(time.ticks_diff(self._last_ms, last_ms))

    def idle(self) -> None:
        self.has_input()  # inside a timer's callback, nothing else lets USB deliver a Ctrl-C
        machine.idle()

    def keep_up(self) -> None:
        pass

    def read_store(self, offset: int, size: int, draft: bool = False) -> "bytes | None":
        # Opening a file takes longer than reading a piece, so it stays open for the next piece.
        try:
            if not (offset and self._reading and self._reading[0] == draft):
                self.close_store()
                self._reading = draft, open(_DRAFT if draft else _STORE, "rb")  # noqa: SIM115
            file = self._reading[1]
            file.seek(offset)
            return file.read(size)
        except OSError:
            return None

    def close_store(self) -> None:
        if self._reading:
            self._reading[1].close()
        self._reading = None

    def describe(self) -> "dict[str, Any]":
        gc.collect()
        return {
            "micropython": os.uname().release,
            "free_bytes": gc.mem_free(),
            "watchdog_restart": self.has_hung,
        }

    def has_input(self) -> bool:
        return bool(self._input.poll(0))

    def receive(self, wait_ms: int) -> bytes:
        # stdin has no read that returns early, and polling for each byte is ten times slower.
        # But when it runs dry it turns to the duplicate terminal, whose line end finishes the read.
        if not self._input.poll(wait_ms):
            return b""
        self._line_end.seek(0)
        previous = os.dupterm(self._line_end)
        try:
            data = sys.stdin.buffer.readline(512)
        finally:
            os.dupterm(previous)
        return data[:-1] if self._line_end.tell() else data

    def send(self, data: bytes) -> None:
        # A write that finds the buffer full stalls for half a second, so ask first.
        view = memoryview(data)
        for at in range(0, len(data), 64):
            if not self._output.poll(_STALLED_MS):
                return
            sys.stdout.buffer.write(view[at : at + 64])
