"""Edges at the ends of a range, where rounding and saturation could remove them."""

import numpy as np
import pytest

from receptron import decide, loads, verify
from receptron.config import parse
from receptron.learn import fit_recordings
from receptron.learn.playback import Playback
from receptron.quantise import quantise

PULSE = "[inputs.x]\nkind = 'pulse'\npin = 2\n"
PIN = "[inputs.x]\npin = 26\nrange = [0, 1000]\n"
FED = "[inputs.x]\nrange = [0, 1000]\n"
FALLING = "[inputs.x]\npin = 26\ncalibration = [[0, 1000], [3.3, 0]]\n"
PARTIAL = "[inputs.x]\npin = 26\ncalibration = [[0.3, 1000], [1, 700], [3, 0]]\n"
FORMS = {
    "box": "[receptrons.r]\nboxes = [{{ x = {} }}]",
    "window": "[receptrons.r]\nwindows = {{ x = {} }}",
    "rule": "[classifiers.r]\nclasses = ['out', 'in']\nrules = [{{ class = 'in', where = {{ x = {} }} }}]",
    "taught": "[classifiers.r]\nclasses = ['out', 'in']\ntaught = [{{ class = 'in', where = {{ x = {} }} }}]",
    "vote": "[classifiers.r]\nclasses = ['out', 'in']\nboxes = [{{ votes = [0, 1], where = {{ x = {} }} }}]",
    "known": "[classifiers.r]\nclasses = ['out', 'in']\nbias = [0, 1]\nknown = {{ x = {} }}",
    "valid": "valid = {}\n[receptrons.r]\nboxes = [{{ x = [-inf, inf] }}]",
}
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


def fires(text, values):
    """Whether `r` is 1 for each value of `x`, which is given if it would be measured."""
    config = parse(text)
    is_measured = config.inputs["x"].kind == "pulse" or config.inputs["x"].source
    plan = quantise(config, ["x"] if is_measured else [])
    columns = {name: np.zeros(len(values)) for name in config.inputs} | {"x": values}
    return (decide(plan, columns)["r"] == 1).astype(int).tolist()


def derived(measure, span, source="pin = 26\nrange = [0, 1000]"):
    return (
        f"[inputs.s]\n{source}\n"
        f"[inputs.x]\nfrom = 's'\nmeasure = '{measure}'\nwindow_ms = 100\nrange = {span}\n"
    )


def test_a_stopped_shaft_is_not_turning_and_a_racing_one_is_not_in_band():
    plan = loads(
        PULSE + "[receptrons.turning]\nboxes = [{ x = [0.1, inf] }]\n"
        "[receptrons.in_band]\nboxes = [{ x = [900, 1000] }]"
    )
    # Only after two periods of the lowest edge is a silent input known to be below it.
    assert decide(plan, {"x": [0]}, hold_ms=3000)["turning"].tolist() == [-1]
    found = decide(plan, {"x": [0, 950, 5000]}, hold_ms=21_000)
    assert (found["turning"].tolist(), found["in_band"].tolist()) == ([0, 1, 1], [0, 1, 0])


@each_form
@pytest.mark.parametrize("head", [PULSE, PIN, FED, FALLING, PARTIAL])
def test_an_edge_just_inside_leaves_the_end_out(head, form):
    values = [0, 0.3, 500, 999.7, 1000]
    assert fires(head + form.format("[0.01, 999.99]"), values) == [0, 1, 1, 1, 0]
    assert fires(head + form.format("[-inf, 0.01]"), values) == [1, 0, 0, 0, 0]
    assert fires(head + form.format("[999.99, inf]"), values) == [0, 0, 0, 0, 1]
    assert fires(head + form.format("[0.01, 0.02]"), values) == [0, 1, 0, 0, 0]


@each_form
@pytest.mark.parametrize("head", [PIN, FED, FALLING, PARTIAL])
def test_an_edge_at_an_end_that_cannot_be_passed_includes_it(head, form):
    assert fires(head + form.format("[0, 1000]"), [0, 1000]) == [1, 1]


@each_form
def test_only_inf_includes_a_saturated_reading(form):
    assert fires(PULSE + form.format("[0, 1000]"), [0, 999.7, 5000]) == [1, 1, 0]
    assert fires(PULSE + form.format("[1000, inf]"), [0, 999.7, 5000]) == [0, 0, 1]
    assert fires(PULSE + "range = [100, 1000]\n" + form.format("[100, inf]"), [0, 101]) == [0, 1]


@pytest.mark.parametrize("form", ["known", "valid", "taught"])
def test_an_edge_beyond_the_range(form):
    assert fires(PULSE + FORMS[form].format("[-5, 2000]"), [0, 5000]) == [1, 0]
    assert fires(PIN + FORMS[form].format("[-5, 2000]"), [0, 1000]) == [1, 1]
    if form != "valid":
        assert fires(PIN + FORMS[form].format("[1500, 2000]"), [0, 1000]) == [0, 0]


