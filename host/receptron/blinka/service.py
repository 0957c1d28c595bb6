"""`receptron serve`: the firmware's server on a Linux board, from start-up to the way out."""

import fcntl
import gc
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from receptron_fw import loader
from receptron_fw.program import Refused
from receptron_fw.sensors.sensor import UNREAD
from receptron_fw.server import Server

from ..compiler import compile_plan
from ..compiler.stored import Stored, in_memory
from ..control import deploy
from ..devices.client import Device
from ..devices.wire import Wire
from ..errors import ConfigError, DeviceError, UserError
from ..image.drivers import own_folder
from ..plan import Plan
from .descriptions import LinuxBoard
from .hardware import BlinkaHardware, Quit
from .pacer import Clock
from .wiring import wire_up

# Left alone, each of these would end or freeze the process with its outputs as they were.
_SIGNALS = ("TERM", "INT", "HUP", "QUIT", "TSTP", "USR1", "USR2", "ALRM", "XCPU")
_WATCH_S = 0.1


class Service:
    """One board under the firmware's control. Until it is given a wire, it is its own `Port`."""

    patience = 1.0

    def __init__(
        self, plan: Plan, board: LinuxBoard, store: Path, clock: Clock | None = None
    ) -> None:
        """Refuses what the board cannot do, and opens no pin yet."""
        self._plan = plan
        if plan.sensors and own_folder(plan) not in sys.path:
            sys.path.insert(0, own_folder(plan))
        self._engine = loader.load(in_memory(compile_plan(plan).file()))
        with self._blaming_config():
            self.wiring = wire_up(self._engine, board)
        self.hardware = BlinkaHardware(board, store, clock)
        self.server = Server(self.hardware)
        self.name = f"the {self.hardware.name}"
        self._news = ""
        self._faulty: set[str] = set()
        self._stopped_ns: int | None = None

    @contextmanager
    def _blaming_config(self) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            raise ConfigError("", refusal.args[0], self._plan.config.file) from None

    def start(self, discard_taught: bool = False, discard_settings: bool = False) -> deploy.Pushed:
        """Outputs first, so that they are safe even if the converter is missing."""
        try:
            self.hardware.hold_safe(self._engine)
            self.hardware.check(self._engine)
        except Refused as refusal:
            raise DeviceError(refusal.args[0]) from None
        try:
            device, plan = Device(self), self._plan
            stored = None if discard_taught else device.stored()
            with suppress(DeviceError):  # the push says what is damaged
                # Starting again is not a push: what was taught or forgotten since then stands.
                if stored and stored.text == plan.config.text:
                    plan = plan.with_taught(stored.taught)
            return deploy.push(plan, device, discard_taught, discard_settings)
        except ConfigError as error:
            error.problem = str(error.__cause__ or error.problem)  # no old config runs on here
            raise
        except DeviceError as error:
            raise DeviceError(
                f"{error}. With no CONFIG, `receptron serve` runs the old one again"
            ) from None

    def turn(self, say: Callable[[str], None], retry_s: float | None = None) -> None:
        """One turn of the server's loop. Says when control stops or resumes."""
        self.server.poll()
        control, now_ns = self.server.control, self.hardware.clock.now_ns()
        if not control.problem:
            self._stopped_ns = None
        elif self._stopped_ns is None:
            self._stopped_ns = now_ns
        elif retry_s is not None and now_ns - self._stopped_ns >= retry_s * 1e9:
            self._stopped_ns = None
            control.start()
        news = control.problem and f"Stopped: {control.problem}. {self.outputs_in_words()}"
        sensors = control.services.get("sensors")
        for name, problem in (sensors.facts()["sensors"] if sensors else {}).items():
            if problem != UNREAD and bool(problem) != (name in self._faulty):
                self._faulty ^= {name}
                say(f"The sensor {name} " + (f"has a fault: {problem}" if problem else "is back"))
        # A start is not news until it has decided a frame, or each retry would be reported.
        if news != self._news and (news or self.hardware.frame_count):
            self._news = news
            advice = "`receptron restart` resumes" if retry_s is None else "trying again soon"
            say(f"{news}; {advice}" if news else "Running again")

    def outputs_in_words(self) -> str:
        if stuck := self.hardware.stuck_outputs:
            return f"{', '.join(stuck)} COULD NOT BE MADE SAFE: switch the load off by hand"
        return "The outputs are safe"

    def write(self, data: bytes) -> None:
        self.hardware.from_host += data
        while self.hardware.from_host:
            self.server.poll()

    def read(self, timeout_s: float) -> bytes:
        if not self.hardware.to_host:
            self.server.poll()
        data = bytes(self.hardware.to_host)
        self.hardware.to_host.clear()
        return data

    def close(self) -> None:
        """Control goes on, as on a board whose port is closed."""


