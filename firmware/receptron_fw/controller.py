# Live control: which config runs. Pins are safe whenever none does.
from .layout import COUNTER_MASK, Word
from .program import NO_MEMORY, Refused, refusal
from .viper import unload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .engine import Engine
    from .events import Log
    from .hardware import Hardware, Service
    from .store import File

# The code that loads, times and installs configs takes more memory than most configs do. An engine
# keeps the steps that it uses.
_TOOLS = (
    "installer launcher loader lookups tables reader linker native stopwatch pace taught store "
    "pico_workshop capture_setup kernel stages spectra usual quick average digital settings "
    "sensors log_setup"
)


class Controller:
    is_restarted = False  # by a command
    is_short_of_stack = False  # beside a user's program that is many calls deep

    def __init__(self, hardware: "Hardware", attended: bool) -> None:
        self.hardware = hardware
        self.engine: Engine | None = None
        self.problem = "not started"  # why nothing runs
        self._problem_code = "not-running"
        self.attended = attended
        self.log: Log | None = None  # of the last config that ran
        self.services: dict[str, Service] = {}
        self._checksum = 0
        self._seen: dict[str, int] = {}
        self._totals: dict[str, int] = {}

    def stored(self) -> "File":
        # Its program is whole, and is the one that runs, if any does.
        from .store import PROGRAM, File

        if self.hardware.read_store(0, 1) is None:
            raise refusal("no-config", "no config is stored; use `receptron push`")
        file = File(self.hardware.read_store).checked(PROGRAM)
        if self.engine and file.parts[PROGRAM][1] != self._checksum:
            raise Refused("the stored config is not the running one; use `receptron restart`")
        return file

    def live(self) -> "Engine":
        self.supervise()
        if not self.engine:
            raise refusal("not-running", "the board is not running: " + self.problem)
        return self.engine

    def checksum(self) -> "int | None":
        return self._checksum if self.engine else None

    def start(self) -> None:
        # Runs the stored config, or leaves the reason in `problem`.
        self.stop("not started")
        try:
            from .launcher import run

            run(self)
        except MemoryError:
            self.stop(NO_MEMORY, "no-memory")
        self.free_memory()

    def free_memory(self) -> None:
        unload(*_TOOLS.split())
        self.hardware.close_store()

    def take_up(self, engine: "Engine", checksum: int) -> None:
        self.engine, self._checksum = engine, checksum
        self._seen, self._totals = {}, {}

    def stop(self, reason: str, code: str = "not-running") -> None:
        self.hardware.stop()
        self.problem, self._problem_code = reason, code
        while self.services:
            self.services.popitem()[1].stop()
        if self.engine:
            self.engine.memory.release()
        self.engine = None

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

    def status(self) -> "dict[str, Any]":
        self.supervise()
        facts = {"board": self.hardware.name, "problem": self.problem, "checksum": self.checksum()}
        facts["problem_code"] = self._problem_code if self.problem else ""
        facts.update(self.counters())
        if self.engine:
            facts["has_settings"] = self.engine.has_settings
            facts["late_spectra"] = self.engine.words[Word.LATE_JOBS]
        for service in self.services.values():
            facts.update(service.facts())
        facts.update(self.hardware.describe())
        return facts
