"""The Python API: what it accepts, and what it says about everything else."""

import numpy as np
import pytest

import receptron
from receptron import Receptron, UserError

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
    found = receptron.decide(plan, dict(zip(plan.config.inputs, x.T, strict=True)))["unit"]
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
