"""The short way in: load a config, and decide on arrays of values."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from receptron_fw.layout import MISSING

from . import config
from .arguments import check_against, checks_types
from .compiler.fastest import plan_for
from .errors import UserError, as_numbers, wrong_argument
from .frames import Framer
from .model import Model
from .plan import Plan
from .plan.scale import Floats
from .quantise import quantise


@checks_types
def load(path: str | Path) -> Plan:
    """Read and check a config file. A ConfigError names the key, and says how to fix it."""
    return plan_for(config.load(path))


@checks_types
def loads(text: str) -> Plan:
    return plan_for(config.parse(text))


def decide(
    plan: Plan, values: Mapping[str, ArrayLike] | ArrayLike, hold_ms: float = 0
) -> dict[str, NDArray[Any]]:
    """What a board would decide on these values, which are in each input's unit.

    `values` are by name, or an array with a column for each input that is not derived.
    By name, they may include settings. A counter's value is its count.
    Each row is one frame, or lasts `hold_ms`; the result has the last frame of each row, by name.
    A unit is 0 or 1, or the number of one of `plan.classes(name)`, and -1 for unknown.
    A derived input is its value, and NaN while it has none.
    """
    check_against("plan", plan, Plan)
    check_against("hold_ms", hold_ms, float)
    if not 0 <= hold_ms < math.inf:
        raise wrong_argument("hold_ms", hold_ms, "a time of 0 ms or more")
    derived = [name for name in plan.config.inputs if plan.inputs[name].kind == "derived"]
    names = [name for name in plan.config.inputs if name not in derived]
    names += [name for name in plan.config.settings if hasattr(values, "keys") and name in values]  # type: ignore[operator]
    columns = _columns(values, names)
    if counters := [name for name, entry in plan.config.inputs.items() if entry.kind == "counter"]:
        plan = quantise(plan.config, counters).with_taught(plan.taught)
    hold_frames = max(1, plan.timing.frames(hold_ms))
    trace = Model(plan).run(Framer(plan).frames(columns, hold_frames), plan.decisions + derived)
    found = {name: column[hold_frames - 1 :: hold_frames] for name, column in trace.items()}
    return found | {
        name: np.where(found[name] == MISSING, np.nan, plan.inputs[name].scale.value(found[name]))
        for name in derived
    }


def _columns(values: Any, names: list[str]) -> dict[str, Floats]:
    if not hasattr(values, "keys"):  # a data frame has them too
        wanted = f"a dict, or an array with a column for each of {', '.join(names)}"
        array = as_numbers("values", values, wanted, 1, 2)
        rows = array[:, None] if array.ndim == len(names) == 1 else np.atleast_2d(array)
        if rows.shape[1] != len(names):
            raise wrong_argument("values", array, wanted)
        return dict(zip(names, rows.T, strict=True))
    columns = {}
    for name in names:
        if name not in values:
            given = ", ".join(map(str, values)) or "nothing"
            raise UserError(f"there are no values for the input '{name}', only for {given}")
        columns[name] = np.atleast_1d(as_numbers(f"values['{name}']", values[name], "numbers"))
    if len({column.shape for column in columns.values()}) > 1 or columns[names[0]].ndim > 1:
        raise UserError("each input needs a one-dimensional array, all of the same length")
    return columns
