"""`receptron raster` and `make papers`."""

import csv
import subprocess
import sys

import numpy as np
import pytest

from receptron import UserError, load
from receptron.playback.recording import recording
from receptron.plots.raster import MOST_FRAMES, plot_raster, record
from support import EXAMPLES, ROOT, cli

XOR = EXAMPLES / "xor.toml"


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("a,b\n3.3,3.3\n0,3.3\n")
    return path


def rows(data, hold_ms=500, config=XOR):
    return recording(load(config), [data], hold_ms)


def test_the_picture_has_each_spike_at_its_time_and_each_potential(data):
    found = record(rows(data), start_s=0.25)
    spikes, winners, *potentials = plot_raster(found).axes
    lanes = [label.get_text() for label in spikes.get_yticklabels()]
    assert lanes == ["a", "b", "00", "01", "10", "11", "false", "true"]
    times_ms = {
        n: np.array(c.get_positions()) for n, c in zip(lanes, spikes.collections, strict=True)
    }
    whole = record(rows(data)).trace
    for name in lanes:
        fired = np.flatnonzero(whole[f"xor.{name}.fired"])
        assert times_ms[name].tolist() == fired[fired >= 250].tolist()
    assert times_ms["11"].max() < 560 < times_ms["01"].max() and not len(times_ms["00"])
    assert len(winners.collections) == 2
    peaks = {axes.get_ylabel(): axes.lines[0].get_ydata().max() for axes in potentials}
    assert peaks["v(11)"] == pytest.approx(0.7, abs=0.001)
    assert peaks["v(10)"] == pytest.approx(0.5, abs=0.1)


def test_a_board_s_trace_gives_the_same_raster(data, virtual):
    found = record(rows(data, 200), board=virtual.device)
    np.testing.assert_equal(found.trace, record(rows(data, 200)).trace)
    assert found.source == virtual.device.name and found.trace["xor.11.fired"].sum() >= 7


def test_a_long_or_a_short_recording_gets_a_note(data):
    notes = []
    assert len(record(rows(data, 11_000), note=notes.append).trace["xor"]) == MOST_FRAMES
    record(rows(data, 0), note=notes.append)
    assert "only 20,000 frames are drawn" in notes[0] and "--hold-ms" in notes[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "xro"}, "'xro' is not a network; did you mean 'xor'"),
        ({"neurons": ["a"]}, "'a' is not a neuron of xor"),
        ({"start_s": 5}, "the data lasts 1 s"),
        ({"start_s": 0.5, "end_s": 0.5}, "--end must be later"),
    ],
)
def test_mistakes_are_named(data, options, message):
    with pytest.raises(UserError, match=message):
        record(rows(data), **options)


def test_a_config_with_no_network_is_refused(tmp_path):
    (tmp_path / "xy.csv").write_text("x,y\n1,2\n")
    with pytest.raises(UserError, match=r"has no \[spiking.NAME\] section"):
        record(rows(tmp_path / "xy.csv", config=EXAMPLES / "ring.toml"))


def test_the_command_writes_a_picture_once(data, tmp_path):
    path = tmp_path / "out.svg"
    cli("raster", XOR, data, "-o", path, "--device", "virtual", "--hold-ms", 100, "-n", "11")
    picture = path.read_text()
    assert "200 steps at 1,000 a second" in picture and "v(11)" in picture
    assert "v(00)" not in picture
    assert "--force" in cli("raster", XOR, data, "-o", path, status=2).stderr


def test_make_papers_writes_the_published_tables_and_every_figure(tmp_path):
    subprocess.run([sys.executable, "-m", "tools.papers", tmp_path], cwd=ROOT, check=True)

    def column(name, number):
        with open(tmp_path / f"{name}.csv") as file:
            return [row[number] for row in csv.reader(file)][1:]

    assert column("receptron-table1", 4) == ["1", "1", "1", "2"]
    assert column("receptron-table1", 5) == ["0", "1", "1", "1"]
    assert column("xor-table1", 1) == ["(51, 51)", "(51, 25)", "(25, 51)", "(25, 25)"]
    assert column("xor-table1", 3) == ["51", "25", "51", "25"]
    assert ["failed" in text for text in column("xor-table1", 4)] == [False, False, True, False]
    assert column("xor-table2", 3) == ["0", "1", "1", "0"]
    assert {path.stem for path in tmp_path.glob("*.png")} == {
        *(f"receptron-fig{n}" for n in (1, 2, 4, "5-formula", "5-text", 6, 7)),
        *("xor-fig2", "xor-fig5", "xor-table1-spikes"),
    }
