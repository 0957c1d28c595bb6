"""`fit` and `score` on waveforms, and `fit --normal`."""

import json
from itertools import pairwise

import numpy as np
import pytest
import soundfile

from receptron import UserError, decide, load, loads
from receptron.compiler.limits import checked
from receptron.config import parse
from receptron.explain import explanation, moment
from receptron.learn import fit, score
from support import DATA, cli, needs_data
from waveforms import (
    KEYS,
    as_codes,
    key_press,
    measure,
    pins,
    save,
    save_keys,
    save_machines,
    tones,
)


def volts(samples):
    return as_codes(samples)[:, 0] * 3.3 / 4095


def answers(plan, samples):
    return [
        [*plan.classes("label"), "unknown"][n]
        for n in decide(plan, {"signal": volts(samples)})["label"]
    ]


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("machines")
    return save_machines(folder / "train", 0), save_machines(folder / "test", 1, count=1)


def test_fit_score_check_explain_and_plot_from_the_command_line(machines, tmp_path):
    train, test = machines
    report = cli("fit", *train, "-o", config := tmp_path / "m.toml").stdout
    assert "100.0% (3 groups of whole recordings" in report
    facts = json.loads(cli("score", config, *test, "--json").stdout)
    assert (facts["accuracy"], facts["counted"], facts["recall"]) == (
        1,
        "windows",
        {"normal": 1, "worn": 1},
    )
    assert "bands between" in cli("check", config).stdout
    said = cli("explain", config, test[1]).stdout
    assert "label is worn" in said and "mostly from signal from 2" in said
    for kind in ("spectrum", "spectrogram", "regions", "signals"):
        cli("plot", config, *test, "-k", kind, "-o", picture := tmp_path / f"{kind}.svg")
        assert "worn" in picture.read_text()
    assert "edge of a band" in (tmp_path / "spectrum.svg").read_text()
    assert cli("verify", config, test[0], "-d", "virtual").stdout.startswith("OK")


def test_events_are_found_in_a_stream_and_answered_once_each(tmp_path):
    plan = loads(fit(save_keys(tmp_path / "a", 6, 0), events=True).text)
    assert score(plan, save_keys(tmp_path / "b", 5, 1)).accuracy == 1
    random = np.random.default_rng(2)
    dialled = [*"1155", *random.choice(list(KEYS), 40)]
    heard = answers(
        plan, np.concatenate([key_press(name, random) for name in dialled] + [np.zeros(999)])
    )
    changes = [now for was, now in pairwise(heard) if now not in (was, "unknown")]
    assert changes == dialled


def test_narrow_lines_get_fine_bands(tmp_path):
    random = np.random.default_rng(0)

    def files(folder):
        return [
            save(
                tmp_path / folder / f"hz{hz}.{n}.wav", tones([hz, 2300], 2, 8000, random, 0.1, 0.1)
            )
            for hz in (50, 60)
            for n in range(3)
        ]

    assert score(loads(fit(files("a")).text), files("b")).accuracy > 0.98


@pytest.mark.parametrize("options", [{}, {"normal": True}], ids=str)
def test_a_dead_or_clipping_sensor_is_never_normal(machines, options):
    plan, random = loads(fit(machines[0], **options).text), np.random.default_rng(0)
    healthy = tones([120, 600], 2, 8000, random, 0.2, 0.02)
    assert answers(plan, healthy)[-1] == "normal"
    for broken in (
        0 * healthy,
        0 * healthy - 1,
        random.normal(0, 0.001, 16_000),
        4 * healthy,
        healthy + 0.7,
    ):
        assert set(answers(plan, broken)) == {"unknown"}


def test_normal_alone_names_the_unusual_band(machines, tmp_path):
    train, test = machines
    found = fit(train, normal=True)
    plan = loads(found.text)
    assert "not worn" in found.notes[0] and 0 < found.false_alarms < 0.01
    assert score(plan, test).alarms == {"false_alarms": pytest.approx(0, abs=0.01), "caught": 1}
    lines = list(explanation.explain(moment.from_row(plan, test[1], None)))
    low_hz, _, high_hz = next(line for line in lines if "unusual: signal from" in line).split()[3:6]
    assert float(low_hz) < 2500 < float(high_hz)
    dead = save(tmp_path / "normal.dead.wav", np.zeros(16_000))
    assert "may be dead" in "\n".join(explanation.explain(moment.from_row(plan, dead, None)))
    with pytest.raises(UserError, match="falls silent"):
        fit([dead], normal=True)


@pytest.mark.parametrize(("seconds", "hiss"), [(0.1, 0), (0.7, 0), (0.25, 0.0005)])
def test_a_drop_out_in_a_healthy_recording_blinds_nothing(tmp_path, seconds, hiss):
    files = save_machines(tmp_path, 0, ["normal"], seconds=4)
    samples, _ = soundfile.read(files[0])
    silence = np.random.default_rng(0).normal(0, hiss, round(8000 * seconds))
    samples[9000 : 9000 + len(silence)] = silence
    save(files[0], samples)
    found = fit(files, normal=True)
    assert "falls silent" in found.notes[0]
    others = [*save_machines(tmp_path / "new", 1), save(tmp_path / "dead.1.wav", np.zeros(9000))]
    alarms = score(loads(found.text), others).alarms
    assert alarms["caught"] == 1 and alarms["false_alarms"] < 0.05


