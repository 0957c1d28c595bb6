"""Inputs: where their codes come from, their scales, and the stages that they go through."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Literal

import numpy as np

from receptron_fw.layout import TOP_CODE

from ..config import Config, schema
from ..errors import ConfigError, suggest
from ..plan import Input, Plan, Timing
from ..plan.edges import Interval, to_codes
from ..plan.scale import Scale
from ..plan.stage import Stage
from ..stages import MEASURES, Analysed, Frequency, Hold, Measure, Stuck
from ..stages.hold import DEFAULT_STALE_MS
from ..stages.spectra.features import FeatureSet, FromFeatures
from .curves import fit_curve
from .features import feature_set
from .pins import Pins
from .scales import input_scale

MAX_INPUTS = 16
MAX_PULSE_INPUTS = 4
DEFAULT_PULSE_WINDOW_MS = 1000

_ADC_NOISE_CODES = 3

Kind = Literal["analog", "digital", "pulse", "fed", "derived"]
_SLOT_ORDER = ("analog", "digital", "pulse", "fed", "derived")
_SHARED_KEYS = {"kind", "unit", "column", Stuck.duration_key}
_VALUE_KEYS = _SHARED_KEYS | {"range", "hysteresis", "valid"} | Stuck.keys
_KEYS = {
    "an analog input": _VALUE_KEYS | {"pin", "calibration", "ntc"},
    "the temperature sensor": (_VALUE_KEYS | {"pin"}) - {"range"},
    "a digital input": _SHARED_KEYS | {"pin", "pull"},
    "a pulse input": _VALUE_KEYS | {"pin", "pull"} | Frequency.keys,
    "an input with no pin": _VALUE_KEYS | Hold.keys,
    "a digital input with no pin": _SHARED_KEYS | Hold.keys,
    "a derived input": _VALUE_KEYS,
}


def reset_button(pin: int) -> str:
    """The name of the input behind an output's `reset_pin`."""
    return f"reset_pin_{pin}"


def quantise_inputs(
    config: Config, timing: Timing, pins: Pins, given: Collection[str]
) -> dict[str, Input]:
    done: dict[str, Input] = {}

    feature_sets: dict[str, FeatureSet] = {}

    def source_named(source: str, key: str, path: tuple[str, ...]) -> Input:
        if source not in config.inputs:
            hint = suggest(source, [*config.inputs, *(n for n in config.features if n not in path)])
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
            origin = config.inputs[name].source
            source: Input | FeatureSet | None = None
            if origin in config.features:
                source = visit_features(origin, (*path, name))
            elif origin is not None:
                source = source_named(origin, f"inputs.{name}.from", (*path, name))
            done[name] = _input(name, config, source, timing, pins)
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
    if sum(input_.kind == "pulse" for input_ in done.values()) > MAX_PULSE_INPUTS:
        raise ConfigError("inputs", f"at most {MAX_PULSE_INPUTS} can be pulse inputs")
    for name in given:
        done[name] = replace(
            done[name], kind="fed", pin=None, stages=(Hold(1), *done[name].stages[1:])
        )
    in_order = sorted(done.values(), key=lambda i: (_SLOT_ORDER.index(i.kind), i.channel or 0))
    return {input_.name: input_ for input_ in in_order}


def wait_for_slow_pulses(plan: Plan) -> None:
    """Before its second pulse, a slow input must not pass for one that is below its lowest edge."""
    for name, input_ in plan.inputs.items():
        if input_.kind == "pulse" and isinstance(frequency := input_.stages[0], Frequency):
            windows = [box[name] for _, box in plan.with_taught([]).boxes() if name in box]
            edges_hz = input_.scale.value([code for w in windows for code in (w.low, w.high + 1)])
            if len(edges_hz := edges_hz[edges_hz > max(0, input_.scale.limits[0])]):
                stage = frequency.telling_apart(edges_hz.min(), plan.timing)
                plan.inputs[name] = replace(input_, stages=(stage, *input_.stages[1:]))


def kind_of(entry: schema.Input) -> Kind:
    if entry.source is not None or entry.measure:
        return "derived"
    return "fed" if entry.pin is None and entry.kind != "pulse" else entry.kind


def analog_count(config: Config) -> int:
    return sum(kind_of(entry) == "analog" for entry in config.inputs.values())


