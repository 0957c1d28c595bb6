# Gives a config that is about to start its event log. A config that has run before keeps its own.
import os

from .engine import load_30
from .events import ENTRY_BYTES, Log
from .layout import (
    IS_LOGGED,
    MAX_LOG_ENTRIES,
    NEW_CLOCK,
    PENDING_CHANGES,
    POWER_UP,
    PUSH,
    RESTART,
    SLOTS,
    STARTED,
    WATCHDOG,
    Change,
    Changes,
    Word,
)
from .program import check
from .viper import Memory, signed, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .controller import Controller
    from .engine import Engine


def _new_log(control: "Controller", engine: "Engine", note: "Any") -> Log:
    log = Log()
    log.control, log.memory, log.code_words = control, Memory(), (note["slots"] + 1) // 2
    check(0 < note["entries"] <= MAX_LOG_ENTRIES and note["slots"] <= SLOTS)
    check(engine.sampling.width <= note["slots"])
    log.identity = [control.checksum() or 0, int.from_bytes(os.urandom(3), "big")]
    log.ring = bytearray(note["entries"] * (ENTRY_BYTES + 4 * log.code_words))
    log.queue = queue = zeros(Changes.CELLS + PENDING_CHANGES * (Change.CELLS + log.code_words))
    queue[Changes.ENTRIES] = log.memory.keep(queue) + 4 * Changes.CELLS
    queue[Changes.ENTRY_BYTES] = 4 * (Change.CELLS + log.code_words)
    queue[Changes.CODE_WORDS], queue[Changes.OUTPUTS] = log.code_words, engine.all_outputs
    queue[Changes.CLOCK_US] = signed(control.hardware.clock_us)
    log.watched, log.on_us = note["watched"], [0] * len(engine.pin_bits)
    return log


def attach(control: "Controller", engine: "Engine", note: "Any", is_pushed: bool) -> bool:
    # Returns whether there was the memory.
    try:
        _attach(control, engine, note, is_pushed)
    except MemoryError:
        return False
    return True


def _attach(control: "Controller", engine: "Engine", note: "Any", is_pushed: bool) -> None:
    hardware, words, log = control.hardware, engine.words, control.log
    cause = WATCHDOG if hardware.has_hung else POWER_UP
    cause = PUSH if is_pushed else RESTART if log or control.is_restarted else cause
    cause += 0 if log and (log.file or not note["keep"]) else NEW_CLOCK
    if not log or log.identity[0] != control.checksum():
        control.log = log = None  # for its memory
        log = _new_log(control, engine, note)
        if note["keep"]:
            from .log_file import LogFile

            log.file = LogFile(log)
    queue, log.words = log.queue, words
    log.settled_us = hardware.uptime_us() + 1000 * note["settling_ms"]
    log.changes = log.faults = log.seen = queue[Changes.HEAD] = queue[Changes.TAIL] = 0
    log.looked_us, queue[Changes.WAS_ON] = load_30(hardware.clock_us, 0), words[Word.ON]
    queue[Changes.HAS_MORE_WHEN_FULL] = words[Word.HAS_MORE] | IS_LOGGED * note["has_time"]
    log.add(STARTED, cause, log.now(0, words[Word.ON]))
    words[Word.LOG] = queue[Changes.ENTRIES] - 4 * Changes.CELLS
    words[Word.HAS_MORE] |= IS_LOGGED
    control.log = control.services["log"] = log
