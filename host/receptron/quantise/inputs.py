"""Inputs: where their codes come from, their scales, and the stages that they go through."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import get_args

import numpy as np

from receptron_fw.layout import TOP_CODE

from ..config import Config, schema
from ..config.formula import parse_formula
from ..errors import ConfigError, suggest
from ..plan import Input, Kind, Plan, Timing
from ..plan.edges import Interval, to_codes
from ..plan.scale import Scale
from ..plan.sensors import Reading, Sensor
from ..plan.stage import Stage
from ..stages import (
    MEASURES,
    Analysed,
    Counter,
    Debounce,
    FaultDelay,
    Frequency,
    Hold,
    Measure,
    Stuck,
)
from ..stages.hold import DEFAULT_STALE_MS
from ..stages.spectra.features import FeatureSet, FromFeatures
from . import formulas
from .features import feature_set
from .input_keys import check_keys, kind_of, measure_of
from .pins import Pins
from .scales import input_scale, spread_evenly
from .sensors import reading
from .settings import MAX_SETTINGS, edge_inputs, setting_input

MAX_INPUTS = 16
MAX_PULSE_INPUTS = 4
DEFAULT_PULSE_WINDOW_MS = 1000

_ADC_NOISE_CODES = 3

_LEAST_BOUNCE_MS = 10  # frames this short are quick enough for any contact
_STALE_SPARE_MS = 2000  # longer than a push, or another sensor's time-out, keeps a sensor waiting
_LEAST_WAVE_STALE_MS = 100


def reset_button(pin: int) -> str:
    """The name of the input behind an output's `reset_pin`."""
    return f"reset_pin_{pin}"


def quantise_inputs(
    config: Config,
    timing: Timing,
    pins: Pins,
    sensors: Mapping[str, Sensor],
    given: Collection[str],
) -> dict[str, Input]:
    if len(config.settings) > MAX_SETTINGS:
        raise ConfigError("settings", f"the limit is {MAX_SETTINGS}; remove some")
    done = {name: setting_input(name, entry) for name, entry in config.settings.items()}

    feature_sets: dict[str, FeatureSet] = {}

    def source_named(source: str, key: str, path: tuple[str, ...]) -> Input:
        if source not in config.inputs:
            others = config.settings if key.endswith("formula") else config.features
            hint = suggest(source, [*config.inputs, *(n for n in others if n not in path)])
            raise ConfigError(key, f"'{source}' is not an input; {hint}")
        if source in path:
            cycle = " -> ".join((*path, source))
            raise ConfigError(key, f"{cycle} is a cycle; derive it from another input")
        return visit(source, path)

    def visit_features(name: str, path: tuple[str, ...]) -> FeatureSet:
        if name not in feature_sets:
            entry, key = config.features[name], f"features.{name}.from"
            sources = tuple(source_named(source, key, (*path, name)) for source in entry.sources)
            feature_sets[name] = feature_set(name, entry, sources, timing)
        return feature_sets[name]

    def visit(name: str, path: tuple[str, ...]) -> Input:
        if name not in done:
            entry, key, path = config.inputs[name], f"inputs.{name}", (*path, name)
            sources: list[Input | FeatureSet] = []
            if entry.formula is not None:
                sources += [
                    done[used]
                    if used in config.settings
                    else source_named(used, f"{key}.formula", path)
                    for used in parse_formula(entry.formula).names
                ]
            elif entry.source in config.features:
                sources.append(visit_features(entry.source, path))
            elif entry.source is not None:
                sources.append(source_named(entry.source, f"{key}.from", path))
            done[name] = _input(name, config, sources, sensors, timing, pins)
        return done[name]

    buttons = {output.reset_pin: name for name, output in config.outputs.items()}
    buttons.pop(None, None)
    if not config.inputs:
        raise ConfigError(
            "inputs", "there are none; add a section such as [inputs.x] with pin = 26"
        )
    if len(config.inputs) + len(buttons) > MAX_INPUTS:
        problem = f"there are {len(config.inputs) + len(buttons)}, counting reset pins"
        raise ConfigError("inputs", f"{problem}; the limit is {MAX_INPUTS}, so remove some")
    for name in config.inputs:
        visit(name, ())
    for name in config.features:
        visit_features(name, ())
    for pin, output in buttons.items():
        assert pin is not None
        pins.digital(pin, f"outputs.{output}.reset_pin")
        if reset_button(pin) in done:
            raise ConfigError(f"inputs.{reset_button(pin)}", "that name is reserved; rename it")
        done[reset_button(pin)] = Input(
            reset_button(pin), "digital", Scale.linear(0, 1), pin=pin, pull="up"
        )
    if sum(input_.slot_kind == "pulse" for input_ in done.values()) > MAX_PULSE_INPUTS:
        problem = f"at most {MAX_PULSE_INPUTS} can be pulse inputs or counters"
        raise ConfigError("inputs", f"{problem}, apart from those with debounce_ms")
    done |= edge_inputs(config, done)

    for name in given:
        checks = (stage for stage in done[name].stages if stage.only_checks)
        done[name] = replace(done[name], kind="fed", pin=None, stages=(Hold(1), *checks))

    def place(input_: Input) -> tuple[int, bool, int]:
        return get_args(Kind).index(input_.slot_kind), bool(input_.reading), input_.channel or 0

    return {input_.name: input_ for input_ in sorted(done.values(), key=place)}


