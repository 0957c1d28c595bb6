"""Turns a workbook or a JSON document into CSV, so that one set of rules reads every file."""

import csv
import io
import json
import logging
import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from ..errors import UserError

note = logging.getLogger("receptron").warning

_WORKBOOK = re.compile(r"(.*\.(?:xls[xmb]?|ods))(?:#(.+))?", re.IGNORECASE)


def as_csv(name: str) -> TextIO | None:
    """None if the file is to be read as text."""
    book, is_json = _WORKBOOK.fullmatch(name), name.lower().endswith(".json")
    if (rows := _sheet(*book.groups()) if book else _json(name) if is_json else None) is None:
        return None
    if isinstance(rows, str):
        return io.StringIO(rows)
    csv.writer(text := io.StringIO(newline=None)).writerows(rows)
    text.seek(0)
    return text


def _sheet(path: str, title: str | None) -> Iterable[Sequence[Any]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as book:
            load = partial(book.get_sheet_by_name, load_merged_cells=False)
            sheets = {own: load(own) for own in book.sheet_names}
    except CalamineError as error:
        raise UserError(f"{path} cannot be read as a workbook ({error}); save it again") from None
    longest = max(sheets, key=lambda own: sheets[own].height)
    if not title and sum(sheet.height > 1 for sheet in sheets.values()) > 1:
        note(f"the longest sheet, {longest!r}, was read; for another, write {path}#SHEET")
    if (title := title or longest) not in sheets:
        raise UserError(f"{path} has no sheet {title!r}; its sheets are {', '.join(sheets)}")
    # A workbook keeps every number as a float, and a label or a counter should not show that.
    rows = (row * bool({*row} - {""}) for row in sheets[title].to_python(skip_empty_area=False))
    return ([f"{c:.15g}" if isinstance(c, float) else c for c in row] for row in rows)


def _json(path: str) -> Iterable[Sequence[Any]] | str | None:
    """Edge Impulse's format, or a list of objects: as rows, or as lines if they are nested.

    None if each line is a document of its own."""
    try:
        document = json.loads(Path(path).read_bytes())
        if isinstance(document, list):
            if any(isinstance(own, dict | list) for row in document for own in row.values()):
                return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in document)
            names = list({name: 0 for row in document for name in row})
            return [names, *([row.get(name) for name in names] for row in document)]
        payload = document["payload"]
        names = [f"{own['name']} ({own.get('units') or ''})" for own in payload["sensors"]]
        rows = (row if isinstance(row, list) else [row] for row in payload["values"])
        timed = ([n * float(payload["interval_ms"]), *row] for n, row in enumerate(rows))
        return [["time (ms)", *(re.sub(r" \((N/A)?\)$", "", name) for name in names)], *timed]
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError) as error:
        if isinstance(error, json.JSONDecodeError) and error.msg == "Extra data":
            return None
        cause = f" ({error})" * isinstance(error, ValueError)
        raise UserError(f"{path} is not Edge Impulse's JSON or a list of objects{cause}") from None
