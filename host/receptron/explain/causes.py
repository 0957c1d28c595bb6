"""In words: why an input has a fault, and what keeps an output from following its `when`."""

from receptron_fw.layout import MISSING

from ..plan import Output
from .features import broken_limit
from .moment import Moment
from .wording import from_to, latched_until, reading


def answer(moment: Moment, name: str) -> str:
    """The word for the state of a unit or an output."""
    return [*(moment.plan.classes(name) or ("off", "on")), "unknown"][moment.values[name]]


def pin_level(moment: Moment, output: Output) -> str:
    """Such as "GPIO 15 high". Empty if the output has no pin."""
    level = ("low", "high")[moment.values[output.name] ^ output.active_low]
    return "" if output.pin is None else f"GPIO {output.pin} {level}"


def fault(moment: Moment, name: str) -> str:
    plan = moment.plan
    input_, code = plan.inputs[name], moment.readings.get(name)
    valid = f"its valid range, {from_to(input_, *input_.valid)}"
    whys = [(s.only_checks, why) for s in input_.stages if (why := s.why_missing(plan.timing))]
    checks = [why for only_checks, why in whys if only_checks]
    if input_.reading and (problem := moment.sensor_problems.get(input_.reading.sensor)):
        return f"its sensor, {input_.reading.sensor}, has a fault: {problem}"
    if code is not None and code < MISSING:
        inside = input_.valid[0] <= code <= input_.valid[1]
        return (
            ", or ".join(checks) if inside else f"it reads {reading(input_, code)}, outside {valid}"
        )
    for source in input_.sources:
        if moment.values[source.name] == MISSING:
            return f"its source, {source.name}, has a fault"
    if broken := broken_limit(moment, name):
        return broken
    causes = [why for only_checks, why in whys if not only_checks]
    if not causes and not moment.is_live:
        return "its value is missing"
    if code is None and plan.config.inputs[name].valid:
        causes.append(f"it is outside {valid}")
    return ", or ".join(causes + checks)


def invalid_because(moment: Moment, sources: frozenset[str]) -> str:
    """Which of these inputs have a fault, and networks no winner. Empty if none."""
    invalid = [name for name in sorted(sources) if moment.values[name] in (MISSING, -1)]
    faulty = [name for name in invalid if name in moment.plan.inputs and name.isidentifier()]
    causes = [f"{name} has no winner" for name in invalid if name in moment.plan.networks]
    if len(faulty) > 1:
        causes.insert(0, f"{', '.join(faulty[:-1])} and {faulty[-1]} have faults")
    elif faulty:
        causes.insert(0, f"{faulty[0]} has a fault")
    return " and ".join(causes)


def held_safe_because(moment: Moment, output: Output) -> str:
    """Why an output is in its safe state. Empty if it is not."""
    if not moment.timers[output.name].active:
        return "the board is in a lesson"
    return invalid_because(moment, output.depends_on)


def overrides(moment: Moment, output: Output) -> list[str]:
    """Each delay, pulse, latch, rest or fault that affects the output now."""
    timers, duration_ms = moment.timers[output.name], moment.plan.timing.duration_ms
    if because := held_safe_because(moment, output):
        end = "the fault clears" if timers.active else "the lesson ends"
        kept = [f"its latch is still set, and acts again once {end}"]
        return [f"held in its safe state, because {because}"] + kept * timers.latched

    def timer(what: str, frames: int, left_frames: int | None) -> str:
        left = "" if left_frames is None else f", with {duration_ms(left_frames):.7g} ms to go"
        return f"its {duration_ms(frames):.7g} ms {what} is running{left}"

    found, is_on = [], bool(moment.values[output.name])
    if moment.is_true(output.when) != timers.delayed:
        delay = ("on-delay", output.on_delay_frames), ("off-delay", output.off_delay_frames)
        found.append(timer(*delay[timers.delayed], timers.delay_left_frames))
    if timers.pulsing:
        found.append(timer("pulse", output.pulse_frames, timers.pulse_left_frames))
    elif output.pulse_frames and timers.delayed and not is_on:
        found.append("its pulse is over; the next starts once `when` has been false")
    if timers.resting:
        least = ("least time off", output.min_off_frames), ("least time on", output.min_on_frames)
        found.append(timer(*least[is_on], timers.rest_left_frames))
    if not is_on and (timers.delayed or timers.pulsing or timers.latched):
        rivals = sorted(name for name in output.interlocks if moment.values[name])
        found += [f"its interlock keeps it off while {name} is on" for name in rivals]
    if timers.timed_out:
        limit = f"it has been on for its longest time, {duration_ms(output.max_on_frames):.10g} ms"
        found.append(f"{limit}, and stays off until `when` has been false")
    if output.latch and is_on and (timers.latched or not timers.resting):
        driven = timers.pulsing if output.pulse_frames else timers.delayed
        found.append(latched_until(moment.plan, output.name) + ", once its cause has gone" * driven)
    return found
