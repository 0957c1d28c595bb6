"""Finds what separates a file's cells, and splits lines by it."""

import csv
import re
from collections.abc import Sequence

from .cells import kind
from .units import UNIT

_DELIMITERS = "\t;|, "
SNIFF_LINES = 20
_SNIFF_CHARS = 4096
_BEFORE_UNIT = re.compile(rf"(?<=\d) (?={UNIT}(?:\s|$))| +(?=[(\[][^\d\s]\S*[)\]](?:\s|$))")


def find_delimiter(texts: Sequence[str]) -> str:
    """The delimiter of a table that ends these lines. Titles may come before it."""
    bare = [_BEFORE_UNIT.sub("", text[:_SNIFF_CHARS]) for text in texts]
    bare = [re.sub(r'"[^"]*"', "0", text).strip(" ") for text in bare]
    body = [i for i, text in enumerate(bare) if "number" in map(kind, re.split(r"[\s;|,]", text))]
    body = (body or list(range(len(texts))))[-SNIFF_LINES:]
    usual = [own for own in _DELIMITERS if 2 * sum(own in bare[i] for i in body) >= len(body)]
    marks = [mark for mark in usual if mark != " "] or usual or [","]

    def misfit(delimiter: str) -> tuple[int, int, int]:
        """Cells that hold another mark and are not numbers, as "5;300" from "21,5;300" does; then
        row lengths, with that of the likely header; then, negated, cells that are numbers."""
        rows = [bare[i].split(delimiter) for i in [max(body[0] - 1, 0), *body]]
        cells = [cell for row in rows[1:] for cell in row]
        others = [cell for cell in cells if kind(cell) != "number" or cell.endswith(",")]
        unsplit = sum(any(mark in cell.strip() for mark in marks) for cell in others)
        return unsplit, len(set(map(len, rows))), len(others) - len(cells)

    return min(marks, key=misfit)


def split(texts: Sequence[str], delimiter: str) -> list[list[str]]:
    """The cells of each line. Among spaces, a unit stays with its number or its name."""
    lines = [_BEFORE_UNIT.sub("", text).strip() for text in texts] if delimiter == " " else texts
    rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    # If an open quote ran on into the next line, then alone its line is read or refused.
    return rows if len(rows) == len(texts) else [split([text], delimiter)[0] for text in texts]
