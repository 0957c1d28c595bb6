"""Learning by STDP, judged by the written config in the board's arithmetic."""

import math

import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold

from receptron import UserError, decide, loads
from receptron.compiler import compile_plan
from receptron.config import parse
from receptron.frames import Framer
from receptron.learn import fit_recordings
from receptron.learn.ranges import scale_for
from receptron.learn.spiking import learner, rule
from receptron.learn.spiking.training import Task, answers, train
from receptron.model import Model
from receptron.readings import load_labelled
from receptron.trace import spike_columns
from support import DATA, cli, needs_data


def write_csv(path, names, values, labels):
    rows = [",".join([*map(str, row), label]) for row, label in zip(values, labels, strict=True)]
    path.write_text("\n".join([",".join([*names, "label"]), *rows]) + "\n")
    return path


def synthetic_xor(count, seed):
    """Four clusters, of which no input alone says anything."""
    rng = np.random.default_rng(seed)
    corners = rng.integers(2, size=(count, 2))
    values = (10 * corners + rng.normal(0, 1, corners.shape)).round(2)
    return values, np.array(["even", "odd"])[corners.sum(axis=1) % 2]


def spike_at(step):
    return (np.arange(100) == step).reshape(100, 1, 1)


@pytest.mark.parametrize("lag", [-20, -1, 0, 5, 40])
def test_a_weight_changes_by_the_time_between_two_spikes(lag):
    pre, other, silence = rule.traces(spike_at(30)), spike_at(30 + lag), spike_at(-1)
    size = math.exp(-lag / rule.STDP_TAU_STEPS) if lag >= 0 else 0
    assert rule.weight_change(pre, silence, other).item() == pytest.approx(size, rel=1e-5)
    assert rule.weight_change(pre, other, silence).item() == pytest.approx(-size, rel=1e-5)
    assert rule.weight_change(pre, other, other).item() == 0


@pytest.fixture(scope="module")
def xor_file(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("data") / "xor.csv", "xy", *synthetic_xor(60, 0))


@pytest.fixture(scope="module")
def fitted(xor_file):
    return fit_recordings([xor_file], "label", spiking=True)


def test_it_learns_xor_and_says_how_long_to_hold_a_row(fitted):
    assert fitted.accuracy == 1 and "--hold-ms 600 " in fitted.summary
    assert "Hold each row for 600 ms" in fitted.report() and "boxes" not in fitted.report()
    plan = loads(fitted.text)
    values, labels = synthetic_xor(40, 1)
    # Rows of this length start anywhere in the winners' window.
    for hold_ms in (600, 607):
        found = decide(plan, dict(zip("xy", values.T, strict=True)), hold_ms)["label"]
        assert [plan.classes("label")[n] if n >= 0 else None for n in found] == labels.tolist()


def test_the_command_writes_a_config_that_run_reads(xor_file, fitted, tmp_path):
    path = tmp_path / "xor.toml"
    assert cli("fit", xor_file, "--spiking", "-o", path).stdout == fitted.report() + "\n"
    assert path.read_text() == fitted.text
    printed = cli("run", path, xor_file, "--hold-ms", 600, "--last").stdout
    assert printed.split()[1:] == synthetic_xor(60, 0)[1].tolist()
    refusal = cli("fit", xor_file, "--spiking", "--rules", "-o", tmp_path / "new", status=2).stderr
    assert "a spiking network has no boxes or rules" in refusal


def test_the_board_runs_the_result(fitted, virtual):
    plan = loads(fitted.text)
    frames = Framer(plan).frames({"x": np.array([0.0, 10]), "y": np.array([0.0, 0])}, 600)
    columns = ["label", *spike_columns(plan)]
    with virtual.device.replay(compile_plan(plan), columns) as replay:
        np.testing.assert_equal(found := replay.run(frames), Model(plan).run(frames, columns))
    assert found["label"][[599, 1199]].tolist() == [0, 1]


def test_training_s_real_valued_neurons_count_as_the_board_s_do(fitted):
    plan = loads(fitted.text)
    entry = plan.config.spiking["label"]
    hidden = [name for name in entry.neurons if name not in entry.winners]
    weights = {(each.source, each.target): each.weight for each in entry.synapses}
    matrix = np.array([[weights.get((h, c), 0) for c in entry.winners] for h in hidden])
    frames = Framer(plan).frames({"x": np.array([0.0, 10]), "y": np.array([0.0, 0])}, 600)
    spikes = Model(plan).run(frames, [f"label.{name}.fired" for name in entry.neurons])
    pre, post = np.split(np.transpose(list(spikes.values())) > 0, [len(hidden)], axis=1)
    assert post.sum(axis=0).min() > 50
    counts = rule.respond(pre[:, None], matrix).sum(axis=(0, 1))
    assert counts == pytest.approx(post.sum(axis=0), abs=2)


