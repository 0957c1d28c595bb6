"""Decides which column of a file holds which input, and how its values convert."""

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

from ..arguments import check_against
from ..errors import UserError
from .checks import check_one_sensor, sensor_columns
from .documents import note
from .headers import Header, key, parse_header
from .table import DataFile
from .units import conversion, is_unit

_HOLDS_READING = re.compile(r"(?:[\s=>]|\D:)-?[\d.]+$|^ *-?[\d.]+[a-z]+$")


@dataclass(frozen=True)
class Wanted:
    """An input to find: in the column headed `column`, or else in one that matches `name`."""

    name: str
    column: str | None = None
    optional: bool = False
    unit: str = ""

    def __post_init__(self) -> None:
        for field in fields(self):
            check_against(field.name, getattr(self, field.name), field.type)


def best_matches(item: Wanted, headers: Sequence[Header]) -> tuple[int, list[int]]:
    """How loose the best match is, from 0 for an exact one, and the columns at that level."""
    text = item.name if item.column is None else item.column.strip()
    own, own_key = parse_header(text), key(text)
    tests: list[Callable[[Header], object]] = [
        lambda h: h.text == text,
        lambda h: h.text.casefold() == text.casefold(),
        lambda h: own_key and own_key in (key(h.text), key(h.stem + h.unit)),
        lambda h: own_key and key(h.stem) == own_key,
        # "light_lux" finds "Light", but "temp_c" must not find "Temp (°F)".
        lambda h: not item.column and own.unit and not h.unit and key(h.text) == key(own.stem),
        lambda h: item.column and item.unit and not h.has_bare_unit and h.stem == own.stem,
        lambda h: not (item.column or item.optional) and own_key and _after(h.text, own_key),
    ]
    for looseness, test in enumerate(tests):
        if found := [c for c, header in enumerate(headers) if test(header)]:
            return looseness, found
    return 0, [c for c in range(len(headers)) if item.column in (f"column {c + 1}", f"{c + 1}")]


def _after(text: str, name_key: str) -> str:
    """What follows the name, if the text starts with it as whole words."""
    gaps = re.finditer(r"[\s_,/:(\[-]+", text[:200])
    return next((text[gap.end() :] for gap in gaps if key(text[: gap.start()]) == name_key), "")


def list_columns(table: DataFile) -> str:
    listed = textwrap.shorten(", ".join(repr(header.text[:60]) for header in table.headers), 500)
    return listed + " (the file is not UTF-8; save it as CSV UTF-8)" * ("\ufffd" in listed)


def find_columns(
    table: DataFile, wanted: Sequence[Wanted], taken: int | None = None, remedy: str = ""
) -> list[int | None]:
    """Each input's column, or None for an absent optional one. `taken` holds the labels."""
    matches = [best_matches(item, table.headers) for item in wanted]
    if taken is None and not any(found for _, found in matches):  # the names may be in a column
        for c in sensor_columns(table.layout, table.sample, []):
            check_one_sensor(table.sample[c][0], table.sample[c], table.source, table.head)
    if not (remedy or any(table.layout.named) or any(found for _, found in matches)):
        return _by_position(table, wanted, taken)
    columns: list[int | None] = []
    for item, (looseness, found) in zip(wanted, matches, strict=True):
        advice = remedy or f'set column = "..." under [inputs.{item.name}]'
        if item.column is None:
            # Leave out columns that match another input more closely.
            rivals = [m for other, m in zip(wanted, matches, strict=True) if other != item]
            found = [c for c in found if not any(c in f and n < looseness for n, f in rivals)]
            if looseness and any((looseness, [c]) in rivals for c in found):
                shared = f"column {table.headers[found[0]].text!r} matches '{item.name}'"
                raise UserError(f"{table.source}: {shared} and another input; {advice}")
        if len(found) > 1:
            both = " and ".join(f"{table.headers[c].text!r} (column {c + 1})" for c in found)
            raise UserError(f"{table.source}: input '{item.name}' matches {both}; {advice}")
        if not found and not item.optional:
            what = f" {item.column!r}" if item.column else ""
            what += "" if remedy else f" for input '{item.name}'"
            problem = f"{table.source} has no column{what}. Its columns are {list_columns(table)}"
            raise UserError(f"{problem}; rename one, or {advice}")
        if found and found[0] >= len(table.layout.kinds) > 0 and not item.optional:
            raise UserError(f"{table.source}: the rows end before the column of '{item.name}'")
        columns.append(found[0] if found else None)
    return columns


def _by_position(table: DataFile, wanted: Sequence[Wanted], taken: int | None) -> list[int | None]:
    """With no header, the columns of numbers must be exactly as many as the inputs."""
    kinds = {c: own for c, own in enumerate(table.layout.kinds) if own and c != taken}
    for c in (c for c, own in kinds.items() if own != "number"):
        if len({found[0] for found in map(_HOLDS_READING.search, table.sample[c]) if found}) > 1:
            problem = f"{table.sample[c][0][:60]!r} seems to hold a reading"
            raise UserError(f"{table.source}: {problem}; give that a cell of its own")
    numeric = [c for c, own in kinds.items() if own == "number"]
    required = [item.name for item in wanted if not item.optional]
    if len(numeric) in (len(wanted), len(required)) or not required:
        order, has_all = iter(numeric), len(numeric) == len(wanted)
        return [next(order) if has_all or not item.optional else None for item in wanted]
    problem = f"has no header, and {len(numeric)} column(s) of numbers for {len(required)} input(s)"
    advice = f'Add a header line, or set column = "column N" under [inputs.{required[0]}] and so on'
    raise UserError(f"{table.source} {problem}: {', '.join(required)}. {advice}")


def converter(table: DataFile, item: Wanted, column: int) -> tuple[float, float]:
    """The factor and the offset from the column's unit to the input's."""
    header = table.headers[column]
    unit = header.unit or (_after(header.text, key(item.name)) if item.column is None else "")
    unit = header.unit or next(filter(is_unit, re.split("[ _]", unit)), unit)  # "temp_F_avg"
    if unit != header.unit and key(parse_header(item.name).stem) != key(header.text):
        note(f"input '{item.name}' is read from the column {header.text!r}")
    table.headers[column] = header._replace(unit=header.unit or item.unit)  # for an odd cell's own
    # The "a" of "sensor_a" is no unit to an input of that very name.
    if not unit or not item.unit or (header.has_bare_unit and key(header.text) == key(item.name)):
        return 1, 0
    try:
        found = conversion(unit, item.unit)
    except ValueError:
        if ((header.has_bare_unit or not header.unit) and len(unit) == 1) or unit in ("in", "min"):
            return 1, 0
        problem = f"column {header.text!r} is in {unit}, which cannot be converted to {item.unit}"
        raise UserError(f"{table.source}: {problem}; correct the unit of '{item.name}'") from None
    if found != (1, 0):
        what = f"converted from {unit} to" if found else "taken to be in"
        note(f"column {header.text!r} was {what} {item.unit}")
    return found or (1, 0)
