"""Networks derived from `logic`, on synthetic pulse trains."""

from itertools import product

import numpy as np
import pytest

from model.trains import (
    edges,
    logic_text,
    play,
    settled,
    settling_s,
    working_step_hz,
    xor_changes,
)
from receptron import ConfigError, loads
from receptron.compiler import compile_plan
from receptron.model import Model
from receptron.trace import potential_columns, spike_columns

PAIRS_HZ = [
    *[(5, 6), (20, 22), (25, 30), (40, 50), (100, 110), (100, 120), (150, 200), (180, 200)],
    *[(5, 7), (10, 15), (25, 33), (60, 90), (100, 150), (5, 10), (25, 51), (30, 60), (50, 100)],
    *[(100, 200), (80, 200), (7, 31), (10, 66), (5, 200), (51, 25), (120, 40)],
]
TABLES = [f"{number:04b}" for number in range(16)]


def network(table, rates_hz):
    return loads(logic_text(table, rates_hz, working_step_hz(rates_hz)))


def assert_computes(table, rates_hz, seed, watch=0.3):
    rng = np.random.default_rng([seed, int(table, 2), *np.array(rates_hz, int)])
    rows = np.array(list(product(rates_hz, repeat=len(table).bit_length() - 1)))
    order = rng.permutation(len(rows))
    answers = settled(network(table, rates_hz), rows[order], rng, watch)
    assert [set(row.tolist()) for row in answers] == [{int(table[row])} for row in order]


@pytest.mark.parametrize("number", range(len(PAIRS_HZ)))
def test_every_pair_of_rates_and_every_function_once(number):
    assert_computes(TABLES[(6 + 7 * number) % 16], PAIRS_HZ[number], seed=0)


@pytest.mark.long
@pytest.mark.parametrize("rates_hz", PAIRS_HZ, ids=str)
def test_every_function_on_every_pair_of_rates(rates_hz):
    for table, seed in product(TABLES, (1, 2)):
        assert_computes(table, rates_hz, seed, watch=1)


@pytest.mark.parametrize(
    ("table", "rates_hz"),
    [
        ("10", (25, 51)),
        ("01101001", (25, 51)),
        ("00010111", (100, 120)),
        ("0110100110010110", (25, 51)),
        ("0000000000000001", (60, 90)),
    ],
)
def test_one_three_and_four_inputs(table, rates_hz):
    assert_computes(table, rates_hz, seed=0)


@pytest.mark.long
@pytest.mark.parametrize("rates_hz", PAIRS_HZ, ids=str)
def test_random_functions_of_three_and_four_inputs(rates_hz):
    rng = np.random.default_rng(rates_hz)
    for rows in (8, 16):
        assert_computes("".join(rng.choice(["0", "1"], rows)), rates_hz, seed=1)


def xor_settling(grid, jitter, seed):
    """The worst settling time, and (inputs changed, ms with no winner) for each lost winner."""
    rng = np.random.default_rng(seed)
    phases = list(product(np.arange(grid) / grid, repeat=2))
    worst_ms, gaps = 0, []
    for before, after, answers in xor_changes(loads(logic_text("0110")), phases, rng, jitter):
        old, new = before[0] ^ before[1], after[0] ^ after[1]
        assert (answers[:, 0] == old).all() and (answers[:, 199:] == new).all()
        # On the way it never gives a wrong answer or goes back.
        left = np.maximum.accumulate(answers != old, axis=1)
        assert not (left & (answers == 1 - new)).any()
        worst_ms = max(worst_ms, 1 + np.flatnonzero((answers != new).any(axis=0)).max(initial=-1))
        changed = np.count_nonzero(np.not_equal(before, after))
        gaps += [(changed, gap_ms) for gap_ms in (answers < 0).sum(axis=1).tolist() if gap_ms]
    print(f"jitter {jitter}: settled in {worst_ms} ms at worst; lost winners: {gaps}")
    return worst_ms, gaps


@pytest.mark.parametrize("jitter", [0, 0.1])
@pytest.mark.parametrize("grid", [4, pytest.param(20, marks=pytest.mark.long)])
def test_xor_settles_within_200_ms_and_never_wavers(grid, jitter):
    worst_ms, gaps = xor_settling(grid, jitter, seed=0)
    assert worst_ms <= 176 and gaps == []


@pytest.mark.long
def test_how_often_jitter_loses_the_winner_is_as_the_docs_say():
    worst_ms, gaps = zip(*(xor_settling(20, 0.1, seed) for seed in range(9)), strict=True)
    assert max(worst_ms) == 180
    assert [gap for each in gaps for gap in each] == [(2, 40), (2, 40)]


@pytest.mark.long
@pytest.mark.parametrize(
    "rates_hz", [(25, 51), (5, 200), (100, 200), (60, 90), (25, 30), (100, 110)], ids=str
)
def test_rougher_trains_may_lose_the_winner_but_never_get_a_wrong_one(rates_hz):
    rng, plan = np.random.default_rng(0), network("0110", rates_hz)
    rows, right = np.array([*product(rates_hz, repeat=2)]), np.array([[0], [1], [1], [0]])
    order = rng.integers(4, size=60)
    unsettled = play(plan, rows[order], 1.3 * settling_s(plan), rng) != right[order]
    worst_s = (1 + np.flatnonzero(unsettled.any(axis=0)).max()) / plan.timing.rate_hz
    rough = settled(plan, rows, rng, 100, normal=True)
    midway = settled(plan, [(rate_hz, sum(rates_hz) / 2) for rate_hz in rates_hz], rng, 100)
    lost, fooled = np.mean(rough < 0), np.mean(midway >= 0)
    print(f"{rates_hz}: settles in {worst_s:.2f} s; rough {lost:.2%}; midway {fooled:.1%}")
    assert worst_s < settling_s(plan) and lost < 0.01 and not (rough == 1 - right).any()
    assert fooled < 0.05 or rates_hz[1] < 1.5 * rates_hz[0]


