"""Tells the columns that are worth learning from those that only number or date the rows."""

import re
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from .cells import Floats
from .clock import EPOCH_S, is_clock_name, is_date_or_time
from .headers import Header, key

_COUNTER_NAME = re.compile(
    r"(entry|row|sample|record|line|packet|frame)(id|no|nr|num|number|index)"
    r"|id|index|idx|row|seq|sequence|unnamed\d+"
)
# These also name readings: "count" of particles, "no" for nitric oxide.
_MAYBE_COUNTER = ("", "n", "i", "no", "nr", "num", "number", "count", "counter", "sample", "step")
_PROOF_STEPS = 20  # this many regular steps mark a clock or a counter, whatever its name


@dataclass
class ColumnData:
    """All that was read of one column, from one file or several."""

    header: Header
    named: bool
    leading: bool  # the first column of its file
    row_names: bool  # a first column that the file's header leaves unnamed
    parts: list[Floats] = field(default_factory=list)  # one per file
    text_cells: int = 0
    first_text: str = ""
    fault: UserError | None = None  # the first cell that is not a number


def reason_to_ignore(column: ColumnData) -> str | None:
    """Why the column is not a feature, or None. Stray text among numbers is an error."""
    values = np.concatenate(column.parts)
    values = values[~np.isnan(values)]
    steps = np.concatenate([np.diff(part[~np.isnan(part)]) for part in column.parts])
    if column.row_names:
        return "row names"
    if column.text_cells > len(values):
        return "date or time" if is_date_or_time(column.first_text) else "text"
    if not len(values) and not column.fault:
        return "empty"
    if _is_clock(column, values, steps):
        return "date or time"
    if _is_counter(column, values, steps):
        return "row counter"
    if column.fault:
        raise column.fault
    return None


def _share(passed: NDArray[np.bool_]) -> float:
    return float(passed.mean()) if len(passed) else 0.0


def _is_clock(column: ColumnData, values: Floats, steps: Floats) -> bool:
    name = key(column.header.text)
    # Not every step, because a logger's clock starts again when it does.
    rises = _share(steps >= 0) >= 0.9 and bool((steps > 0).any())
    if name == "time":
        # Unless it runs like a clock, shuffled or not, it is a duration that was measured.
        falls = _share(steps <= 0) >= 0.9
        return rises or falls or len(np.unique(values)) >= 0.5 * len(values)
    if is_clock_name(column.header):
        return True
    if not rises:
        return False
    if re.search("time|stamp|date|millis|elapsed", name):
        return True
    if any(EPOCH_S[0] < values.min() * s <= values.max() * s < EPOCH_S[1] for s in (1, 1e-3)):
        return True
    usual = np.median(steps)
    steady = usual > 0 and _share(abs(steps - usual) <= 0.2 * usual) >= 0.9
    # "T" is as often a temperature, and with no header a clock is known only by its ticking.
    unclaimed = name == "t" or (not column.named and usual != 1)
    return bool(steady) and unclaimed and len(steps) >= (3 if column.leading else _PROOF_STEPS)


def _is_counter(column: ColumnData, values: Floats, steps: Floats) -> bool:
    name = key(column.header.text) if column.named else ""
    if _COUNTER_NAME.fullmatch(name):
        return True
    if (values % 1).any():
        return False
    by_one = max(_share(steps == 1), _share(steps == -1)) >= 0.9
    if name in _MAYBE_COUNTER and len(steps) >= 2:
        return by_one or (len(steps) >= _PROOF_STEPS and bool((steps > 0).all()))
    return by_one and len(steps) >= _PROOF_STEPS
