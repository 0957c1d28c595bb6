# The one seam between the firmware and whatever it runs on. This file only describes it, for
# readers and for the type checker; it is not installed on boards.
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO, Protocol

from .engine import Engine, Sampling
from .sensors.poller import Poller
from .sensors.sensor import Sensor


class Tap(Protocol):
    """A step that is run after every so many frames."""

    address: int
    step: Callable[[int], int]


class Service(Protocol):
    """Work of the running config's that the foreground does."""

    def tick(self) -> int:
        """Do what is due, and return how long the foreground may wait, in ms."""

    def facts(self) -> dict[str, Any]:
        """For `status`."""

    def stop(self) -> None: ...


class SensorPort(Protocol):
    """Where drivers and their buses come from, and how a driver is kept from hanging the rest."""

    def load(self, name: str) -> Any:
        """Import a driver's module."""

    def wires(self, note: Any) -> list[Any]:
        """A driver's first arguments: its bus, if it has one, and then its chip select."""

    def is_taken(self, note: Any) -> bool:
        """Whether another driver is in the middle of using this sensor's bus."""

    def now_ms(self) -> int:
        """It may wrap at 2**30."""

    def run(self, sensor: Sensor) -> None:
        """Have it read, now or in the background, and then clear its `limit_ms`."""

    def has_hung(self, sensor: Sensor) -> bool:
        """Whether its reading in the background has been given up."""

    def start(self, poller: Poller) -> None: ...

    def close(self) -> None: ...


class Workshop(Protocol):
    """What only trying, saving and starting a config need, so that it need not stay in memory."""

    def check(self, engine: Engine) -> None:
        """Raise Refused if the engine needs a pin or a channel that is not there."""

    def check_speed(self, engine: Engine) -> int:
        """Return the worst frame's time in ns, or raise Refused with a rate that would work."""

    def check_estimate(self, sampling: Sampling) -> None:
        """As `check_speed`, but going by the compiler's estimate."""

    def get_ready(self, engine: Engine) -> None:
        """Do what can be done before the old config stops, to keep the gap short."""

    def hold_safe(self, engine: Engine) -> None:
        """Drive each of the engine's pins to its safe level."""

    def start(self, engine: Engine, attended: bool) -> None:
        """Run the engine on every frame.

        If `attended`, the foreground promises to keep calling `fault`.
        """

    def time_ns(self, function: Callable[[Any], object], argument: Any) -> int: ...

    def open_draft(self) -> BinaryIO:
        """A new file, to write the next stored file in."""

    def keep_draft(self, name: str = "") -> None:
        """Make the draft the stored file, or one of this name beside it, whole or not at all."""

    def drop_draft(self) -> None: ...

    def read_saved(self, name: str, offset: int = 0, size: int = -1) -> bytes:
        """From a file beside the stored one. It is empty if there is none."""

    def save(self, name: str, data: bytes) -> None:
        """Replace such a file, whole or not at all."""

    def append_saved(self, name: str, pieces: Iterable[bytes]) -> None:
        """Add to such a file: all of them, or none."""

    def rename_saved(self, name: str, new_name: str) -> None: ...

    def saved_bytes(self, name: str) -> int: ...

    def unique_id(self) -> bytes:
        """Of the board, whatever its port or its config."""

    def drop_drivers(self, kept: str) -> None:
        """Remove the files of drivers, but for the one of this name."""

    def start_sensors(self, engine: Engine) -> Service: ...

    def sampler(self) -> tuple[int, int]:
        """The address of the interrupt's `Sampler` and the scans in its ring, or two zeros."""


class Hardware(Protocol):
    name: str
    has_spare_memory: bool
    """Whether to build the fast tables even where the program asks for compact ones."""
    kept_address: int
    """Of three words that outlast everything but a power cycle."""
    clock_us: int
    """The address of a word that holds `uptime_us`, at least modulo 2**30."""
    has_hung: bool
    """Whether its last restart was by the watchdog."""

    def workshop(self) -> Workshop: ...

    # Sampling and pins
    def stop(self) -> None:
        """Stop sampling, and leave the pins at their safe levels."""

    def fault(self) -> str:
        """Why sampling has stopped by itself, or an empty string."""

    def counters(self) -> dict[str, int]:
        """`frames` decided, frames `lost` and channel `realignments`, each modulo 2**30."""

    def tap(self, recorder: Tap | None, every_frames: int) -> None:
        """Record every nth frame, until sampling stops."""

    def tapped(self) -> bool: ...

    def atomically(self, action: Callable[[], Any]) -> Any:
        """Call `action` between two frames, with the latest frame in the engine's slots."""

    def show_latest(self) -> None:
        """Put the latest frame in the engine's slots, without holding up the next."""

    def pressed(self, pin: int) -> bool: ...

    def light(self, on: bool) -> None: ...

    # Time
    def uptime_us(self) -> int: ...

    def elapsed_ms(self) -> int:
        """The time since the last call."""

    def idle(self) -> None:
        """Let a little time pass."""

    def keep_up(self) -> None:
        """Decide the frames that are due, where no interrupt does."""

    # Storage and memory
    def read_store(self, offset: int, size: int, draft: bool = False) -> bytes | None: ...

    def close_store(self) -> None:
        """Free what `read_store` keeps from one piece to the next."""

    def describe(self) -> dict[str, Any]:
        """Facts for `status`, such as the free memory."""

    # The link
    def receive(self, wait_ms: int) -> bytes:
        """Some of what the host has sent, after waiting at most this long for any."""

    def send(self, data: bytes) -> None:
        """Write to the host, or drop the data if the host is not reading."""
