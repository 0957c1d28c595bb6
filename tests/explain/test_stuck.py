"""What `check` says of an input that is stuck, held against running the model."""

import numpy as np
import pytest

from random_configs import random_plan
from receptron import load, loads
from receptron.compiler import compile_plan
from receptron.explain.describe import describe
from receptron.explain.explanation import explain
from receptron.explain.moment import from_values
from receptron.model import Model
from receptron.model.stuck import output_states
from support import EXAMPLES

XY = "[inputs.x]\npin = 26\nrange = [0, 10]\n[inputs.y]\npin = 27\nrange = [0, 10]\n"
RULES = "[classifiers.c]\nclasses = ['a']\nrules = [{ class = 'a', where = { x = [4, 6] } }]\n"


@pytest.mark.parametrize(
    ("unit", "when", "states"),
    [
        ("[receptrons.r]\nboxes = [{ x = [0, 1], y = [7, 7.001] }]", "r", ["either", "off"]),
        ("[receptrons.r]\nboxes = [{ y = [3, 4] }, { x = [0, 1] }]", "r", ["on", "either"]),
        ("[receptrons.r]\nweights = { x = 2, y = 1 }\nthreshold = 15", "r", ["off", "on"]),
        (
            "[receptrons.r]\nweights = { x = 2, y = 1 }\nthresholds = [5, 5.1]",
            "r",
            ["either", "off"],
        ),
        (RULES, "c.a", ["off", "off"]),
        (RULES + "teach = true", "c.a", ["either", "either"]),
    ],
)
def test_only_what_is_proved_is_certain(unit, when, states):
    plan = loads(f"{XY}{unit}\n[outputs.o]\nwhen = '{when}'")
    assert [found["o"] for found in output_states(plan, [("x", 0), ("x", 4095)]).values()] == states


def test_a_measure_that_settles_within_hysteresis_is_not_certain():
    text = XY + "[inputs.v]\nfrom = 'x'\nmeasure = 'rate'\nwindow_ms = 9\nrange = [-9, 9]\n"
    text += "[outputs.o]\nwhen = 'r'\n[receptrons.r]\nboxes = [{ v = [1, 9] }]\n"
    for hysteresis, state in ((0.5, "off"), (2, "either")):
        plan = loads(f"{text}hysteresis = {hysteresis}")
        assert output_states(plan, [("x", 0)]) == {("x", 0): {"o": state}}


def test_a_broken_thermistor_is_a_fault():
    found = output_states(load(EXAMPLES / "thermostat.toml"), [("room", 0), ("room", 4095)])
    assert [states["heater"] for states in found.values()] == ["safe", "safe"]


def test_no_frame_contradicts_a_certain_state():
    random, checked = np.random.default_rng(0), 0
    for seed in range(25):
        plan = random_plan(seed).without_timers()
        slots = {i.name: n for n, i in enumerate(plan.frame_inputs) if i.kind == "analog"}
        cases = [(name, code) for name in slots for code in (0, 4095)]
        for (name, code), states in output_states(plan, cases).items():
            frames = np.column_stack(
                [random.integers(*i.valid, 2000, endpoint=True) for i in plan.frame_inputs]
            ).astype(np.uint16)
            frames[:, slots[name]] = code
            trace = Model(plan).run(frames, [*plan.inputs, *plan.decisions])
            for output in plan.outputs:
                if states[output.name] in ("on", "off"):
                    valid = np.arange(len(frames)) >= 50  # once the measures have settled
                    for source in output.depends_on:
                        valid &= (trace[source] >= 0) & (trace[source] <= 4095)
                    assert (trace[output.name][valid] == (states[output.name] == "on")).all()
                    checked += valid.any()
    assert checked > 30


def test_check_and_explain_print_the_same_edges():
    plan = loads(XY + "[receptrons.r]\nboxes = [{ x = [2.3, 6.1] }]\nhysteresis = 0.4")
    lines = list(describe(compile_plan(plan)))
    assert "  r: on at x 2.3 to 6.1; off at x < 1.9 or x > 6.5" in lines
    text = "\n".join(explain(from_values(plan, {"x": 6.3, "y": 0})))
    assert "above the edge at 6.1; hysteresis reaches 6.5," in text
