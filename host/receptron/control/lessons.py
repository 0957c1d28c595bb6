"""Asks a board to learn a class, and puts its report into words. The learning is the board's."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..devices.client import Device
from ..errors import DeviceError, UserError
from ..plan import Plan, RuleList
from ..plan.dependencies import dependencies
from . import deploy, feeding
from .taught import in_units

_LEAST_FRAMES = 8
_RENEW_S = 0.5


@dataclass(frozen=True)
class Lesson:
    label: str
    windows: dict[str, list[float]]
    sample_count: int
    claimed: dict[str, int]
    """The samples that earlier classes already had, and keep."""
    nearest: str | None
    gap_margins: float
    """From the samples to the nearest other class, in multiples of the margin for noise."""

    def __str__(self) -> str:
        where = ", ".join(f"{n} {low:g} to {high:g}" for n, (low, high) in self.windows.items())
        lines = [f"Taught '{self.label}' from {self.sample_count} samples: {where}"]
        for rival, count in self.claimed.items():
            lines.append(
                f"'{rival}' already had {count / self.sample_count:.0%} of them, and keeps those"
            )
        if self.nearest is None:
            lines.append("Separation: there is no other class yet")
        else:
            grade = "good" if self.gap_margins >= 2 else "fair" if self.gap_margins >= 1 else "poor"
            lines.append(
                f"Separation: {grade}, {self.gap_margins:.1f} noise margins from '{self.nearest}'"
            )
        return "\n".join(lines)


def one_line(name: str) -> str:
    if not name or not name.isprintable():
        raise UserError(f"{name!r} cannot be the name of a class")
    return name


@contextmanager
def _kept_alive(device: Device) -> Iterator[None]:
    """A board ends the lesson of a host that falls silent, and a stream's rows may be far apart."""
    done = threading.Event()

    def renew() -> None:
        with suppress(DeviceError):  # the next row meets the same error
            while not done.wait(_RENEW_S):
                device.request("observe", 0)

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _require_sensors(device: Device, plan: Plan) -> None:
    """During a `fault_delay_ms`, a lesson would learn the last reading of a lost sensor."""
    taught = [name for name, unit in plan.classifiers.items() if isinstance(unit, RuleList)]
    used = dependencies(plan, taught, with_sources=True) & plan.inputs.keys()
    sensors = {reading.sensor for name in used if (reading := plan.inputs[name].reading)}
    for name, problem in deploy.sensor_problems(device, plan).items():
        if name in sensors:
            raise DeviceError(
                f"nothing was taught, because the sensor {name} has a fault: {problem}"
            )


def teach(device: Device, name: str, seconds: float = 1, data: Sequence[str | Path] = ()) -> Lesson:
    """Watches the live signal for `seconds`, or for as long as `data` takes to feed."""
    program = deploy.running(device)
    plan = program.plan
    try:
        device.request("lesson", one_line(name))
        if data:
            with _kept_alive(device):
                for _ in feeding.feed(device, program, data):
                    pass
        else:
            frames = max(_LEAST_FRAMES, plan.timing.frames(1000 * seconds))
            seen = 0
            while seen < frames:
                seen += device.request("observe", frames - seen)
            _require_sensors(device, plan)
    except BaseException:
        with suppress(DeviceError):
            device.request("abandon")
        raise
    report = device.request("lesson")
    windows = {n: report["windows"][n] for n in plan.inputs if n in report["windows"]}
    return Lesson(
        report["class"],
        in_units(plan, windows),
        report["samples"],
        report["claimed"],
        report["nearest"],
        (report["gap_percent_of_margin"] or 0) / 100,
    )
