# Live control: which config runs, and every change to that. Pins are safe whenever none does.
import json
from binascii import crc32

from . import kernel, program, store
from .engine import Engine
from .program import Refused
from .viper import collect, const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .hardware import Hardware

_COUNTER_MASK = const((1 << 30) - 1)


def load(file: "bytes | bytearray") -> Engine:
    collect()  # so that the tables are not scattered among garbage
    try:
        taught = json.loads(bytes(store.part(file, store.TAUGHT)))
        return Engine(store.part(file, store.PROGRAM), taught)
    except (ValueError, LookupError, TypeError, AttributeError):
        # The JSON parts have no checks of their own: they never become addresses.
        raise Refused("the program is damaged")


class Controller:
    def __init__(self, hardware: "Hardware", attended: bool) -> None:
        self.hardware = hardware
        self.engine: Engine | None = None
        self.problem = "not started"  # why nothing runs
        self._attended = attended
        self._header = b""
        self._checksum = 0
        self._seen: dict[str, int] = {}
        self._totals: dict[str, int] = {}

    def stored(self) -> bytes:
        file = self.hardware.read_store()
        if file is None:
            raise Refused("no config is stored; use `receptron push`")
        return file

    def about(self) -> "Any":
        return program.about(store.part(self.stored(), store.PROGRAM))

    def live(self) -> Engine:
        self.supervise()
        if not self.engine:
            raise Refused("the board is not running: " + self.problem)
        return self.engine

    def checksum(self) -> "int | None":
        return self._checksum if self.engine else None

    def expect(self, checksum: int) -> Engine:
        # Slots and words mean something only in the program that the host has in mind.
        engine = self.live()
        if checksum != self._checksum:
            raise Refused("the board's config has changed")
        return engine

    def start(self) -> None:
        # Runs the stored config, or leaves the reason in `problem`.
        self.stop("not started")
        try:
            file = self.stored()
            engine = load(file)
            self.hardware.check(engine)
            self._run(engine, file)
        except Refused as error:
            self.stop(error.args[0])
        except MemoryError:
            self.stop("the config does not fit in the board's free memory")

    def _run(self, engine: Engine, file: "bytes | bytearray") -> None:
        self.hardware.hold_safe(engine)
        self._header = store.header(file)
        self._checksum = crc32(store.part(file, store.PROGRAM))
        self._seen, self._totals = {}, {}
        self.engine, self.problem = engine, ""
        self.hardware.start(engine, self._checksum, self._attended)

    def stop(self, reason: str) -> None:
        self.hardware.stop()
        self.engine, self.problem = None, reason

    def install(self, file: "bytes | bytearray") -> "dict[str, Any]":
        # Every check comes before the first change, so a refusal leaves the old config running.
        store.part(file, store.TEXT)
        self.supervise()
        if self.engine and store.header(file) == self._header and self._is_stored(file):
            return {"changed": False}
        was_running = bool(self.engine)
        try:
            try:
                worst_ns, engine = self._try(file)
            except MemoryError:
                # It may still fit once the old one is out of the way.
                self.stop("not started")
                worst_ns, engine = self._try(file)
            self.stop("not started")
            self.hardware.hold_safe(engine)
            self._save([memoryview(file)])
        except (Refused, MemoryError):
            if was_running and not self.engine:
                self.start()
            raise
        self._run(engine, file)
        return {"changed": True, "worst_frame_ns": worst_ns}

    def _is_stored(self, file: "bytes | bytearray") -> bool:
        return all(
            self.hardware.read_store(at, 1024) == file[at : at + 1024]
            for at in range(0, len(file), 1024)
        )

    def _try(self, file: "bytes | bytearray") -> "tuple[int, Engine]":
        engine = load(file)
        self.hardware.check(engine)
        worst_ns = self.hardware.check_speed(engine)
        del engine
        return worst_ns, load(file)

    def _save(self, parts: "list[bytes | memoryview]") -> None:
        try:
            self.hardware.write_store(parts)
        except OSError as error:
            raise Refused("the config could not be saved (%s); is the flash full?" % error)

    def taught(self) -> "list[Any]":
        boxes: list[Any] = json.loads(bytes(store.part(self.stored(), store.TAUGHT)))
        return boxes

    def save_taught(self, boxes: "list[Any]") -> None:
        file = self.stored()
        text, code = store.part(file, store.TEXT), store.part(file, store.PROGRAM)
        was_running = bool(self.engine)
        self.stop(self.problem or "not started")
        try:
            self._save(store.pack(text, json.dumps(boxes).encode(), code))
        finally:
            del file, text, code
            if was_running:
                self.start()

    def supervise(self) -> None:
        fault = self.hardware.fault()
        if fault:
            self.counters()
            self.stop(fault)

    def counters(self) -> "dict[str, int]":
        # The interrupt's counters wrap within two hours at full rate; these totals never do.
        for name, count in self.hardware.counters().items():
            more = count - self._seen.get(name, 0) & _COUNTER_MASK
            self._seen[name] = count
            self._totals[name] = self._totals.get(name, 0) + more
        return self._totals

    def feed(self, codes: "dict[int, int]") -> None:
        # By slot. They all land in the same frame.
        engine = self.live()
        sampling = engine.sampling
        for slot, code in codes.items():
            if not (sampling.first_fed <= slot < sampling.width and 0 <= code <= program.MISSING):
                raise Refused("that does not fit the running config's fed inputs")

        def store_all() -> None:
            for slot in codes:
                engine.set_slot(slot, codes[slot])

        self.hardware.atomically(store_all)

    def await_frame(self) -> None:
        before = self.counters().get("frames")
        while self.live() and self.counters().get("frames") == before:
            self.hardware.idle()

    def snapshot(self) -> "Any":
        # All the words, as one frame left them.
        words = self.live().words
        copy = words[:]

        def take() -> None:
            copy[:] = words

        self.hardware.atomically(take)
        return copy

    def hold_outputs_safe(self, held: bool) -> None:
        engine = self.live()
        engine.words[kernel.ACTIVE] = 0 if held else engine.all_outputs
        engine.words[kernel.DIRTY] |= kernel.FOR_LOGIC

    def reset_latches(self, outputs: int) -> None:
        engine = self.live()
        engine.words[kernel.UNLATCH] = outputs & engine.all_outputs
        engine.words[kernel.DIRTY] |= kernel.FOR_LOGIC

    def status(self) -> "dict[str, Any]":
        self.supervise()
        facts = {"board": self.hardware.name, "problem": self.problem, "checksum": self.checksum()}
        facts.update(self.counters())
        facts.update(self.hardware.describe())
        return facts
