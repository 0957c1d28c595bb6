"""Outputs: their pins, logic and durations."""

from dataclasses import replace
from functools import cache

from receptron_fw.layout import MAX_SCOPE_BYTES

from ..config import schema
from ..errors import ConfigError
from ..plan import CounterReset, Output, Plan, Signal, Timing
from .inputs import reset_button
from .pins import Pins
from .receptrons import Resolve, dependencies, truth_table


def quantise_outputs(plan: Plan, pins: Pins, resolve: Resolve) -> list[Output]:
    """An output that names another is decided after it, and shares its faults."""
    entries, order = plan.config.outputs, list(plan.config.outputs)

    def signal_or_output(name: str, key: str) -> Signal:
        return Signal(frozenset()) if name in entries else resolve(name, key)

    own = {
        n: _output(n, entry, plan.timing, pins, signal_or_output) for n, entry in entries.items()
    }
    named = {name: entries.keys() & output.names for name, output in own.items()}
    reached = {name: {name} for name in own}
    for _ in own:
        reached = {n: reached[n].union(*(reached[other] for other in named[n])) for n in own}
    # Outputs that name each other are decided in the config's order.
    late = {
        name: frozenset(n for n in named[name] if name in reached[n] and n in order[number:])
        for number, name in enumerate(order)
    }

    @cache
    def level(name: str) -> int:
        return max((1 + level(other) for other in named[name] - late[name]), default=0)

    def excludes(name: str, other: str) -> bool:
        when = own[name].when
        return other != name and other in when.names and not when.given(other, True).any()

    def holds_itself(name: str) -> bool:
        on, off = (own[name].when.given(name, value) for value in (True, False))
        return bool((on >= off).all() and (on > off).any())

    interlocks = {a: frozenset(b for b in own if excludes(a, b) and excludes(b, a)) for a in own}
    for name, output in own.items():
        for other in sorted(n for n in interlocks[name] if own[n].safe and output.safe):
            problem = f"it is interlocked with {other}, but a fault would switch both on"
            raise ConfigError(f"outputs.{name}.safe", f'{problem}; make one of them "off"')
    return [
        replace(
            output,
            depends_on=frozenset[str]().union(*(own[other].depends_on for other in reached[name])),
            level=level(name),
            late_names=late[name],
            holds_itself=holds_itself(name),
            interlocks=interlocks[name],
        )
        for name, output in own.items()
    ]


def counter_resets(plan: Plan, resolve: Resolve) -> dict[str, CounterReset]:
    outputs, found = {output.name: Signal(output.depends_on) for output in plan.outputs}, {}
    for name, entry in plan.config.inputs.items():
        if entry.reset is not None:
            table = truth_table(key := f"inputs.{name}.reset", entry.reset, None, ())
            sources = dependencies(table.names, key, lambda n, at: outputs.get(n) or resolve(n, at))
            if plan.inputs[name].kind == "pulse":  # and not read from a recording
                found[name] = CounterReset(table, sources)
    return found


def _output(
    name: str, entry: schema.Output, timing: Timing, pins: Pins, resolve: Resolve
) -> Output:
    key = f"outputs.{name}"
    when = truth_table(f"{key}.when", entry.when, None, ())
    depends_on = dependencies(when.names, f"{key}.when", resolve)
    if entry.max_on_ms and entry.min_on_ms > entry.max_on_ms:
        raise ConfigError(f"{key}.min_on_ms", "it is longer than max_on_ms; shorten it")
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
        min_on_frames=timing.checked_frames(entry.min_on_ms, f"{key}.min_on_ms"),
        min_off_frames=timing.checked_frames(entry.min_off_ms, f"{key}.min_off_ms"),
        max_on_frames=timing.checked_frames(entry.max_on_ms, f"{key}.max_on_ms"),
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
