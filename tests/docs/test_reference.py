"""The generated references are up to date, and the JSON Schema agrees with the config's reader."""

import inspect
import json
import math
import tomllib
from runpy import run_path
from types import SimpleNamespace

import pytest
import typer
from jsonschema import Draft7Validator

from receptron.cli import app
from receptron.config import parse, schema
from receptron.errors import ConfigError
from support import EXAMPLES, ROOT, cli, code_blocks

reference = SimpleNamespace(**run_path(str(ROOT / "tools" / "reference.py")))
SCHEMA = json.loads((EXAMPLES / "config.schema.json").read_text("utf-8"))


def test_the_committed_files_are_up_to_date():
    files = reference.files()
    stale = [file.name for file, text in files.items() if file.read_text("utf-8") != text]
    assert len(files) == 3 and stale == [], "run `make reference`"


def test_every_section_is_on_the_page():
    page = reference.config_page()
    sections = [own for own in schema.Section.__subclasses__() if own in vars(schema).values()]
    assert page.count("\n| Key | Takes") >= len(sections) > 20
    assert "| `on_delay_ms` | number, 0 or more | `0` | `when` must stay true" in page


def test_a_key_needs_a_description():
    source = inspect.getsource(schema).replace('"""The GPIO for data."""', "")
    with pytest.raises(reference.Undescribed, match=r"I2c\.sda has no description"):
        reference.json_schema(source)


def test_an_option_needs_a_description():
    command = typer.main.get_command(app).commands["push"]
    command.params[-1].help = None
    with pytest.raises(reference.Undescribed, match="push --discard-settings has no description"):
        reference.command_section("push", command)


def test_the_command_prints_the_schema():
    Draft7Validator.check_schema(SCHEMA)
    assert json.loads(cli("schema").stdout) == SCHEMA


def without_inf(value):
    """As JSON has it."""
    if isinstance(value, dict):
        return {key: without_inf(own) for key, own in value.items()}
    if isinstance(value, list):
        return [without_inf(own) for own in value]
    return None if value in (math.inf, -math.inf) else value


def problems(text):
    document, validator = tomllib.loads(text), Draft7Validator(SCHEMA)
    forms = document, without_inf(document)
    return [error.message for form in forms for error in validator.iter_errors(form)]


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.name)
def test_each_example_fits_the_schema(path):
    text = path.read_text("utf-8")
    assert problems(text) == []
    assert problems(text + "\nwhne = 1\n")


def test_the_manuals_configs_fit_the_schema():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    texts = [text for page in pages for kind, text in code_blocks(page) if kind == "toml"]
    whole = [text for text in texts if "inputs" in tomllib.loads(text)]
    assert len(whole) >= 9 and [found for text in whole for found in problems(text)] == []


@pytest.mark.parametrize(
    "text",
    [
        "#:schema ./config.schema.json\nrate_hz = 'max'",
        "inputs.x = { pin = 'temperature', valid = [1, inf] }",
        "inputs.x = { from = 'y', calibration = [[0, 1], [3.3, 2]] }",
        "receptrons.r.boxes = [{ x = [-inf, 'target'] }]",
        "receptrons.r.windows = { x = [1, 2], hot = { x = [15, inf] } }",
        "receptrons.r = { weights = { x = 1, y = [[0, 0]] }, hysteresis = { x = 0.5 } }",
        "classifiers.c = { classes = ['a'], near.a = { x = [1, inf], y = [[-inf, 1], [2, 3]] } }",
        "outputs.o = { when = 'r', pin = 'LED', safe = true }",
    ],
)
def test_both_accept(text):
    parse(text)
    assert problems(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "rate_hz = 0",
        "rate_hz = 'fast'",
        "inputs.x.source = 'y'",
        "inputs.x.kind = 'analogue'",
        "inputs.x.range = [0, inf]",
        "inputs.x.range = [0, 1, 2]",
        "inputs.x.valid = [1]",
        "inputs.x.hysteresis = -1",
        "inputs.x.ntc = { ohms = 1, beta = 5, series_ohms = 1 }",
        "receptrons.r.boxes = []",
        "receptrons.r.boxes = [{ x = 5 }]",
        "classifiers.c = { classes = ['a'], near.a.x = [1, 2, 3] }",
        f"classifiers.c = {{ classes = ['a'], near.a.x = {[[1, 2]] * 9} }}",
        "outputs.o.pin = 15",
        "log.entries = 1001",
    ],
)
def test_both_refuse(text):
    with pytest.raises(ConfigError):
        parse(text)
    assert problems(text)
