"""Finds the table in a file's first lines: its header, its first row and its columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..errors import UserError
from .cells import SPREADSHEET_ERRORS, is_number, is_text, is_value
from .dialect import DELIMITERS, find_delimiter, split
from .headers import Header, is_unit, key, parse_header, parse_headers
from .lines import Lines, line_error

MAX_COLUMNS = 1024
HEAD_LINES = 200
COMMENT_STARTS = ("#", "```")

Row = list[str]
_HEADER_WORDS = frozenset(["label", "class", "time", "timestamp", "date"])


@dataclass(frozen=True)
class FileLayout:
    delimiter: str
    headers: list[Header]  # one per cell of a row; "column 3" where the file gives none
    named: list[bool]  # whether the file gave that header
    min_cells: int  # cells after these are only trailing separators, which a row may lack
    first_line: int  # the number of the line where the data starts
    preamble: frozenset[str]  # the header and messages, which a logger repeats as it restarts


def is_comment(text: str) -> bool:
    text = text.lstrip(" ")
    return text.startswith(COMMENT_STARTS) and not text.startswith(SPREADSHEET_ERRORS)


def starts_data(texts: Sequence[str]) -> bool:
    """Whether the last line so far is a row of data, judged without seeing what follows."""
    if is_comment(texts[-1]):
        return False
    last_two = [text for text in texts if not is_comment(text)][-2:]
    *above, cells = (re.split(f"[{DELIMITERS}]", text.replace('"', "")) for text in last_two)
    if len(cells) == 1:
        words = cells[0].split()
        return any(map(is_value, words)) and all(is_value(w) or w[0].isdigit() for w in words)
    words = [cell for cell in cells if is_text(cell) and not cell.strip()[0].isdigit()]
    if above and _filled(above[0]) > 1 and len(cells) - len(above[0]) in (0, 1):
        return not words or any(map(is_value, cells))
    if any(map(is_number, cells)):
        return 2 * len(words) < len(cells)
    return not words and _filled(cells) > 0


def find_layout(head: Lines, source: str, hints: Collection[str], live: bool) -> FileLayout:
    """`hints` are the columns that the caller wants. They help to tell a header from a title."""
    kept = head.where(lambda text: not is_comment(text))
    if not kept.texts:
        raise UserError(f"{source} is empty")
    for number, text in zip(kept.numbers, kept.texts, strict=True):
        if max(map(text.count, DELIMITERS)) >= MAX_COLUMNS:
            raise line_error(source, number, f"more than {MAX_COLUMNS:,} columns")
    delimiter = find_delimiter(kept.texts)
    rows = split(kept.texts, delimiter)
    if max(map(len, rows)) > MAX_COLUMNS:
        raise UserError(f"{source} has more than {MAX_COLUMNS:,} columns")

    certain = _first_certain_row(rows)
    at = _header_row(rows, certain, {key(hint) for hint in hints})
    names: Row = []
    units: Row = []
    if at is None:
        # Messages are skipped, but not a damaged row, which must be reported.
        start = next((i for i in range(certain) if _damaged(rows[i], rows[certain:])), certain)
        names = _commented_header(head, kept.numbers[start], delimiter, len(rows[start]))
    else:
        names, start = rows[at], at + 1
        if start < len(rows) and _is_units_row(rows[start], live):
            units, start = rows[start], start + 1
        while start < certain and len(rows[start]) == 1 < len(names) and is_text(rows[start][0]):
            start += 1

    if names and _has_row_names(names, rows[start:], kept.texts[start:]):
        names, units = ["", *names], ["", *units]
    min_cells = _extent(names) if names else _usual_extent(rows[start:])
    width = max([min_cells, len(names), *map(len, rows[start : start + 1])])
    names = [name.strip() for name in names] + [""] * (width - len(names))
    headers = parse_headers([name or f"column {i + 1}" for i, name in enumerate(names)])
    for i, unit in enumerate(units[:width]):
        if not headers[i].unit:
            headers[i] = headers[i]._replace(unit=unit.strip(" ()[]-"))
    first_line = kept.numbers[start] if start < len(rows) else head.numbers[-1] + 1
    above = zip(kept.texts[:start], rows[:start], strict=True)
    preamble = frozenset(text for text, row in above if any(map(is_text, row)))
    return FileLayout(delimiter, headers, [bool(n) for n in names], min_cells, first_line, preamble)


def _extent(row: Row) -> int:
    """The number of cells up to the last one that holds something."""
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _usual_extent(rows: Sequence[Row]) -> int:
    width = Counter(map(len, rows)).most_common(1)[0][0]
    return max(_extent(row) for row in rows if len(row) == width) or width


def _first_certain_row(rows: Sequence[Row]) -> int:
    """The first row that is surely data, being shaped like most rows with values."""
    valued = [
        i
        for i, row in enumerate(rows)
        if any(map(is_number, row)) or (any(map(is_value, row)) and not _is_units_row(row, False))
    ]
    if not valued:
        return len(rows) if any(is_text(cell) for row in rows for cell in row) else 0
    # On a tie the later rows win, because titles and messages come before the table.
    width = Counter(len(rows[i]) for i in reversed(valued)).most_common(1)[0][0]
    body = [rows[i] for i in valued if len(rows[i]) == width][-20:]
    numeric = [c for c in range(width) if 2 * sum(is_text(row[c]) for row in body) <= len(body)]
    filled = min(map(_filled, body[len(body) // 2 :]))
    for i in valued:
        row = rows[i]
        shaped = len(row) == width and _filled(row) >= min(filled, 3)
        if shaped and not any(is_text(row[c]) for c in numeric) and not _numbered_header(rows, i):
            return i
    return next((i for i in valued if not _numbered_header(rows, i)), len(rows))


def _numbered_header(rows: Sequence[Row], at: int) -> bool:
    """Whether a row with numbers is a header, such as a spectrometer's "410,435,label"."""
    words = {key(cell) for cell in rows[at]} & _HEADER_WORDS
    below = {key(cell) for row in rows[1:] for cell in row} if at == 0 and words else words
    return bool(words - below) and len(rows) > 1 and _extent(rows[0]) >= _extent(rows[1])


