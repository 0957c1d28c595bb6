# The event log: a ring of entries, and how long each output has been on. The kernel leaves changes
# in a short queue, and the foreground moves them here. log_setup.py makes a log, and log_file.py
# keeps it in flash.
import struct

from .engine import load_30
from .layout import (
    CHANGED,
    CHANGED_IN_LESSON,
    COUNTER_MASK,
    IS_LOGGED,
    PENDING_CHANGES,
    STARTED,
    STOPPED,
    Change,
    Changes,
    Word,
)
from .viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from typing import Any

    from .controller import Controller
    from .log_file import LogFile
    from .viper import Memory

ENTRY = "<QBHiHI"  # time in us, kind, outputs, Word.WANT, faults and a detail; the codes follow
ENTRY_BYTES = const(21)
_BURST_ENTRIES = const(16)
_BURST_GAP_US = const(1_000_000)  # changes that are further apart are not in one burst
_LOOK_US = const(100_000)


class Log:
    control: "Controller"
    memory: "Memory"
    words: "array[int]"  # the engine's
    queue: "array[int]"  # a `Changes`, and then its entries
    ring: bytearray
    code_words: int
    identity: "list[int]"  # the program's checksum, and a random number
    watched: "list[list[int]]"  # for each input that can have a fault: bit, slot and valid codes
    on_us: "list[int]"  # by output. The time at which it last switched on is taken off, while on
    settled_us: int  # until then, an input that has had no value yet has no fault
    file: "LogFile | None" = None
    first = count = 0  # the numbers of its first entry, and of its next
    on = faults = seen = changes = looked_us = last_us = 0
    burst = ups = downs = 0  # its length, and the outputs and faults that have gone on and off
    skipped = -1  # by the last entry, if later changes may take its place
    is_exact = True
    reason = ""  # for the last stop

    def tick(self) -> int:
        words, queue, hardware = self.words, self.queue, self.control.hardware
        changes = words[Word.CHANGES]
        if changes != self.changes:
            head, tail = queue[Changes.HEAD], queue[Changes.TAIL]
            for number in range(tail, tail + (head - tail) % (2 * PENDING_CHANGES)):
                at = Changes.CELLS + number % PENDING_CHANGES * (Change.CELLS + self.code_words)
                self._note(queue[at : at + Change.CELLS + self.code_words])
            if 0 < changes - self.changes & COUNTER_MASK < 1 << 29:
                self._note(self.now(changes, words[Word.ON]))  # the queue was full
            queue[Changes.TAIL] = head
            words[Word.HAS_MORE] |= IS_LOGGED
        elif self.watched:
            # A fault that changes no output's state has to be looked for.
            now_us = load_30(hardware.clock_us, 0)
            if now_us - self.looked_us & COUNTER_MASK >= _LOOK_US:
                self.looked_us, now = now_us, self.now(changes, self.on)
                if words[Word.CHANGES] == changes:
                    self._note(now)
        if self.file:
            self.file.tick()
        return 10

    def now(self, changes: int, on: int) -> "array[int]":
        # A `Change` of the latest frame.
        words, hardware = self.words, self.control.hardware
        hardware.show_latest()
        change = words[Word.FRAME - Change.CELLS : Word.FRAME + self.code_words]
        change[Change.NUMBER], change[Change.TIME_US] = changes, load_30(hardware.clock_us, 0)
        change[Change.ON], change[Change.WANT] = on, words[Word.WANT]
        change[Change.ACTIVE] = words[Word.ACTIVE]
        return change

    def _note(self, change: "array[int]") -> None:
        skipped = max(0, (change[Change.NUMBER] - self.changes & COUNTER_MASK) - 1)
        self.changes, faults = change[Change.NUMBER], 0
        now_us = self.control.hardware.uptime_us()
        time_us = now_us - (now_us - change[Change.TIME_US] & COUNTER_MASK)
        for bit, slot, lowest, highest in self.watched:
            if lowest <= change[Change.CELLS + (slot >> 1)] >> 16 * (slot & 1) & 0xFFFF <= highest:
                self.seen |= bit
            elif self.seen & bit or time_us > self.settled_us:
                faults |= bit
        state = faults << 16 | change[Change.ON] & 0xFFFF
        moved = state ^ (self.faults << 16 | self.on)
        if not (moved or skipped):
            return
        self.is_exact &= not skipped
        if time_us - self.last_us > _BURST_GAP_US:
            self.burst = self.ups = self.downs = 0
        # A burst keeps its first entries, the first of each kind of change, and its latest.
        is_new = self.burst < _BURST_ENTRIES or moved & (state & ~self.ups | ~state & ~self.downs)
        self.ups, self.downs = self.ups | moved & state, self.downs | moved & ~state
        self.burst, self.last_us, self.faults = self.burst + 1, time_us, faults
        if not is_new and self.skipped >= 0:
            self.count, skipped = self.count - 1, skipped + self.skipped + 1
        self.add(CHANGED if change[Change.ACTIVE] else CHANGED_IN_LESSON, skipped, change, time_us)
        self.skipped = -1 if is_new else skipped

    def add(self, kind: int, detail: int, change: "array[int]", time_us: int = 0) -> None:
        time_us, on = time_us or self.control.hardware.uptime_us(), change[Change.ON] & 0xFFFF
        for number in range(len(self.on_us)):
            if (on ^ self.on) >> number & 1:
                self.on_us[number] += -time_us if on >> number & 1 else time_us
                if kind == STARTED or kind == STOPPED:  # the kernel counts the others
                    self.queue[Changes.COUNTS + number] += on >> number & 1
        size = ENTRY_BYTES + 4 * self.code_words
        at = self.count * size % len(self.ring)
        fields = time_us, kind, on, change[Change.WANT], self.faults, min(detail, 0xFFFFFFFF)
        self.ring[at : at + size] = struct.pack(ENTRY, *fields) + bytes(change[Change.CELLS :])
        self.count, self.on, self.skipped = self.count + 1, on, -1

    def facts(self) -> "dict[str, Any]":
        return {}

    def stop(self) -> None:
        file, self.file, self.reason = self.file, None, self.control.problem
        try:
            self.tick()
            self.add(STOPPED, 0, self.now(0, self.words[Word.SAFE]))
        except MemoryError:
            pass
        self.file = file
        # With no reason, the next config is stored already, so the file must have this one's notes.
        if file and (self.reason or not file.problem):
            file.save(not self.reason)
