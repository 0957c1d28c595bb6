"""The Python API: what it accepts, and what it says about everything else."""

from pathlib import Path

import numpy as np
import pytest

import receptron
from receptron import Receptron, UserError
from receptron.learn import fit_codes, fit_recordings
from receptron.readings import Wanted, load_labelled, stream

CUBE = Receptron.cube((5, 3, 10), 2)
WINDOWS = {"a": (0, 1), "b": (2, np.inf)}


@pytest.mark.parametrize(
    ("unit", "options"),
    [
        (CUBE, {}),
        (CUBE, {"names": ["a", "b", "c"], "ranges": {"a": (5, 7)}}),
        (Receptron.box(WINDOWS), {}),
        (Receptron.cube([0] * 4, 2), {"ranges": [(-2, 2)] * 4}),
        (Receptron.union([CUBE, Receptron.cube((7, 4, 9), (1, 2, 3))]), {}),
        (Receptron.union([{"a": (0, 1)}, Receptron.box({"b": (2, 3)})]), {}),
        (Receptron.boolean(WINDOWS, "b and not a"), {}),
        (Receptron.boolean(WINDOWS, "0010"), {"names": ["p", "q"]}),
        (Receptron([1, -2, 0], 3), {}),
        (Receptron(0.5, (-1, 2)), {"names": ["p", "q"]}),
    ],
)
def test_an_exported_config_decides_as_the_receptron_does(unit, options):
    plan = receptron.loads(unit.to_config(**options))
    low, high = np.array([entry.range for entry in plan.config.inputs.values()]).T
    x = np.random.default_rng(0).uniform(low, high, (5000, len(low)))
    found = receptron.decide(plan, x)["unit"]
    assert 50 < found.sum() < 4950
    assert (found != unit.output(x)).sum() <= 5  # rounding, next to an edge


@pytest.mark.parametrize(
    ("unit", "message"),
    [
        (Receptron(lambda x: x), "cannot run a Python function"),
        (Receptron.cube([0] * 17, 1), "the limit is 16"),
        (Receptron.union([CUBE] * 129), "the limit is 128"),
        (Receptron(2), "names must be a list"),
    ],
)
def test_what_a_board_cannot_hold_is_not_exported(unit, message):
    with pytest.raises(UserError, match=message):
        unit.to_config()


MIXED = """
[inputs.fed]
range = [0, 10]
[inputs.level]
from = "pin"
measure = "mean"
window_ms = 2
range = [0, 100]
[inputs.pin]
pin = 26
range = [0, 100]
[receptrons.low]
boxes = [{ fed = [0, 5] }]
"""


def test_an_array_has_the_config_s_order_and_derived_values_come_back_in_their_units():
    found = receptron.decide(receptron.loads(MIXED), [[1, 20], [9, 40], [1, 60], [1, 80]])
    assert found["low"].tolist() == [1, 0, 1, 1]
    assert found["level"] == pytest.approx([np.nan, 30, 30, 70], abs=0.05, nan_ok=True)


def test_a_flat_array_is_one_row_or_the_only_input():
    assert receptron.decide(receptron.loads(CUBE.to_config()), [5, 3, 10])["unit"].tolist() == [1]
    plan = receptron.loads(Receptron.box([(0, 1)]).to_config())
    assert receptron.decide(plan, [0.5, 1.5])["unit"].tolist() == [1, 0]


def test_sources_may_be_any_iterable(tmp_path):
    (tmp_path / "a.csv").write_text("x,label\n1.5,a\n")
    assert load_labelled(tmp_path.glob("*.csv"), "label").values.tolist() == [[1.5]]


WRONG = {
    "none": None,
    "object": object(),
    "text": "some text",
    "path": Path("absent.toml"),
    "negative": -1,
    "nan": float("nan"),
    "empty": [],
    "texts": ["a b", "c d"],
    "ragged": [[1, 2], [3]],
    "dict": {1: "a"},
    "3d": np.zeros((2, 5, 7)),
}
NAMES = "none text"  # for an optional name


