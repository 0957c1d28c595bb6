"""How long the rows of a file last."""

import tracemalloc
from functools import partial

import numpy as np
import pytest

from receptron import loads
from receptron.model import Model
from receptron.playback import recording as playing
from receptron.readings import lines
from support import cli, push

WASHER = """rate_hz = 1
[inputs.power]
range = [0, 3000]
unit = "W"
[receptrons.busy]
boxes = [{ power = [10, inf] }]
[outputs.washing]
when = "busy"
off_delay_ms = 300000
"""
HISTORY = "when,power (kW)\n" + "".join(
    f"2025-03-01T{time}Z,{kw}\n"
    for time, kw in zip(
        ["09:00:00", "09:10:00", "09:10:10", "09:12:00", "09:12:10", "10:30:00"],
        [0, 0.4] * 3,
        strict=True,
    )
)


def test_timed_rows_last_until_the_next(tmp_path):
    (config := tmp_path / "c.toml").write_text(WASHER)
    (data := tmp_path / "a.csv").write_text(HISTORY)
    assert "are uneven" in cli("run", config, data).stderr
    done = cli("run", config, data, "--timed", "--last")
    assert done.stdout.split()[1:] == ["0,0", "1,1", "0,1", "1,1", "0,0", "1,1"]
    assert len(cli("run", config, data, "--timed").stdout.split()) == 1 + 5401
    assert "washing is off" in cli("explain", config, data, "--timed", "--row", 5).stdout


@pytest.mark.parametrize("block_chars", [1, 1000])
def test_every_timed_row_gets_a_frame(tmp_path, monkeypatch, block_chars):
    monkeypatch.setattr(lines, "BLOCK_CHARS", block_chars)
    monkeypatch.setattr(playing, "_MOST_FRAMES_AT_ONCE", 4)
    times = np.cumsum([0, 0, 0, 7, 1, 0.2, 3] * 40)
    (data := tmp_path / "a.csv").write_text(
        "time (s),power\n" + "".join(f"{t},{n}\n" for n, t in enumerate(times))
    )
    source = playing.recording(loads(WASHER.replace("3000]", "4095]")), [data], "timed")
    parts = [part for file in source.parts for part in file]
    rows = np.concatenate([part.frames[:, 0] for part in parts])
    assert np.concatenate([f[last, 0] for f, last in parts]).tolist() == list(range(280))
    assert (np.searchsorted(rows, range(3, 280, 7)) == np.rint(times[3::7])).all()


def test_a_long_hold_streams(tmp_path):
    (data := tmp_path / "a.csv").write_text("power\n50\n")
    source = playing.recording(loads(WASHER.replace("= 1\n", "= 1000\n")), [data], 16e6)
    tracemalloc.start()
    traces = source.traces(lambda: partial(Model(source.plan).run, columns=["busy"]), True)
    found, peak_bytes = (
        np.concatenate([t["busy"] for t in traces]),
        tracemalloc.get_traced_memory()[1],
    )
    tracemalloc.stop()
    assert found.tolist() == [1] and peak_bytes < 30e6


def test_feed_converts_and_warns(virtual, tmp_path):
    from receptron.control import deploy, feeding

    push(virtual, WASHER)
    (data := tmp_path / "a.csv").write_text(HISTORY + "2025-03-01T11:00:00Z,9\n")
    notes = []
    rows = feeding.feed(virtual.device, deploy.running(virtual.device), [data], note=notes.append)
    assert [row["busy"][0] for row in rows] == [0, 1, 0, 1, 0, 1, -1]
    assert "are uneven" in notes[0] and "outside [0, 3000], which is a fault" in notes[1]
