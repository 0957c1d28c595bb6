"""Settings, and the windows that have one as an edge.

A setting is an input that the board holds. Such an edge is a window from or up to 0 on another
input, which is the difference between the two and is named so: "room - target".
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from receptron_fw.layout import TOP_CODE

from ..config import Config, schema
from ..config.formula import Formula
from ..errors import ConfigError, suggest
from ..plan import Input
from ..plan.scale import Scale
from ..stages import Counter
from .formulas import quantise_formula, require_one_unit
from .scales import round_scale, spread_evenly

MAX_SETTINGS = 8
MAX_EDGES = 8
_NARROWEST = 1e-5  # the board keeps a setting in billionths
_ZERO_CODE = 2048
_SPARE = 1.02  # so that the reading nearest to the setting is at 0, despite rounding


def setting_input(name: str, entry: schema.Setting) -> Input:
    key, (low, high) = f"settings.{name}", entry.range
    if high - low < max(_NARROWEST, 1e-9 * max(abs(low), abs(high))):
        raise ConfigError(f"{key}.range", "its two ends must be further apart")
    for field in ("default", "value"):
        if (value := getattr(entry, field)) is not None and not low <= value <= high:
            problem = f"{value:g} is outside the range, [{low:g}, {high:g}]"
            raise ConfigError(f"{key}.{field}", problem)
    scale = round_scale(low, high)
    valid = scale.window(*scale.limits)
    return Input(name, "setting", scale, entry.unit, valid=valid, linear=spread_evenly(scale))


def difference_name(name: str, setting: str) -> str:
    return f"{name} - {setting}"


def edge_inputs(config: Config, inputs: Mapping[str, Input]) -> dict[str, Input]:
    found: dict[str, Input] = {}
    for key, name, edges in _windows(config):
        for setting in (edge for edge in edges if isinstance(edge, str) and name in inputs):
            if setting not in config.settings:
                hint = suggest(setting, config.settings) if config.settings else "write a number"
                raise ConfigError(key, f"'{setting}' is not a setting; {hint}")
            if (own := difference_name(name, setting)) not in found:
                if len(found) == MAX_EDGES:
                    problem = f"at most {MAX_EDGES} different pairs of an input and a setting"
                    raise ConfigError(key, f"windows can have {problem}; remove some")
                found[own] = _difference(key, inputs[name], inputs[setting], config)
    return found


def _difference(key: str, source: Input, setting: Input, config: Config) -> Input:
    (low, high), (least, most) = config.settings[setting.name].range, source.scale.limits
    if not least <= low <= high <= most:
        raise ConfigError(
            key,
            f"{setting.name} can be set from {low:g} to {high:g}, which reaches outside the range "
            f"of {source.name}, [{least:g}, {most:g}]; narrow the setting's range",
        )
    require_one_unit(key, source, setting)
    if any(isinstance(stage, Counter) and stage.step > 1 for stage in source.stages):
        problem = f"over its range {source.name} is read in steps of {source.scale.mean_step:g}"
        raise ConfigError(
            key, f"{problem}, so a setting cannot be its edge; narrow its range to {TOP_CODE}"
        )
    first, last = source.scale.window(low, high)
    step = _SPARE * float(np.abs(np.diff(source.scale.value(np.arange(first - 1, last + 2)))).max())
    scale = Scale.linear(-_ZERO_CODE * step, (_ZERO_CODE - 1) * step)
    name, sources = difference_name(source.name, setting.name), (source, setting)
    formula = Formula({source.name: 1, setting.name: -1})
    stage = quantise_formula(key, name, formula, {own.name: own for own in sources}, scale)
    scale = replace(scale, saturates_below=True, saturates_above=True)
    return Input(name, "derived", scale, source.unit, stages=(stage,))


def _windows(config: Config) -> Iterator[tuple[str, str, schema.Edges]]:
    """Each that may have a setting as an edge: its key, its input and its edges."""
    boxes: dict[str, schema.Windows] = {}
    for name, entry in config.receptrons.items():
        boxes |= {f"receptrons.{name}.boxes[{n}]": box for n, box in enumerate(entry.boxes or ())}
        for window, where in (entry.windows or {}).items():
            if isinstance(where, dict):
                boxes[f"receptrons.{name}.windows.{window}"] = where
            else:
                yield f"receptrons.{name}.windows.{window}", window, where
    for name, unit in config.classifiers.items():
        for field in ("rules", "boxes"):
            for n, rule in enumerate(getattr(unit, field) or ()):
                boxes[f"classifiers.{name}.{field}[{n}].where"] = rule.where
    yield from ((f"{key}.{n}", n, edges) for key, box in boxes.items() for n, edges in box.items())


def with_fixed_edges(config: Config) -> Config:
    """With each setting's value in place of its name, as a picture of its regions needs."""

    def fixed(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: fixed(member) for key, member in item.items()}
        if isinstance(item, list):
            return [*map(fixed, item)]
        if isinstance(item, schema.Section):
            return item.model_copy(
                update={f: fixed(getattr(item, f)) for f in item.model_fields_set}
            )
        if isinstance(item, tuple):
            low, high = (values[edge] if isinstance(edge, str) else edge for edge in item)
            return low, max(low, high)
        return item

    values = {n: s.default if s.value is None else s.value for n, s in config.settings.items()}
    sections = {name: fixed(getattr(config, name)) for name in ("receptrons", "classifiers")}
    return config.model_copy(update=sections)