def test_a_saturated_reading_beyond_valid_is_a_fault():
    plan = loads(PULSE + "valid = [0, 1000]\n[outputs.alarm]\nwhen = 'x.fault'")
    assert decide(plan, {"x": [0, 950, 5000]}, hold_ms=3000)["alarm"].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("head", "ends"),
    [
        (derived("mean", [0, 1000]), [1, 1]),
        (derived("mean", [100, 900]), [0, 0]),
        (derived("mean", [100, 900], "pin = 26\nrange = [0, 1000]\nvalid = [100, 950]"), [1, 0]),
        (derived("mean", [0, 1000], "kind = 'pulse'\npin = 2"), [1, 0]),
        (derived("rms", [0, 500]), [1, 1]),
        (derived("rms", [0, 499]), [1, 0]),
        (derived("peak_to_peak", [0, 1000]), [1, 1]),
        (derived("peak_to_peak", [1, 999]), [0, 0]),
        (derived("rate", [-20_000, 20_000]), [1, 1]),
        (derived("rate", [-500, 500]), [0, 0]),
    ],
)
def test_a_derived_input_saturates_where_its_measure_can_pass_the_end(head, ends):
    span = list(parse(head).inputs["x"].range)
    assert fires(head + FORMS["box"].format(span), span) == ends
    assert fires(head + FORMS["box"].format("[-inf, inf]"), span) == [1, 1]


@pytest.mark.parametrize("head", [PULSE, PIN, FALLING, PARTIAL])
def test_hysteresis_lets_go_at_an_end_that_the_window_leaves_out(head):
    text = head + "hysteresis = 5\n" + FORMS["box"].format("[0.01, 999.99]")
    assert fires(text, [500, 0, 500, 1000]) == [1, 0, 1, 0]


def test_hysteresis_that_reaches_past_a_saturating_end_lets_go_there():
    text = PULSE + "hysteresis = 20\n" + FORMS["box"].format("[900, 990]")
    assert fires(text, [995, 950, 999, 5000]) == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("head", "edge", "expected"),
    [
        *((head, 0.01, [0, 1, 1]) for head in (PULSE, PIN, FALLING, PARTIAL)),
        *((head, 0, [1, 1, 1]) for head in (PULSE, PIN, FALLING, PARTIAL)),
        *((head, 1000, [0, 0, 1]) for head in (PULSE, PIN, FALLING, PARTIAL)),
        *((head, 2000, [0, 0, 0]) for head in (PIN, FED, FALLING, PARTIAL)),
        (PULSE, 2000, [0, 0, 1]),
    ],
)
def test_a_step_edge(head, edge, expected):
    steps = f"weights = {{ x = {{ edges = [{edge}], votes = [[1, 0], [0, 1]] }} }}"
    text = f"{head}[classifiers.r]\nclasses = ['below', 'above']\n{steps}"
    assert fires(text, [0, 0.3, 1000]) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (PULSE + "valid = [0, 1000]\n" + FORMS["box"].format("[1000, inf]"), [0, 0, 0]),
        (PIN + "valid = [0.01, inf]\n" + FORMS["box"].format("[0, 0]"), [0, 0, 0]),
        (
            PIN + "valid = [0.01, inf]\nhysteresis = 0.25\n" + FORMS["box"].format("[0.5, inf]"),
            [0, 1, 1],
        ),
        (
            PIN + "valid = [0.3, inf]\nhysteresis = 5\n" + FORMS["box"].format("[0.3, 600]"),
            [0, 1, 0],
        ),
        (PIN + FORMS["known"].format("[1500, inf]"), [0, 0, 0]),
        (PIN + FORMS["taught"].format("[1500, inf]"), [0, 0, 0]),
    ],
)
def test_a_window_that_the_end_squeezes_still_loads_and_runs(text, expected, virtual):
    assert fires(text, [0, 500, 1000]) == expected
    assert verify(loads(text), virtual.device)


@pytest.mark.parametrize(
    "head",
    [
        PULSE,
        PIN,
        FALLING,
        PARTIAL,
        derived("rate", [-7, 7]),
        FED.replace("[0, 1000]", "[0.1234, 9.8765]"),
    ],
)
def test_codes_come_back_from_their_values(head):
    from receptron.plan.edges import to_codes, to_values

    scale = loads(head).inputs["x"].scale
    ends = (0, *scale.window(*scale.limits), 2000, 4095)
    codes = sorted({min(4095, max(0, end + step)) for end in ends for step in (-1, 0, 1)})
    for window in [(1, 0), *((a, b) for a in codes for b in codes if a <= b)]:
        assert to_codes(scale, *to_values(scale, *window)) == window


@pytest.mark.parametrize("rules", [False, True])
@pytest.mark.parametrize(("fast_hz", "at_5000"), [(1500, 0), (900, -1)])
def test_fit_knows_a_saturated_reading_only_if_it_saw_some(rules, fast_hz, at_5000, tmp_path):
    rows = [f"{100 + n},slow\n{fast_hz + n},fast\n" for n in range(30)]
    (tmp_path / "d.csv").write_text("x,label\n" + "".join(rows))
    fit = fit_recordings([tmp_path / "d.csv"], config=parse(PULSE), rules=rules)
    playback = Playback({"x": np.array([110.0, fast_hz, 5000])})
    assert playback.answers(parse(fit.text), "label").tolist() == [1, 0, at_5000]
    assert fit.accuracy == 1
