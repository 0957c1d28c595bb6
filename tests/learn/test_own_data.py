"""`fit` on data as users bring it: far samples, strays, rare classes, many files, buffers."""

import numpy as np
import pytest

from learn.synthetic import write_csv
from receptron import ConfigError, decide, loads
from receptron.compiler import compile_plan
from receptron.compiler.limits import checked
from receptron.config import parse
from receptron.conformance import compare, verify
from receptron.explain import explanation, moment
from receptron.learn import fit, score
from receptron.learn.estimator import ReceptronClassifier
from receptron.learn.selection import select
from receptron.readings import load_labelled
from support import DATA, analog, cli, needs_data

CENTRES = {"idle": [(0, 0)], "run": [(30, 10)], "fault": [(60, -20), (-40, 30)]}


def blobs(path, seed=0):
    random = np.random.default_rng(seed)
    parts = [
        (random.normal(at, 1, (40, 2)), [name] * 40) for name in CENTRES for at in CENTRES[name]
    ]
    values, labels = (np.concatenate(own) for own in zip(*parts, strict=True))
    return write_csv(path, "x,y,label", values.round(3), labels)


@pytest.mark.parametrize("rules", [False, True])
def test_a_sample_far_from_every_class_gets_none(tmp_path, rules):
    plan = loads(fit([blobs(tmp_path / "a.csv")], rules=rules).text)
    assert score(plan, [blobs(tmp_path / "b.csv", 1)]).accuracy == 1
    far = [(0, 45), (75, 10), (-55, 0)] + [(15, 5), (0, 11), (30, -1), (45, -5)] * (not rules)
    assert set(decide(plan, dict(zip("xy", np.transpose(far), strict=True)))["label"]) == {-1}


def test_the_gap_in_a_class_is_unknown_though_every_class_has_one(tmp_path):
    centres = np.repeat([(0, 0), (50, 50), (0, 50), (100, 100)], 80, axis=0)
    values = np.random.default_rng(0).normal(centres, 1).round(2)
    data = write_csv(tmp_path / "a.csv", "x,y,label", values, np.repeat(["a", "b"], 160))
    plan = loads(fit([data]).text)
    assert decide(plan, {"x": [25, 0, 75], "y": [25, 0, 75]})["label"].tolist() == [-1, 0, -1]


def test_near_leaves_a_rule_its_hysteresis():
    plan = loads(
        analog(hysteresis=100) + "[classifiers.c]\nclasses = ['low']\nnear.low.x = [50, 1020]\n"
        "rules = [{ class = 'low', where = { x = [-inf, 1000] } }]"
    )
    found = decide(plan, {"x": [1050, 1000, 1100, 1101, 40, 50, 1, 0]})["c"]
    assert found.tolist() == [-1, 0, 0, -1, -1, 0, 0, -1]


def test_dated_files_in_two_units_and_one_class_s_score(tmp_path):
    random = np.random.default_rng(0)
    for name, celsius in (("cold", 5), ("hot", 40)):
        for day, unit, factor, offset in ((1, "°C", 1, 0), (2, "°F", 1.8, 32)):
            values = factor * random.normal(celsius, 1, 30) + offset
            text = f"temp ({unit})\n" + "".join(f"{value:.2f}\n" for value in values)
            (tmp_path / f"{name}_2024-03-0{day}.csv").write_text(text, "utf-8")
    plan = loads(fit(sorted(tmp_path.glob("*.csv"))).text)
    assert plan.classes("label") == ["cold", "hot"] and plan.inputs["temp"].unit == "°C"
    assert score(plan, sorted(tmp_path.glob("hot*.csv"))).recalls == {"hot": 1}


def test_a_motor_that_draws_no_current_is_not_running(tmp_path):
    random = np.random.default_rng(0)
    states = {"idle": [(1.2, 0.5), (0.35, 0.15)], "running": [(4, 1), (0.6, 0.2)]}
    values = np.vstack([random.normal(*own, (200, 2)) for own in states.values()]).round(2)
    data = write_csv(tmp_path / "a.csv", "current,shake,label", values, np.repeat([*states], 200))
    shakes = np.linspace(0, 3, 100)
    assert {
        *decide(loads(fit([data]).text), {"current": 0 * shakes, "shake": shakes})["label"]
    } == {-1, 0}


def test_explain_says_what_rules_each_class_out(tmp_path):
    plan = loads(fit([blobs(tmp_path / "a.csv")]).text)
    text = "\n".join(explanation.explain(moment.from_values(plan, {"x": 15, "y": 5})))
    assert "not `near` any class" in text and all(f"{name}: x = 15" in text for name in CENTRES)


def test_the_estimator_knows_where_a_board_answers(tmp_path):
    data = load_labelled([blobs(tmp_path / "a.csv")], None)
    model = ReceptronClassifier().fit(data.values, data.labels)
    points = np.random.default_rng(0).uniform((-50, -30), (70, 40), (3000, 2))
    found = decide(loads(model.to_config(columns=["x", "y"])), points)["label"]
    assert (model.known(points) == (found >= 0)).all() and 0.02 < np.mean(found >= 0) < 0.3
    assert (model.predict(points) == model.classes_[found])[found >= 0].all()


