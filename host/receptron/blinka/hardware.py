"""The firmware's `Hardware` on a Linux board.

There is no interrupt. Frames are decided in `keep_up`, wherever the foreground waits, so a frame
is never cut in two and a signal never cuts a bus exchange in two.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median_low
from typing import Any

from receptron_fw.engine import Engine
from receptron_fw.layout import TOP_CODE
from receptron_fw.program import Refused, refusal
from receptron_fw.sensors.poller import Poller
from receptron_fw.stopwatch import Stopwatch

from ..devices.simulated.hardware import SoftHardware
from ..devices.wire import Wire
from .converters import Converter, open_converter
from .descriptions import Ads1115, LinuxBoard
from .pacer import Clock, Pacer
from .pins import BlinkaPins, reason, refusing
from .sensors import BlinkaPort, require_driver
from .wiring import Wiring, wire_up

STALL_NS = 2_000_000_000  # as long as a Pico's watchdog allows

_STALLED = "sampling stalled for over 2 s: a bus hung, or Linux did not run this process"
_LONGEST_WAIT_NS = 10_000_000
_WAKE_NS = 100_000  # allowed for each frame's sleep, and its turn of the server's loop
_MOST_SHARE = 0.8  # of a frame, for its readings and its decision
_ADVISED_SHARE = 0.6  # lower, so that the advice still holds when it is timed again
_TIMED_SCANS = 7


class Quit(BaseException):
    """Unwinds the foreground, from between two frames."""


class BlinkaHardware(SoftHardware):
    has_spare_memory = True

    def __init__(self, board: LinuxBoard, store: Path | None, clock: Clock | None = None) -> None:
        driver = board.converter.driver if board.converter else "analogio"
        super().__init__(board.title + f" with {driver.upper()}" * (driver != "analogio"), store)
        self.clock = clock or Clock()
        self.wire: Wire | None = None
        self.quitting = False
        self.stuck_outputs: list[str] = []
        """Those that could not be driven to their safe levels."""
        self._board = board
        self._pins = BlinkaPins(board)
        self._converter: Converter | None = None
        self._wiring = Wiring([], [], {}, {}, {}, [])
        self._pacer: Pacer | None = None
        self._scan_ns: dict[tuple[int, ...], int] = {}
        self._last_slots: list[int] | None = None
        self._changes: dict[str, int] = {}
        self._alive_ns = self._reported_ns = self._began_ns = self.clock.now_ns()

    # Trying a config

    def check(self, engine: Engine) -> None:
        wiring = wire_up(engine, self._board)
        for name, level in wiring.safe_levels.items():
            self._pins.check_output(name, level)
        for name, pull in wiring.pulls.items():
            self._pins.open_input(name, pull)
        for name in wiring.selects.values():
            self._pins.find(name, "a chip select")
        for note in engine.sensors:
            require_driver(note)
        if wiring.analog and self._board.converter:
            if not self._converter:
                facts = self._board.converter
                self._converter = open_converter(facts, self._pins, self.clock.now_ns)
            for channel in wiring.analog:
                self._converter.open(channel)

    def check_speed(self, engine: Engine) -> int:
        wiring = wire_up(engine, self._board)
        with refusing("the inputs cannot be read", "check the converter's wires and power"):
            scan_ns = self._typical_ns(lambda: self._scan(wiring))
            digital_ns = self._typical_ns(lambda: self._digital(wiring))
        # The least of three, since Linux may have run something else in the middle of one.
        stopwatch = Stopwatch(engine, self)
        worst_ns = scan_ns + digital_ns + min(stopwatch.change_ns(1) for _ in range(3))
        if worst_ns + _WAKE_NS > _MOST_SHARE * engine.sampling.frame_ns:
            rate_hz = _ADVISED_SHARE * 1e9 / (worst_ns + _WAKE_NS)
            step_hz = 10.0 ** (int(f"{rate_hz:e}".partition("e")[2]) - 1)
            facts = self._board.converter
            slowed = wiring.analog and isinstance(facts, Ads1115) and facts.conversions_hz < 860
            raise refusal(
                "too-slow",
                f"too slow: reading and deciding a frame takes {worst_ns / 1e6:.3g} ms on the "
                f"{self.name}; rate_hz = {rate_hz // step_hz * step_hz:g} would work"
                + (", or raise the converter's conversions_hz" if slowed else ""),
            )
        self._scan_ns[tuple(engine.sampling.channels)] = scan_ns
        return worst_ns

    def _typical_ns(self, action: Callable[[], object]) -> int:
        times_ns = []
        for _ in range(_TIMED_SCANS):
            self.keep_up()  # the old config is still in control
            times_ns.append(self.time_ns(action))
        return median_low(times_ns)

    # Starting and stopping

    def hold_safe(self, engine: Engine) -> None:
        refusals = []
        levels = wire_up(engine, self._board).safe_levels
        if self._board.teach_light:
            levels[self._board.teach_light] = 0
        for name, level in levels.items():
            try:
                self._pins.open_output(name, level)
            except Refused as error:  # the others must still be made safe
                refusals.append(error)
        if refusals:
            raise refusals[0]

    def start(self, engine: Engine, attended: bool) -> None:
        sampling = engine.sampling
        self._wiring = wire_up(engine, self._board)
        self._last_slots, self._changes, self.stuck_outputs = None, {}, []
        self._alive_ns = self.clock.now_ns()
        scan_ns = self._scan_ns.get(tuple(sampling.channels), sampling.frame_ns)
        self._pacer = Pacer(sampling, scan_ns, self._alive_ns)
        self._pins.held = False
        super().start(engine, attended)

    def start_sensors(self, engine: Engine) -> Poller:
        return Poller(self, engine, BlinkaPort(self._pins, self._wiring, self.clock))

    def stop(self) -> None:
        self.fail("")
        self.engine = None
        super().stop()

    def fail(self, problem: str) -> None:
        # The engine stays until the controller has collected its counters.
        self._pacer = None
        self.stuck_outputs = self._pins.make_safe()
        self._problem = problem

    def watch(self) -> None:
        """For a second thread to call: goes safe if the first is stuck."""
        if not self._pins.held and self.clock.now_ns() - self._alive_ns > STALL_NS:
            self._pins.make_safe()

    # Frames

    def keep_up(self) -> None:
        """Take the scan that is due, if one is, and decide any frame that it ends."""
        if self.quitting:
            raise Quit
        pacer = self._pacer
        if not pacer:
            if self.stuck_outputs:
                self.stuck_outputs = self._pins.make_safe()
            return
        try:
            began_ns = self.clock.now_ns()
            frame = began_ns >= pacer.due_ns and pacer.add(self._scan(self._wiring), began_ns)
            digital = self._digital(self._wiring) if frame else []
        except Exception as error:  # each of Blinka's back ends has errors of its own
            self._bus_error(error)
            return
        now_ns = self.clock.now_ns()
        if self._pins.held or now_ns - self._alive_ns > STALL_NS:
            self.fail(_STALLED)
        elif pacer.overloaded:
            self.fail("overload: most frames were missed; lower rate_hz")
        else:
            self._alive_ns = now_ns
            if frame:
                self._decide_after(frame[0], frame[1] + digital)

    def _decide_after(self, missed: int, slots: list[int]) -> None:
        # Delays are counted in frames, so missed ones still run, on the last readings. Only the
        # outcome reaches the pins: a burst of overdue changes would chatter a relay.
        self.lost_count += missed
        if self._last_slots is not None:
            # As on a Pico, they get no number, and nobody records them as readings.
            tap, frame_count, self._tap = self._tap, self.frame_count, None
            for _ in range(missed):
                self.decide(self._last_slots)
            self._tap, self.frame_count = tap, frame_count
        self.decide(slots)
        self._last_slots = slots
        changes, self._changes = self._changes, {}
        try:
            self._pins.write(changes)
        except Exception as error:
            self._bus_error(error)

    def _bus_error(self, error: Exception) -> None:
        self.fail(f"bus error ({reason(error)}); check the wires and the power")

    def _scan(self, wiring: Wiring) -> list[float]:
        converter = self._converter
        return [converter.code(channel) for channel in wiring.analog] if converter else []

    def _digital(self, wiring: Wiring) -> list[int]:
        return [TOP_CODE * self._pins.read(name) for name in wiring.digital]

    def drive(self, pin: int, level: int) -> None:
        self._changes[self._wiring.names[pin]] = level

    def atomically(self, action: Callable[[], Any]) -> Any:
        self.keep_up()  # or a fed value would count from the first overdue frame
        return action()

    def pressed(self, pin: int) -> bool:
        try:
            return not self._pins.read(self._wiring.names[pin])
        except Exception as error:
            self._bus_error(error)
            raise Refused(self._problem) from None  # a release would save the lesson

    def light(self, on: bool) -> None:
        if self._board.teach_light:
            with suppress(Exception):  # it is only a light
                self._pins.write({self._board.teach_light: int(on)})

    # Time and the link

    def uptime_us(self) -> int:
        return (self.clock.now_ns() - self._began_ns) // 1000

    def elapsed_ms(self) -> int:
        whole_ms = (self.clock.now_ns() - self._reported_ns) // 1_000_000
        self._reported_ns += whole_ms * 1_000_000
        return whole_ms

    def time_ns(self, function: Callable[..., object], *arguments: int) -> int:
        began_ns = self.clock.now_ns()
        function(*arguments)
        return self.clock.now_ns() - began_ns

    def _spare_ns(self, most_ns: int) -> int:
        if not self._pacer:
            return most_ns
        return max(0, min(most_ns, self._pacer.due_ns - self.clock.now_ns()))

    def idle(self) -> None:
        self.clock.sleep(self._spare_ns(_LONGEST_WAIT_NS))
        self.keep_up()

    def receive(self, wait_ms: int) -> bytes:
        spare_ns = self._spare_ns(wait_ms * 1_000_000)
        if self.wire:
            data = self.wire.receive(spare_ns / 1e9)
        elif not (data := super().receive(wait_ms)):
            self.clock.sleep(spare_ns)
        self.keep_up()
        return data

    def send(self, data: bytes) -> None:
        if self.wire:
            self.wire.send(data)
        else:
            super().send(data)
