"""Paroli et al., from the running code."""

import itertools

import numpy as np
import pytest

from receptron import Receptron, load, loads
from receptron.compiler import compile_plan
from receptron.equations import algebraic_or, rect
from receptron.frames import Framer
from support import EXAMPLES

CUBE = [(4, 6), (2, 4), (9, 11)]
OTHER_CUBE = [(12, 14), (10, 12), (3, 5)]
FOUR_BITS = np.array(list(itertools.product((0, 1), repeat=4)))


@pytest.fixture
def points():
    """Clustered around both cubes, and never within a code of an edge."""
    random = np.random.default_rng(0)
    centres = random.choice([5, 3, 10, 13, 11, 4], (20_000, 3))
    cloud = np.concatenate([centres, [[5, 3, 10], [13, 11, 4]] * 2000]) + random.uniform(
        -2, 2, (24_000, 3)
    )
    return cloud[(np.abs(cloud - np.rint(cloud)) > 0.01).all(axis=1)]


def replayed(device, plan, names, rows):
    """What the firmware decides on each row."""
    with device.replay(compile_plan(plan), plan.decisions) as replay:
        return replay.run(Framer(plan).frames(dict(zip(names, rows.T * 1.0, strict=True))))


@pytest.fixture
def on_board(virtual):
    return lambda example, points: replayed(virtual.device, load(EXAMPLES / example), "xyz", points)


def test_table_1():
    f = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    assert algebraic_or(f).tolist() == [0, 1, 1, 1]
    # Between 0 and 1, Eq. 7's denominator fi + fj + (1 - fi)(1 - fj) shows in the ratio.
    assert algebraic_or([[0.5, 0.5], [0.2, 0.5]]) == pytest.approx([1 / 1.25, 0.7 / 1.1])


@pytest.mark.parametrize("count", range(1, 11))
def test_eq_18_is_or(count):
    f = np.array(list(itertools.product((0, 1), repeat=count)))
    assert (algebraic_or(f) == f.any(axis=1)).all()


def test_eq_16_from_the_weights_of_eq_15(points, on_board):
    product = rect(points, CUBE).all(axis=1)
    literal = Receptron(lambda x: (1 - rect(x, CUBE)) / x, thresholds=(-1, 0.5))
    assert 100 < product.sum() < len(points) / 2
    assert (literal.output(points) == product).all()
    assert (Receptron.cube((5, 3, 10), 2).output(points) == product).all()
    assert (on_board("cube.toml", points)["cube"] == product).all()


def test_fig_4():
    cube = Receptron.cube((5, 3, 10), 2)
    x = np.array([[5, 3, 10], [4, 4, 11], [8, 3, 10], [2, 5, 20], [0, 3, 10]])
    assert cube.sum(x).tolist() == [0, 0, 1, 3, 1]
    assert cube.output(x).tolist() == [True, True, False, False, False]
    assert cube.weights(x)[2:].tolist() == [[1 / 8, 0, 0], [1 / 2, 1 / 5, 1 / 20], [np.inf, 0, 0]]


@pytest.mark.parametrize("dimensions", [1, 2, 5, 16])
def test_eq_24_in_any_dimension(dimensions):
    random = np.random.default_rng(dimensions)
    centre, sides = random.uniform(4, 6, dimensions), random.uniform(1, 4, dimensions)
    x = centre + sides * random.uniform(-1, 1, (2000, dimensions)) * (0.5 + 0.5 / dimensions)
    inside = (np.abs(x - centre) <= sides / 2).all(axis=1)
    assert 0.2 < inside.mean() < 0.8
    assert (Receptron.cube(centre, sides).output(x) == inside).all()


def test_both_readings_of_fig_5(points, on_board):
    fx, fy, fz = rect(points, CUBE).T
    windows = dict(zip("xyz", CUBE, strict=True))
    found = on_board("open_domains.toml", points)
    for name, logic, expected in (
        ("formula", "(x or y) and z", (fx | fy) & fz),
        ("text", "(x and y) or z", (fx & fy) | fz),
    ):
        assert (Receptron.boolean(windows, logic).output(points) == expected).all()
        assert (found[name] == expected).all()
    assert (found["formula"] != found["text"]).any()


def test_figs_6_and_7_agree(points, on_board):
    first = np.column_stack([Receptron.box(box).output(points) for box in (CUBE, OTHER_CUBE)])
    network = Receptron([1, 1], thresholds=0).output(first)
    windows = {f"f{n}": window for n, window in enumerate(CUBE + OTHER_CUBE, 1)}
    single = Receptron.boolean(windows, "(f1 and f2 and f3) or (f4 and f5 and f6)")
    assert (first.sum(axis=0) > 100).all()
    assert (single.output(np.hstack([points, points])) == network).all()
    assert (Receptron.union([CUBE, OTHER_CUBE]).output(points) == network).all()
    found = on_board("two_cubes.toml", points)
    for name in ("network", "single", "union"):
        assert (found[name] == network).all()


def test_a_weight_may_depend_on_the_whole_vector():
    unit = Receptron(lambda x: x[..., ::-1], thresholds=(2, 12))  # S = 2 x y
    x = np.array([[1, 1], [1, 2], [2, 3], [3, 3]])
    assert unit.sum(x).tolist() == [2, 4, 12, 18]
    assert unit.output(x).tolist() == [False, True, True, False]
    assert Receptron([1, -1], thresholds=0).output(x[:, ::-1]).tolist() == [
        False,
        True,
        True,
        False,
    ]


def test_fixed_weights_reach_1882_functions():
    def reached(most):
        tables = set()
        # Permuting the weights permutes the inputs, so sorted weights stand for all their orders.
        inputs = FOUR_BITS[:, list(itertools.permutations(range(4)))].swapaxes(0, 1)
        for weights in itertools.combinations_with_replacement(range(-most, most + 1), 4):
            for threshold in range(-4 * most - 1, 4 * most + 1):
                outputs = Receptron(weights, threshold).output(inputs)
                tables.update((outputs @ (1 << np.arange(16))).tolist())
        return tables

    assert len(reached(2)) < len(reached(3)) == 1882 and reached(5) == reached(3)
    assert 0x6996 not in reached(3)  # parity, which a receptron has below


def realised(functions, device):
    """What one receptron for each function gives on all 16 inputs, in the firmware."""
    text = "".join(
        f"[inputs.{name}]\nkind = 'digital'\npin = {n}\n" for n, name in enumerate("abcd")
    )
    for function in functions:
        text += (
            f"[receptrons.f{function}]\ninputs = {list('abcd')}\ntruth_table = '{function:016b}'\n"
        )
    plan = loads(text)
    trace = replayed(device, plan, "abcd", FOUR_BITS)
    return [int("".join(map(str, trace[name])), 2) for name in plan.decisions]


def test_a_sample_of_the_65536_functions(virtual):
    functions = [
        0,
        0xFFFF,
        0x6996,
        *np.random.default_rng(0).choice(65535, 509, replace=False).tolist(),
    ]
    for at in range(0, len(functions), 128):
        assert realised(functions[at : at + 128], virtual.device) == functions[at : at + 128]


@pytest.mark.long
def test_all_65536_functions(virtual):
    windows = dict.fromkeys("abcd", (1, 1))
    for at in range(0, 65536, 128):
        functions = list(range(at, at + 128))
        assert realised(functions, virtual.device) == functions
        for digits in (f"{function:016b}" for function in functions):
            outputs = Receptron.boolean(windows, digits).output(FOUR_BITS)
            assert outputs.tolist() == [digit == "1" for digit in digits]
