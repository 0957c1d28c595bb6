"""Receptrons: unions of boxes, Boolean functions, and weighted sums."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from receptron_fw.layout import TOP_CODE

from ..config import expression, schema
from ..config.expression import TruthTable
from ..errors import ConfigError, suggest
from ..plan import AnyBox, Gate, Input, Signal, Threshold
from ..plan.scale import Floats
from .boxes import box, find_input
from .curves import fit_curve

_SUM_BITS = 21  # leaves room for a slope's eight fraction bits

Resolve = Callable[[str, str], Signal]
"""Finds a signal by name, quantising it if need be. The second argument is the key that asks."""

_FORMS = {
    "boxes": {"boxes", "hysteresis"},
    "weights": {"weights", "thresholds", "threshold", "hysteresis"},
    "windows": {"windows", "logic", "truth_table", "inputs", "hysteresis"},
    "logic": {"logic"},
    "truth_table": {"truth_table", "inputs"},
}


def truth_table(
    key: str, logic: str | None, digits: str | None, names: Sequence[str]
) -> TruthTable:
    """From `logic` if there is one, at `key`; else from a `truth_table` over `names`."""
    if logic is not None and digits is not None:
        raise ConfigError(key, "give either logic or truth_table, not both")
    if len(set(names)) < len(names):
        raise ConfigError(key, "a name is listed twice in inputs; remove one")
    try:
        if logic is not None:
            return expression.parse(logic)
        return expression.from_digits(digits or "", names)
    except ValueError as error:
        raise ConfigError(key, str(error)) from None


def dependencies(names: Sequence[str], key: str, resolve: Resolve) -> frozenset[str]:
    return frozenset[str]().union(*(resolve(name, key).depends_on for name in names))


def receptron(
    name: str, entry: schema.Receptron, inputs: Mapping[str, Input], resolve: Resolve
) -> dict[str, Signal]:
    """The receptron's windows, named `NAME/WINDOW`, and then itself."""
    key = f"receptrons.{name}"
    form = next((form for form in _FORMS if form in entry.model_fields_set), None)
    if form is None:
        raise ConfigError(key, "it needs boxes, windows, logic, truth_table or weights")
    if extra := entry.model_fields_set - _FORMS[form]:
        raise ConfigError(f"{key}.{min(extra)}", f"it does not go with {form}; remove one of them")
    if entry.weights is not None:
        return {name: _weighted(key, entry, inputs)}

    hysteresis = entry.hysteresis
    if isinstance(hysteresis, dict):
        for input_name in hysteresis:
            find_input(inputs, input_name, f"{key}.hysteresis.{input_name}")
    elif hysteresis is not None:
        hysteresis = {n: hysteresis for n in inputs if inputs[n].kind != "digital"}
    if entry.boxes is not None:
        boxes = [box(inputs, b, f"{key}.boxes[{n}]", hysteresis) for n, b in enumerate(entry.boxes)]
        if {} in boxes:
            raise ConfigError(f"{key}.boxes[{boxes.index({})}]", "it is empty; give it a window")
        return {name: AnyBox(frozenset[str]().union(*boxes), boxes)}

    signals: dict[str, Signal] = {}
    windows = entry.windows or {}
    for window, where in windows.items():
        if isinstance(where, dict):
            window_box = box(inputs, where, f"{key}.windows.{window}", hysteresis)
        else:
            window_box = box(inputs, {window: where}, f"{key}.windows", hysteresis)
        if not window_box:
            raise ConfigError(f"{key}.windows.{window}", "it is empty; name an input in it")
        signals[f"{name}/{window}"] = AnyBox(frozenset(window_box), [window_box])
    if entry.logic is None and entry.truth_table is None:
        return signals | {name: _all_of(key, signals)}

    key += ".logic" if entry.logic is not None else ".truth_table"
    if entry.logic is None and not (entry.inputs or windows):
        raise ConfigError(key, "list the names that the table uses, as inputs = [...]")
    table = truth_table(key, entry.logic, entry.truth_table, entry.inputs or list(windows))

    def local_first(operand: str, key: str) -> Signal:
        try:
            return signals.get(f"{name}/{operand}") or resolve(operand, key)
        except ConfigError as error:
            if error.key == key and "did you mean" in (hint := suggest(operand, windows)):
                raise ConfigError(key, f"'{operand}' is not defined; {hint}") from None
            raise

    depends_on = dependencies(table.names, key, local_first)
    names = tuple(f"{name}/{n}" if n in windows else n for n in table.names)
    return signals | {name: Gate(depends_on, TruthTable(names, table.values))}


