"""Says in words what a config will do, from the integers that the board will use."""

import itertools
from collections.abc import Iterator

from receptron_fw.layout import CAPACITY, MISSING, TOP_CODE

from .. import plan as p
from ..compiler import Program, limits
from ..model.stuck import State, output_states, settled_codes
from ..plan.dependencies import receptron_boxes, thresholds
from ..stages.spectra.features import feature_sets
from ..stages.spectra.wording import in_words
from .wording import box_in_words, from_to, held_span, latched_until, reading, under_titles

_MOST_OVERLAPS = 12
_MOST_COMPARISONS = 8  # of a broken wire's reading with others, which keeps `push` quick


def describe(program: Program) -> Iterator[str]:
    plan = program.plan
    timing = plan.timing
    scans = timing.scans_per_frame
    averaged = f", each the mean of {scans} readings"
    averaged *= scans > 1 and any(input_.kind == "analog" for input_ in plan.inputs.values())
    yield f"{plan.config.file}: {plan.board.title}, {timing.rate_hz:,.6g} frames a second{averaged}"
    sections = {
        "Sensors": [_sensor(plan, name) for name in plan.sensors],
        "Settings": [_setting(plan, name) for name in plan.config.settings],
        "Inputs": [line for name in plan.config.inputs for line in _input(plan, plan.inputs[name])],
        "Features": [line for found in feature_sets(plan) for line in in_words(found)],
        "Receptrons": [line for name in plan.config.receptrons for line in _receptron(plan, name)],
        "Classifiers": [line for name in plan.classifiers for line in _classifier(plan, name)],
        "Spiking networks": [_network(plan, name) for name in plan.config.spiking],
        "Overlaps": _overlaps(plan),
        "Outputs": [output_in_words(plan, output) for output in plan.outputs],
        "Capture": _capture(plan),
        "With an input stuck at either end": _stuck_lines(plan),
    }
    yield from under_titles(sections)
    yield ""
    yield from limits.in_words(program)


def _sensor(plan: p.Plan, name: str) -> str:
    entry = plan.config.sensors[name]
    wires = (entry.i2c or entry.spi or entry).model_dump(
        include={"sda", "scl", "sck", "mosi", "miso", "cs"}
    )
    parts = [entry.driver, *(f"{role.upper()} on GPIO {pin}" for role, pin in wires.items())]
    parts += [f"address {entry.address:#04x}"] if entry.address is not None else []
    every_ms = plan.timing.duration_ms(plan.sensors[name].every_frames)
    return f"{name}: {', '.join(parts)}; read every {every_ms:g} ms"


def _setting(plan: p.Plan, name: str) -> str:
    input_, (low, high) = plan.inputs[name], plan.config.settings[name].range
    span = f"from {low:g} to {high:g} in steps of {input_.scale.mean_step:g}"
    return f"{name}: {reading(input_, plan.setting_code(name))} until it is set, {span}"


def _input(plan: p.Plan, input_: p.Input) -> Iterator[str]:
    entry = plan.config.inputs[input_.name]
    origin = {
        "analog": "the chip's sensor" if input_.pin is None else f"GPIO {input_.pin}",
        "digital": f"digital on GPIO {input_.pin}, pull {input_.pull}"
        + ", " * bool(entry.debounce_ms),
        "pulse": f"rising edges on GPIO {input_.pin} ",
        "fed": f"{entry.sensor or 'fed'}, ",
        "derived": "",
    }[input_.kind]
    words = [(stage.only_checks, stage.in_words(input_, plan.timing)) for stage in input_.stages]
    source = origin + ", ".join(text for only_checks, text in words if not only_checks)
    least, most = input_.scale.limits
    if entry.kind != "digital":
        span = f"{least:.6g} to {most:.6g} {input_.unit}".rstrip()
        source = f"{source}, {span} in steps of {input_.scale.mean_step:.3g}"
    yield f"{input_.name}: {source}"
    if entry.kind == "counter":
        causes = filter(None, [entry.reset, f"`receptron reset {input_.name}`"])
        yield f"  back to 0 at a restart, or by {' or '.join(causes)}"
    if input_.valid != (0, TOP_CODE) and (entry.valid or entry.kind != "counter"):
        yield f"  a fault outside {from_to(input_, *input_.valid)}"
    yield from (f"  {text}" for only_checks, text in words if only_checks)


