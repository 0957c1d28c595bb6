import signal
import subprocess
import sys

import numpy as np
import pytest

from receptron import DeviceError, UserError, load, loads, push
from receptron.observe.following import Follower
from receptron.observe.record import RowTally, record, recorded_columns
from receptron.observe.rows import RecordingFile
from receptron.readings import load_labelled
from support import EXAMPLES, RECEPTRON


@pytest.fixture
def path(tmp_path):
    return tmp_path / "recording.csv"


def take(cable, path, seconds, label="warm", mode="new", at=None, on_note=None, **options):
    """`at` has something to do to the rig after so many rows. Returns the notes."""
    follower = Follower(cable.connect, recorded_columns, duration_s=seconds, **options)
    tally, notes, at = RowTally(), [], dict(at or {})

    def note(text):
        notes.append(text)
        if on_note:
            on_note()

    def progress():
        at.pop(tally.rows, lambda: None)()

    record(follower, RecordingFile(path, mode), label, tally, note, progress)
    return notes


def lines(path):
    return path.read_text("utf-8").splitlines()


def test_rows_have_the_time_the_inputs_and_the_label(cable, path):
    cable.board.run(10)
    assert take(cable, path, 0.03, at={2: lambda: cable.set(0)}) == []
    assert lines(path) == [
        "time (s),temp,mean,label",
        "0.000,40,40,warm",
        "0.010,40,40,warm",
        "0.020,,,warm",
    ]


def test_a_virtual_board_that_outruns_the_clock_keeps_its_stream(cable, path):
    take(cable, path, 12, every_frames=10)
    assert len(lines(path)) == 121
    assert lines(path)[-1] == "11.900,40,40,warm"


def test_a_second_class_is_appended_and_read_back(cable, path):
    take(cable, path, 0.1)
    path.write_bytes(path.read_bytes().rstrip())
    cable.set(10)
    take(cable, path, 0.05, "cold, very", "append")
    assert lines(path)[11] == "# gap: a new recording starts here"
    assert lines(path)[12].startswith("0.100,10,")
    data = load_labelled([path], None)
    assert (data.names, data.period_s) == (("temp", "mean"), 0.01)
    assert data.labels.tolist() == ["warm"] * 10 + ["cold, very"] * 5
    assert data.values[:, 0].tolist() == [40] * 10 + [10] * 5


def test_a_file_is_never_lost_unasked(cable, path):
    path.write_text("a,b\n1,2\n")
    with pytest.raises(UserError, match="exists; add --append"):
        take(cable, path, 1)
    with pytest.raises(UserError, match="it starts with `a,b`"):
        take(cable, path, 1, mode="append")
    cable.plugged = False
    with pytest.raises(DeviceError):
        take(cable, path, 1, mode="replace")
    assert lines(path) == ["a,b", "1,2"]


def test_dropped_samples_are_marked_and_keep_their_time(cable, path):
    take(cable, path, 0.07, at={2: lambda: setattr(cable, "reads_to_lose", 3)})
    times = [line.partition(",")[0] for line in lines(path)[1:]]
    assert times == ["0.000", "0.010", "# gap: the link dropped 3 rows", "0.050", "0.060"]


def test_frames_that_the_board_misses_are_marked(cable, path):
    cable.board.hardware.lost_count = 100  # from before the recording
    take(cable, path, 0.08, at={2: lambda: setattr(cable.board.hardware, "lost_count", 104)})
    times = [line.partition(",")[0] for line in lines(path)[1:]]
    assert times == ["0.000", "0.010", "# gap: the board missed 4 frames", "0.060", "0.070"]


def test_it_goes_on_after_an_unplug(cable, path):
    notes = take(
        cable,
        path,
        0.06,
        at={3: lambda: setattr(cable, "plugged", False)},
        on_note=lambda: setattr(cable, "plugged", True),
        wait_s=60,
    )
    assert notes == ["waiting up to 60 s for the board: the rig has gone"]
    assert lines(path)[4].startswith("# gap: the board stopped or was away")
    times = np.loadtxt(path, delimiter=",", skiprows=1, usecols=0)
    assert len(times) == 6 and (np.diff(times) > 0).all()


