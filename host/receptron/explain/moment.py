"""One frame in full, from a live board, a row of a file, or values given by hand."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import numpy as np

from receptron_fw.layout import MISSING, TOP_CODE

from ..compiler import WordMap
from ..compiler.columns import OUTPUT_STATES, Code, Column
from ..config.expression import TruthTable
from ..control import deploy
from ..devices.client import Device
from ..errors import UserError
from ..frames import Framer
from ..model import Model
from ..plan import Plan
from ..plan.dependencies import check_names
from ..playback.recording import Hold, Note, recording
from ..quantise import quantise
from ..stages.spectra.analysis import feature_columns
from ..trace import Frames, Trace, sum_columns

_FRAMES_AT_ONCE = 1 << 18
_MOST_HOLD_FRAMES = 1 << 24
_SETTLING_WINDOWS = 3


@dataclass(frozen=True)
class Timers:
    """An output's state. What a board does not report is None."""

    delayed: bool
    """`when`, after its delays."""
    pulsing: bool
    latched: bool
    active: bool = True
    """False while a lesson holds it safe."""
    resting: bool = False
    timed_out: bool = False
    delay_left_frames: int | None = None
    pulse_left_frames: int | None = None
    rest_left_frames: int | None = None


@dataclass(frozen=True)
class Moment:
    plan: Plan
    title: str
    values: Mapping[str, int]
    """By the names of `receptron.trace`."""
    readings: Mapping[str, int]
    """Inputs' codes before their checks, as far as they are known."""
    timers: Mapping[str, Timers]
    is_live: bool = False
    sensor_problems: Mapping[str, str] = field(default_factory=dict)

    def truth(self, signal: str) -> int:
        """1, 0, or -1 while it is invalid."""
        value = self.values[signal]
        if signal in self.plan.inputs:  # a digital input is a signal too
            return -1 if value == MISSING else int(value > TOP_CODE // 2)
        return value

    def is_true(self, table: TruthTable) -> bool:
        row = tuple(int(self.truth(name) == 1) for name in table.names)
        return bool(table.values.reshape([2] * len(row))[row])


def _model_columns(plan: Plan) -> list[str]:
    return list(dict.fromkeys([*plan.inputs, *plan.signals, *plan.decisions, *sum_columns(plan)]))


def board_columns(plan: Plan) -> list[str]:
    """What `from_trace` needs. They are columns of `with_unchecked_inputs`."""
    states = [f"{output.name}.{state}" for output in plan.outputs for state in OUTPUT_STATES]
    return [*_model_columns(plan), *states, *(f"({name} read)" for name in plan.inputs)]


def with_unchecked_inputs(program: WordMap) -> WordMap:
    """The same program, with a column for what each input read before its range was checked."""
    inner: dict[str, Column] = {}
    for name in program.plan.inputs:
        column = program.columns[name]
        assert isinstance(column, Code)
        inner[f"({name} read)"] = replace(column, valid=(0, TOP_CODE))
    return replace(program, columns=program.columns | inner)


def from_trace(plan: Plan, title: str, trace: Trace) -> Moment:
    """The last frame of a board's trace of `board_columns`."""
    values = {name: int(column[-1]) for name, column in trace.items()}
    timers = {
        output.name: Timers(*(bool(values[f"{output.name}.{state}"]) for state in OUTPUT_STATES))
        for output in plan.outputs
    }
    readings = {name: values[f"({name} read)"] for name in plan.inputs}
    return Moment(plan, title, values, readings, timers, is_live=True)


def from_board(device: Device) -> Moment:
    program = with_unchecked_inputs(deploy.running(device))
    trace = device.peek(program, board_columns(program.plan) + feature_columns(program.plan))
    moment = from_trace(program.plan, f"{device.name}, now", trace)
    problems = device.status().get("sensors", {}) if program.plan.sensors else {}
    return replace(moment, sensor_problems=problems)


def from_row(
    plan: Plan, path: str | Path, row: int | None, hold_ms: Hold = 0, note: Note = lambda _: None
) -> Moment:
    """`row` counts rows of data from 1, and None is the last. Earlier rows give the state."""
    source = recording(plan, [path], hold_ms, note)
    model, count = Model(source.plan), 0
    last = np.zeros((0, len(source.plan.frame_inputs)), np.uint16)
    for frames, ends in chain.from_iterable(source.parts):
        ends = ends[: None if row is None else row - count]
        count += len(ends)
        wanted = frames[: ends[-1] + 1] if count == row else frames
        model.run(last, [])
        model.run(wanted[:-1], [])
        last = wanted[-1:]
        if count == row:
            break
    name = "standard input" if path == "-" else path
    if row is not None and count < row:
        raise UserError(f"{name} has {count:,} rows of data; give --row a number up to {count}")
    return _from_model(model, f"row {count:,} of {name}", last)


def from_values(
    plan: Plan, values: Mapping[str, float], hold_ms: float = 0, note: Note = lambda _: None
) -> Moment:
    """The values, held from power-up for `hold_ms` or else until every window has settled."""
    inputs = plan.config.inputs
    check_names(plan, inputs=[name for name in values if name not in plan.config.settings])
    for name in values.keys() & plan.config.settings.keys():
        if not (span := plan.config.settings[name].range)[0] <= values[name] <= span[1]:
            raise UserError(f"{name} goes from {span[0]:g} to {span[1]:g}")
    given = {
        n
        for n in values.keys() & inputs.keys()
        if plan.inputs[n].kind == "derived" or inputs[n].kind == "counter"
    }
    used = {name for _, box in plan.boxes() for name in box}.union(
        *(signal.depends_on for signal in plan.signals.values()),
        *(network.depends_on for network in plan.networks.values()),
    )
    optional = {source for name in given for source in plan.config.sources_of(name)} - used
    needed = [input_.name for input_ in plan.frame_inputs if input_.name in inputs]
    if absent := [name for name in needed if name not in values and name not in optional]:
        example = " ".join(f"{name}=VALUE" for name in absent)
        raise UserError(f"every input needs a value; add {example} (nan for a missing one)")
    if given:
        plan = quantise(plan.config, given)

    count = plan.timing.frames(hold_ms) or _SETTLING_WINDOWS * _longest_window_frames(plan) or 1
    if hold_ms and count > _MOST_HOLD_FRAMES:
        most_ms = int(plan.timing.duration_ms(_MOST_HOLD_FRAMES))
        raise UserError(f"at this config's rate, --hold-ms goes from 0 to {most_ms}")
    count = min(count, _MOST_HOLD_FRAMES)
    columns = {name: np.array([values.get(name, np.nan)], float) for name in {*needed, *values}}
    model, framer = Model(plan), Framer(plan)
    for done in range(0, count - 1, _FRAMES_AT_ONCE):
        model.run(framer.frames(columns, min(_FRAMES_AT_ONCE, count - 1 - done)), [])
    last = framer.frames(columns)
    for name in +framer.saturated:
        least, most = plan.inputs[name].scale.limits
        note(f"{name} = {values[name]:g} lies outside [{least:g}, {most:g}], and saturates")
    held = f"held for {plan.timing.duration_ms(count):g} ms" if count > 1 else "in the first frame"
    return _from_model(model, f"these values, {held} after power-up", last)


def _longest_window_frames(plan: Plan) -> int:
    windows = [stage.settling_frames for input_ in plan.inputs.values() for stage in input_.stages]
    return max([0, *windows, *(network.window_frames for network in plan.networks.values())])


def _from_model(model: Model, title: str, frame: Frames) -> Moment:
    plan = model.plan
    values = {
        name: int(c[0])
        for name, c in model.run(frame, _model_columns(plan) + feature_columns(plan)).items()
    }
    slots = zip(plan.frame_inputs, frame[0].tolist(), strict=True)
    readings = {input_.name: code for input_, code in slots if input_.kind != "pulse"}
    timers = {}
    for output in plan.outputs:
        switch = model.switches[output.name]
        left = output.on_delay_frames - switch.true_frames
        if switch.delayed:
            left = output.off_delay_frames - switch.false_frames
        # In a pulse's last frame none are left, but the output is still on.
        pulsing = switch.pulse_frames_left > 0 or bool(
            values[output.name] and not (output.latch or switch.rests.is_resting)
        )
        timers[output.name] = Timers(
            switch.delayed,
            pulsing and bool(output.pulse_frames),
            switch.latched,
            resting=switch.rests.is_resting,
            timed_out=switch.rests.has_timed_out,
            rest_left_frames=output.rests[not switch.rests.is_on] - switch.rests.age_frames + 1,
            delay_left_frames=left + 1,
            pulse_left_frames=switch.pulse_frames_left + 1,
        )
    return Moment(plan, title, values, readings, timers)
