"""Puts a classifier into a user's config and leaves every other line as it was."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from receptron.config import Config
from receptron.errors import ConfigError


def with_classifier(config: Config, name: str, tables: str) -> str:
    """The config's text with `tables` in place of the classifier `name`, or else at its end."""
    text = config.text.removeprefix("\ufeff")
    newline = "\r\n" if "\r\n" in text else "\n"
    before: list[str] = []
    after: list[str] = []
    old: list[list[str]] = []
    for lines in _sections(text):
        table = _parsed(lines[0]) if lines[0].lstrip().startswith("[") else None
        if table and name in table.get("classifiers", {}):
            # The comments that end a section introduce the next one.
            size = 1 + max(n for n, line in enumerate(lines) if line.strip()[:1] not in ("", "#"))
            old.append(lines[:size])
            after += lines[size:]
        else:
            (after if old else before).extend(lines)
    header, *body = _lines(tables.replace("\n", newline))
    if old:
        if _parsed(old[0][0]) == _parsed(header):
            header = old[0][0]
        header += "".join(line for part in old for line in part if line.lstrip().startswith("#"))
        # Drop the blank lines that parted the old tables, or each refit would add to them.
        while after[1:] and not (after[0] + after[1]).strip():
            del after[0]
        after = after if "".join(after).strip() else []
    elif before:
        before.append(newline * (1 if text.endswith("\n") else 2))
    result = "".join([*before, header, *body, *after])

    expected = tomllib.loads(text)
    expected.setdefault("classifiers", {})[name] = tomllib.loads(tables)["classifiers"][name]
    if _parsed(result) != expected:
        problem = f"fit cannot add to it as it is written; give it a [classifiers.{name}] line"
        raise ConfigError("classifiers", f"{problem}, or remove it", config.file)
    return config.text.removesuffix(text) + result


def _lines(text: str) -> list[str]:
    # Not splitlines(), which also splits at characters that TOML allows in text.
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _sections(text: str) -> Iterator[list[str]]:
    """The lines from each table's header to the next."""
    section: list[str] = []
    for line in _lines(text):
        is_header = line.lstrip().startswith("[") and _parsed(line) is not None
        # Inside a long list or text, what came before does not parse.
        if is_header and section and _parsed("".join(section)) is not None:
            yield section
            section = []
        section.append(line)
    if section:
        yield section


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None
