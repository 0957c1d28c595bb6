"""Finds what separates a file's cells, and splits lines by it."""

import csv
import re
from collections.abc import Sequence

from receptron.readings.cells import is_value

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
    # Importing CleverCSV takes longer than reading most files, so it waits for a real choice.
    from clevercsv import Detector

    sample = "\n".join(texts[i][:SNIFF_CHARS] for i in body)[:SNIFF_CHARS]
    dialect = Detector().detect(sample.replace("\0", ""), delimiters=candidates)
    found = dialect.delimiter if dialect else None
    return found if found in candidates else candidates[0]


def split(texts: Sequence[str], delimiter: str) -> list[list[str]]:
    """The cells of each line."""
    if delimiter == " ":
        texts = [text.strip() for text in texts]
    rows = list(csv.reader(texts, delimiter=delimiter, skipinitialspace=True))
    if len(rows) == len(texts):
        return rows
    # An open quote ran on into the next line. Alone, its line is read or refused by its number.
    return [split([text], delimiter)[0] for text in texts]