def _capture(plan: p.Plan) -> list[str]:
    if not plan.capture_frames:
        return []
    before_ms, after_ms = map(plan.timing.duration_ms, plan.capture_frames)
    kept = f"{before_ms:.4g} ms before a latch was last set, and {after_ms:.4g} ms after"
    return [f"keeps the samples of {kept}, for `receptron capture --last`"]


def _receptron(plan: p.Plan, name: str) -> Iterator[str]:
    signal, entry = plan.signals[name], plan.config.receptrons[name]
    if isinstance(signal, p.Threshold):
        low, high = thresholds(plan, name)
        yield f"{name}: on when {low:g} < S <= {high:g}, over {', '.join(signal.terms)}"
        if signal.has_hysteresis:
            yield f"  once on, it stays on while {held_span(plan, name)}"
        yield f"  rounding changes S by at most {signal.worst_error:.3g}"
    elif isinstance(signal, p.AnyBox) and len(signal.boxes) == 1:
        yield f"{name}: {box_in_words(plan, signal.boxes[0])}"
    elif isinstance(signal, p.AnyBox):
        yield f"{name}: any of {len(signal.boxes)} boxes"
        yield from (f"  {n}. {box_in_words(plan, box)}" for n, box in enumerate(signal.boxes, 1))
    else:
        over = ", ".join(entry.inputs or entry.windows or ())
        table = entry.truth_table and f"truth table {entry.truth_table} over {over}"
        yield f"{name}: {entry.logic or table or 'all of ' + over}"
        for window, box in receptron_boxes(plan, name).items():
            yield f"  {window}: {box_in_words(plan, box)}"


def _classifier(plan: p.Plan, name: str) -> Iterator[str]:
    unit = plan.classifiers[name]
    classes = ", ".join(unit.classes)
    if isinstance(unit, p.Voter):
        yield f"{name}: {classes}; votes of {len(unit.boxes)} boxes and {len(unit.steps)} weights"
        yield f"  known: {box_in_words(plan, unit.known)}"
        for number, own_class in enumerate(unit.classes):
            near = (
                " or ".join(box_in_words(plan, {source: window}) for window in windows)
                for (own, source), windows in unit.near.items()
                if own == number
            )
            yield from [f"  near {own_class}: {words}"] if (words := "; ".join(near)) else ()
        return
    yield f"{name}: {classes}; the first box that holds the frame wins, and otherwise unknown"
    for number, (box, label) in enumerate(plan.ordered_boxes(unit), 1):
        yield f"  {number}. {unit.classes[label]}: {box_in_words(plan, box)}"
    if unit.teachable:
        buttons = "".join(f"; GPIO {pin} teaches {label}" for label, pin in unit.buttons.items())
        yield f"  can be taught {CAPACITY} boxes on {', '.join(unit.inputs)}{buttons}"


def _network(plan: p.Plan, name: str) -> str:
    network, entry = plan.networks[name], plan.config.spiking[name]
    synapses = sum(len(node.synapses) for node in network.nodes)
    text = f"{name}: {len(network.nodes) - len(entry.inputs)} neurons and {synapses} synapses"
    if entry.logic:
        text += f" for {entry.logic} at {entry.rates_hz[0]:g} and {entry.rates_hz[1]:g} Hz"
    if network.contestants:
        text += f"; a winner every {plan.timing.duration_ms(network.window_frames):g} ms"
    return text


def _overlaps(plan: p.Plan) -> list[str]:
    boxes = [
        (f"{name} box {number}" if len(signal.boxes) > 1 else name, box)
        for name in plan.config.receptrons
        if isinstance(signal := plan.signals[name], p.AnyBox)
        for number, box in enumerate(signal.boxes, 1)
    ]
    found = [
        f"{first} and {second}"
        for (first, a), (second, b) in itertools.combinations(boxes, 2)
        if (shared := a.keys() & b.keys())
        and all(max(a[n].low, b[n].low) <= min(a[n].high, b[n].high) for n in shared)
    ]
    more = len(found) - _MOST_OVERLAPS
    return found[:_MOST_OVERLAPS] + [f"and {more} more pairs"] * (more > 0)


