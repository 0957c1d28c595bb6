"""Finds what separates a file's cells, and splits lines by it."""

import csv
import re
from collections.abc import Sequence

from .cells import is_value

DELIMITERS = "\t;|,"
SNIFF_LINES = 20
SNIFF_CHARS = 4096


def find_delimiter(texts: Sequence[str]) -> str:
    """The delimiter of a table that ends these lines. Titles may come before it."""
    unquoted = [re.sub(r'"[^"]*"', "0", text).strip(" ") for text in texts]
    body = [i for i, text in enumerate(unquoted) if any(map(is_value, re.split(r"[\s;|,]", text)))]
    body = (body or list(range(len(texts))))[-SNIFF_LINES:]

    def usual(mark: str) -> bool:
        return 2 * sum(mark in unquoted[i] for i in body) >= len(body)

    candidates = [mark for mark in DELIMITERS if usual(mark)]
    if not candidates:
        return " " if usual(" ") else ","
    if len(candidates) == 1:
        return candidates[0]
    # The line above the rows is likely to be their header.
    sample = [unquoted[i][:SNIFF_CHARS] for i in [max(body[0] - 1, 0), *body]]
    return min(candidates, key=lambda mark: _misfit(sample, mark, candidates))


def _misfit(
    texts: Sequence[str], delimiter: str, candidates: Sequence[str]
) -> tuple[int, int, int]:
    """How badly a delimiter splits a header and its rows. Earlier counts matter more.

    They are: cells that still hold another candidate and are not numbers, as "5;300" from
    "21,5;300"; different row lengths; and, negated, cells that are values.
    """
    rows = [text.split(delimiter) for text in texts]
    cells = [cell for row in rows[1:] for cell in row]
    others = [cell for cell in cells if not is_value(cell) or cell.endswith(",")]
    unsplit = sum(any(mark in cell.strip() for mark in candidates) for cell in others)
    return unsplit, len(set(map(len, rows))), len(others) - len(cells)


def split(texts: Sequence[str], delimiter: str) -> list[list[str]]:
    """The cells of each line."""
    if delimiter == " ":
        texts = [text.strip() for text in texts]
    rows = list(csv.reader(texts, delimiter=delimiter, skipinitialspace=True))
    if len(rows) == len(texts):
        return rows
    # An open quote ran on into the next line. Alone, its line is read or refused by its number.
    return [split([text], delimiter)[0] for text in texts]