def wait_for_slow_pulses(plan: Plan) -> None:
    """Before its second pulse, a slow input must not pass for one that is below its lowest edge."""
    for name, input_ in plan.inputs.items():
        for frequency in (stage for stage in input_.stages if isinstance(stage, Frequency)):
            windows = [box[name] for _, box in plan.with_taught([]).boxes() if name in box]
            edges_hz = input_.scale.value([code for w in windows for code in (w.low, w.high + 1)])
            for other in plan.inputs.values():
                if other.name not in plan.config.inputs and input_.name in (
                    s.name for s in other.sources
                ):
                    edges_hz = np.append(
                        edges_hz, plan.config.settings[other.sources[1].name].range
                    )
            if len(edges_hz := edges_hz[edges_hz > max(0, input_.scale.limits[0])]):
                waiting = frequency.telling_apart(edges_hz.min(), plan.timing)
                stages = tuple(waiting if stage is frequency else stage for stage in input_.stages)
                plan.inputs[name] = replace(input_, stages=stages)


def analog_count(config: Config) -> int:
    return sum(kind_of(entry) == "analog" for entry in config.inputs.values())


def _input(
    name: str,
    config: Config,
    sources: list[Input | FeatureSet],
    sensors: Mapping[str, Sensor],
    timing: Timing,
    pins: Pins,
) -> Input:
    key, entry = f"inputs.{name}", config.inputs[name]
    kind = kind_of(entry)
    read = None if entry.sensor is None else reading(f"{key}.sensor", entry.sensor, sensors)
    check_keys(key, entry, is_channel := bool(read and read.is_channel))
    scale = input_scale(key, entry)
    channel = pin = None
    if entry.pin is not None and kind == "analog":
        channel = pins.channel(entry.pin, f"{key}.pin")
        pin = entry.pin if isinstance(entry.pin, int) else None
    elif entry.pin is not None:
        pin = pins.digital(entry.pin, f"{key}.pin")
    stages: list[Stage] = []
    if kind == "fed":
        stale_ms = _stale_ms(name, config, read, sensors, timing)
        stages.append(Hold(timing.checked_frames(stale_ms, f"{key}.stale_ms")))
    if entry.debounce_ms:
        stages.append(_debounce(f"{key}.debounce_ms", entry.debounce_ms, kind == "pulse", timing))
    if sources or kind == "pulse":
        stage, reach = _worked_out(key, entry, config, sources, scale, timing)
        lowest, highest = scale.nearest(reach).tolist()
        scale = replace(
            scale, saturates_below=lowest < 0, saturates_above=highest > scale.codes[-1]
        )
        stages.append(stage)
    if entry.stuck_ms:
        tolerance_codes = _ADC_NOISE_CODES if kind == "analog" or is_channel else 0
        if entry.stuck_within is not None:
            tolerance_codes = min(TOP_CODE, round(entry.stuck_within / scale.mean_step))
        stages.append(
            Stuck(timing.checked_frames(entry.stuck_ms, f"{key}.stuck_ms"), tolerance_codes)
        )

    valid = scale.window(*scale.limits)
    if entry.valid:
        least, most = scale.limits
        if entry.valid[0] > most or entry.valid[1] < least:
            raise ConfigError(f"{key}.valid", f"it lies outside the range, [{least:g}, {most:g}]")
        low, high = to_codes(scale, *entry.valid)
        valid = max(low, valid[0]), min(high, valid[1])
    if entry.fault_delay_ms:
        frames = timing.checked_frames(entry.fault_delay_ms, f"{key}.fault_delay_ms")
        stages.append(FaultDelay(frames, valid))
    return Input(
        name,
        kind,
        scale,
        unit=unit_of(entry),
        column=entry.column,
        pin=pin,
        channel=channel,
        pull=entry.pull or ("down" if kind in ("digital", "pulse") else "none"),
        valid=valid,
        hysteresis=entry.hysteresis,
        stages=tuple(stages),
        linear=spread_evenly(scale),
        reading=read,
    )


