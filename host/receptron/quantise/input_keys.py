"""What kind of input a section describes, and which keys that kind takes."""

from ..config import schema
from ..errors import ConfigError, suggest
from ..plan import Kind
from ..stages import (
    MEASURES,
    Analysed,
    Counter,
    Debounce,
    FaultDelay,
    Formula,
    Frequency,
    Hold,
    Measure,
    Stuck,
)

_SHARED = {"kind", "unit", "column", Stuck.duration_key} | FaultDelay.keys
_VALUE = _SHARED | {"range", "hysteresis", "valid"} | Stuck.keys
_CONTACT = {"pin", "pull"} | Debounce.keys
# By what messages call it: the keys that it takes, and those of them that it needs.
_KEYS = {
    "an analog input": (_VALUE | {"pin", "calibration", "ntc"}, []),
    "the temperature sensor": ((_VALUE | {"pin"}) - {"range"}, []),
    "a digital input": (_SHARED | _CONTACT, []),
    "a pulse input": (_VALUE | _CONTACT | Frequency.keys, ["pin"]),
    "a counter": ((_VALUE | _CONTACT | Counter.keys) - FaultDelay.keys, ["pin"]),
    "an input with no pin": (_VALUE | Hold.keys, ["range"]),
    "a digital input with no pin": (_SHARED | Hold.keys | Debounce.keys, []),
    "a sensor's input": (_VALUE | Hold.keys | {"sensor"}, ["range"]),
    "a sensor's digital input": (_SHARED | Hold.keys | Debounce.keys | {"sensor"}, []),
    "a converter's channel": (_VALUE | Hold.keys | {"sensor", "calibration", "ntc"}, []),
    "a formula": ((_VALUE | Formula.keys) - {"kind"}, ["range"]),
    "a derived input": (_VALUE, ["source", "range"]),
}


def kind_of(entry: schema.Input) -> Kind:
    if entry.source is not None or entry.measure or entry.formula is not None:
        return "derived"
    if entry.kind in ("pulse", "counter"):
        return "pulse"
    if entry.pin is None or entry.sensor is not None:
        return "fed"
    return "digital" if entry.kind == "digital" else "analog"


def measure_of(key: str, entry: schema.Input) -> type[Measure] | type[Analysed]:
    if entry.measure is not None and entry.measure not in MEASURES:
        problem = f"'{entry.measure}' is not a measure; {suggest(entry.measure, MEASURES)}"
        raise ConfigError(f"{key}.measure", problem)
    return MEASURES[entry.measure] if entry.measure else Frequency


def _what_it_is(entry: schema.Input, is_channel: bool) -> str:
    is_digital = entry.kind == "digital"
    match kind_of(entry):
        case "derived":
            return "a derived input" if entry.formula is None else "a formula"
        case "pulse":
            return "a counter" if entry.kind == "counter" else "a pulse input"
        case "digital":
            return "a digital input"
        case "analog":
            return "the temperature sensor" if entry.pin == "temperature" else "an analog input"
    if entry.sensor is None:
        return "a digital input with no pin" if is_digital else "an input with no pin"
    if is_digital:
        return "a sensor's digital input"
    return "a converter's channel" if is_channel else "a sensor's input"


def check_keys(key: str, entry: schema.Input, is_channel: bool) -> None:
    what = _what_it_is(entry, is_channel)
    allowed, needed = _KEYS[what]
    if is_measure := what == "a derived input":
        if not entry.measure:
            raise ConfigError(f"{key}.measure", f"{what} needs it; add it")
        measure = measure_of(key, entry)
        allowed = (allowed | measure.keys) - ({"kind"} if entry.kind != "analog" else set())
        needed = [needed[0], *measure.needed_keys, *needed[1:]]
    for extra in sorted(entry.model_fields_set - allowed):
        is_for_others = is_measure and any(extra in m.keys for m in MEASURES.values())
        whom = f"the measure '{entry.measure}'" if is_for_others else what
        at = f"{key}.{extra.replace('source', 'from')}"
        raise ConfigError(at, f"it does not apply to {whom}; remove it")
    for field in needed + ["stuck_ms"] * (entry.stuck_within is not None):
        if getattr(entry, field) is None:
            at = f"{key}.{field.replace('source', 'from')}"
            raise ConfigError(at, f"{what} needs it; add it")
