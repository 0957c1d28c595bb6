"""Tells the columns that are worth learning from those that only number or date the rows."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..errors import UserError
from .cells import NumberReader, kind
from .clock import unix_unit_s
from .headers import key
from .matching import Wanted, find_columns
from .table import DataFile

_COUNTER = re.compile(
    r"(entry|row|sample|record|line|packet|frame)(id|no|nr|num|number|index)"
    r"|id|index|idx|row|record|seq|sequence|unnamed\d+"
)
# These also name readings: "count" of particles, "no" for nitric oxide, "T" for a temperature.
_MAYBE_COUNTER = ("n", "i", "no", "nr", "num", "number", "count", "counter", "sample", "step")
_MAYBE_CLOCK = re.compile("^t$|time|stamp|date|millis|elapsed")
_CALENDAR = {"year", "month", "day", "weekday", "hour", "minute", "second"}
_PROOF_STEPS = 20
_MOST_FEATURES = 64


def choose_features(
    table: DataFile, label: int | None, names: Sequence[str]
) -> tuple[list[Wanted], dict[str, str]]:
    """The columns with these names, or else all that hold readings; and why the others do not."""
    asked = [Wanted(name, name) for name in names]
    kept = [c for c in find_columns(table, asked, label, "correct --columns") if c is not None]
    reader, others = table.number_reader([]), range(0 if names else len(table.headers))
    reasons = {c: _reason(table, c, reader) for c in others if c != label}
    kept += [c for c, reason in reasons.items() if not reason]
    ignored = {table.headers[c].text: reason for c, reason in reasons.items() if reason}
    if len(kept) > _MOST_FEATURES:
        advice = "choose with --columns, or add --channels if each row is a window of samples"
        raise UserError(f"{table.source} has {len(kept):,} columns of readings; {advice}")
    if not kept and table.head.texts:
        why = ", ".join(f"{text!r} ({reason})" for text, reason in ignored.items()) or "only labels"
        raise UserError(f"{table.source} has no column of readings: {why}; choose with --columns")
    return [Wanted(h.text, h.text, unit=h.unit) for h in (table.headers[c] for c in kept)], ignored


def _reason(table: DataFile, c: int, reader: NumberReader) -> str:
    """Why the column is not a feature, judged by its name and its first rows; otherwise ""."""
    header, named, cells = table.headers[c], table.layout.named, table.sample[c]
    name, kinds = key(header.text) * named[c], Counter(filter(None, map(kind, cells)))
    if kinds["time"] + kinds["text"] > kinds["number"]:
        return "date or time" if kinds["time"] >= kinds["text"] else "text"
    if not c and any(named) and not named[0]:
        return "row names"
    values = np.array([*map(reader.lenient, cells)])
    steps = np.diff(values := values[~np.isnan(values)])
    rises = len(steps) >= 2 and np.mean(steps > 0) >= 0.9
    is_steady = rises and np.mean(np.abs(steps / np.median(steps) - 1) <= 0.2) >= 0.9
    if _COUNTER.fullmatch(name) or (name in _MAYBE_COUNTER and rises and not (values % 1).any()):
        return "row counter"
    # A "time" whose values repeat in no order is a duration that was measured.
    is_duration = name == "time" and 2 * len({*values}) < len(values) and np.mean(steps < 0) > 0.1
    is_clock = (header.is_clock and not is_duration) or (rises and unix_unit_s(values[0]) > 0)
    is_clock |= name in _CALENDAR and len(_CALENDAR & {key(h.text) for h in table.headers}) > 1
    is_unnamed_clock = not name and not c and is_steady
    is_unnamed_clock &= len(steps) >= _PROOF_STEPS or not (values[:1] % 1).any()
    if is_clock or is_unnamed_clock or (is_steady and _MAYBE_CLOCK.search(name)):
        return "date or time"
    return "" if kinds else "empty"