def _stale_ms(
    name: str, config: Config, read: Reading | None, sensors: Mapping[str, Sensor], timing: Timing
) -> float:
    stale_ms = config.inputs[name].stale_ms
    if not read:
        return stale_ms or DEFAULT_STALE_MS
    every_ms = timing.duration_ms(sensors[read.sensor].every_frames)
    if stale_ms and stale_ms <= every_ms:
        problem = f"its sensor is read every {every_ms:g} ms, so it must be longer than that"
        raise ConfigError(f"inputs.{name}.stale_ms", problem)
    # A value that is held for long would spoil a waveform, and could pass for another one.
    spectra = (
        n
        for n, e in config.inputs.items()
        if issubclass(MEASURES.get(e.measure or "", Measure), Analysed)
    )
    if any(name in config.sources_of(user) for user in spectra):
        return stale_ms or max(3 * every_ms, _LEAST_WAVE_STALE_MS)
    longest_ms = max(sensor.timeout_ms for sensor in config.sensors.values())
    return stale_ms or 2 * every_ms + longest_ms + _STALE_SPARE_MS


def _debounce(key: str, debounce_ms: float, as_edges: bool, timing: Timing) -> Debounce:
    longest_ms = max(debounce_ms, _LEAST_BOUNCE_MS)
    if as_edges and timing.frames(1000) < 1000 / longest_ms:
        problem = "the pin is read once a frame, which would miss short pulses"
        raise ConfigError(key, f"{problem}; rate_hz = {math.ceil(1000 / longest_ms)} would work")
    return Debounce(timing.checked_frames(debounce_ms, key), as_edges)


def _worked_out(
    key: str,
    entry: schema.Input,
    config: Config,
    sources: list[Input | FeatureSet],
    scale: Scale,
    timing: Timing,
) -> tuple[Stage, Interval]:
    """The stage that gives it its code, and the least and greatest value that that can find."""
    if entry.kind == "counter":
        return Counter.across(scale), (0, math.inf)
    if entry.formula is not None:
        formula = parse_formula(entry.formula)
        inputs = {source.name: source for source in sources if isinstance(source, Input)}
        spans = {name: _true_range(source, config) for name, source in inputs.items()}
        stage = formulas.quantise_formula(key, entry.formula, formula, inputs, scale)
        return stage, formulas.reach(formula, spans)
    measure = _measure(key, entry, next(iter(sources), None), scale, timing)
    return measure, measure.reach(*_true_range(next(iter(measure.sources), None), config), timing)


def _measure(
    key: str, entry: schema.Input, source: Input | FeatureSet | None, scale: Scale, timing: Timing
) -> Measure | Analysed:
    kind = measure_of(key, entry)
    if issubclass(kind, FromFeatures) != isinstance(source, FeatureSet):
        wanted = "a [features] section" if issubclass(kind, FromFeatures) else "an input"
        raise ConfigError(f"{key}.from", f"the measure '{entry.measure}' is of {wanted}; name one")
    if issubclass(kind, Analysed):
        assert source
        return kind.build(key, entry, source, scale, timing)
    assert not isinstance(source, FeatureSet)
    return kind.build(key, entry.window_ms or DEFAULT_PULSE_WINDOW_MS, source, scale, timing)


def _true_range(source: Input | None, config: Config) -> Interval:
    """What a source's value can be while it is valid, beyond its range too if that saturates."""
    if source is None:
        return 0, math.inf
    least, most = source.scale.limits
    entry = config.inputs.get(source.name)
    low, high = (entry and entry.valid) or (-math.inf, math.inf)
    return (
        low if source.scale.saturates_below else max(low, least),
        high if source.scale.saturates_above else min(high, most),
    )


def unit_of(entry: schema.Input) -> str:
    kind = kind_of(entry)
    if entry.unit:
        return entry.unit
    if entry.pin == "temperature" or entry.ntc:
        return "°C"
    is_voltage = kind == "analog" or (entry.sensor and entry.kind == "analog")
    if is_voltage and not (entry.range or entry.calibration):
        return "V"
    if issubclass(measure := MEASURES.get(entry.measure or "", Measure), Analysed):
        return measure.unit
    return "Hz" if entry.kind == "pulse" else ""