def output_in_words(plan: p.Plan, output: p.Output) -> str:
    entry, duration_ms = plan.config.outputs[output.name], plan.timing.duration_ms
    where = "no pin" if output.pin is None else f"GPIO {output.pin}"
    parts = [f"{output.name}: {where}, {'low' if output.active_low else 'high'} when {entry.when}"]
    for frames, words in (
        (output.on_delay_frames, "on after {:g} ms"),
        (output.off_delay_frames, "off after {:g} ms"),
        (output.pulse_frames, "as a pulse of {:g} ms"),
        (output.min_on_frames, "on for at least {:.10g} ms"),
        (output.max_on_frames, "on for at most {:.10g} ms"),
        (output.min_off_frames, "off for at least {:.10g} ms, and as long after each start"),
    ):
        parts += [words.format(duration_ms(frames))] * bool(frames)
    if output.latch:
        parts.append(latched_until(plan, output.name))
    if output.late_names:
        parts.append(f"sees {', '.join(sorted(output.late_names))} as of the frame before")
    if output.interlocks:
        parts.append(f"never on together with {' or '.join(sorted(output.interlocks))}")
    despite = ", whatever those times" * (output.safe and any(output.rests[1:]))
    return "; ".join([*parts, f"{'on' if output.safe else 'off'} in a fault{despite}"])


def _stuck_lines(plan: p.Plan) -> list[str]:
    names = [input_.name for input_ in plan.frame_inputs if input_.name in plan.config.inputs]
    tops = {
        n: round(plan.inputs[n].scale.codes[-1])
        for n in names
        if plan.config.inputs[n].kind == "counter"
    }
    cases = [(n, code) for n in names for code in (0, tops.get(n, TOP_CODE)) if plan.outputs]
    return [_stuck_line(plan, *case, states) for case, states in output_states(plan, cases).items()]


def _stuck_line(plan: p.Plan, name: str, code: int, states: dict[str, State]) -> str:
    read = plan.inputs[name].reading
    is_voltage = plan.inputs[name].kind in ("analog", "digital") or (read and read.is_channel)
    ends = ("0 V", "full scale") if is_voltage else ("bottom", "top")
    words = {"either": "can be on or off", "on": "on", "off": "off"}
    return f"{name} at {ends[bool(code)]}: " + ", ".join(
        f"{o.name} {words.get(states[o.name]) or ('off', 'on')[o.safe] + ' (fault)'}"
        for o in plan.outputs
    )


def broken_wire_lines(plan: p.Plan) -> list[str]:
    """Those of `check`'s lines in which a broken wire is no fault, and can switch an output on."""
    cases, others = [], {}
    for name, input_ in plan.inputs.items():
        if name in plan.config.inputs and (codes := _broken_codes(input_)):
            cases += [(name, code) for code in codes]
            codes = (*input_.valid, *(box[name].low for _, box in plan.boxes() if name in box))
            others[name] = [(name, code) for code in dict.fromkeys(codes)][:_MOST_COMPARISONS]
    states = output_states(plan, list(itertools.chain(cases, *others.values())))

    def switches_on(name: str, code: int, output: p.Output) -> bool:
        codes, state = settled_codes(plan, name, code), states[name, code][output.name]
        if codes[name] == MISSING or not output.depends_on & codes.keys():
            return False
        # An output that can be on or off is this input's doing if another reading holds it off.
        can_hold_off = any(states[other][output.name] == "off" for other in others[name])
        return state == "on" or (state == "either" and can_hold_off)

    return [
        _stuck_line(plan, *case, states[case])
        for case in cases
        if any(switches_on(*case, output) for output in plan.outputs)
    ]


def _broken_codes(input_: p.Input) -> tuple[int, ...]:
    """What it can read once its wire is broken."""
    if input_.reading and input_.reading.is_channel:
        return 0, TOP_CODE
    if input_.pin is None:
        return ()
    if input_.kind == "pulse":
        return (0,)
    return {"down": (0,), "up": (TOP_CODE,), "none": (0, TOP_CODE)}[input_.pull]
