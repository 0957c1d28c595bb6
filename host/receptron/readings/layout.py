"""Finds the table in a file's first lines. The last of them show what a row looks like, the data
start at the first such row, and the header is the likeliest line above that."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import mode

from ..errors import UserError
from .cells import SPREADSHEET_ERRORS, kind, reading
from .dialect import SNIFF_LINES, find_delimiter, split
from .documents import note
from .headers import Header, key, parse_header, parse_headers
from .lines import Lines
from .units import is_unit

MAX_COLUMNS = 16_384

Row = list[str]
_HEADER_WORDS = frozenset(["label", "class", "time", "timestamp", "date"])
_HASH_LABEL = re.compile(r"#\w[^\s,;|]*[,;\t|].*\d")


@dataclass(frozen=True)
class FileLayout:
    delimiter: str
    headers: list[Header]  # "column 3" where the file gives none
    named: list[bool]  # whether the file gave that header
    kinds: list[str]  # the `kind` of each cell of a usual row
    first_line: int  # the number of the line where the data starts
    preamble: frozenset[str]  # the header and messages, which a logger repeats as it restarts


def is_comment(text: str, labels_lead: bool = False) -> bool:
    """Where rows start with a label, "#1,20.5" is a row."""
    text = text.lstrip(" ")
    is_row = text.startswith(SPREADSHEET_ERRORS) or (labels_lead and _HASH_LABEL.match(text))
    return text.startswith(("#", "```")) and not is_row


def starts_data(texts: Sequence[str]) -> bool:
    """Whether the last line so far is a row of data, judged without seeing what follows."""
    if is_comment(texts[-1]) or not texts[-1].strip():
        return False
    last_two = [text for text in texts if text.strip() and not is_comment(text)][-2:]
    *above, row = split(last_two, find_delimiter(last_two))
    words, numbers = (sum(kind(cell) == own for cell in row) for own in ("text", "number"))
    if above and _filled(above[0]) > 1 and len(row) - len(above[0]) in (0, 1):
        return not words or numbers > 0
    return numbers > 0 and 2 * words < len(row)


def find_layout(head: Lines, source: str, hints: Collection[str]) -> FileLayout:
    """`hints` are the columns that the caller wants. They help to tell a header from a title."""
    last_lines = [text for text in head.texts if not is_comment(text)][-3:]
    labels_lead = not any(re.match(r'[ "]*[-+]?[\d.,;]', text) for text in last_lines)
    kept = head.where(lambda text: not is_comment(text, labels_lead))
    if not kept.texts:
        raise UserError(f"{source} is empty")
    rows = split(kept.texts, delimiter := find_delimiter(kept.texts))
    if max(map(len, rows)) > MAX_COLUMNS:
        raise UserError(f"{source} has more than {MAX_COLUMNS:,} columns")
    kinds, start = _usual_row(rows)
    if not kinds and len(rows) > 1 and re.search(r"\d", kept.texts[-1]):
        raise UserError(f"{source}: no number can be read in lines such as {kept.texts[-1][:60]!r}")
    at = _header_row(rows, start, kinds, {*map(key, hints)})
    # Units and messages are skipped, but not a damaged row, which must be reported.
    below = range(0 if at is None else at + 1, len(rows))
    start = next((i for i in below if i >= start or _has_reading(rows[i], kinds)), len(rows))
    if at == start - 1 and rows[start + 1 :] and {cell.strip() for cell in rows[start]} == {"-"}:
        start += 1  # a row of units, of which there are none
    first_line = kept.numbers[start] if start < len(rows) else head.numbers[-1] + 1
    names = _commented_header(head, first_line, delimiter, kinds) if at is None else rows[at]
    unit_rows = (row for row in rows[below.start : start] if names and any(map(is_unit, row)))
    units = next(unit_rows, [])
    names = [name.strip() for name in names[: _extent(names)]]
    if names and start < len(rows):
        lead = _unnamed_lead(names, rows[start:], kept.texts[start:], kinds, delimiter, source)
        names, units = [""] * lead + names, [""] * lead + units
    names += [""] * (_extent(kinds) - len(names))
    headers = parse_headers([name or f"column {c + 1}" for c, name in enumerate(names)])
    for c, unit in enumerate(unit.strip(" ()[]-") for unit in units[: len(headers)]):
        if unit and (headers[c].has_bare_unit or not headers[c].unit):
            headers[c] = Header(headers[c].text, headers[c].text, unit)
    above = zip(kept.texts[:start], rows[:start], strict=True)
    preamble = frozenset(text for text, row in above if "text" in map(kind, row))
    return FileLayout(delimiter, headers, [*map(bool, names)], kinds, first_line, preamble)


def _extent(row: Sequence[str]) -> int:
    """The number of cells up to the last one that holds something."""
    return max((c + 1 for c, cell in enumerate(row) if cell.strip()), default=0)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _has_reading(row: Row, kinds: Row) -> bool:
    return any(own == "number" and reading(cell)[0] for own, cell in zip(kinds, row, strict=False))


def _usual_row(rows: Sequence[Row]) -> tuple[list[str], int]:
    """Its kinds of cell, and the first row that is like it."""
    valued = [i for i, row in enumerate(rows) if any(kind(cell) == "number" for cell in row)]
    if not valued:
        return [], len(rows)
    width = mode(len(rows[i]) for i in reversed(valued))  # on a tie the later, as titles come first
    body = [[*map(kind, rows[i])] for i in reversed(valued) if len(rows[i]) == width][:SNIFF_LINES]
    kinds = [mode([*filter(None, own)] or [""]) for own in zip(*body, strict=True)]
    least = min(3, *map(_filled, body[: len(body) // 2 + 1]))

    def is_usual(row: Row) -> bool:
        pairs = zip(kinds, map(kind, row), strict=False)
        fits = all(usual in ("", "text") or own in ("", usual) for usual, own in pairs)
        return fits and len(row) == width and _filled(row) >= least

    return kinds, next((i for i in valued if is_usual(rows[i])), valued[-1])


def _header_row(rows: Sequence[Row], start: int, kinds: Row, hints: set[str]) -> int | None:
    values, ranks = {key(cell) for row in rows[start + 1 :][:SNIFF_LINES] for cell in row}, []
    for i, row in enumerate(rows[: start + 1]):
        keys = {key(part) for cell in row for part in (cell, parse_header(cell).stem)} - values
        hits, words = len(keys & hints), len(keys & _HEADER_WORDS)
        if is_row := i == start or _has_reading(row, kinds):
            # A header may have numbers in it, as a spectrometer's "410,435,label" has.
            is_header = hits + words > 0 and _extent(row) >= _extent(kinds) and i < len(rows) - 1
        else:
            is_title = _filled(row) == 1 < _extent(kinds) and not hits
            is_header = "text" in map(kind, row) and not is_title
        is_units = i > 0 and _filled(rows[i - 1]) >= _filled(row) <= 2 * sum(map(is_unit, row))
        fits = min(_filled(row), _extent(kinds))
        ranks += [(hits, not is_units, fits, words, not is_row, i)] * is_header
    return max(ranks)[-1] if ranks else None


def _commented_header(head: Lines, first_line: int, delimiter: str, kinds: Row) -> Row:
    """The header that NumPy writes as "# a,b", or one whose first column is named "#"."""
    above = [text for n, text in zip(head.numbers, head.texts, strict=True) if n < first_line]
    names = split([above[-1][1:]], delimiter)[0] if above and above[-1].startswith("#") else []
    return names if len(names) == len(kinds) > 1 and not _has_reading(names, kinds) else []


def _unnamed_lead(
    names: Row, rows: list[Row], texts: list[str], kinds: list[str], delimiter: str, source: str
) -> int:
    """How many columns come before the first name."""
    starts_with_clock, extra = parse_header(names[0]).is_clock, _extent(kinds) - len(names)
    if len(kinds) < len(names):
        if delimiter == " ":
            raise UserError(f"{source} has more names than columns; quote those with a space")
        note(f"the rows end before the column {names[_extent(kinds)]!r}")
    # R starts each row with a name, quoted or counting up, that the header leaves out.
    is_quoted = texts[0].startswith('"') and texts[0].count('"') < 2 * _filled(rows[0])
    if extra <= 0:
        return int(len(kinds) > len(names) and bool(re.match(r'"\d+",[^"]', texts[0])))
    counts = [int(row[0]) for row in rows if re.fullmatch(" *[0-9]{1,12} *", row[0])]
    steps = {b - a for a, b in pairwise(counts)}
    is_counting = steps == {1} and len(counts) >= (3 if counts[0] < 2 else 8)
    if kinds[0] == "time":
        lead = min(extra, kinds[:2].count("time") - starts_with_clock)
    else:
        lead = int((is_quoted and names[0] != "") or (is_counting and not starts_with_clock))
    if lead < extra:
        widths = f"the rows have {_extent(kinds)} cells and the header {len(names)}"
        may_be_split = delimiter == "," and not any("." in text for text in texts)
        may_be_clock = len(counts) == len(rows) > 2 and min(steps) > 0 and not starts_with_clock
        if (may_be_split or (may_be_clock and not lead)) and "number" in kinds[len(names) + lead :]:
            cause = "numbers may have decimal commas" if may_be_split else "a clock may come first"
            raise UserError(f"{source}: {widths}, so {cause}; give every column a name")
        note(f"{widths}, so the last {extra - lead} column(s) have no name")
    return lead