@pytest.fixture
def calls(tmp_path, virtual):
    """Each function, with good arguments, and the entries of WRONG that suit an argument."""
    plan, board = receptron.loads(CUBE.to_config()), virtual.device
    data, config = tmp_path / "data.csv", tmp_path / "cube.toml"
    data.write_text("x,label\n" + "".join(f"{n * n},{'ab'[n > 4]}\n" for n in range(10)))
    config.write_text(plan.config.text)
    codes, labels = np.arange(12)[:, None], np.arange(12) // 6
    flag, fit = (False, "negative"), {"max_boxes": (2, ""), "progress": (max, "")}
    boards = {"plan": (plan, ""), "device": (board, "")}
    return [
        (receptron.load, {"path": (config, "")}),
        (receptron.loads, {"text": (plan.config.text, "")}),
        (receptron.decide, {"plan": (plan, ""), "values": ([5, 3, 10], ""), "hold_ms": (1, "")}),
        (receptron.connect, {"name": ("virtual", NAMES)}),
        (receptron.push, boards | {"discard_taught": flag}),
        (receptron.pull, {"device": (board, "")}),
        (receptron.verify, boards | {"seed": (0, "negative"), "sweep": flag}),
        (Receptron, {"weights": ([1], "negative"), "thresholds": (0, "negative")}),
        (Receptron, {"terms": (np.sin, "")}),
        (Receptron.cube, {"centre": ([1, 2], ""), "side": (2, "")}),
        (Receptron.box, {"windows": (WINDOWS, "")}),
        (Receptron.union, {"boxes": ([CUBE], "")}),
        (Receptron.boolean, {"windows": (WINDOWS, ""), "function": ("a ^ b", "")}),
        *((f, {"x": ([5, 3, 10], "")}) for f in (CUBE.output, CUBE.sum, CUBE.weights, CUBE.terms)),
        (CUBE.to_config, {"names": (list("abc"), "none"), "ranges": ([(0, 20)] * 3, "none")}),
        (Wanted, {"name": ("x", "text"), "column": ("x", NAMES), "optional": flag}),
        (stream, {"sources": ([data], "empty"), "wanted": ([Wanted("x")], "empty"), "live": flag}),
        (load_labelled, {"sources": ([data], ""), "label": ("label", "none")}),
        (fit_codes, fit | {"codes": (codes, ""), "labels": (labels, ""), "rules": flag}),
        (
            fit_recordings,
            fit | {"sources": ([data], ""), "config": (None, "none"), "name": ("n", "none")},
        ),
    ]


def outcome(function, arguments):
    try:
        result = function(**arguments)
        if function is stream:
            list(result)
    except UserError:
        return "refused"
    except Exception as error:
        return repr(error)
    return "accepted"


def test_every_wrong_argument_raises_user_error(calls):
    failures = []
    for function, arguments in calls:
        good = {name: value for name, (value, _) in arguments.items()}
        assert outcome(function, good) == "accepted", function
        for name, (_, allowed) in arguments.items():
            for case in WRONG.keys() - allowed.split():
                if (found := outcome(function, good | {name: WRONG[case]})) != "refused":
                    failures.append(f"{function.__qualname__}({name}={case}): {found}")
    assert failures == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: receptron.decide("a.toml", {}), "plan must be a plan, from receptron.load(path)"),
        (lambda: receptron.pull("virtual"), "device must be a board, from receptron.connect()"),
        (lambda: load_labelled("log.csv", None), "sources must be a list, not 'log.csv'"),
        (lambda: stream(["log.csv"], ["x"]), "wanted[0] must be a Wanted, not 'x'"),
        (lambda: CUBE.output([1, 2]), "x must be rows of 3 numbers, not an array"),
        (lambda: Receptron(lambda x: "w").sum([1]), "weights must be numbers, not 'w'"),
        (lambda: Receptron.union([Receptron([1])]), "only cubes, boxes and unions"),
        (lambda: receptron.decide(receptron.loads(MIXED), [[1]]), "column for each of fed, pin"),
        (lambda: receptron.decide(receptron.loads(MIXED), {"fed": ["1"]}), "values['fed'] must"),
    ],
)
def test_the_message_says_what_is_wanted(call, message):
    with pytest.raises(UserError) as caught:
        call()
    assert message in str(caught.value)


@pytest.mark.parametrize("case", WRONG)
def test_the_estimator_raises_user_error_too(case):
    pytest.importorskip("sklearn")
    X, y, wrong = np.arange(12.0)[:, None], np.arange(12) // 6, WRONG[case]
    new = receptron.ReceptronClassifier
    model = new(rules=True).fit(X, y)
    for call in (
        lambda: new(boxes=wrong).fit(X, y),
        lambda: new().fit(wrong, y),
        lambda: new().fit(X, wrong),
        lambda: model.predict(wrong),
        lambda: model.known(wrong),
        lambda: model.to_config(wrong),
    ):
        with pytest.raises(UserError):
            call()


def test_a_masked_value_is_a_fault():
    plan = receptron.loads(CUBE.to_config(ranges=[(0, 20)] * 3))
    values = np.ma.array([[5, 3, 10]] * 2, mask=[[1, 0, 0], [0, 0, 0]])
    assert receptron.decide(plan, values)["unit"].tolist() == [-1, 1]