def stored_plan(store: Path) -> Plan:
    if not store.is_file():
        raise UserError("this board has not run a config yet; name one")
    return deploy.stored_plan(Stored(store.read_bytes()))


def serve(
    plan: Plan,
    board: LinuxBoard,
    store: Path,
    announce: Callable[[str], None],
    say: Callable[[str], None],
    discard_taught: bool = False,
    retry_s: float | None = None,
    discard_settings: bool = False,
) -> None:
    """Runs until a signal comes. `announce` gets the port's name. Call it from the main thread."""

    def tell(message: str) -> None:
        with suppress(OSError):  # the terminal may have gone, and control must not depend on it
            say(message)

    with ExitStack() as stack:
        stack.enter_context(_alone(store))
        service = Service(plan, board, store)
        hardware = service.hardware
        # The firmware collects garbage at each load. This keeps that from costing live frames.
        gc.freeze()
        stack.callback(gc.unfreeze)
        stack.enter_context(_guarded(service))
        with suppress(Quit):
            pushed = service.start(discard_taught, discard_settings)
            hardware.wire = wire = Wire(None)
            shortcut = stack.enter_context(_linked(store.with_suffix(".port"), wire.name))
            kept = f"; taught boxes kept: {pushed.taught_count}" if pushed.taught_count else ""
            rate = f"{plan.timing.rate_hz:,.6g} frames a second"
            tell(f"{plan.config.file} is running on {service.name} at {rate}{kept}")
            tell("\n".join(f"  {line}" for line in service.wiring.words) or "  it has no pins")
            tell(f"In another terminal: receptron status --device {shortcut}")
            announce(wire.name)
            while True:
                service.turn(tell, retry_s)
    counts = service.server.control.counters()
    tell(
        f"Stopped after {counts.get('frames', 0):,} frames, and {counts.get('lost', 0):,} "
        f"missed. {service.outputs_in_words()}"
    )


@contextmanager
def _guarded(service: Service) -> Iterator[None]:
    """However the block ends, or if it hangs, the outputs go safe."""
    hardware, done = service.hardware, threading.Event()

    def quit_soon(*_: object) -> None:
        hardware.quitting = True

    def watch() -> None:
        while not done.wait(_WATCH_S):
            hardware.watch()

    numbers = [signal.Signals[f"SIG{name}"] for name in _SIGNALS]
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        numbers.remove(signal.SIGHUP)  # nohup asks to outlive the terminal
    before = {number: signal.signal(number, quit_soon) for number in numbers}
    try:
        threading.Thread(target=watch, name="watchdog", daemon=True).start()
        yield
    finally:
        hardware.fail("stopped")
        service.server.control.supervise()
        done.set()
        for number, handler in before.items():
            signal.signal(number, handler)
        if hardware.stuck_outputs:
            raise DeviceError(service.outputs_in_words())


@contextmanager
def _alone(store: Path) -> Iterator[None]:
    store.parent.mkdir(parents=True, exist_ok=True)
    with store.with_name(f"{store.name}.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise DeviceError(
                "another `receptron serve` has this board; stop it, or send it the config with "
                f"`receptron push --device {store.with_suffix('.port')}`"
            ) from None
        yield


@contextmanager
def _linked(shortcut: Path, port: str) -> Iterator[Path]:
    """A name for the port that stays the same from run to run."""
    if shortcut.is_symlink():
        shortcut.unlink()
    shortcut.symlink_to(port)
    try:
        yield shortcut
    finally:
        shortcut.unlink(missing_ok=True)
