"""`receptron --help`."""

import re
import subprocess
import sys

import typer

from receptron.cli import app
from support import cli


def test_each_command_is_under_one_heading():
    text = cli("--help").stdout
    listed = re.findall(r"^  ([a-z]+)  +[A-Z]", text, re.M)
    assert sorted(listed) == sorted(typer.main.get_command(app).commands)
    assert "\nStart here:\n  ui " in text and "\nSet up a board:\n  flash " in text
    assert "..." not in text.split("Options:")[1]


def test_it_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "receptron", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    packages = set(re.findall(r"\| +(\w+)", imports))
    assert "typer" in packages and not packages & {"nicegui", "numpy", "pydantic", "rich"}