def assert_no_winner(table, rates_hz):
    low, high = sorted(rates_hz)
    others = [high] * (len(table).bit_length() - 2)
    rows = []
    for stray in ((low + high) / 2, 2 * high, 10 * high, low / 2, 0):
        rows += [[low, *others], [stray, *others], [*others, stray]]
    answers = settled(network(table, rates_hz), rows, np.random.default_rng(0), 0.3, jitter=0)
    assert [set(row.tolist()) == {-1} for row in answers] == [False, True, True] * 5


@pytest.mark.parametrize(
    ("table", "rates_hz"),
    [("0110", (25, 51)), ("1111", (100, 120)), ("0001", (80, 200)), ("01101001", (60, 90))],
)
def test_a_rate_that_matches_no_field_has_no_winner(table, rates_hz):
    assert_no_winner(table, rates_hz)


@pytest.mark.long
@pytest.mark.parametrize("rates_hz", PAIRS_HZ, ids=str)
def test_no_winner_on_every_pair_of_rates(rates_hz):
    assert_no_winner("0110", rates_hz)


@pytest.mark.parametrize("stray_hz", [38, 150, 0])
def test_with_no_winner_outputs_go_to_their_safe_state(stray_hz):
    plan = loads(
        logic_text("0110")
        + """
        [outputs]
        heater = { when = "net" }
        alarm = { when = "not net", safe = "on" }
        """
    )
    rng = np.random.default_rng(0)
    trains = [edges(rates, 0.5, 1000, rng, jitter=0) for rates in ([25, 25], [51, stray_hz])]
    found = Model(plan).run(np.column_stack(trains))
    assert [found[name][499] for name in ("net", "heater", "alarm")] == [1, 1, 0]
    assert [set(found[name][750:]) for name in ("net", "heater", "alarm")] == [{-1}, {0}, {1}]


@pytest.mark.parametrize(
    ("rates_hz", "step_hz", "message"),
    [
        ((180, 200), 1000, "at 1000 steps a second these rates cannot be told apart.* = 3600 "),
        ((25, 51), 100, "cannot be told apart; rate_hz = 260 would work"),
        ((40, 400), 1000, "cannot be told apart; rate_hz = 2000 would work"),
        ((5, 10), 50_000, "are too slow to count; rate_hz = 20000 would work"),
    ],
)
def test_a_refusal_names_a_rate_that_works(rates_hz, step_hz, message):
    with pytest.raises(ConfigError, match=f"spiking.net.rates_hz: .*{message}"):
        loads(logic_text("0110", rates_hz, step_hz))
    assert_xor_at_the_named_rate(rates_hz, step_hz, np.random.default_rng(0))


def assert_xor_at_the_named_rate(rates_hz, step_hz, rng):
    plan = loads(logic_text("0110", rates_hz, working_step_hz(rates_hz, step_hz)))
    answers = settled(plan, [*product(rates_hz, repeat=2)], rng, 0.5)
    assert [set(row.tolist()) for row in answers] == [{0}, {1}, {1}, {0}], rates_hz
    midway = settled(plan, [[rates_hz[0], sum(rates_hz) / 2]], rng, 0.5, jitter=0)
    assert (midway == -1).all(), rates_hz


@pytest.mark.parametrize("count", [8, pytest.param(300, marks=pytest.mark.long)])
def test_the_coarsest_step_that_is_allowed_works_for_random_rates(count):
    rng = np.random.default_rng(count)
    for _ in range(count):
        ratio = 1 + 10 ** rng.uniform(-1, 1)
        slow_hz = float(rng.uniform(5, 200 / ratio))
        assert_xor_at_the_named_rate((slow_hz, slow_hz * ratio), 10, rng)


@pytest.mark.parametrize(
    ("rates_hz", "message"),
    [
        ((50, 54), "at least 10% apart"),
        ((0, 50), "must be above 0"),
        ((0.1, 200), "no rate_hz suits both"),
    ],
)
def test_rates_that_no_step_can_serve(rates_hz, message):
    with pytest.raises(ConfigError, match=message):
        loads(logic_text("0110", rates_hz))


def test_the_board_agrees_on_a_network_with_detectors(virtual):
    plan = network("0110", (60, 90))
    rng = np.random.default_rng(0)
    trains = [edges(r, settling_s(plan), 1000, rng) for r in ([60, 90, 75], [90, 90, 60])]
    frames, columns = np.column_stack(trains), ["net", *spike_columns(plan)]
    columns += potential_columns(plan)
    with virtual.device.replay(compile_plan(plan), columns) as replay:
        np.testing.assert_equal(found := replay.run(frames), Model(plan).run(frames, columns))
    assert found["net"].reshape(3, -1)[:, -1].tolist() == [1, 0, -1]
