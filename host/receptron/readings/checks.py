"""Rows that look like data but are not: one that is cut off, totals, or another sensor's."""

import re
from collections.abc import Iterator, Sequence

from .cells import reading
from .documents import note
from .headers import key
from .layout import FileLayout, Row
from .lines import Lines, line_error

RECENT_ROWS = 50
_PROOF_ROWS = 7  # after this many values in one format, a shorter one is no accident
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|average|avg|mean|min|max):?", re.I)
_SENSOR = re.compile(
    r"(entity|sensor|device|node|channel|probe|topic|field|metric|tag)(id|name|no)?"
)
_PLACES = ("id", "name", "room", "location", "zone", "station", "source", "address")
_NO_SENSORS = ("label", "class", "day", "weekday")


def check_not_cut(rows: Sequence[list[str]], source: str, line: int, live: bool) -> None:
    """Refuses a last line with no line end if its last cell looks cut off, beside those above.

    Many editors leave the line end off, so its absence alone proves nothing.
    """
    width, last = len(rows[-1]), rows[-1][-1].strip()
    above = [row[width - 1].strip() for row in rows[:-1] if len(row) >= width]
    numbers = [cell for cell in above if reading(cell)[0]]
    if reading(last)[0] or last in ("", "-"):
        *decimals, own = (len(re.sub(r"^[^.,]*[.,]?", "", cell)) for cell in (*numbers, last))
        is_fixed, is_whole = len({*decimals}) == 1, {*decimals} == {own} != {0}
        is_cut = is_fixed and len(numbers) >= _PROOF_ROWS and own < decimals[0]
        # A live reading drives relays at once, so nobody would see a note in time.
        is_shorter = any(len(cell.lstrip("-")) > len(last.lstrip("-")) for cell in numbers)
        is_cut |= live and is_shorter and not is_whole
    else:
        is_whole = last in above
        is_cut = not is_whole and any(cell.startswith(last) for cell in above)
    if is_cut or (len(rows) > _PROOF_ROWS and min(map(len, rows[:-1])) > width):
        problem = f"the input ends in {last!r}, which looks cut off"
        raise line_error(source, line, f"{problem}; delete the line, or end it if it is whole")
    if not is_whole:
        note(f"{source}, line {line} has no line end; check that {last!r} is whole")


def check_not_summary(first_cells: Sequence[str], source: str, line: int) -> None:
    """Refuses a last row headed "Total", unless that word heads other rows too, as a label."""
    *above, word = (cell.strip() for cell in first_cells)
    if _SUMMARY.fullmatch(word) and word not in above:
        raise line_error(source, line, f"the row {word!r} is a summary, not a reading; delete it")


def sensor_columns(layout: FileLayout, sample: list[Row], used: Sequence[int]) -> Iterator[int]:
    """Those that say whose reading each row holds: by their names, or by going round in turn."""
    names = [key(header.stem) for header in layout.headers]
    has_clock = any(header.is_clock for header in layout.headers)
    for c, (name, kind, cells) in enumerate(zip(names, layout.kinds, sample, strict=False)):
        found, turn = _SENSOR.fullmatch(name), len({*cells})
        is_text, changes = kind == "text", sum(map(str.__ne__, cells, cells[1:]))
        is_named = found and (is_text or found[2] or {"value", "state"} & {*names})
        hops = name in _PLACES and is_text and has_clock and 4 * changes > len(cells) > 2 * turn
        may_be = name in _PLACES or (is_text and len(used) < 2 and name not in _NO_SENSORS)
        may_be |= bool(found) and turn > 1
        goes_round = may_be and 2 * turn <= len(cells) and cells[turn:] == cells[:-turn]
        if c not in used and (is_named or name in ("device", "node") or goes_round or hops):
            yield c


def check_one_sensor(first: str, cells: Sequence[str], source: str, lines: Lines) -> None:
    for other in (cell for cell in dict.fromkeys(cells) if cell.strip() not in ("", first.strip())):
        problem = f"the rows mix the sensors {first.strip()[:60]!r} and {other.strip()[:60]!r}"
        advice = "keep one sensor's rows, or give each its own column"
        raise line_error(source, lines.numbers[cells.index(other)], f"{problem}; {advice}")
