"""Writes the config reference, the command reference and the JSON Schema, from the source.

Run it as `make reference`. tests/docs/test_reference.py fails if the committed files differ.
"""

import ast
import inspect
import json
from collections.abc import Iterator
from enum import Enum
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args, get_type_hints

import typer
from pydantic.json_schema import GenerateJsonSchema

from receptron.cli import JOBS, app, name_of
from receptron.config import schema

ROOT = Path(__file__).resolve().parents[1]
_NOTICE = "<!-- Written by `make reference` from {}. Do not edit. -->"
_HUGE = 10**8  # a bound from here on only guards the arithmetic, and is not worth a reader's time
_VALUE_WORDS = {int: "N", float: "N", Path: "FILE"}

# The page that explains each section of a config.
_GUIDES = {
    "sensors": "[Sensors](sensors.md)",
    "inputs": "[Inputs](config.md#inputs)",
    "settings": "[Settings](config.md#settings)",
    "features": "[Waveforms](waveforms.md#what-fit-writes)",
    "receptrons": "[Receptrons](config.md#receptrons)",
    "classifiers": "[Learning](learning.md#what-it-writes) and [Teaching](teaching.md)",
    "spiking": "[Spiking networks](spiking.md)",
    "outputs": "[Outputs](config.md#outputs)",
    "capture": "[Watching](watching.md#capture)",
    "log": "[The event log](log.md)",
}

Json = dict[str, Any]


class Undescribed(Exception):
    """A key, a command or an option has no description."""


def _described(text: str | None, what: str) -> str:
    if not text:
        raise Undescribed(f"{what} has no description")
    return " ".join(text.split())


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in [header, *rows]]
    first, *rest = (f"| {line} |" for line in lines)
    return "\n".join([first, "|---" * len(header) + "|", *rest])


def _bounds(low: float | None, high: float | None) -> str:
    if low is None or low <= -_HUGE:
        return "" if high is None or high >= _HUGE else f"up to {high:,.10g}"
    if high is None or high >= _HUGE:
        return f"{low:,.10g} or more"
    return f"{low:,.10g} to {high:,.10g}"


# The JSON Schema


class _ForToml(GenerateJsonSchema):
    """Draft 7, which editors know best, and for TOML's values."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"])  # None means that the key is left out

    def float_schema(self, schema: Any) -> Json:
        found = super().float_schema(schema)
        # JSON has no inf, so an editor that converts the file first may hand it over as null.
        return found | {"type": ["number", "null"]} if schema.get("allow_inf_nan", True) else found

    def tuple_schema(self, schema: Any) -> Json:
        found = super().tuple_schema(schema)
        first, second = found.pop("prefixItems")
        return found | {"items": first if first == second else [first, second]}

    def function_before_schema(self, core: Any) -> Json:  # type: ignore[override,unused-ignore]
        found = super().function_before_schema(core)
        if core["function"]["function"] is schema._listed:
            return {"anyOf": [found["items"], found]}
        return found


def _docstrings(source: str) -> dict[tuple[str, str], str]:
    """Those that follow attributes, by class and attribute."""
    found = {}
    for section in ast.parse(source).body:
        if isinstance(section, ast.ClassDef):
            for pair in pairwise(section.body):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found[section.name, name] = text
    return found


def json_schema(source: str | None = None) -> Json:
    """`source` stands in for that of schema.py."""
    texts = _docstrings(source or inspect.getsource(schema))
    whole = schema.Config.model_json_schema(
        schema_generator=_ForToml, ref_template="#/definitions/{model}"
    )
    sections = whole.pop("$defs")
    for name, section in (sections | {"Config": whole}).items():
        del section["title"]
        section["description"] = _described(section.get("description"), name)
        for attribute, field in getattr(schema, name).model_fields.items():
            key = section["properties"][field.alias or attribute]
            key["description"] = _described(texts.get((name, attribute)), f"{name}.{attribute}")
            if key.get("default") in (None, "", [], {}):
                key.pop("default", None)
    return {"$schema": "http://json-schema.org/draft-07/schema#", **whole, "definitions": sections}


# The config reference


def _takes(value: Json) -> str:
    """A key's allowed values, in a few words."""
    if "anyOf" in value:
        return "; or ".join(dict.fromkeys(map(_takes, value["anyOf"])))
    if "enum" in value or "const" in value:
        return ", ".join(f'`"{word}"`' for word in value.get("enum") or [value["const"]])
    match value.get("type", "object"):
        case "object":
            return "table"
        case "boolean":
            return "`true`, `false`"
        case "string":
            return f"up to {value['maxLength']} characters" if "maxLength" in value else "text"
        case "array" if value.get("minItems") == value.get("maxItems") == 2:
            return "`[low, high]`"
        case "array" if "enum" in value["items"]:
            return f"list of {_takes(value['items'])}"
        case "array" if "maxItems" in value:
            return f"list of {_bounds(value.get('minItems'), value['maxItems'])} entries"
        case "array":
            return "list"
        case _ if "exclusiveMinimum" in value:
            return f"number above {value['exclusiveMinimum']:g}"
        case kind:
            bounds = _bounds(value.get("minimum"), value.get("maximum"))
            return ("whole number" if kind == "integer" else "number") + f", {bounds}" * bool(
                bounds
            )


