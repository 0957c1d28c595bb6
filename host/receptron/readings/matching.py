"""Decides which column of a file holds which input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

from ..arguments import check_against
from ..errors import UserError
from .cells import is_text, is_value
from .headers import Header, key, parse_header
from .table import DataFile

MAX_LISTED = 40


@dataclass(frozen=True)
class Wanted:
    """An input to find: in the column headed `column`, or else in one that matches `name`."""

    name: str
    column: str | None = None
    optional: bool = False

    def __post_init__(self) -> None:
        for field in fields(self):
            check_against(field.name, getattr(self, field.name), field.type)


def hints(wanted: Sequence[Wanted]) -> list[str]:
    return [item.column or item.name for item in wanted]


def best_matches(item: Wanted, headers: Sequence[Header]) -> tuple[int, list[int]]:
    """How loose the best match is, from 0 for an exact one, and the columns at that level."""
    text = item.name if item.column is None else item.column.strip()
    own, own_key = parse_header(text), key(text)
    tests: list[Callable[[Header], bool]] = [
        lambda h: h.text == text,
        lambda h: h.text.casefold() == text.casefold(),
        lambda h: bool(own_key) and own_key in (key(h.text), key(h.stem + h.unit)),
    ]
    if item.column is None:
        tests += [
            lambda h: bool(own_key) and key(h.stem) == own_key,
            # "light_lux" finds "Light", but "temp_c" must not find "Temp (°F)".
            lambda h: bool(own.unit) and not h.unit and key(h.text) == key(own.stem),
        ]
    for looseness, test in enumerate(tests):
        if found := [c for c, header in enumerate(headers) if test(header)]:
            return looseness, found
    return 0, [c for c in range(len(headers)) if item.column == f"column {c + 1}"]


def list_columns(table: DataFile) -> str:
    names = [repr(header.text) for header in table.headers[: table.layout.min_cells]]
    listed = ", ".join(names[:MAX_LISTED]) + (", ..." if len(names) > MAX_LISTED else "")
    if any("\ufffd" in name for name in names):
        listed += " (the file is not UTF-8; save it as CSV UTF-8)"
    return listed


def find_columns(
    table: DataFile, wanted: Sequence[Wanted], taken: int | None = None
) -> list[int | None]:
    """Each input's column, or None for an absent optional one. `taken` holds the labels."""
    matches = [best_matches(item, table.headers) for item in wanted]
    if not any(table.layout.named) and not any(found for _, found in matches):
        return _by_position(table, wanted, taken)
    columns: list[int | None] = []
    for item, (looseness, found) in zip(wanted, matches, strict=True):
        advice = f'set column = "..." under [inputs.{item.name}]'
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
            what = "no column" if item.column is None else f"no column {item.column!r}"
            raise UserError(
                f"{table.source} has {what} for input '{item.name}'. "
                f"Its columns are {list_columns(table)}; rename one, or {advice}"
            )
        columns.append(found[0] if found else None)
    return columns


def _by_position(table: DataFile, wanted: Sequence[Wanted], taken: int | None) -> list[int | None]:
    """With no header, the columns of numbers must be exactly as many as the inputs."""
    numeric = [
        c
        for c, cells in enumerate(table.sample[: table.layout.min_cells])
        if c != taken and sum(map(is_value, cells)) >= sum(map(is_text, cells))
    ]
    if len(numeric) == len(wanted):
        return list(numeric)
    required = [item for item in wanted if not item.optional]
    if len(numeric) == len(required) or not required:
        order = iter(numeric)
        return [None if item.optional else next(order) for item in wanted]
    raise UserError(
        f"{table.source} has no header, and {len(numeric)} column(s) of numbers for "
        f"{len(required)} input(s): {', '.join(item.name for item in required)}. Add a header "
        f'line, or set column = "column N" under [inputs.{required[0].name}] and the others'
    )
