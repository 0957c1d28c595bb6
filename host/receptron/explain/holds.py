"""In words: why an input has a fault, and what keeps an output from following its `when`."""

from receptron_fw.program import MISSING

from ..config.expression import TruthTable
from ..plan import Input, Output, Plan, Voter
from .moment import Moment


def reading(each: Input, code: int) -> str:
    """The shortest value that means this code, with its unit."""
    return f"{each.scale.digits(code):.10g} {each.unit}".strip()


def answer(moment: Moment, name: str) -> str:
    """A unit's or an output's."""
    return [*(moment.plan.classes(name) or ("off", "on")), "unknown"][moment.values[name]]


def pin_level(moment: Moment, output: Output) -> str:
    """Empty if it has no pin."""
    level = ("low", "high")[moment.values[output.name] ^ output.active_low]
    return "" if output.pin is None else f"GPIO {output.pin} {level}"


def fault(moment: Moment, name: str) -> str:
    plan = moment.plan
    each, code = plan.inputs[name], moment.readings.get(name)
    duration_ms = plan.timing.duration_ms
    low, high = sorted(each.valid, key=each.scale.digits)
    valid = f"its valid range, {each.scale.digits(low):.10g} to {reading(each, high)}"
    stuck = f"it has not moved for {duration_ms(each.stuck_frames):g} ms"
    if code is not None and code < MISSING:
        inside = each.valid[0] <= code <= each.valid[1]
        return stuck if inside else f"it reads {reading(each, code)}, outside {valid}"
    source = each.measure and each.measure.source
    if source and moment.values[source] == MISSING:
        return f"its source, {source}, has a fault"
    causes = []
    if each.measure:
        causes.append(
            f"its first {duration_ms(each.measure.window_frames):g} ms window is not over"
        )
    elif each.kind == "fed":
        causes.append("it has no fresh value within its range")
    elif not moment.is_live:
        return "its value is missing"
    if code is None and plan.config.inputs[name].valid:
        causes.append(f"it is outside {valid}")
    return ", or ".join(causes + [stuck] * bool(each.stuck_frames))


def unit_sources(plan: Plan, name: str) -> frozenset[str]:
    """The inputs and networks without which a unit is unknown."""
    if classifier := plan.classifiers.get(name):
        return frozenset(classifier.known if isinstance(classifier, Voter) else classifier.inputs)
    return (plan.networks.get(name) or plan.signals[name]).depends_on


def invalid_because(moment: Moment, sources: frozenset[str]) -> str:
    """Empty if all of them are valid."""
    invalid = moment.invalid(sources)
    faulty = [name for name in invalid if name in moment.plan.inputs]
    causes = [f"{name} has no winner" for name in invalid if name not in faulty]
    if len(faulty) > 1:
        causes.insert(0, f"{', '.join(faulty[:-1])} and {faulty[-1]} have faults")
    elif faulty:
        causes.insert(0, f"{faulty[0]} has a fault")
    return " and ".join(causes)


def holds_true(moment: Moment, table: TruthTable) -> bool:
    row = 0
    for name in table.names:
        row = 2 * row + (moment.truth(name) == 1)
    return bool(table.values[row])


def held_safe_because(moment: Moment, output: Output) -> str:
    """Empty if it is not."""
    if not moment.timers[output.name].active:
        return "the board is in a lesson"
    return invalid_because(moment, output.depends_on)


def holds(moment: Moment, output: Output) -> list[str]:
    """Each delay, pulse, latch or fault that has a say in the output just now."""
    timers, duration_ms = moment.timers[output.name], moment.plan.timing.duration_ms
    if because := held_safe_because(moment, output):
        end = "the fault clears" if timers.active else "the lesson ends"
        kept = [f"its latch is still set, and acts again once {end}"]
        return [f"held in its safe state, because {because}"] + kept * timers.latched

    def timer(what: str, frames: int, left_frames: int | None) -> str:
        left = "" if left_frames is None else f", with {duration_ms(left_frames):g} ms to go"
        return f"its {duration_ms(frames):g} ms {what} is running{left}"

    found, is_on = [], bool(moment.values[output.name])
    if holds_true(moment, output.when) != timers.delayed:
        delay = ("on-delay", output.on_delay_frames), ("off-delay", output.off_delay_frames)
        found.append(timer(*delay[timers.delayed], timers.delay_left_frames))
    if timers.pulsing:
        found.append(timer("pulse", output.pulse_frames, timers.pulse_left_frames))
    elif output.pulse_frames and timers.delayed and not is_on:
        found.append("its pulse is over; the next starts once `when` has been false")
    if output.latch and is_on:
        entry = moment.plan.config.outputs[output.name]
        button = None if entry.reset_pin is None else f"GPIO {entry.reset_pin} goes low"
        resets = " or ".join(filter(None, [entry.reset, button, "`receptron reset`"]))
        driven = timers.pulsing if output.pulse_frames else timers.delayed
        found.append(f"latched until {resets}" + ", once its cause has gone" * driven)
    return found
