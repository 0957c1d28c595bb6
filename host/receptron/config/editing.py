"""Edits a user's config text. Other lines, comments and line ends stay as they are."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import reduce
from operator import getitem
from typing import Any

from . import writing
from .scanning import Item, KeyPath, comments, scan, skip_gap

Edit = tuple[int, int, str]
"""The text from one offset to another, and what replaces it."""


def set_table(text: str, path: KeyPath, tables: str) -> str:
    """Make the table at `path` what it is in `tables`, which is TOML with headers.

    A key that is there already keeps its place, and is not touched unless its value changes.
    """
    text = _with_last_line_ended(text)
    items, new_document = scan(text), _document(tables)
    if holder := _inline_holder(items, path):
        return _set_inline(text, holder, path, _at(new_document, path))
    old = {(item.section, item.path): item for item in items if _is_under(item, path)}
    old_document = _document(text)
    section_ends = {item.section: _line_end(text, item.end) for item in old.values()}
    own_ends = (end for section, end in section_ends.items() if len(section) >= len(path))
    table_end = max(own_ends, default=len(text))
    edits: list[Edit] = []
    new_sections = ""
    for item in scan(tables):
        source = tables[item.start : item.end]
        if same := old.pop((item.section, item.path), None):
            if item.value_start and _at(old_document, item.path) != _at(new_document, item.path):
                edits += _replacement(text, same, tables[item.value_start : item.end])
        elif item.section in section_ends:
            at = section_ends[item.section]
            edits.append((at, at, f"{source}\n"))
        else:
            new_sections += f"{source}\n" if item.value_start else f"\n{source}\n"
    edits.append((table_end, table_end, new_sections))
    return _apply(text, edits + [_removal(text, item) for item in old.values()])


def set_value(text: str, path: KeyPath, value: Any) -> str:
    """Give one key of a table this value. The table has other keys already."""
    text = _with_last_line_ended(text)
    items = scan(text)
    if holder := _inline_holder(items, path):
        return _set_inline(text, holder, path, value)
    last = [item for item in items if _is_under(item, path[:-1]) and item.value_start][-1]
    at, key = _line_end(text, last.end), writing.key(*path[len(last.section) :])
    return _apply(text, [(at, at, f"{key} = {writing.value(value)}\n")])


def append_entry(text: str, path: KeyPath, entry: Mapping[str, Any]) -> str:
    """Add a table to the list at `path`, which need not exist yet."""
    holder = _inline_holder(scan(text), path)
    if holder is None:
        lines = ["", f"[[{writing.key(*path)}]]", *writing.pairs(entry), ""]
        return _extended(_with_last_line_ended(text), "\n".join(lines))
    if holder.path != path:
        return _set_inline(text, holder, path, [entry])
    return _add_member(text, holder, writing.value(entry))


def remove_entry(text: str, path: KeyPath) -> str:
    """Remove a key, or one table from a list. Then `path` ends with its position."""
    items = scan(text)
    if holder := _inline_holder(items, path):
        return _remove_member(text, holder)
    return _apply(text, [_removal(text, item) for item in items if _is_under(item, path)])


def _document(text: str) -> dict[str, Any]:
    return tomllib.loads(text.removeprefix("\ufeff"))


def _at(document: Any, path: KeyPath) -> Any:
    return reduce(getitem, path, document)


def _is_under(item: Item, path: KeyPath) -> bool:
    return item.path[: len(path)] == path


def _inline_holder(items: list[Item], path: KeyPath) -> Item | None:
    """The innermost value in braces or brackets that is at `path`, or would contain it."""
    for item in items:
        if item.value_start is not None and path[: len(item.path)] == item.path:
            return _inline_holder(item.members, path) or item
    return None


def _set_inline(text: str, holder: Item, path: KeyPath, value: Any) -> str:
    if holder.path == path:
        return _apply(text, list(_replacement(text, holder, writing.value(value))))
    for member in holder.members:
        if _is_under(member, path):  # a part of the old value, under a dotted key
            text = _remove_member(text, member)
            return _set_inline(text, _inline_holder(scan(text), path) or holder, path, value)
    key = writing.key(*path[len(holder.path) :])
    return _add_member(text, holder, f"{key} = {writing.value(value)}")


def _add_member(text: str, holder: Item, source: str) -> str:
    close = holder.end - 1
    last = holder.members[-1] if holder.members else None
    lacks_comma = last and text[skip_gap(text, last.end)] != ","
    edits = [(last.end, last.end, ",")] if last and lacks_comma else []
    line_start = _line_start(text, close)
    if text[line_start:close].strip():
        at = len(text[:close].rstrip())
        return _apply(text, [*edits, (at, at, " " * bool(last) + source)])
    return _apply(text, [*edits, (line_start, line_start, f"    {source},\n")])


def _remove_member(text: str, member: Item) -> str:
    after = skip_gap(text, member.end)
    before = len(text[: member.start].rstrip())
    if text[after] == "}" and text[before - 1] == ",":  # braces allow no comma at the end
        return _apply(text, [(before - 1, member.end, "")])
    end = after + 1 if text[after] == "," else member.end
    return _apply(text, [_removal(text, Item(member.path, member.start, end, member.start))])


def _replacement(text: str, item: Item, value: str) -> Iterator[Edit]:
    """Comments inside the old value move above its line."""
    assert item.value_start is not None
    line_start = _line_start(text, item.start)
    yield line_start, line_start, _comment_lines(text, item)
    yield item.value_start, item.end, value


def _removal(text: str, item: Item) -> Edit:
    """Its comments stay. A line with nothing left goes, as does a blank line above a header."""
    start, end = _line_start(text, item.start), _line_end(text, item.end)
    rest = text[item.end : end]
    kept = _comment_lines(text, item)
    if rest.strip() or text[start : item.start].strip():
        return item.start, end - len(rest.lstrip(" \t")), kept
    above = _line_start(text, max(0, start - 1))
    if item.value_start is None and not text[above:start].strip():
        start = above
    return start, end, kept


def _comment_lines(text: str, item: Item) -> str:
    return "".join(f"{comment}\n" for comment in comments(text[item.start : item.end]))


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1 or int(text.startswith("\ufeff"))


def _line_end(text: str, at: int) -> int:
    return text.find("\n", at) + 1 or len(text)


def _with_last_line_ended(text: str) -> str:
    return text if text.endswith("\n") else _extended(text, "\n")


def _extended(text: str, more: str) -> str:
    return _apply(text, [(len(text), len(text), more)])


def _apply(text: str, edits: list[Edit]) -> str:
    """New lines end as the file's first line does. Insertions at one place keep their order."""
    newline = "\r\n" if re.match(r"[^\n]*\r\n", text) else "\n"
    parts, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        parts += [text[done:start], new.replace("\n", newline)]
        done = end
    return "".join([*parts, text[done:]])