def test_a_board_that_stays_away_leaves_every_row(cable, path):
    with pytest.raises(DeviceError, match="has gone"):
        take(cable, path, 1, at={3: lambda: setattr(cable, "plugged", False)}, wait_s=0)
    assert len(lines(path)) == 4


def test_a_push_is_a_gap_unless_it_changes_the_inputs(cable, rig, path):
    at = {
        2: lambda: cable.push(rig.replace("-inf, 20", "-inf, 25")),
        4: lambda: cable.push(rig.replace("inputs.mean", "inputs.other")),
    }
    with pytest.raises(UserError, match="new config has other inputs"):
        take(cable, path, 1, at=at)
    assert [line[0] for line in lines(path)] == [*"t00#00"]


def test_above_the_links_speed_it_takes_every_nth_frame(cable, path):
    cable.push((EXAMPLES / "cube.toml").read_text().replace("= 1000", "= 10000"))
    assert take(cable, path, 0.02) == [
        "10,000 frames a second is more than the link carries, so 1 frame in 4 is taken: "
        "2,500 rows a second. That spoils a waveform; for every sample, record to a .wav file"
    ]
    assert len(lines(path)) == 51
    assert load_labelled([path], None).period_s == 0.0004


def test_mistakes_name_their_fixes(command):
    for arguments, message in (
        ((), "push one that lists them"),
        (("--label", "unknown"), "missing label"),
        (("--seconds", "0"), "must be above 0"),
        (("--append", "--force"), "choose one"),
        (("-o", "nowhere/a.csv"), "there is no folder"),
    ):
        with pytest.raises(UserError, match=message):
            command("record", "-d", "virtual", *arguments)


@pytest.mark.skipif(sys.platform == "win32", reason="a process cannot be sent SIGINT there")
def test_ctrl_c_leaves_whole_rows_that_run_reads(command, path):
    command("push", EXAMPLES / "cube.toml", "-d", "virtual")
    arguments = [*RECEPTRON, "record", "-d", "virtual", "-o", path, "--label", "idle"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "Recording; Ctrl-C ends\n"
        process.send_signal(signal.SIGINT)
        summary = process.stderr.read()
    count = len(lines(path)) - 1
    assert process.returncode == 0
    assert f"Recorded {count:,} rows of idle" in summary
    assert command("run", EXAMPLES / "cube.toml", path).out == "cube,led\n" + "0,0\n" * count


def test_an_emulated_pico_gives_every_frame(pico, path):
    from receptron.explain.explanation import explain
    from receptron.explain.moment import from_board

    text = load(EXAMPLES / "cube.toml").config.text + "on_delay_ms = 60000\n"
    pico.codes[:3] = [1024, 614, 2048]
    push(loads(text), pico.device, discard_taught=True)

    class Shared:
        """The other tests still need it open."""

        def __getattr__(self, name):
            return (lambda: None) if name == "close" else getattr(pico.device, name)

    follower = Follower(Shared, recorded_columns, duration_s=0.05)
    record(follower, RecordingFile(path, "new"), None, RowTally())
    assert lines(path) == ["time (s),x,y,z", *(f"{n / 1000:.3f},5,3,10" for n in range(50))]
    assert list(explain(from_board(pico.device)))[-2:] == [
        "  led is off (GPIO 15 low): `cube` is true",
        "    its 60000 ms on-delay is running",
    ]


def test_two_recorded_classes_fit_a_classifier(cable, path, command, rig, tmp_path):
    for label, temp in (("cool", 15), ("warm", 45)):
        wobble = {row: lambda t=temp + row % 5: cable.set(t) for row in range(60)}
        cable.set(temp)
        cable.board.run(10)
        take(cable, path, 0.6, label, "append", at=wobble)
    (tmp_path / "rig.toml").write_text(rig, "utf-8")
    command("fit", path, "--config", "rig.toml", "--rules", "-o", "fitted.toml")
    assert "label is warm: rule" in command("explain", "fitted.toml", "temp=47").out
