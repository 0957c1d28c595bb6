"""The learners, on synthetic codes."""

from itertools import combinations

import numpy as np
import pytest

from learn.synthetic import square
from receptron.learn.boxes import CodeBox, Grid, centred, cut_points
from receptron.learn.fitted import in_whole_votes
from receptron.learn.rules import fit_rules
from receptron.learn.selection import blocks, fit_codes
from receptron.learn.softmax import Problem, hard_rows, log_probabilities
from receptron.learn.voting import fit_linear, fit_voting


def square_codes(rows=600, seed=0):
    values, labels = square(rows, seed)
    return (1000 + 20 * values).round().astype(int), (labels == "in").astype(int)


def test_cuts_lie_midway_between_readings():
    assert cut_points(np.array([10, 20, 20, 21, 100]), 8).tolist() == [15, 21, 61]


def test_a_much_repeated_reading_does_not_use_up_the_cuts():
    assert len(cut_points(np.append(np.zeros(9000, int), np.arange(1000)), 50)) >= 48


@pytest.mark.parametrize("seed", range(10))
def test_a_climb_finds_the_best_window_of_one_input(seed):
    columns, gains = np.arange(100, 400, 10)[None], np.random.default_rng(seed).normal(size=30)
    grid = Grid(columns)
    box = grid.climb(CodeBox.everything(1), grid.cells, gains, edge_cost=0.4)
    best = max(gains[a:b].sum() - 0.4 * ((a > 0) + (b < 30)) for a, b in combinations(range(31), 2))
    assert gains[box.holds(columns)].sum() - 0.4 * box.edge_count == pytest.approx(best)


def test_centring_ignores_samples_that_another_window_excludes():
    columns = np.array([[100, 200, 110], [50, 50, 900]])
    box = centred(CodeBox(np.array([0, 0]), np.array([101, 60])), columns)
    assert (box.low.tolist(), box.stop.tolist()) == ([0, 0], [150, 475])


def test_newton_reaches_the_point_where_the_gradient_vanishes():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(300, 4)).astype(np.float32)
    labels = (features[:, :3] + rng.normal(size=(300, 3))).argmax(axis=1)
    ones = np.ones(300, np.float32)
    weights, _ = Problem(features, labels, ones, ones[:4]).solve(np.zeros((3, 4), np.float32), 9)
    errors = np.eye(3)[labels].T - np.exp(log_probabilities(weights @ features.T))
    assert abs(errors @ features - weights).max() < 0.3


def test_a_sample_keeps_the_mistakes_and_stands_for_every_row():
    scores = np.tile([[8.0], [0.0]], 50_000)
    labels = (np.arange(50_000) < 100).astype(int)
    rows, weights = hard_rows(scores, labels, 2000, np.random.default_rng(0).random(50_000))
    assert rows[:100].tolist() == list(range(100))
    assert len(rows) == pytest.approx(2000, rel=0.1)
    assert weights.sum() == pytest.approx(50_000, rel=0.1)


def test_rules_recover_a_square_and_leave_out_the_noise():
    model = fit_rules(*square_codes(), max_boxes=32)
    assert (model.classes, model.inputs) == ([1, 0], [0, 1])
    assert model.boxes[0].low[:2] == pytest.approx([1600, 1400], abs=25)
    assert model.boxes[0].stop[:2] == pytest.approx([2200, 2400], abs=25)
    assert model.boxes[1].edge_count == 0


def test_voting_learns_a_square_and_leaves_out_the_noise():
    model = fit_voting(*square_codes(), 2, 32)
    codes, labels = square_codes(2000, seed=1)
    assert np.mean(model.predict(codes) == labels) > 0.995
    assert model.inputs == [0, 1]


@pytest.mark.parametrize("max_boxes", [1, 2, 5])
def test_a_chequerboard_uses_the_whole_budget_and_no_more(max_boxes):
    codes = np.random.default_rng(0).integers(0, 4096, (1500, 2))
    labels = (codes // 1024).sum(axis=1) % 2
    assert len(fit_voting(codes, labels, 2, max_boxes).boxes) == max_boxes
    assert len(fit_rules(codes, labels, max_boxes).boxes) == max_boxes


def test_a_linear_model_follows_a_diagonal_in_at_most_64_edges():
    codes = np.random.default_rng(0).integers(1024, 3072, (3000, 2))
    labels = (codes[:, 0] > codes[:, 1]).astype(int)
    model = fit_linear(codes, labels, 2)
    assert np.mean(model.predict(codes) == labels) > 0.985
    assert [len(steps.edges) for steps in model.weights.values()] == [64, 64]
    assert model.predict(np.array([[3600, 3100], [500, 1000]])).tolist() == [1, 0]


def test_huge_scores_are_scaled_to_fit_the_board_and_equal_boxes_merge():
    box = CodeBox(np.array([5]), np.array([9]))
    model = in_whole_votes(np.array([1e4, 0]), {}, [box, box], np.array([[0, 2e4], [-1e4, 1e4]]))
    assert (model.bias.tolist(), model.box_votes.tolist()) == ([7250, 0], [[0, 29_000]])


def test_blocks_are_contiguous_within_each_class():
    assert blocks(np.array([0] * 6 + [1] * 3 + [2])).numbers.tolist() == [
        0,
        0,
        1,
        1,
        2,
        2,
        0,
        1,
        2,
        0,
    ]


def test_blocks_choose_boxes_for_a_square_and_a_line_for_a_threshold():
    codes, labels = square_codes(300)
    assert fit_codes(codes, labels).kind == "voting"
    apart = np.where(labels, 3000, 1000)[:, None] + codes[:, 2:] // 10
    assert fit_codes(apart, labels).kind == "linear"


def test_fitting_leaves_the_callers_codes_alone():
    codes, labels = square_codes(300)
    codes = np.asfortranarray(codes, np.int16)
    before = codes.copy()
    fit_voting(codes, labels, 2, 4)
    assert (codes == before).all()
