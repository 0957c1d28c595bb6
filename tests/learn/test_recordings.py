"""From synthetic files to a config."""

import numpy as np
import pytest

from learn.synthetic import square, write_csv
from receptron.config import parse
from receptron.errors import UserError
from receptron.learn import fit_recordings
from receptron.learn.playback import Playback

PINS = """rate_hz = 1000
[inputs.x]  # the left sensor
pin = 26
range = [0, 100]
[inputs.y]
pin = 27
range = [0, 100]
[outputs.relay]
pin = 15
when = "label.in"
"""


@pytest.fixture
def data(tmp_path):
    return write_csv(tmp_path / "square.csv", "x,Y (mm),noise,label", *square(300))


def answers(fit, **values):
    recording = Playback({name: np.array(each, float) for name, each in values.items()})
    return [[*fit.classes, "unknown"][n] for n in recording.answers(parse(fit.text), fit.name)]


@pytest.mark.parametrize("rules", [False, True])
def test_the_config_decides_and_knows_half_a_span_beyond_the_data(data, rules):
    fit = fit_recordings([data], rules=rules)
    got = answers(fit, x=[45, 10, 145, 155, 45], y=[45, 45, 45, 45, -55])
    assert got == ["in", "out", "out", "unknown", "unknown"]
    assert fit.used == {"x": "x", "y": "Y (mm)"}
    assert fit.ignored == {"noise": "does not help"}
    assert parse(fit.text).inputs["y"].unit == "mm"
    assert fit.confusion.sum() == 300 and fit.accuracy > 0.96
    assert fit_recordings([data], rules=rules).text == fit.text


def test_held_out_rows_outside_the_other_blocks_range_count_as_wrong(tmp_path):
    values = [[1], [2], [1], [2], [1], [2], [8], [9], [8], [9], [50], [51]]
    fit = fit_recordings([write_csv(tmp_path / "d.csv", "x,label", values, "aaaaaabbbbbb")])
    assert fit.confusion.tolist() == [[6, 0, 0], [0, 4, 2]]
    assert fit.recalls == [1, 4 / 6]


def test_skipped_rows_are_counted_by_their_reason(data):
    data.write_text(data.read_text() + "1.0,,3.0,out\nNA,2.0,3.0,out\n1.0,2.0,3.0,\n")
    fit = fit_recordings([data], rules=True)
    assert fit.skipped == {"no label": 1, "a missing value in 'x', 'Y (mm)'": 2}


def test_a_header_that_no_name_finds_is_written_down(tmp_path):
    path = write_csv(tmp_path / "d.csv", "温度,y,noise,Room state", *square(200))
    config = parse(fit_recordings([path], "Room state", rules=True).text)
    assert [each.column for each in config.inputs.values()] == ["温度", None]
    assert list(config.classifiers) == ["room_state"]


def test_a_config_gives_the_inputs_and_keeps_its_text(data):
    fit = fit_recordings([data], config=parse(PINS), rules=True)
    assert fit.text.startswith(PINS + "\n[classifiers.label]\n")
    assert fit.ignored == {"noise": "not an input"}
    assert answers(fit, x=[45, 10], y=[45, 45]) == ["in", "out"]


def test_a_pin_saturates_with_a_note_and_a_fed_value_is_skipped(data):
    data.write_text(data.read_text() + "120.0,50.0,3.0,out\n50.0,120.0,3.0,out\n")
    fit = fit_recordings([data], config=parse(PINS.replace("pin = 27\n", "")), rules=True)
    assert fit.skipped == {"a value that is out of range or stuck in 'y'": 1}
    assert fit.notes[0].startswith("1 value(s) of 'x' lie outside its range, [0, 100]")


def test_derived_inputs_are_measured_afresh_in_each_file(tmp_path):
    config = parse(
        "[inputs.mic]\npin = 26\nrange = [-10, 10]\n"
        '[inputs.level]\nfrom = "mic"\nmeasure = "rms"\nwindow_ms = 20\nrange = [0, 10]\n'
    )
    wave = np.sin(np.arange(400) * np.pi / 5)[:, None]
    files = [
        write_csv(tmp_path / f"{name}.csv", "mic,label", (size * wave).round(3), [name] * 400)
        for name, size in (("quiet", 2), ("loud", 6))
    ]
    fit = fit_recordings(files, config=config, rules=True)
    assert fit.used == {"level": "rms of mic"}
    assert fit.skipped == {"no full window yet in 'level'": 38}
    assert fit.accuracy == 1
    [edge] = filter(np.isfinite, parse(fit.text).classifiers["label"].rules[0].where["level"])
    assert edge == pytest.approx(4 / np.sqrt(2), abs=0.01)


def test_far_values_that_hide_the_detail_are_pointed_out(data):
    data.write_text(data.read_text() + "65535.0,50.0,3.0,out\n" * 10)  # too many for strays
    assert "most values of 'x' fall on" in fit_recordings([data], rules=True).notes[0]


def test_labels_that_nothing_predicts_are_pointed_out(tmp_path):
    path = write_csv(tmp_path / "d.csv", "x,label", [[1], [1], [5], [5]] * 9, "ab" * 18)
    for rules in (False, True):
        assert "no better than always" in fit_recordings([path], rules=rules).notes[-1]


@pytest.mark.parametrize(
    ("columns", "labels", "message"),
    [
        (1, ["a"] * 9, "every row has the label 'a'"),
        (1, [f"c{n}" for n in range(17)] * 3, "there are 17 classes"),
        (1, ["a", "a", "a", "b"], "too few rows: 4 in 2 classes"),
        (17, ["a", "b"] * 5, "there are 17 columns of readings"),
        (1, [""] * 4, "no row can be learned from: 4 with no label"),
    ],
)
def test_data_that_cannot_be_fitted_are_refused(tmp_path, columns, labels, message):
    values = np.random.default_rng(0).random((len(labels), columns)).round(3)
    header = ",".join([*(f"s{j}" for j in range(columns)), "label"])
    with pytest.raises(UserError, match=message):
        fit_recordings([write_csv(tmp_path / "d.csv", header, values, labels)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_boxes": 129}, "from 0 to 128, not 129"),
        ({"max_boxes": 0, "rules": True}, "from 1 to 128, not 0"),
        ({"name": "x"}, "an input is called 'x' too"),
        ({"name": "a b"}, "cannot name a classifier"),
        ({"config": parse(PINS.replace("label.in", "label.inn"))}, "outputs.relay.when"),
        (
            {"config": parse(PINS + '[classifiers.label]\nclasses = ["in"]\nteach = true\n')},
            "it is taught on the board",
        ),
    ],
)
def test_mistakes_are_refused_before_any_fitting(data, options, message):
    with pytest.raises(UserError, match=message):
        fit_recordings([data], progress=lambda *_: pytest.fail("it began to fit"), **options)