def _keys(section: Json) -> str:
    rows = []
    for name, key in section["properties"].items():
        default = f"`{json.dumps(key['default'])}`" if "default" in key else ""
        default = "required" if name in section.get("required", ()) else default
        rows.append([f"`{name}`", _takes(key), default, key["description"]])
    return _table(["Key", "Takes", "Default", "Meaning"], rows)


def _subsections(section: Json, path: str, definitions: Json) -> Iterator[str]:
    for name, key in section["properties"].items():
        named, listed = key.get("additionalProperties", {}), key.get("items", {})
        link = key.get("$ref") or named.get("$ref") or listed.get("$ref")
        if link:
            inner = definitions[link.rpartition("/")[2]]
            own = path + name + ".NAME" * bool(named)
            heading = f"`[[{own}]]`" if listed else f"`[{own}]`"
            yield f"### {heading}" if path else f"## {heading}"
            yield inner["description"] + ("" if path else f" See {_GUIDES[name]}.")
            yield _keys(inner)
            yield from _subsections(inner, f"{own}.", definitions)


def config_page() -> str:
    whole = json_schema()
    parts = [
        _NOTICE.format("host/receptron/config/schema.py"),
        "# Config reference",
        "Every key of a config. [The config file](config.md) says how they work together.",
        "## The top of the file",
        _keys(whole),
        *_subsections(whole, "", whole["definitions"]),
    ]
    return "\n\n".join(parts) + "\n"


# The command reference


def _is_argument(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "argument")


def _value_type(command: Any, parameter: Any) -> Any:
    """The type of one value: `int` for `list[int] | None`."""
    kind = get_type_hints(command.callback)[parameter.name]
    while get_args(kind):
        kind = get_args(kind)[0]
    return kind


def _spelling(command: Any, parameter: Any) -> str:
    if _is_argument(parameter):
        word = (parameter.metavar or parameter.name.upper()) + "..." * (parameter.nargs < 0)
        return word if parameter.required else f"[{word}]"
    value = parameter.metavar or _VALUE_WORDS.get(_value_type(command, parameter), "TEXT")
    return ", ".join(parameter.opts) + ("" if parameter.is_flag else f" {value}")


def _meaning(command: Any, parameter: Any) -> str:
    text = _described(parameter.help, f"{command.name} {parameter.opts[0]}")
    facts = [text]
    if issubclass(kind := _value_type(command, parameter), Enum):
        facts.append(f"One of {', '.join(f'`{choice.value}`' for choice in kind)}.")
    limits = getattr(parameter, "type", parameter)  # older releases of Typer keep them there
    bounds = _bounds(getattr(limits, "min", None), getattr(limits, "max", None))
    if bounds not in ("", "0 or more"):
        facts.append(f"Takes {bounds}.")
    if parameter.default and "Default" not in text:
        facts.append(f"Default: `{parameter.default}`.")
    if parameter.envvar:
        facts.append(f"Or set `${parameter.envvar}`.")
    if parameter.required and not _is_argument(parameter):
        facts.append("Required.")
    return " ".join(facts)


def command_section(name: str, command: Any) -> list[str]:
    _described(command.help, name)
    arguments = [_spelling(command, own) for own in command.params if _is_argument(own)]
    usage = " ".join(["receptron", name, *arguments])
    rows = [[f"`{_spelling(command, own)}`", _meaning(command, own)] for own in command.params]
    parts = [f"### {name}", f"`{usage}`", command.help]
    return [*parts, _table(["Argument or option", "Meaning"], rows)] if rows else parts


def commands_page() -> str:
    group: Any = typer.main.get_command(app)
    jobs = {job: list(map(name_of, commands)) for job, commands in JOBS.items()}
    index = [[job, ", ".join(f"[{n}](#{n})" for n in names)] for job, names in jobs.items()]
    parts = [
        _NOTICE.format("host/receptron/cli"),
        "# Command reference",
        "Every command and option, as `receptron COMMAND --help` gives them.\n"
        "`receptron --version` prints the version.\n"
        "[Using the commands](commands.md) has devices, exit statuses and extras.",
        _table(["Job", "Commands"], index),
    ]
    for job, names in jobs.items():
        parts.append(f"## {job}")
        parts += [part for name in names for part in command_section(name, group.commands[name])]
    return "\n\n".join(parts) + "\n"


def files() -> dict[Path, str]:
    return {
        ROOT / "docs" / "config-reference.md": config_page(),
        ROOT / "docs" / "command-reference.md": commands_page(),
        ROOT / "examples" / "config.schema.json": json.dumps(json_schema(), indent=2) + "\n",
    }


if __name__ == "__main__":
    for file, content in files().items():
        file.write_text(content, "utf-8", newline="\n")
