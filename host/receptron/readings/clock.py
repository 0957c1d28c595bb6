"""Reads a file's times where their unit is certain, and finds their step."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

import numpy as np

from ..errors import UserError
from .cells import Floats
from .headers import UNIT_S, key
from .labels import label_in_name
from .lines import Lines, line_error
from .table import DataFile, Texts

_DATE = r"(\d+)[-/.](\d+)[-/.](\d+),?[ T]+"
_MOMENT = re.compile(rf"(?i)(?:{_DATE})?(\d\d?)[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?\s*([AP]M)?")
_DAY_S = 86_400


def unix_unit_s(time: float) -> float:
    """Seconds per count, if it is a Unix time from 2001 to 2096; otherwise 0."""
    return next((unit_s for unit_s in (1.0, 1e-3, 1e-6, 1e-9) if 1e9 < time * unit_s < 4e9), 0)


class Clock:
    """A terminal's stamps, or else the first column, or date and time, whose unit is certain."""

    def __init__(self, table: DataFile) -> None:
        self._source, self._reader = table.source, table.number_reader([])
        kinds = table.layout.kinds
        self._days: dict[str, int] = {}  # the last date, in each order that it can be read in
        self._unit_s, self._day_s, self._last_of_day_s, self._last_s = 0.0, 0, 0.0, -np.inf
        self.columns: list[int] = []
        for c, (header, kind) in enumerate(zip(table.headers, kinds, strict=False)):
            if table.head.stamps or self.columns:
                break
            if kind == "time":
                is_split = kinds[c + 1 : c + 2] == ["time"] and len(table.sample[c][0]) <= 11
                self.columns = [c, c + 1] if is_split else [c]
            elif kind == "number" and header.is_clock:
                unit_s = UNIT_S.get(key(header.unit)) or UNIT_S.get(key(header.stem))
                is_edge_impulses = header.text == "timestamp" and label_in_name(table.source)
                self._unit_s = unit_s or unix_unit_s(self._reader.lenient(table.sample[c][0]))
                self._unit_s = self._unit_s or 1e-3 * bool(is_edge_impulses)
                self.columns = [c] * bool(self._unit_s)

    def times_s(self, lines: Lines, texts: Texts) -> Floats:
        """From some start, and NaN where it is not certain. Rows must come in their order."""
        cells = lines.stamps or map(" ".join, zip(*(texts[c] for c in self.columns), strict=True))
        read = self._reader.lenient if self._unit_s else self._written_s
        return np.array([read(cell.strip()) * (self._unit_s or 1) for cell in cells], float)

    def rising_s(self, lines: Lines, texts: Texts) -> Floats:
        if not len(times_s := self.times_s(lines, texts)):
            raise UserError(f'{self._source} has no times with a unit; head them like "time (s)"')
        for at in np.flatnonzero(~(np.diff(times_s, prepend=self._last_s) >= 0)):
            fault = "cannot be read" if np.isnan(times_s[at]) else "goes back; sort the file"
            raise line_error(self._source, lines.numbers[at], f"the time {fault}")
        self._last_s = times_s[-1]
        return times_s

    def _written_s(self, cell: str) -> float:
        with suppress(ValueError):
            moment = datetime.fromisoformat(cell.removesuffix("UTC").strip())
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        if not (found := _MOMENT.fullmatch(cell)) or not (found[1] or found[6] or found[7]):
            return np.nan  # alone, "12:30" may be minutes and seconds
        hours = int(found[4]) % 12 + 12 * (found[7].upper() == "PM") if found[7] else int(found[4])
        time_s = 3600 * hours + 60 * int(found[5]) + float((found[6] or "0").replace(",", "."))
        if found[1]:
            # 01/02/2024 is ambiguous, so the step to it is the shortest that it can mean.
            last, self._days = self._days, {}
            for order in ("123", "321", "312"):
                with suppress(ValueError, OverflowError):
                    self._days[order] = date(*(int(found[int(n)]) for n in order)).toordinal()
            steps = [day - last[order] for order, day in self._days.items() if order in last]
            self._day_s += _DAY_S * min(steps, key=abs, default=0)
        elif time_s < self._last_of_day_s - _DAY_S / 2:
            self._day_s += _DAY_S
        self._last_of_day_s = time_s
        return self._day_s + time_s


def pace(times_s: Floats) -> tuple[float | None, bool]:
    """The usual step, if the clock shows it; and whether the steps are uneven."""
    times_s = times_s[~np.isnan(times_s)]
    ticks_s = (steps_s := np.diff(times_s))[steps_s > 0]
    if not len(ticks_s) or (len(ticks_s) < 0.9 * len(steps_s) and len(ticks_s) < 8):
        return None, False
    usual_s = float(np.median(ticks_s))
    if steps_s.min() >= 0 and steps_s.max() < 2.1 * usual_s and len(steps_s) > 8:
        # Rounded times show their step only over many rows.
        slope_s = np.polyfit(np.arange(len(times_s)), times_s - times_s[0], 1)[0]
        usual_s = usual_s if abs(slope_s / usual_s - 1) < 0.003 else 1 / float(f"{1 / slope_s:.3g}")
        return float(f"{usual_s:.6g}"), False
    return float(f"{usual_s:.6g}"), bool(np.mean(np.abs(steps_s / usual_s - 1) > 0.5) > 0.1)
