"""The accuracy targets, on public data that the repository does not hold."""

import runpy
from functools import partial
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")


@pytest.fixture(scope="module")
def tool():
    pytest.importorskip("sklearn")
    return SimpleNamespace(**runpy.run_path(str(ROOT / "tools" / "accuracy.py")))


def test_occupancy_survives_the_drift_between_its_files(tool):
    assert min(tool.occupancy(DATA).values()) >= 97


def test_banknotes_are_told_apart(tool):
    assert tool.percent_right(DATA, "banknote", tool.receptron) >= 99.5


@pytest.mark.long
def test_voting_beats_the_small_forest_and_is_nowhere_far_behind(tool):
    percents = {name: tool.percent_right(DATA, name, tool.receptron) for name in tool.SETS}
    assert mean(percents.values()) >= 98.6
    for name, percent in percents.items():
        assert percent >= tool.percent_right(DATA, name, tool.forest) - 1.5, name


@pytest.mark.long
def test_time_series_in_their_own_order(tool):
    percents = [tool.percent_right(DATA, n, tool.receptron, False) for n in tool.TIME_SERIES]
    assert mean(percents) >= 88


@pytest.mark.long
def test_rules(tool):
    learner = partial(tool.receptron, rules=True)
    assert mean(tool.percent_right(DATA, name, learner) for name in tool.SETS) >= 97.8
