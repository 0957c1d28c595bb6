"""Writes keys and values as TOML."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from tomlkit.items import Item


def key(*parts: str | int) -> str:
    return ".".join(p if re.fullmatch(r"\w+", p, re.ASCII) else value(p) for p in map(str, parts))


def value(item: Any) -> str:
    """On one line."""
    if isinstance(item, Item):
        return item.as_string()
    if isinstance(item, str | bool):
        # TOML's escapes include JSON's, but it also forbids a bare DEL.
        return json.dumps(item, ensure_ascii=False).replace("\x7f", r"\u007f")
    if isinstance(item, Mapping):
        return f"{{ {', '.join(pairs(item))} }}" if item else "{}"
    if isinstance(item, Iterable):
        return f"[{', '.join(map(value, item))}]"
    return repr(float(item) + 0.0).removesuffix(".0")


def pairs(table: Mapping[str, Any]) -> list[str]:
    return [f"{key(name)} = {value(item)}" for name, item in table.items()]


def long_list(name: str, items: Iterable[Any]) -> list[str]:
    """With a line for each item."""
    return [f"{key(name)} = [", *(f"    {value(item)}," for item in items), "]"]
