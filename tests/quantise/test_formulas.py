"""Formulas and settings' edges, against floating point."""

import numpy as np
import pytest

from receptron import ConfigError, decide, loads

INPUTS = """[inputs]
a = { pin = 26, ntc = { ohms = 1e4, beta = 3950, series_ohms = 1e4 } }
b = { range = [990, 1010] }
in = { range = [-5, 5] }
[settings.k]
default = 2.5
range = [0, 10]
[inputs.f]
"""


@pytest.mark.parametrize(
    ("formula", "span", "exact"),
    [
        ("b - 1000", [-10, 10], lambda a, b, c, k: b - 1000),
        ("a * 9 / 5 + 32", [-40, 260], lambda a, b, c, k: a * 1.8 + 32),
        ("-(a - b / 100) + 2 * (in + k)", [-150, 80], lambda a, b, c, k: b / 100 - a + 2 * (c + k)),
        ("a * in", [-700, 700], lambda a, b, c, k: a * c),
        (
            "(b - 1e3) \u00d7 (in \u2212 1) + a",
            [-120, 200],
            lambda a, b, c, k: (b - 1e3) * (c - 1) + a,
        ),
        ("100 * (a - in) / b", [-5, 14], lambda a, b, c, k: 100 * (a - c) / b),
        ("1 / (in - 6) - k", [-4, -2], lambda a, b, c, k: 1 / (c - 6) - k),
        ("in * in", [0, 25], lambda a, b, c, k: c * c),
    ],
)
def test_it_is_within_a_step_of_the_exact_value(formula, span, exact):
    plan = loads(f"{INPUTS}formula = '{formula}'\nrange = {span}")
    random = np.random.default_rng(0)
    values = {
        name: input_.scale.value(random.integers(*input_.valid, 2000))
        for name, input_ in plan.inputs.items()
        if name != "f"
    }
    wanted = np.clip(exact(*(values[name] for name in ("a", "b", "in", "k"))), *span)
    assert np.abs(decide(plan, values)["f"] - wanted).max() <= plan.inputs["f"].scale.mean_step


def test_a_fault_in_an_operand_or_a_division_by_0_is_a_fault():
    plan = loads(f"{INPUTS}formula = 'b / k'\nrange = [0, 1000]")
    values = {
        "a": [0] * 4,
        "b": [1000, np.nan, 1000, 1000],
        "in": [np.nan] * 4,
        "k": [2, 2, 0, 0.01],
    }
    assert decide(plan, values)["f"] == pytest.approx(
        [500, np.nan, np.nan, 1000], 1e-3, nan_ok=True
    )


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("__import__(a)", "no functions"),
        ("a.real", "no functions"),
        ("a ** 2", r"cannot have '\*\*'"),
        ("a > b", "cannot have '>'"),
        ("2a", "not arithmetic"),
        ("(a - b", "not arithmetic"),
        ("", "not arithmetic"),
        ("a * b * in", "an input of its own"),
        ("a / 0", "divides by 0"),
        ("a / (b - b)", "always 0"),
        ("1e999 * a", "too large"),
        ("3 + 4", "names no input"),
        ("a - bb", "'bb' is not an input; did you mean 'b'"),
        ("a + f", "f -> f is a cycle"),
        ("(" * 500, "at most 400 characters"),
    ],
)
def test_a_bad_one_is_refused(formula, message):
    with pytest.raises(ConfigError, match=f"inputs.f.formula.*{message}"):
        loads(f"{INPUTS}formula = '{formula}'\nrange = [0, 1]")


@pytest.mark.parametrize(
    "scale", ["range = [-20, 60]", "ntc = { ohms = 1e4, beta = 3950, series_ohms = 1e4 }"]
)
@pytest.mark.parametrize("window", ["[-inf, %s]", "[%s, inf]", "[2, %s]"])
def test_a_setting_is_the_edge_that_its_number_would_be(scale, window):
    text = f"[inputs.t]\npin = 26\n{scale}\nhysteresis = 0.5\n[settings.s]\ndefault = 20\nrange = [5, 30]\n"
    text += f"[receptrons]\nr.boxes = [{{ t = {window} }}]"
    plan = loads(text % "'s'")
    for value in (5, 17.35, 20, 21.5, 30):
        readings = value + np.append(ramp := np.linspace(-1, 1, 801), ramp[::-1])
        found = decide(plan, {"t": readings, "s": np.full(len(readings), value)})["r"]
        differ = found != decide(loads(text % value), readings)["r"]
        assert differ.sum() * 0.0025 <= 0.045  # a code or so, in °C
        assert decide(plan, {"t": [value], "s": [value]})["r"] == 1