OWN = """\
# My bench.
rate_hz = 300

[inputs.x]
pin = 26
calibration = [[0, 20], [1, 5], [3.3, -10]]   # falls with the voltage

[inputs.y]
pin = 27
range = [-10, 20]

[outputs.led]
pin = 15
when = "label.odd"
"""


def test_it_fits_into_a_user_s_config_and_refits_it(xor_file, monkeypatch):
    monkeypatch.setattr(learner, "MOST_ROWS", 48)
    first = fit_recordings([xor_file], "label", spiking=True, config=parse(OWN))
    assert first.text.startswith(OWN) and "--hold-ms 2000 " in first.summary
    assert sum(first.skipped.values()) + first.confusion.sum() == 60
    assert first.confusion.sum() in (47, 48)
    corners = {"x": [0, 0, 10, 10], "y": [0, 10, 0, 10]}
    assert decide(loads(first.text), corners, 2000)["led"].tolist() == [0, 1, 1, 0]
    again = fit_recordings([xor_file], "label", spiking=True, config=parse(first.text))
    assert again.text.strip() == first.text.strip()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_refit_keeps_the_comments_around_and_inside_the_network(xor_file, monkeypatch, newline):
    monkeypatch.setattr(learner, "MOST_ROWS", 24)
    start = (
        OWN + '\n# Learned\n[spiking.label]  # by fit\n# Both\ninputs = ["x", "y"]  # in order\n'
    )
    old = "[spiking.label.neurons]\nodd = { tau_ms = 5 }\n"
    end = '\n# The fan\n[outputs.fan]\nwhen = "label.odd"\n'
    start, old, end = (part.replace("\n", newline) for part in (start, old, end))
    text = fit_recordings([xor_file], "label", spiking=True, config=parse(start + old + end)).text
    assert text.startswith(start) and text.endswith(end)
    assert text.count("\n") == text.count(newline)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ('[classifiers.label]\nclasses = ["odd"]\nbias = [0]', "classifiers.label: the name is"),
        ('[spiking.label]\ninputs = ["x"]\nlogic = "x"', "spiking.label: the name is taken"),
        ('[outputs.fan]\nwhen = "label.od"', "did you mean 'label.odd'"),
    ],
)
def test_a_config_that_cannot_take_it_is_refused_before_the_wait(xor_file, extra, message):
    with pytest.raises(UserError, match=message):
        fit_recordings(
            [xor_file], "label", spiking=True, config=parse(OWN + extra), progress=pytest.fail
        )


def test_a_class_with_an_input_s_name_is_refused(tmp_path):
    path = write_csv(tmp_path / "data.csv", "xy", synthetic_xor(8, 0)[0], "xz" * 4)
    with pytest.raises(UserError, match="'x' is both a class and an input"):
        fit_recordings([path], "label", spiking=True)


@pytest.mark.long
def test_the_largest_task_fits_a_board(tmp_path):
    rng = np.random.default_rng(0)
    labels = np.arange(400) % 16
    values = (rng.normal(0, 3, (16, 16))[labels] + rng.normal(0, 1, (400, 16))).round(2)
    names, classes = [f"h{n}" for n in range(16)], [f'class "{n}".é' for n in labels]
    quoted = ['"' + name.replace('"', '""') + '"' for name in classes]
    result = fit_recordings(
        [write_csv(tmp_path / "data.csv", names, values, quoted)], "label", spiking=True
    )
    network = parse(result.text).spiking["label"]
    assert len(network.neurons) <= 64 and len(network.synapses) <= 1024
    assert result.accuracy >= 0.95
    compile_plan(loads(result.text))


def cross_validated(name, most_rows=1000):
    """The percentage right. Scales, fields and weights all come from the training rows alone."""
    data = load_labelled([DATA / "sets" / f"{name}.csv"], "label")
    rows = np.sort(np.random.default_rng(0).permutation(len(data.labels))[:most_rows])
    values, (classes, labels) = data.values[rows], np.unique(data.labels[rows], return_inverse=True)
    task, right = Task(data.names, classes.tolist()), 0
    for known, new in StratifiedKFold(5, shuffle=True, random_state=0).split(values, labels):
        shares = np.transpose([scale_for(column[known]).code(column) for column in values.T]) / 4095
        entry = train(task, shares[known], labels[known])
        right += np.count_nonzero(answers(task, entry, shares[new]) == labels[new])
    print(f"{name}: {100 * right / len(labels):.1f}% of {len(labels)}")
    return 100 * right / len(labels)


@needs_data
def test_iris_is_at_least_95_percent_right():
    assert cross_validated("iris") >= 95


@needs_data
@pytest.mark.long
@pytest.mark.parametrize(
    "name", ["fruit_rgb", "wall4", "wifi", "gas_mq", "banknote", "skin", "occupancy", "room_count"]
)
def test_the_defaults_serve_other_sets(name):
    assert cross_validated(name) >= 90
