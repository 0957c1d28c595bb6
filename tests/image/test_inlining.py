"""The build's passes keep a module's meaning, and refuse what they cannot keep."""

import ast

import pytest

from receptron.image.inlining import inlined
from receptron.image.shortening import keyword_names, shorten

PARTS = """
from .viper import const, inline
_STEP = const(2 + 1)
@inline
def bump(i, total):
    spare = i * _STEP
    total += spare
    return total
@inline
def twice(value):
    return value + value
@inline
def apply(function, i):
    return function(i, 100)
"""


def build(tmp_path, text):
    (tmp_path / "parts.py").write_text(PARTS)
    (tmp_path / "main.py").write_text("from .parts import apply, bump, twice\n" + text)
    return inlined(tmp_path / "main.py")


def run(module):
    names = {}
    exec(ast.unparse(module), names)
    return names["f"](5)


def test_a_copied_function_leaves_its_callers_variables_alone(tmp_path):
    text = "def f(n):\n spare = total = 1\n more = bump(n, total)\n n = bump(more, n)\n"
    module = build(
        tmp_path, text + " last = apply(bump, twice(n))\n return spare, total, more, n, last"
    )
    assert run(module) == (1, 1, 16, 53, 418)
    assert not any(isinstance(node, ast.Call) for node in ast.walk(module))
    assert not inlined(tmp_path / "parts.py").body


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("def f(n):\n return 1 + bump(n, 0)", "a statement of its own"),
        ("@inline\ndef g(n):\n if n:\n  return 1\n return 2\ndef f(n):\n return g(n)", "last line"),
        ("@step\ndef f(i):\n return len(i)", r"cannot use \['len'\]"),
    ],
)
def test_what_it_refuses(tmp_path, text, problem):
    with pytest.raises(ValueError, match=problem):
        build(tmp_path, text)


def test_short_names_mean_the_same():
    module = ast.parse(
        "def _scaled(value, factor):\n a = 2\n def inner(offset):\n  return value * factor + offset\n"
        " return inner(a)\ndef f(number):\n return _scaled(number, factor=3)"
    )
    shorten(module, keyword_names([module]))
    assert run(module) == 17
    assert not any(name in ast.unparse(module) for name in ("_scaled", "value", "offset", "number"))
