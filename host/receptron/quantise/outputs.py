"""Outputs: their pins, logic and durations."""

from ..config import schema
from ..errors import ConfigError
from ..plan import Output, Timing
from .inputs import reset_button
from .pins import Pins
from .receptrons import Resolve, dependencies, truth_table


def output(name: str, entry: schema.Output, timing: Timing, pins: Pins, resolve: Resolve) -> Output:
    key = f"outputs.{name}"
    when = truth_table(f"{key}.when", entry.when, None, ())
    depends_on = dependencies(when.names, f"{key}.when", resolve)

    reset = None
    causes = []
    if entry.reset is not None:
        truth_table(f"{key}.reset", entry.reset, None, ())  # checked before it is bracketed
        causes.append(f"({entry.reset})")
    if entry.reset_pin is not None:
        causes.append(f"not {reset_button(entry.reset_pin)}")
    if causes:
        if not entry.latch:
            raise ConfigError(key, "it has a reset but nothing to reset; add latch = true")
        reset = truth_table(f"{key}.reset", " or ".join(causes), None, ())
        depends_on |= dependencies(reset.names, f"{key}.reset", resolve)

    pin = None
    if entry.pin is not None:
        at = f"{key}.pin"
        pin = pins.led(at) if entry.pin == "LED" else pins.digital(entry.pin, at)
    return Output(
        name,
        pin,
        when,
        reset,
        depends_on,
        on_delay_frames=timing.checked_frames(entry.on_delay_ms, f"{key}.on_delay_ms"),
        off_delay_frames=timing.checked_frames(entry.off_delay_ms, f"{key}.off_delay_ms"),
        pulse_frames=timing.checked_frames(entry.pulse_ms, f"{key}.pulse_ms"),
        latch=entry.latch,
        safe=entry.safe in ("on", True),
        active_low=entry.active_low,
    )
