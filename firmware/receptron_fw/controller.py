# Live control: which config runs. Pins are safe whenever none does.
from . import store
from .layout import COUNTER_MASK, FOR_OUTPUTS, MISSING, Word
from .program import NO_MEMORY, Refused, refusal
from .viper import unload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .engine import Engine
    from .hardware import Hardware
    from .taught import Taught


def unload_tools() -> None:
    # The code that loads, times and installs configs takes more memory than most configs do.
    unload("installer", "loader", "lookups", "tables", "reader", "stopwatch", "pace", "taught")
    unload("linker", "native", "capture_setup")


class Controller:
    def __init__(self, hardware: "Hardware", attended: bool) -> None:
        self.hardware = hardware
        self.engine: Engine | None = None
        self.problem = "not started"  # why nothing runs
        self._problem_code = "not-running"
        self._attended = attended
        self._checksum = 0
        self._seen: dict[str, int] = {}
        self._totals: dict[str, int] = {}

    def stored(self) -> store.File:
        # Its program is whole, and is the one that runs, if any does.
        if self.hardware.read_store(0, 1) is None:
            raise refusal("no-config", "no config is stored; use `receptron push`")
        file = store.File(self.hardware.read_store).checked(store.PROGRAM)
        if self.engine and file.parts[store.PROGRAM][1] != self._checksum:
            raise Refused("the stored config is not the running one; use `receptron restart`")
        return file

    def live(self) -> "Engine":
        self.supervise()
        if not self.engine:
            raise refusal("not-running", "the board is not running: " + self.problem)
        return self.engine

    def require_running(self) -> None:
        if not self.engine:
            raise refusal(
                "saved-but-stopped", "that was saved, but the board has stopped: " + self.problem
            )

    def checksum(self) -> "int | None":
        return self._checksum if self.engine else None

    def expect(self, checksum: int) -> "Engine":
        # Slots and words mean something only in the program that the host has in mind.
        engine = self.live()
        if checksum != self._checksum:
            raise refusal("config-changed", "the board's config has changed")
        return engine

    def load(self, file: store.File, taught: "Taught | None" = None) -> "Engine":
        from .loader import load

        return load(file, False if self.hardware.has_spare_memory else None, taught)

    def start(self) -> None:
        # Runs the stored config, or leaves the reason in `problem`.
        self.stop("not started")
        try:
            file = self.stored().checked(store.TAUGHT)
            engine = self.load(file)
            self.hardware.check(engine)
            self.run(engine, file)
        except Refused as error:
            self.stop(error.args[0], error.code)
        except MemoryError:
            self.stop(NO_MEMORY, "no-memory")
        unload_tools()

    def run(self, engine: "Engine", file: store.File) -> None:
        # In place of whatever runs now. If it cannot, the reason is left in `problem`.
        self.stop("")
        self._checksum = file.parts[store.PROGRAM][1]
        self._seen, self._totals = {}, {}
        self.engine = engine
        try:
            self.hardware.hold_safe(engine)
            from .loader import resume

            resume(engine, self.hardware.kept_address, self._checksum)
            self.hardware.start(engine, self._attended)
        except Refused as error:
            self.stop(error.args[0], error.code)
        except MemoryError:
            self.stop(NO_MEMORY, "no-memory")
        except (OSError, ValueError) as error:
            self.stop("a DMA channel or a PIO state machine is not free (%s)" % error)

    def stop(self, reason: str, code: str = "not-running") -> None:
        self.hardware.stop()
        if self.engine:
            self.engine.memory.release()
        self.engine, self.problem, self._problem_code = None, reason, code

    def supervise(self) -> None:
        fault = self.hardware.fault()
        if fault:
            self.counters()
            self.stop(fault)

    def counters(self) -> "dict[str, int]":
        # The interrupt's counters wrap within two hours at full rate; these totals never do.
        for name, count in self.hardware.counters().items():
            more = count - self._seen.get(name, 0) & COUNTER_MASK
            self._seen[name] = count
            self._totals[name] = self._totals.get(name, 0) + more
        return self._totals

    def feed(self, codes: "dict[int, int]") -> None:
        # By slot. They all land in the same frame.
        engine = self.live()
        sampling = engine.sampling
        for slot, code in codes.items():
            if not (sampling.first_fed <= slot < sampling.width and 0 <= code <= MISSING):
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
        engine.words[Word.ACTIVE] = 0 if held else engine.all_outputs
        engine.words[Word.DIRTY] |= FOR_OUTPUTS

    def reset_latches(self, outputs: int) -> int:
        # Returns those of them that are still latched a frame later.
        words = self.live().words
        words[Word.UNLATCH] = outputs & words[Word.LATCHES]
        words[Word.DIRTY] |= FOR_OUTPUTS
        self.await_frame()
        return words[Word.LATCHED] & outputs

    def status(self) -> "dict[str, Any]":
        self.supervise()
        facts = {"board": self.hardware.name, "problem": self.problem, "checksum": self.checksum()}
        facts["problem_code"] = self._problem_code if self.problem else ""
        facts.update(self.counters())
        facts.update(self.hardware.describe())
        return facts
