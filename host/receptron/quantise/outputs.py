"""Outputs: their pins, logic and durations."""

from receptron_fw.layout import MAX_SCOPE_BYTES

from ..config import schema
from ..errors import ConfigError
from ..plan import Output, Plan, Timing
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


def capture_frames(plan: Plan) -> tuple[int, int] | None:
    """Before a trip and from it on."""
    entry = plan.config.capture
    if not entry:
        return None
    count = sum(input_.kind == "analog" for input_ in plan.inputs.values())
    if not count or not any(output.latch for output in plan.outputs):
        problem = "it keeps the analog pins' samples around the moment when a latch is set"
        raise ConfigError("capture", f"{problem}, so it needs an analog pin and `latch = true`")
    before, after = plan.timing.frames(entry.before_ms), max(1, plan.timing.frames(entry.after_ms))
    if before + after > (most := MAX_SCOPE_BYTES // 4 // count):
        problem = f"at this rate the two come to at most {plan.timing.duration_ms(most):.4g} ms"
        raise ConfigError("capture", f"{problem}; shorten before_ms or after_ms")
    return before, after