def _all_of(key: str, windows: dict[str, Signal]) -> Gate:
    table = truth_table(key, None, "1".rjust(1 << min(len(windows), 11), "0"), list(windows))
    return Gate(frozenset[str]().union(*(w.depends_on for w in windows.values())), table)


def weight_at(weight: float | list[tuple[float, float]], x: Floats) -> Floats:
    """A constant, or points joined by lines and level beyond the ends."""
    if isinstance(weight, list):
        xs, ws = np.array(weight).T
        return np.asarray(np.interp(x, xs, ws))
    return np.full(np.shape(x), weight)


def _weighted(key: str, entry: schema.Receptron, inputs: Mapping[str, Input]) -> Threshold:
    if not entry.weights:
        raise ConfigError(f"{key}.weights", "it is empty; give an input a weight")
    if (entry.thresholds is None) == (entry.threshold is None):
        raise ConfigError(key, "give either thresholds = [low, high] or one threshold")
    above, up_to = entry.thresholds or (entry.threshold or 0, math.inf)
    if above == up_to:
        raise ConfigError(f"{key}.thresholds", "low < S <= high can never hold; move them apart")
    if isinstance(entry.hysteresis, dict):
        raise ConfigError(f"{key}.hysteresis", "with weights it applies to S; write one number")
    hysteresis = entry.hysteresis or 0

    exact = {}
    worst_error = 0.0
    for name, weight in entry.weights.items():
        source = find_input(inputs, name, f"{key}.weights.{name}")
        if isinstance(weight, list) and (np.diff([x for x, _ in weight]) < 0).any():
            raise ConfigError(f"{key}.weights.{name}", "put its [x, w] points in order of x")
        x = source.scale.value(np.clip(np.arange(TOP_CODE + 1), *source.valid))
        exact[name] = x * weight_at(weight, x)
        if source.kind != "digital":  # a value is up to half a code from the code that it becomes
            worst_error += float(np.abs(np.diff(exact[name])).max()) / 2
    # A power of two, so that round numbers stay exact.
    reach = sum(float(np.abs(term).max()) for term in exact.values())
    per_unit = 2.0 ** (_SUM_BITS - math.frexp(max(reach, 1e-200))[1])
    terms = {name: fit_curve(term * per_unit) for name, term in exact.items()}
    for name, curve in terms.items():
        worst_error += float(np.abs(curve(np.arange(TOP_CODE + 1)) / per_unit - exact[name]).max())
    # A sum that equals a threshold but for the rounding of its terms counts as equal.
    slack = len(terms) / 2
    low, high, held_low, held_high = (
        math.floor(max(-1 << 29, min(1 << 29, t * per_unit + slack)))
        for t in (above, up_to, above - hysteresis, up_to + hysteresis)
    )
    worst_error += slack / per_unit
    unit = Threshold(frozenset(terms), terms, low, high, held_low, held_high, per_unit, worst_error)
    least, most = unit.reach
    if held_low < least <= low or high < most <= held_high:
        raise ConfigError(
            f"{key}.hysteresis",
            f"S runs from {least / per_unit:.4g} to {most / per_unit:.4g}, so it never gets "
            f"{hysteresis:g} past a threshold to switch off there; lower the hysteresis",
        )
    return unit
