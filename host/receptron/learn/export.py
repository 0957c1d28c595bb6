"""Writes a fitted classifier as config text, in physical units."""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import tomlkit

from receptron.config import FORMAT
from receptron.learn.arrays import CODE_COUNT, Floats
from receptron.learn.boxes import Box
from receptron.learn.fitted import Fitted, Rules, Steps
from receptron.learn.ranges import widened
from receptron.readings import Wanted
from receptron.readings.headers import Header
from receptron.readings.matching import best_matches
from receptron.scale import Scale

_LINE_CHARS = 100
_MAX_NAME_CHARS = 64


@dataclass(frozen=True)
class Feature:
    """An input that a classifier may use."""

    name: str
    scale: Scale
    unit: str = ""
    column: str | None = None  # its header, if the name would not find it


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


def inputs_text(features: Sequence[Feature], model: Fitted) -> str:
    """The start of a new config: the inputs that the model uses, with no pins."""
    lines = [f"format = {FORMAT}"]
    # A config needs an input, even when nothing helped.
    for feature in (features[j] for j in model.inputs or [0]):
        lines += ["", f"[inputs.{_key(feature.name)}]", f"range = {_list(feature.scale.limits)}"]
        for key, text in (("unit", feature.unit), ("column", feature.column)):
            if text:
                lines.append(f"{key} = {_text(text)}")
    return "\n".join(lines) + "\n"


def classifier_text(
    name: str, classes: Sequence[str], features: Sequence[Feature], model: Fitted, seen: Floats
) -> str:
    """The classifier's tables. `seen` are the values that it was fitted to, a row per sample."""
    known = [
        _window(features[j], *features[j].scale.window(*widened(seen[:, j])), open_ends=False)
        for j in model.inputs
    ]
    table = f"classifiers.{_key(name)}"
    lines = [f"[{table}]", f"classes = [{', '.join(map(_text, classes))}]"]
    lines.append(f"known = {_inline(known)}")
    wheres = [_where(box, features) for box in model.boxes]
    if isinstance(model, Rules):
        heads = [f"class = {_text(classes[label])}" for label in model.classes]
    else:
        heads = [f"votes = {_list(votes)}" for votes in model.box_votes]
        lines.append(f"bias = {_list(model.bias)}")
    if heads:
        lines.append("rules = [" if isinstance(model, Rules) else "boxes = [")
        lines += [f"    {{ {h}, where = {w} }}," for h, w in zip(heads, wheres, strict=True)]
        lines.append("]")
    if not isinstance(model, Rules):
        for j, steps in model.weights.items():
            lines += ["", f"[{table}.weights.{_key(features[j].name)}]"]
            lines += _steps(steps, features[j].scale)
    return "\n".join(lines) + "\n"


def _where(box: Box, features: Sequence[Feature]) -> str:
    return _inline(
        [
            _window(feature, int(box.low[j]), int(box.stop[j]) - 1, open_ends=True)
            for j, feature in enumerate(features)
            if box.inputs[j]
        ]
    )


def _window(feature: Feature, first: int, last: int, *, open_ends: bool) -> str:
    scale = feature.scale
    beyond = -math.inf if _falls(scale) else math.inf
    ends = [
        -beyond if open_ends and first == 0 else scale.digits(first),
        beyond if open_ends and last == CODE_COUNT - 1 else scale.digits(last),
    ]
    return f"{_key(feature.name)} = {_list(sorted(ends))}"


def _steps(steps: Steps, scale: Scale) -> list[str]:
    edges, votes = steps.edges, steps.votes
    if _falls(scale):  # a config's edges rise in value, so each is the last code of its step
        edges, votes = edges[::-1] - 1, votes[::-1]
    return [
        *_wrapped("edges", [_number(scale.digits(int(edge))) for edge in edges]),
        *_wrapped("votes", [_list(row) for row in votes]),
    ]


def _falls(scale: Scale) -> bool:
    return scale.values[0] > scale.values[-1]


def _wrapped(key: str, items: Sequence[str]) -> list[str]:
    if len(line := f"{key} = [{', '.join(items)}]") <= _LINE_CHARS:
        return [line]
    unbroken = " ".join(f"{item},".replace(" ", "~") for item in items)
    rows = textwrap.wrap(unbroken, _LINE_CHARS - 4, break_long_words=False, break_on_hyphens=False)
    return [f"{key} = [", *(f"    {row}".replace("~", " ") for row in rows), "]"]


def _inline(entries: Sequence[str]) -> str:
    return f"{{ {', '.join(entries)} }}" if entries else "{}"


def _list(numbers: Iterable[float]) -> str:
    return f"[{', '.join(map(_number, numbers))}]"


def _number(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def _text(text: str) -> str:
    # tomlkit writes the escape character as TOML 1.1's \e, which tomllib does not read.
    quoted = tomlkit.string(text).as_string()
    return re.sub(r"\\.", lambda found: r"\u001b" if found[0] == r"\e" else found[0], quoted)


def _key(name: str) -> str:
    return name if re.fullmatch(r"\w+", name, re.ASCII) else _text(name)