def _input(
    name: str, config: Config, source: Input | FeatureSet | None, timing: Timing, pins: Pins
) -> Input:
    key, entry = f"inputs.{name}", config.inputs[name]
    kind = kind_of(entry)
    _check_keys(key, entry, kind)
    scale = input_scale(key, entry)
    channel = pin = None
    if entry.pin is not None and kind == "analog":
        channel = pins.channel(entry.pin, f"{key}.pin")
        pin = entry.pin if isinstance(entry.pin, int) else None
    elif entry.pin is not None:
        pin = pins.digital(entry.pin, f"{key}.pin")
    stages: list[Stage] = []
    if kind == "fed":
        stale_ms = entry.stale_ms or DEFAULT_STALE_MS
        stages.append(Hold(timing.checked_frames(stale_ms, f"{key}.stale_ms")))
    elif source or kind == "pulse":
        measure = _measure(key, entry, source, scale, timing)
        reach = measure.reach(*_true_range(next(iter(measure.sources), None), config), timing)
        lowest, highest = scale.nearest(reach).tolist()
        scale = replace(scale, saturates_below=lowest < 0, saturates_above=highest > TOP_CODE)
        stages.append(measure)
    if entry.stuck_ms:
        tolerance_codes = _ADC_NOISE_CODES if kind == "analog" else 0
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
    linear = None
    if not scale.is_linear:
        spread = Scale.linear(*scale.limits).code(scale.value(np.arange(TOP_CODE + 1)))
        linear = fit_curve(spread.astype(np.float64))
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
        linear=linear,
    )


def _measure(
    key: str, entry: schema.Input, source: Input | FeatureSet | None, scale: Scale, timing: Timing
) -> Measure | Analysed:
    kind = _measure_of(key, entry)
    if issubclass(kind, FromFeatures) != isinstance(source, FeatureSet):
        wanted = "a [features] section" if issubclass(kind, FromFeatures) else "an input"
        raise ConfigError(f"{key}.from", f"the measure '{entry.measure}' is of {wanted}; name one")
    if issubclass(kind, Analysed):
        assert source
        return kind.build(key, entry, source, scale, timing)
    assert not isinstance(source, FeatureSet)
    return kind.build(key, entry.window_ms or DEFAULT_PULSE_WINDOW_MS, source, scale, timing)


def _measure_of(key: str, entry: schema.Input) -> type[Measure] | type[Analysed]:
    if entry.measure is not None and entry.measure not in MEASURES:
        problem = f"'{entry.measure}' is not a measure; {suggest(entry.measure, MEASURES)}"
        raise ConfigError(f"{key}.measure", problem)
    return MEASURES[entry.measure] if entry.measure else Frequency


def _true_range(source: Input | None, config: Config) -> Interval:
    """What a source's value can be while it is valid, beyond its range too if that saturates."""
    if source is None:
        return 0, math.inf
    least, most = source.scale.limits
    low, high = config.inputs[source.name].valid or (-math.inf, math.inf)
    return (
        low if source.scale.saturates_below else max(low, least),
        high if source.scale.saturates_above else min(high, most),
    )


def _check_keys(key: str, entry: schema.Input, kind: Kind) -> None:
    what = {
        "analog": "the temperature sensor" if entry.pin == "temperature" else "an analog input",
        "digital": "a digital input",
        "pulse": "a pulse input",
        "fed": "a digital input with no pin" if entry.kind == "digital" else "an input with no pin",
        "derived": "a derived input",
    }[kind]
    allowed = _KEYS[what]
    measure = _measure_of(key, entry) if kind == "derived" and entry.measure else Measure
    if kind == "derived":
        if not entry.measure:
            raise ConfigError(f"{key}.measure", f"{what} needs it; add it")
        allowed = allowed | measure.keys
        allowed -= {"kind"} if entry.kind != "analog" else set()
    for extra in sorted(entry.model_fields_set - allowed):
        is_for_others = kind == "derived" and any(extra in m.keys for m in MEASURES.values())
        whom = f"the measure '{entry.measure}'" if is_for_others else what
        raise ConfigError(f"{key}.{extra}", f"it does not apply to {whom}; remove it")
    needed = {
        "a derived input": ["source", *measure.needed_keys, "range"],
        "an input with no pin": ["range"],
        "a pulse input": ["pin"],
    }.get(what, []) + (["stuck_ms"] if entry.stuck_within is not None else [])
    for field in needed:
        if getattr(entry, field) is None:
            raise ConfigError(
                f"{key}.{field.replace('source', 'from')}", f"{what} needs it; add it"
            )


def unit_of(entry: schema.Input) -> str:
    kind = kind_of(entry)
    if entry.unit:
        return entry.unit
    if entry.pin == "temperature" or entry.ntc:
        return "°C"
    if kind == "analog" and not (entry.range or entry.calibration):
        return "V"
    if issubclass(measure := MEASURES.get(entry.measure or "", Measure), Analysed):
        return measure.unit
    return "Hz" if kind == "pulse" else ""
