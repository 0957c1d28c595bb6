"""The XOR paper's tables and Fig. 5, and that it is the spikes that decide them."""

import tomllib
from itertools import product

import numpy as np
import pytest

from model.trains import edges
from receptron import load
from receptron.config import Config
from receptron.explain.expansion import expansion
from receptron.frames import Framer
from receptron.model import Model
from receptron.quantise import quantise
from receptron.trace import spike_columns
from support import EXAMPLES

ROWS = ("00", "01", "10", "11")


def last_second(plan, frames):
    found = Model(plan).run(frames, [*plan.decisions, *spike_columns(plan)])
    return {name: column[-1000:] for name, column in found.items()}


def steady(plan, a, b):
    values = {"a": np.array([a], float), "b": np.array([b], float)}
    return last_second(plan, Framer(plan).frames(values, 2000))


@pytest.mark.parametrize(
    ("a_hz", "b_hz", "out_hz", "coincidence_hz"),
    [(51, 51, 51, 51), (51, 25, 25, 0), (25, 51, 51, 0), (25, 25, 25, 25)],
    ids=["11", "10", "01 fails, as published", "00"],
)
def test_table_1(a_hz, b_hz, out_hz, coincidence_hz):
    found = steady(load(EXAMPLES / "and.toml"), a_hz, b_hz)
    assert found["gate.out.fired"].sum() == found["spikes"].sum() == out_hz
    assert found["gate.coincidence.fired"].sum() == coincidence_hz
    assert set(found["led"]) == {int(a_hz == b_hz)}


@pytest.mark.parametrize(("rate_hz", "period_steps"), [(25, 40), (51, 19)])
def test_the_coincidence_neuron_needs_equal_trains_within_a_step(rate_hz, period_steps):
    plan = load(EXAMPLES / "and.toml")
    train = edges([rate_hz], 2, 1000, np.random.default_rng(0), jitter=0)
    for lag in range(-period_steps // 2, period_steps // 2 + 1):
        found = last_second(plan, np.column_stack([train, np.roll(train, lag)]))
        assert found["gate.coincidence.fired"].sum() == (rate_hz if abs(lag) <= 1 else 0), lag
        assert found["gate.out.fired"].sum() == rate_hz


@pytest.mark.parametrize("rates_hz", [(25, 51), (51, 25), (25, 50), (51, 0), (0, 51)])
def test_chance_meetings_never_fire_the_coincidence_neuron(rates_hz):
    rng = np.random.default_rng(0)
    frames = np.column_stack([edges([rate] * 40, 1, 1000, rng, jitter=0) for rate in rates_hz])
    columns = ["gate.pair.fired", "gate.coincidence.fired"]
    pairs, coincidences = Model(load(EXAMPLES / "and.toml")).run(frames, columns).values()
    assert pairs.any() == all(rates_hz) and not coincidences.any()


def table_2(plan):
    answers = [set(steady(plan, a, b)["xor"].tolist()) for a, b in product((0, 3.3), repeat=2)]
    return dict(zip(ROWS, answers, strict=True))


def test_table_2():
    assert table_2(load(EXAMPLES / "xor.toml")) == {"00": {0}, "01": {1}, "10": {1}, "11": {0}}


@pytest.mark.parametrize("row", ROWS)
def test_each_row_has_its_own_hidden_winner_as_in_figure_5(row):
    found = steady(load(EXAMPLES / "xor.toml"), *(3.3 * int(digit) for digit in row))
    inputs_hz = [found[f"xor.{name}.fired"].sum() for name in "ab"]
    assert inputs_hz == [51 if digit == "1" else 25 for digit in row]
    for hidden in ROWS:
        assert found[f"xor.{hidden}.fired"].sum() in ((45, 46) if hidden == row else (0,))


def damaged_table_2(source, target, damage):
    document = tomllib.loads(expansion(load(EXAMPLES / "xor.toml")))
    network = document["spiking"]["xor"]
    [synapse] = [s for s in network["synapses"] if (s["from"], s["to"]) == (source, target)]
    if damage == "cut":
        network["synapses"].remove(synapse)
    else:
        field = network["fields"][synapse["field"]]
        network["fields"]["moved"] = field | {
            "centre_hz": field["centre_hz"] + 6 * field["width_hz"]
        }
        synapse["field"] = "moved"
    return table_2(quantise(Config.model_validate(document)))


@pytest.mark.parametrize("row", ROWS)
@pytest.mark.parametrize("damage", ["cut", "move"])
def test_damage_on_a_row_s_path_breaks_that_row_alone(row, damage):
    output = "true" if row[0] != row[1] else "false"
    expected = {each: {int(each[0] != each[1])} for each in ROWS} | {row: {-1}}
    for source, target in (("a", row), ("b", row), (row, output)):
        found = damaged_table_2(source, target, damage)
        assert found == expected, (source, target)
