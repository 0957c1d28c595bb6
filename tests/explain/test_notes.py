"""What `check` and `push` point out in a config that they accept."""

import pytest

from receptron import load, loads
from receptron.compiler import compile_plan
from receptron.explain.describe import broken_wire_lines, describe
from receptron.explain.no_effect import keys_without_effect
from support import EXAMPLES

X = "[inputs.x]\npin = 26\nrange = [0, 100]\n"
Y = "[inputs.y]\npin = 27\nrange = [0, 100]\n"
PULSE = "[inputs.x]\nkind = 'pulse'\npin = 2\n"
BOX = "[receptrons.r]\nboxes = [{ x = [40, 60] }]\n"
WINDOWS = "[receptrons.r]\nwindows = { x = [40, 60], y = [40, 60] }\n"
C = "[classifiers.c]\nclasses = ['a', 'b']\n"
RULE = "{ class = 'a', where = { x = [40, 60] } }"
NET = "[spiking.n]\ninputs = ['x']\nneurons = { a = { tau_ms = 5 } }\n"
SYNAPSE = "synapses = [{ from = 'x', to = 'a', weight = 1 }]\n"


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (X + "hysteresis = 2\n" + BOX, []),
        (X + "hysteresis = 2\n" + C, []),
        (X + "hysteresis = 2\n" + C + f"rules = [{RULE}]", []),
        (
            X + "hysteresis = 2\n" + C + "boxes = [{ votes = [0, 1], where = { x = [4, 6] } }]",
            ["inputs.x.hysteresis"],
        ),
        (X + "hysteresis = 2\n" + BOX + "hysteresis = 0", ["inputs.x.hysteresis"]),
        (X + "hysteresis = 2\n" + BOX.replace("40, 60", "-inf, inf"), ["inputs.x.hysteresis"]),
        (X + "hysteresis = 0.001\n" + BOX, ["inputs.x.hysteresis"]),
        (X + "hysteresis = 0.001\n" + C, ["inputs.x.hysteresis"]),
        (X + BOX + "hysteresis = 0.001", ["receptrons.r.hysteresis"]),
        (X + Y + BOX + "hysteresis = { x = 1, y = 1 }", ["receptrons.r.hysteresis.y"]),
        (X + "valid = [0, 100]", ["inputs.x.valid"]),
        (X + "valid = [0.001, 100]", []),
        (PULSE + "valid = [0, 1000]", []),
        (PULSE + "valid = [0, inf]", ["inputs.x.valid"]),
        (PULSE + "stuck_ms = 5000\nstuck_within = 0.01", ["inputs.x.stuck_within"]),
        (X + "stuck_ms = 5000\nstuck_within = 0.001", []),
        (
            X + BOX.replace("}]", "}, { x = [45, 50] }, { x = [50, 70] }]"),
            ["receptrons.r.boxes[1]"],
        ),
        (X + Y + WINDOWS + "logic = 'x'", ["receptrons.r.windows.y"]),
        (X + Y + WINDOWS + "inputs = ['x']", ["receptrons.r.inputs"]),
        (X + Y + WINDOWS + "inputs = ['y', 'x']\ntruth_table = '0010'", []),
        (
            X + Y + "[receptrons.r]\nweights = { x = 1, y = 0 }\nthreshold = 5",
            ["receptrons.r.weights.y"],
        ),
        (X + "[receptrons.r]\nweights = { x = 1 }\nthreshold = 500", ["receptrons.r.threshold"]),
        (X + C + "known = { x = [10, 90] }", ["classifiers.c.known.x"]),
        (X + C + "bias = [0, 1]\nknown = { x = [0, 100] }", ["classifiers.c.known.x"]),
        (X + C + f"rules = [{RULE}, {RULE}]", ["classifiers.c.rules[1]"]),
        (X + C + f"rules = [{RULE}]\nknown = {{ x = [0, 10] }}", ["classifiers.c.rules[0]"]),
        (X + C + f"rules = [{RULE}]\ntaught = [{RULE}]", ["classifiers.c.taught[0]"]),
        (
            X + C + f"rules = [{RULE}, {{ class = 'b', where = {{}} }}]\nteach = true",
            ["classifiers.c.teach"],
        ),
        (
            X + C + "boxes = [{ votes = [3, 3], where = { x = [4, 6] } }]",
            ["classifiers.c.boxes[0]"],
        ),
        (
            X + C + "weights.x = { edges = [5], votes = [[1, 1], [2, 2]] }",
            ["classifiers.c.weights.x"],
        ),
        (
            X + C + "weights.x = { edges = [500], votes = [[0, 1], [1, 0]] }",
            ["classifiers.c.weights.x.edges"],
        ),
        (X + NET + SYNAPSE + "rates_hz = [10, 20]", []),
        (PULSE + NET + SYNAPSE + "rates_hz = [10, 20]", ["spiking.n.rates_hz"]),
        (X + NET + SYNAPSE + "fields.f = { centre_hz = 9, width_hz = 1 }", ["spiking.n.fields.f"]),
        (X + NET + SYNAPSE.replace("= 1", "= 1e-12"), ["spiking.n.synapses[0]"]),
        (X + BOX + "[outputs.o]\nwhen = 'r'\nactive_low = true", ["outputs.o.active_low"]),
    ],
)
def test_keys_that_have_no_effect(text, keys):
    assert [
        note.partition(" has no effect: ")[0] for note in keys_without_effect(loads(text))
    ] == keys


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.name)
def test_every_key_of_an_example_has_an_effect(path):
    assert keys_without_effect(load(path)) == []


LOW = "[receptrons.low]\nboxes = [{ x = [-inf, 20] }]\n"
SWITCH = "[inputs.s]\nkind = 'digital'\npin = 3\n"


@pytest.mark.parametrize(
    ("text", "when", "lines"),
    [
        (X + LOW, "low", ["x at 0 V: pump on"]),
        (X + LOW, "not low", ["x at full scale: pump on"]),
        (X + "valid = [1, 99]\n" + LOW, "low", []),
        (X + "valid = [1, 99]\n" + LOW, "x.fault", []),
        (X + Y + BOX, "r", []),
        (X + SWITCH + LOW, "low and s", ["x at 0 V: pump can be on or off"]),
        (X + SWITCH + BOX, "r or s", []),
        (
            X + SWITCH + BOX,
            "s and not r",
            ["x at 0 V: pump can be on or off", "x at full scale: pump can be on or off"],
        ),
        (SWITCH + "pull = 'up'\n", "s", ["s at full scale: pump on"]),
        (PULSE + LOW, "low", ["x at bottom: pump on"]),
        (PULSE + LOW, "not low", []),
        ("[inputs.x]\nrange = [0, 100]\n" + LOW, "low", []),
        (
            Y + "[inputs.x]\nfrom = 'y'\nmeasure = 'mean'\nwindow_ms = 9\nrange = [0, 100]\n" + LOW,
            "low",
            ["y at 0 V: pump on"],
        ),
    ],
)
def test_broken_wires_that_switch_an_output_on(text, when, lines):
    plan = loads(f"{text}[outputs.pump]\npin = 15\nwhen = '{when}'")
    assert broken_wire_lines(plan) == lines
    assert set(lines) <= {line.strip() for line in describe(compile_plan(plan))}
