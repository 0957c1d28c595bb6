"""Writes a fitted classifier as config text, in physical units."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from receptron_fw.layout import TOP_CODE

from ..config import FORMAT
from ..config.writing import key, long_list, pairs, value
from ..plan.edges import to_values
from ..plan.scale import Scale
from ..readings import Wanted
from ..readings.headers import Header
from ..readings.matching import best_matches
from .arrays import Floats
from .boxes import CodeBox
from .fitted import Fitted, Rules, StepFunction
from .ranges import widened

_LINE_CHARS = 100
_MAX_NAME_CHARS = 64


@dataclass(frozen=True)
class Feature:
    """An input that a classifier may use."""

    name: str
    scale: Scale
    unit: str = ""
    column: str | None = None  # its header, if the name would not find it
    hysteresis: float = 0
    valid: tuple[int, int] = (0, TOP_CODE)


def features_for(
    headers: Sequence[Header], names: Sequence[str], scales: Sequence[Scale]
) -> list[Feature]:
    """New inputs for the first of a file's columns. The other headers are only rivals."""
    features = []
    for j, (header, name, scale) in enumerate(zip(headers, names, scales, strict=False)):
        short = name if len(name) <= _MAX_NAME_CHARS else f"{name[: _MAX_NAME_CHARS - 5]}_{j + 1}"
        found = best_matches(Wanted(short), headers)[1] == [j]
        features.append(Feature(short, scale, header.unit, None if found else header.text))
    return features


def inputs_text(features: Sequence[Feature], rate_hz: float | None = None) -> str:
    """The start of a new config: these inputs, with no pins."""
    lines = pairs({"format": FORMAT} | ({"rate_hz": rate_hz} if rate_hz else {}))
    for feature in features:
        texts = {"unit": feature.unit, "column": feature.column}
        entry = {"range": feature.scale.limits} | {k: text for k, text in texts.items() if text}
        lines += ["", f"[{key('inputs', feature.name)}]", *pairs(entry)]
    return "\n".join(lines) + "\n"


def new_config(
    name: str, classes: Sequence[str], features: Sequence[Feature], model: Fitted, seen: Floats
) -> str:
    """The classifier and the inputs that it uses. A config needs one, even if none helped."""
    inputs = inputs_text([features[j] for j in model.inputs or [0]])
    return f"{inputs}\n{classifier_text(name, classes, features, model, seen)}"


def classifier_text(
    name: str,
    classes: Sequence[str],
    features: Sequence[Feature],
    model: Fitted,
    seen: Floats,
    also_known: Mapping[str, list[float]] | None = None,
) -> str:
    """The classifier's tables. `seen` are the values that it was fitted to, a row per sample."""
    windows = {features[j].name: _known(features[j].scale, seen[:, j]) for j in model.inputs}
    known = {input_name: window for input_name, window in windows.items() if window}
    known |= also_known or {}
    lines = [f"[{key('classifiers', name)}]", *pairs({"classes": list(classes), "known": known})]
    near = _near(name, classes, features, model, seen)
    wheres = [_where(box, features) for box in model.boxes]
    if isinstance(model, Rules):
        labels = (classes[number] for number in model.classes)
        rules = [{"class": c, "where": where} for c, where in zip(labels, wheres, strict=True)]
        if narrower := _narrower_hysteresis(model, features):
            lines += pairs({"hysteresis": narrower})
        return "\n".join([*lines, *long_list("rules", rules), *near, ""])
    lines += pairs({"bias": model.bias})
    if boxes := [{"votes": v, "where": w} for v, w in zip(model.box_votes, wheres, strict=True)]:
        lines += long_list("boxes", boxes)
    lines += near
    for j, steps in model.weights.items():
        lines += ["", f"[{key('classifiers', name, 'weights', features[j].name)}]"]
        lines += _steps(steps, features[j].scale)
    return "\n".join(lines) + "\n"


def _narrower_hysteresis(model: Rules, features: Sequence[Feature]) -> dict[str, float]:
    """For the inputs whose own would keep a rule on until the end of their valid readings."""
    found = {}
    for j, feature in enumerate(features):
        edges = [
            int(e[j]) for box in model.boxes for e in (box.low, box.stop) if 0 < e[j] <= TOP_CODE
        ]
        ends = feature.scale.value(np.array(feature.valid))
        room = np.abs(feature.scale.value(np.array(edges, int))[:, None] - ends).min(initial=np.inf)
        if feature.hysteresis >= 0.9 * room and feature.hysteresis:
            found[feature.name] = float(f"{0.45 * room:.2g}")
    return found


def _known(scale: Scale, seen: Floats) -> list[float] | None:
    """None if that would be the whole range."""
    first, last = scale.window(*widened(seen))
    # A saturated reading may be any distance away, so it is known only if it was in the data.
    least, most = scale.window(seen.min(), seen.max())
    if scale.saturates_below:
        first = max(first, min(1, least))
    if scale.saturates_above:
        last = min(last, max(TOP_CODE - 1, most))
    lowest, highest = scale.window(*scale.limits)
    return to_values(scale, first, last) if first > lowest or last < highest else None


def _near(
    name: str, classes: Sequence[str], features: Sequence[Feature], model: Fitted, seen: Floats
) -> list[str]:
    """A window that takes in all that is known says nothing, and is left out."""
    near: dict[str, dict[str, object]] = {}
    for (label, j), windows in sorted(model.near.items()):
        scale = features[j].scale
        first, last = np.clip(scale.window(*widened(seen[:, j])), 0, TOP_CODE)
        if not any(low <= first and last <= high for low, high in windows):
            own = [open_window(scale, *window) for window in windows]
            near.setdefault(classes[label], {})[features[j].name] = own if own[1:] else own[0]
    return ["", f"[{key('classifiers', name, 'near')}]", *pairs(near)] if near else []


def _where(box: CodeBox, features: Sequence[Feature]) -> dict[str, list[float]]:
    return {
        feature.name: open_window(feature.scale, int(box.low[j]), int(box.stop[j]) - 1)
        for j, feature in enumerate(features)
        if box.inputs[j]
    }


def open_window(scale: Scale, first: int, last: int) -> list[float]:
    low, high = to_values(scale, first, last)
    open_below, open_above = (first == 0, last == TOP_CODE)[:: -1 if scale.falls else 1]
    return [-math.inf if open_below else low, math.inf if open_above else high]


def _steps(steps: StepFunction, scale: Scale) -> list[str]:
    # A config's edges rise in value, and each is the least value of the step above it.
    order = -1 if scale.falls else 1
    above = [(0, e - 1) if scale.falls else (e, TOP_CODE) for e in steps.edges.tolist()[::order]]
    return [
        *wrapped("edges", [value(to_values(scale, *codes)[0]) for codes in above]),
        *wrapped("votes", [value(row) for row in steps.votes[::order]]),
    ]


def wrapped(name: str, items: Sequence[str]) -> list[str]:
    if len(line := f"{name} = [{', '.join(items)}]") <= _LINE_CHARS:
        return [line]
    unbroken = " ".join(f"{item},".replace(" ", "~") for item in items)
    rows = textwrap.wrap(unbroken, _LINE_CHARS - 4, break_long_words=False, break_on_hyphens=False)
    return [f"{name} = [", *(f"    {row}".replace("~", " ") for row in rows), "]"]
