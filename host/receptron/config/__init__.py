"""Reads a config file into a `Config`, or says which key is wrong and how to fix it."""

import json
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import ValidationError

from ..errors import ConfigError, suggest
from .schema import Config, Section

__all__ = ["FORMAT", "Config", "load", "parse", "read_text"]

FORMAT = 1
MAX_BYTES = 512 * 1024

# tomllib needs gigabytes for a key of thousands of parts, and fails on thousands of digits.
_TOO_LONG = re.compile(
    r"""(?:^|[{,])[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){32}"""
    r"""|(?<![\w"'])[\d_]{400}""",
    re.M,
)
_WANTED = {
    "float_type": "a number",
    "int_type": "a whole number",
    "bool_type": "true or false",
    "string_type": "text in quotes",
    "list_type": "a list in [brackets]",
    "dict_type": "a table in {braces}",
    "model_type": "a table",
}


def load(path: str | Path) -> Config:
    return parse(read_text(path), str(path))


def read_text(path: str | Path) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ConfigError("", f"a config is at most {MAX_BYTES // 1024} KB", str(path))
        text = re.sub(r"\r(?!\n)", "\n", data.decode(json.detect_encoding(data)))
        # Text that was copied from a web page has no-break spaces.
        return re.sub(r"(?m)^[^\"'#\n]*", lambda bare: bare[0].replace("\xa0", " "), text)
    except OSError as error:
        raise ConfigError("", f"cannot be read: {error.strerror}", str(path)) from None
    except UnicodeDecodeError:
        raise ConfigError("", "is not UTF-8 text; save it as UTF-8", str(path)) from None


def parse(text: str, file: str = "config") -> Config:
    if long := _TOO_LONG.search(text):
        line = text.count("\n", 0, long.start()) + 1
        raise ConfigError("", f"line {line} has a key or a number that is far too long", file)
    try:
        document = tomllib.loads(text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError("", f"is not valid TOML: {error}", file) from None
    if isinstance(version := document.get("format"), int) and version != FORMAT:
        problem = f"this release reads format {FORMAT}; write format = {FORMAT}, or upgrade"
        raise ConfigError("format", problem, file)
    try:
        config = Config.model_validate(document)
    except ValidationError as error:
        raise ConfigError(*_first_problem(error, document), file) from None
    config._text, config._file = text, file
    return config


def _first_problem(error: ValidationError, document: dict[str, Any]) -> tuple[str, str]:
    # A misspelt key also shows up as a missing one, and the misspelling is the cause.
    problems = sorted(error.errors(), key=lambda p: p["type"] != "extra_forbidden")
    first = problems[0]
    path = _path(first["loc"], document)
    if first["type"] == "missing":
        return _key([*path, first["loc"][-1]]), "is missing; add it"
    if first["type"] == "extra_forbidden":
        return _key(path), f"unknown key; {suggest(str(path[-1]), _known_keys(path[:-1]))}"

    # A value with several allowed forms fails once for each. The deepest failure came nearest.
    paths = [_path(problem["loc"], document) for problem in problems]
    path = max((other for other in paths if other[: len(path)] == path), key=len)
    problems = [problem for problem, other in zip(problems, paths, strict=True) if other == path]
    for problem in problems:
        if problem["type"] == "value_error":
            return _key(path), str(problem["ctx"]["error"])
    forms = [
        _WANTED.get(problem["type"]) or problem["msg"].removeprefix("Input should be ")
        for problem in problems
    ]
    if first["type"] in ("too_long", "too_short"):
        limits = first["ctx"]
        limit = f"at most {limits['max_length']}" if "max_length" in limits else "more"
        return _key(path), f"has {limits['actual_length']} entries, and takes {limit}"
    return _key(path), f"must be {' or '.join(dict.fromkeys(forms))}, not {first['input']!r:.40}"


def _known_keys(path: Sequence[str | int]) -> list[str]:
    """The keys of the section at `path`."""
    fields, steps = Config.model_fields, iter(path)
    for key in steps:
        annotation = fields[str(key)].annotation
        fields = (section := _sections_in(annotation)[0]).model_fields
        if section not in (annotation, *get_args(annotation)) or get_origin(annotation) in (
            dict,
            list,
        ):
            next(steps, None)  # a name or a position
    return [field.alias or name for name, field in fields.items()]


def _sections_in(annotation: Any) -> list[type[Section]]:
    if get_origin(annotation) is None and isinstance(annotation, type):
        return [annotation] if issubclass(annotation, Section) else []
    return [section for part in get_args(annotation) for section in _sections_in(part)]


def _path(location: Sequence[str | int], value: Any) -> list[str | int]:
    """The steps of pydantic's location that are in the file, without its names for types."""
    path = []
    for step in location:
        in_table = isinstance(value, dict) and step in value
        if in_table or (isinstance(value, list) and isinstance(step, int)):
            path.append(step)
            value = value[step]
    return path


def _key(path: Sequence[str | int]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:]
