"""Edits to a config change one table, and keep the rest of the text."""

import re
import tomllib

import pytest

from receptron.config.editing import set_table
from receptron.config.scanning import scan
from support import EXAMPLES

NEW = '[a.b]\nk = 2\nsame = [1, 2]\n\n[a.b.sub]\nz = "#"\n'


@pytest.mark.parametrize(
    "text",
    [
        "# one\n# two",
        "[a.b] # one\nk = [ # two\n1]\n[other]\nk = 1",
        "[a.b]\ngone = 1 # one\n[other]\nk = 1\n\n# two\n[a.b.sub]\nz = 1\n[[a.b.list]]\nq = 1",
        "# one\n[a.b.sub] # two\ny = 1",
        "[a]\nb.k = 1 # one\nb.sub.z = 3\nc = 1 # two",
        "a.b.k = 1 # one\na.c.k = 1 # two",
        "a = { b.k = 1, c = 1, b.j = 2 } # one\n# two",
        "a = {} # one\n# two",
        "[ a . 'b' ]\n\"k\" = '''\n[a.c]\n''''' # one\nq = \"\\\"]\" # two\nd = 1979-05-27 07:32:00",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_table_changes_however_it_is_written_and_nothing_else_does(text, newline):
    text = text.replace("\n", newline)
    expected = tomllib.loads(text)
    expected.setdefault("a", {})["b"] = tomllib.loads(NEW)["a"]["b"]
    edited = set_table(text, ("a", "b"), NEW)
    assert tomllib.loads(edited) == expected
    assert re.findall(r"# \w+", edited) == ["# one", "# two"]
    assert edited.count("\n") == edited.count(newline)
    assert set_table(edited, ("a", "b"), NEW) == edited


def test_keys_keep_their_places_and_comments():
    text = "[a.b]\n# Why\nsame=[ 1,2 ]  # as typed\n  k = 1  # mine\n\n# Next\n[c]\n"
    assert set_table(text, ("a", "b"), NEW) == text.replace(
        "k = 1  # mine\n", 'k = 2  # mine\n\n[a.b.sub]\nz = "#"\n'
    )


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.name)
def test_the_scanner_finds_each_value_that_tomllib_does(path):
    text = path.read_text("utf-8")
    items = [item for item in scan(text) if item.value_start]
    assert items
    for item in items:
        value = tomllib.loads(text)
        for step in item.path:
            value = value[step]
        assert tomllib.loads("v = " + text[item.value_start : item.end]) == {"v": value}
        items += item.members