@pytest.mark.parametrize("classes", ["ab", "abc"])
@pytest.mark.parametrize("votes", [5, 30_000])
def test_the_board_agrees_on_known_and_near(virtual, classes, votes):
    text = analog("xy") + f"[classifiers.c]\nclasses = {[*classes]}\nknown = {{ y = [9, 4000] }}\n"
    text += (
        f"boxes = [{{ votes = {[0, votes, 0][: len(classes)]}, where = {{ x = [0, 3000] }} }}]\n"
    )
    assert verify(loads(text), virtual.device).difference is None
    text += "near = { a = { x = [[0, 99], [900, 2000]] }, b = { x = [1000, 1500], y = [0, 50] } }"
    if votes > 5:
        with pytest.raises(ConfigError, match=r"scale them to .*, or remove `near`"):
            loads(text)
        return
    frames = np.array([[50, 20], [500, 20], [1200, 20], [1200, 60], [1200, 5]], np.uint16)
    assert decide(loads(text), frames)["c"].tolist() == [0, 2 * len(classes[2:]) or -1, 1, 0, -1]
    assert compare(compile_plan(loads(text)), virtual.device, [(frames, None)]).difference is None


def test_a_stray_reading_is_left_out_but_a_rare_class_is_not(tmp_path):
    values = np.random.default_rng(0).normal([[20]] * 200 + [[25]] * 200 + [[300]] * 4, 0.3)
    values[7] = -127
    labels = ["idle"] * 200 + ["hot"] * 200 + ["fire"] * 4
    found = fit([write_csv(tmp_path / "a.csv", "temp,label", values.round(2), labels)])
    assert found.skipped == {"a stray value in 'temp'": 1} and "such as -127" in found.notes[0]
    assert decide(loads(found.text), [[-100], [20], [300]])["label"].tolist() == [-1, 2, 0]


def test_poor_recall_is_named(tmp_path):
    values = np.random.default_rng(0).normal([[0]] * 300 + [[9]] * 306, 1).round(2)
    labels = ["off"] * 300 + ["ok"] * 300 + ["fault"] * 6
    found = fit([write_csv(tmp_path / "a.csv", "x,label", values, labels)], max_boxes=2)
    assert found.accuracy > 0.98 and "recall is poor for 'fault' (0.0% of 6 rows)" in found.notes[0]


def test_whole_files_are_held_out(tmp_path):
    # Each file has a level of its own, which says nothing of its class.
    files = [tmp_path / f"{name}.{n}.csv" for n in range(3) for name in "ab"]
    for level, file in enumerate(files):
        file.write_text("x\n" + "".join(f"{10 * level + n % 3}\n" for n in range(20 + 9 * level)))
    found = fit(files)
    assert found.accuracy == 0 and "whole recordings" in found.report()


def test_no_block_chooses_the_model_that_is_scored_on_it():
    class Fixed:
        def __init__(self, wrong_block):
            self.wrong_block = wrong_block

        def predict(self, rows):
            return (rows[:, 0] // 10 == self.wrong_block) * 1

    trainers = {"first": lambda *_: Fixed(0), "simpler": lambda *_: Fixed(1)}
    rows = np.arange(30).repeat(100)[:, None]
    trials = select(trainers, rows, np.zeros(3000, int), rows[:, 0] // 10, lambda *_: None).trials
    assert [trial.model.wrong_block for trial in trials] == [0, 1, 1]  # the last is a tie


def test_rules_get_less_hysteresis_where_they_could_not_turn_off(tmp_path):
    levels = np.arange(2.5, 97, 0.5)
    data = write_csv(
        tmp_path / "a.csv", "tank,label", levels[:, None], np.where(levels < 8, "dry", "ok")
    )
    config = parse("[inputs.tank]\npin = 26\nrange = [0, 100]\nvalid = [2, 98]\nhysteresis = 10\n")
    found = fit([data], config=config, rules=True)
    assert any("less hysteresis on tank" in note for note in found.notes)
    assert decide(checked(loads(found.text)).plan, [[50], [3], [50]])["label"].tolist() == [1, 0, 1]


def test_it_shrinks_until_the_board_can_run_it(tmp_path):
    random = np.random.default_rng(0)
    values = random.normal(0, 1, (480, 16)) + np.eye(16).repeat(30, 0) * 4
    header = ",".join([*(f"s{n}" for n in range(16)), "label"])
    data = write_csv(
        tmp_path / "a.csv", header, values.round(2), np.arange(16).repeat(30).astype(str)
    )
    inputs = "".join(f"[inputs.s{n}]\nrange = [-9, 12]\n" for n in range(16))
    found = fit([data], config=parse(f"board = 'pico_w'\n{inputs}"), max_boxes=0)
    assert "made smaller" in found.notes[0] and found.accuracy > 0.8
    checked(loads(found.text))


@pytest.mark.parametrize("samples", [8, 64])
def test_a_window_in_each_row(tmp_path, samples):
    random, files = np.random.default_rng(0), []
    for name, size in (("good", 1), ("worn", 4)):
        files.append(tmp_path / f"{name}.csv")
        np.savetxt(files[-1], random.normal(0, [1, size, 1] * samples, (60, 3 * samples)), "%.3f")
    assert "--channels" in cli("fit", *files, "-o", config := tmp_path / "c.toml", status=2).stderr
    assert "x, y, z" in cli("fit", *files, "--channels", 3, "--rate-hz", 800, "-o", config).stdout
    assert parse(config.read_text()).features["waveform"].window_ms == max(16, samples) / 0.8
    assert "100.0% of" in cli("score", config, *files, "--channels", 3).stdout


@needs_data
def test_a_forest_teaches_the_boxes():
    train, test = (DATA / "harder" / f"vowel_{part}.csv" for part in ("train", "test"))
    assert score(loads(fit([train]).text), [test]).accuracy > 0.89
