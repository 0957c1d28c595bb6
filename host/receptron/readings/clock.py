"""Recognises time columns, and measures the time step where its unit is certain."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import PurePath

import numpy as np

from .cells import Floats
from .headers import Header, key
from .table import DataFile

_UNIT_S = (
    dict.fromkeys(["s", "sec", "secs", "seconds"], 1.0)
    | dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 1e-3)
    | dict.fromkeys(["us", "μs", "micros", "microseconds"], 1e-6)
    | {"ns": 1e-9, "min": 60.0, "minutes": 60.0, "h": 3600.0, "hours": 3600.0}
)
_CLOCK_NAME = re.compile(
    r"(unix|epoch|utc|local|elapsed|up|run|system|device|host|sample|log|rtc|gps)?"
    r"(time|timestamp|stamp|datetime|date)(utc|local)?"
    r"|unix|epoch|elapsed|createdat|lastchanged|lastupdated|ticks?|zeit|datum"
)
_BARE_UNITS = ("ms", "millis", "milliseconds", "micros", "microseconds", "sec", "secs", "seconds")
_CALENDAR = ("year", "month", "day", "weekday", "hour", "minute", "second")
_TIME_OF_DAY = re.compile(r"(.*[ T])?(\d\d?)(?::(\d\d)(?::(\d\d(?:[.,]\d+)?))?|\.(\d\d)\.(\d\d))")
_DATE_OR_TIME = re.compile(r"\d{1,4}([-/.:])\d\d?\1\d|\d\d?:\d\d|\d\d?[ -][A-Za-z]{3}[ -]\d\d")
EPOCH_S = (1e9, 4e9)  # the years 2001 to 2096


def is_clock_name(header: Header) -> bool:
    stem, unit = key(header.stem), key(header.unit)
    if stem in ("t", "seconds", "secs"):
        return unit in _UNIT_S or stem != "t"
    return bool(_CLOCK_NAME.fullmatch(stem)) or stem in _BARE_UNITS or stem in _CALENDAR


def is_date_or_time(cell: str) -> bool:
    return bool(_DATE_OR_TIME.match(cell.strip()))


def label_in_name(source: str) -> str | None:
    """The label of a file named `<label>.<id>.csv`, as Edge Impulse names them."""
    parts = PurePath(source).name.split(".")
    return parts[0] if len(parts) > 2 and parts[0] and parts[-1].lower() == "csv" else None


def find_period_s(table: DataFile) -> float | None:
    """The median step over the file's first rows, by the first column that gives one."""
    for c, header in enumerate(table.headers):
        cells = [cell.strip() for cell in table.sample[c]]
        if len(cells) < 2:
            return None
        if is_date_or_time(cells[0]):
            steps_s = _written_steps_s(cells)
        elif is_clock_name(header):
            times, _ = table.number_reader([c]).many(cells)
            steps_s = np.diff(times) * _unit_s(header, times, table.source)
        else:
            continue
        steps_s = steps_s[~np.isnan(steps_s)]
        # Where stamps often repeat, the clock is too coarse to show the step.
        if len(steps_s) and np.mean(steps_s > 0) >= 0.9:
            return float(f"{np.median(steps_s):.6g}")
    return None


def _unit_s(header: Header, times: Floats, source: str) -> float:
    """Seconds per count, or NaN if that would be a guess."""
    for word in (key(header.unit), key(header.stem)):
        if word in _UNIT_S:
            return _UNIT_S[word]
    for unit_s in (1.0, 1e-3, 1e-6, 1e-9):
        if EPOCH_S[0] < times[0] * unit_s < EPOCH_S[1]:
            return unit_s
    return 1e-3 if key(header.text) == "timestamp" and label_in_name(source) else np.nan


def _written_steps_s(cells: Sequence[str]) -> Floats:
    moments = [_moment(cell) for cell in cells]
    days = np.array([day for day, _ in moments])
    steps_s = np.diff([seconds for _, seconds in moments])
    return np.where(days[1:] == days[:-1], steps_s, np.nan)


def _moment(cell: str) -> tuple[str, float]:
    """A day, and seconds since it began. 01/02/2024 is ambiguous, so it is only compared."""
    try:
        moment = datetime.fromisoformat(cell.removesuffix("UTC").strip())
        return "", moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError:
        found = _TIME_OF_DAY.fullmatch(cell)
    # Alone, "12:30" may be minutes and seconds.
    if not found or not (found[1] or found[4] or found[6]):
        return "", np.nan
    seconds = float((found[4] or found[6] or "0").replace(",", "."))
    return found[1] or "", int(found[2]) * 3600 + int(found[3] or found[5]) * 60 + seconds
