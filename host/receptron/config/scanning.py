"""Finds where each header, key and value is in TOML text that is known to be valid."""

import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

KeyPath = tuple[str | int, ...]
"""Keys from the top of the file, with a position for each list on the way."""

_STRING = r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*\''''
_KEY = re.compile(rf"""(?:{_STRING}|[^"'=\]])+""", re.S)
_SCALAR = re.compile(rf"{_STRING}|[^,\]}}#\r\n]*[^,\]}}#\s]", re.S)
_GAP = re.compile(r"(?:[\s\ufeff]|#[^\r\n]*)*")
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|(#[^\r\n]*)", re.S)


@dataclass
class Item:
    """A header, a `key = value`, or an element of a list. Offsets count characters."""

    path: KeyPath
    start: int
    end: int
    value_start: int | None = None
    """None for a header."""
    members: list["Item"] = field(default_factory=list)
    """What is inside its braces or brackets."""
    section: KeyPath = ()
    """The path of the header that it comes under, or its own if it is a header."""


def scan(text: str) -> list[Item]:
    """The headers and the `key = value` statements, in order."""
    items: list[Item] = []
    section: KeyPath = ()
    last_index: dict[KeyPath, int] = {}
    at = skip_gap(text, 0)
    while at < len(text):
        if text[at] == "[":
            brackets = 2 if text.startswith("[[", at) else 1
            keys, end = _keys(text, at + brackets)
            section = ()
            for depth, key in enumerate(keys, 1):
                section += (key,)
                if brackets == 2 and depth == len(keys):
                    last_index[section] = last_index.get(section, -1) + 1
                if section in last_index:
                    section += (last_index[section],)
            item = Item(section, at, end + brackets)
        else:
            item = _pair(text, at, section)
        item.section = section
        items.append(item)
        at = skip_gap(text, item.end)
    return items


def skip_gap(text: str, at: int) -> int:
    """The offset after any white space and comments."""
    return _end_of(_GAP, text, at)


def comments(text: str) -> list[str]:
    return [found[1] for found in _STRING_OR_COMMENT.finditer(text) if found[1]]


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    assert found
    return found.end()


def _keys(text: str, at: int) -> tuple[list[str], int]:
    """The parts of a dotted key, and where it ends."""
    end = _end_of(_KEY, text, at)
    nested: Any = tomllib.loads(f"{text[at:end]} = 0")
    keys = []
    while nested:
        ((key, nested),) = nested.items()
        keys.append(key)
    return keys, end


def _pair(text: str, at: int, parent: KeyPath) -> Item:
    keys, equals = _keys(text, at)
    item = _value(text, skip_gap(text, equals + 1), (*parent, *keys))
    item.start = at
    return item


def _value(text: str, start: int, path: KeyPath) -> Item:
    if text[start] not in "[{":
        return Item(path, start, _end_of(_SCALAR, text, start), start)
    members: list[Item] = []
    at = skip_gap(text, start + 1)
    while text[at] not in "]}":
        is_list = text[start] == "["
        member = _value(text, at, (*path, len(members))) if is_list else _pair(text, at, path)
        members.append(member)
        at = skip_gap(text, member.end)
        if text[at] == ",":
            at = skip_gap(text, at + 1)
    return Item(path, start, at + 1, start, members)