def test_a_refit_does_not_change_what_another_unit_means(tmp_path):
    files = save_machines(tmp_path, 0)
    text = fit(files).text + "[outputs.trip]\nwhen = 'label.worn or mix1.fault'\nlatch = true\n"
    text += "[capture]\nbefore_ms = 10\nafter_ms = 10\n"
    assert fit(files, config=parse(text)).accuracy == 1
    with pytest.raises(UserError, match=r"receptrons.big: it uses 'mix1'"):
        fit(files, config=parse(text + "[receptrons.big]\nboxes = [{ mix1 = [1, inf] }]"))


def test_one_event_of_each_class_is_not_called_a_test(tmp_path):
    with pytest.raises(UserError, match="only one recording"):
        fit(save_keys(tmp_path, 1, 0), events=True)


def test_normal_alone_on_plain_rows_with_no_labels(tmp_path):
    random = np.random.default_rng(0)

    def rows(count):
        load_ = random.uniform(0, 10, count)
        return np.column_stack([load_, 20 + 3 * load_ + random.normal(0, 0.5, count)])

    np.savetxt(
        path := tmp_path / "log.csv", rows(3000), "%.3f", ",", header="load,heat", comments=""
    )
    assert (
        "False alarms to expect" in cli("fit", path, "--normal", "-o", tmp_path / "n.toml").stdout
    )
    plan = load(tmp_path / "n.toml")
    assert np.mean(decide(plan, rows(5000))["label"] != 0) < 0.01
    # The first is hot for its load, although each value alone is usual.
    assert decide(plan, [[1, 45], [5, 120], [5, 35]])["label"].tolist() == [1, 1, 0]


def test_a_refit_replaces_its_own_parts_and_keeps_the_rest(machines):
    text = "# mine\n" + pins(rate_hz=4000) + "[outputs.fan]\npin = 15\nwhen = 'label.worn'\n"
    first = fit(machines[0], config=parse(text), window_ms=100)
    assert first.text.startswith(text) and "resampled from 8,000 to 4,000" in first.notes[0]
    again = fit(machines[0], config=parse(first.text), window_ms=100)
    assert parse(again.text).model_dump() == parse(first.text).model_dump()
    assert [
        *parse(fit(machines[0], config=parse(first.text), normal=True, name="ok").text).features
    ] == ["waveform", "ok_waveform"]


def test_with_measures_of_ones_own_it_learns_a_row_a_window_and_not_the_samples(machines):
    text = pins(rate_hz=8000) + measure("whine", "band", 50, [0, 70], band_hz=[2000, 3000])
    found = fit(machines[0], config=parse(text))
    assert found.confusion.sum() == 6 * 39 and found.ignored == {"x": "others derive from it"}
    assert score(loads(found.text), machines[1]).accuracy == 1


def test_csv_is_a_waveform_with_an_option_and_gets_a_hint_without(tmp_path):
    random = np.random.default_rng(0)
    lines = ["time (s),a,label"]
    for number, hz in enumerate([20, 45] * 3):
        samples = tones([hz], 4, 200, random)
        lines += [
            f"{4 * number + n / 200:.3f},{value:.4f},hz{hz}" for n, value in enumerate(samples)
        ]
    (path := tmp_path / "motor.csv").write_text("\n".join(lines) + "\n")
    assert any("--window-ms" in note for note in fit([path]).notes)
    plan = loads(fit([path], window_ms=320).text)
    assert plan.config.rate_hz == 200 and score(plan, [path]).accuracy == 1


@pytest.mark.parametrize("board", ["pico", "pico_w"])
@pytest.mark.parametrize(("rate_hz", "names"), [(44_100, "x"), (12_000, "xyz")])
def test_what_it_writes_fits_a_board_at_high_rates(tmp_path, board, rate_hz, names):
    random = np.random.default_rng(0)
    files = [
        save(
            tmp_path / f"k{label}.{n}.wav",
            np.column_stack([tones([300 + 90 * label], 0.4, rate_hz, random) for _ in names]),
            rate_hz,
        )
        for label in range(12)
        for n in range(2)
    ]
    base = parse(f"board = '{board}'\n" + pins(names, rate_hz))
    for options in ({}, {"events": True}, {"normal": True}):
        checked(loads(fit(files, config=base, **options).text))


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"window_ms": 5000}, "no recording of 'normal' is longer than 2000 ms"),
        ({"window_ms": 0.1}, "--window-ms goes from 2 to"),
        ({"events": True, "window_ms": 9}, "does not go with"),
        ({"rules": True}, "measures of your own"),
        ({"label": "x"}, "remove --label"),
    ],
)
def test_refusals(machines, options, complaint):
    with pytest.raises(UserError, match=complaint):
        fit(machines[0], **options)


def test_one_class_gets_a_hint(machines):
    with pytest.raises(UserError, match="add --normal"):
        fit(machines[0][:3])


def test_score_on_plain_rows_counts_unknown_and_strange_labels_as_wrong(tmp_path):
    plan = loads(
        pins()
        + "[classifiers.c]\nclasses = ['a']\nrules = [{ class = 'a', where = { x = [0, 9] } }]"
    )
    (path := tmp_path / "rows.csv").write_text("x,label\n1,a\n2,a\n50,a\n3,b\n")
    notes = []
    found = score(plan, [path], note=notes.append)
    assert found.facts()["confusion"] == {"a": {"a": 2, "unknown": 1}, "b": {"a": 1, "unknown": 0}}
    assert found.accuracy == 0.5 and "'b' is not a class" in notes[0]


@needs_data
@pytest.mark.parametrize(
    ("name", "options", "least"), [("cwru", {}, 0.953), ("fsdd", {"events": True}, 0.784)]
)
def test_real_recordings(name, options, least):
    train, test = (
        sorted((DATA / "waves" / name / part).glob("*.wav")) for part in ("train", "test")
    )
    assert score(loads(fit(train, **options).text), test).accuracy >= least