def _header_row(rows: Sequence[Row], certain: int, hints: set[str]) -> int | None:
    one_column = certain == len(rows) or _extent(rows[certain]) <= 1

    def hits(row: Row) -> int:
        return sum(bool({key(cell), key(parse_header(cell).stem)} & hints) for cell in row)

    def could_be(i: int) -> bool:
        row = rows[i]
        if any(map(is_number, row)):
            return _numbered_header(rows, i) or (
                2 * hits(row) >= len(hints) > 0 and i == certain - 1
            )
        titled = _filled(row) == 1 and not one_column and not hits(row)
        return any(map(is_text, row)) and not titled

    def rank(i: int) -> tuple[int, bool, int, int]:
        under_names = i > 0 and _filled(rows[i - 1]) >= _filled(rows[i])
        is_units = under_names and _is_units_row(rows[i], False)
        return hits(rows[i]), not is_units, _filled(rows[i]), i

    return max(filter(could_be, range(certain)), key=rank, default=None)


def _is_units_row(row: Row, live: bool) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    if any(is_value(cell) and cell != "-" for cell in cells):
        return False
    # From a live sensor, a row of dashes is a row of missing readings.
    units = sum(is_unit(cell) or (cell == "-" and not live) for cell in cells)
    return 2 * units >= len(cells) > 0 and not any(cell[0].isdigit() for cell in cells)


def _damaged(row: Row, below: Sequence[Row]) -> bool:
    if not any(map(is_value, row)):
        return False
    return not any(map(is_text, row)) or not below or len(row) == len(below[0])


def _commented_header(head: Lines, first_line: int, delimiter: str, width: int) -> Row:
    """The header that NumPy writes as "# a,b", or one whose first column is named "#"."""
    above = [text for n, text in zip(head.numbers, head.texts, strict=True) if n < first_line]
    if not above or not above[-1].startswith("#") or width == 1:
        return []
    names = split([above[-1][1:]], delimiter)[0]
    return names if len(names) == width and not any(map(is_number, names)) else []


def _has_row_names(names: Row, rows: Sequence[Row], texts: Sequence[str]) -> bool:
    """R starts each row with a name, quoted or counting up, that the header leaves out."""
    named = _extent(names)
    long = [i for i, row in enumerate(rows) if len(row) > named and row[0].strip()]
    if not long or long[0] > 0:
        return False
    firsts = [rows[i][0].strip() for i in long]
    digits = all(re.fullmatch("[0-9]{1,9}", first) for first in firsts)
    quoted = all(texts[i].startswith('"') for i in long) and len(set(firsts)) == len(firsts)
    all_quoted = all(texts[i].count('"') >= 2 * _filled(rows[i]) for i in long)
    if all(_extent(rows[i]) <= named for i in long):
        # Trailing separators, unless row names have pushed an empty last column out there.
        second = rows[0][1].strip()
        under_date = key(names[0]) == "date" and is_text(second) and second[0].isdigit()
        shifted = under_date and not key(names[min(1, named - 1)]).startswith("time")
        return digits and ((quoted and not all_quoted) or shifted)
    # An excerpt starts anywhere, but then a few rows might count up by chance.
    counts = digits and all(int(b) == int(a) + 1 for a, b in pairwise(firsts))
    if counts and len(firsts) >= (3 if firsts[0] == "1" else 8):
        return True
    # A quoted date is no row name: there, it is the last column that lacks a header.
    return quoted and (digits or not (all_quoted or firsts[0][:1].isdigit()))
