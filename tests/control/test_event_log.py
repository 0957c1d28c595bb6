"""The event log, from the firmware under CPython to the text that `receptron log` prints."""

import csv
import time

import pytest
from littlefs import LittleFS, UserContext

from receptron import UserError, loads
from receptron.compiler import compile_plan, event_log, limits
from receptron.control import deploy, history, latches, lessons, settings
from receptron.devices.client import Device
from receptron.devices.simulated.virtual import VirtualBoard
from receptron.observe.log_text import as_csv, what_happened
from receptron_fw import log_file
from support import analog, cli, stop_and_restart, threshold

KEEP = "[log]\nkeep = true\n"


def started(store=None, text=None):
    board = VirtualBoard(store)
    board.device = Device(board)
    if text:
        deploy.push(loads(text), board.device)
    return board


def hold(board, code, frames):
    board.hardware.codes[0] = code
    board.run(frames)


def happened(board):
    return [what_happened(event) for event in history.fetch(board.device).events]


def test_each_change_has_its_time_its_cause_and_the_values():
    board = started(text=threshold(valid=[0, 4000], unit='"V"', output="latch = true"))
    for code, frames in ((0, 100), (2500, 1), (0, 249), (4050, 200), (0, 50)):
        hold(board, code, frames)
    latches.reset(board.device)
    found = history.fetch(board.device)
    assert [*map(what_happened, found.events)] == [
        "started: it was pushed",
        "out on: high",
        "x has a fault: it read 4050 V",
        "out off: held safe by x",
        "x is good again",
        "out on: its latch or a timer",
        "out off: its latch was reset",
    ]
    start, trip, fault = found.events[:3]
    assert (trip.values, fault.values) == ({"x": 2500}, {"x": None})
    assert [round(e.uptime_s - start.uptime_s, 6) for e in (trip, fault)] == [0.101, 0.351]
    assert abs(found.events[-1].time.timestamp() - time.time()) < 5
    assert found.is_exact and found.totals["out"] == (2, pytest.approx(0.3, abs=0.003))


def test_a_fault_that_no_output_depends_on_is_logged_too():
    board = started(text=analog(valid=[0, 4000]))
    hold(board, 0, 200)
    hold(board, 4090, 200)
    assert happened(board)[1:] == ["x has a fault: it read 4090"]


def test_settings_lessons_stops_and_restarts():
    text = analog() + "[settings]\nk = { default = 9, range = [0, 4000] }\n"
    text += "[receptrons]\nlow.boxes = [{ x = [-inf, 'k'] }]\n[outputs]\nout.when = 'low'\n"
    board = started(text=text + "[classifiers.c]\nclasses = ['a']\ninputs = ['x']")
    hold(board, 500, 5)
    settings.change(board.device, deploy.board_plan(board.device), "k", 600)
    lessons.teach(board.device, "a", 0.02)
    board.run(5)
    stop_and_restart(board)
    assert happened(board)[1:9] == [
        "k set to 600",
        "out on: low",
        "out off: held safe by a lesson",
        "out on: low",
        "stopped: by Ctrl-C, or by a program",
        "out off: that is its safe state",
        "started: it was restarted",
    ]


def test_chatter_keeps_its_first_and_latest_and_another_outputs_trip():
    text = (
        threshold()
        + "[receptrons.top]\nboxes = [{ x = [4000, inf] }]\n[outputs.trip]\nwhen = 'top'"
    )
    board = started(text=text)
    for number in range(5001):
        hold(board, 4090 if number == 3000 else 3000 * (number % 2 == 0), 1)
    found = history.fetch(board.device)
    lines = [*map(what_happened, found.events)]
    assert lines[:3] == ["started: it was pushed", "out on: high", "out off: `high` is false"]
    assert "trip on: top" in lines and lines[-1] == "out on: high" and len(lines) < 30
    skipped = sum(int(event.state) for event in found.events if event.kind == "skipped")
    assert skipped + len({e.uptime_s for e in found.events[1:]}) == 5001
    assert (found.totals["out"][0], found.totals["trip"][0]) == (2501, 1)


def test_a_full_log_says_how_many_it_has_lost():
    board = started(text=threshold(rate_hz=1) + "[log]\nentries = 4")
    for number in range(9):
        hold(board, 3000 * (number % 2 == 0), 2)
    assert happened(board)[:2] == ["6 skipped: older entries were overwritten", "out on: high"]


def test_a_kept_log_outlasts_power_cuts_and_other_configs(tmp_path):
    board = started(store := tmp_path / "board.dat", threshold(unit='"V"') + KEEP)
    hold(board, 3000, 1000)
    hold(board, 0, 300)
    hold(board := started(store), 3000, 300)  # no PC sees this run
    board = started(store, threshold(100, unit='"mA"') + KEEP)
    hold(board, 200, 300)
    found = history.fetch(started(store).device)
    assert [(what_happened(e), e.value_words, bool(e.time)) for e in found.events] == [
        ("started: it was pushed", {}, True),
        ("out on: high", {"x": "3000 V"}, True),
        ("out off: `high` is false", {"x": "0 V"}, True),
        ("started: the board was powered up or reset", {}, False),
        ("out on: high", {"x": "3000 V"}, False),
        ("started: the board was powered up or reset", {}, True),
        ("stopped", {}, True),
        ("started: it was pushed", {}, True),
        ("out on: high", {"x": "200 mA"}, True),
        ("started: the board was powered up or reset", {}, True),
    ]
    assert found.totals["out"][0] == 3
    rows = list(csv.DictReader(as_csv(found)))
    assert [(row["x (V)"], row["x (mA)"]) for row in rows[4:9:4]] == [("3000", ""), ("", "200")]


def test_a_kept_log_stays_within_its_size_and_its_rate_of_saves(tmp_path, monkeypatch):
    board = started(tmp_path / "board.dat", threshold(rate_hz=1) + KEEP)
    saves, append = [], board.hardware.append_saved
    monkeypatch.setattr(board.hardware, "append_saved", lambda *a: saves.append(append(*a)))
    for number in range(4500):
        hold(board, 3000 * (number % 2 == 0), 4)
    assert 300 < len(saves) <= log_file.SAVES_IN_HAND + 300
    assert sum(path.stat().st_size for path in tmp_path.glob("*log*")) < 2.5 * log_file.FILE_BYTES
    found = history.fetch(board.device)
    assert [event.kind for event in found.events].count("skipped") == 1
    assert found.totals["out"] == (2250, pytest.approx(9000, abs=2))


def test_saving_as_often_as_it_may_wears_no_block_out_in_ten_years():
    """littlefs with MicroPython's parameters, on a Pico W with 160 of its 212 blocks free."""
    erases = [0] * 212

    class Flash(UserContext):
        def erase(self, config, block):
            erases[block] += 1
            return super().erase(config, block)

    sizes = {"block_size": 4096, "block_count": 212, "prog_size": 256, "cache_size": 1024}
    disk = LittleFS(Flash(4096 * 212), block_cycles=100, read_size=32, **sizes)
    with disk.open("others", "wb") as file:
        file.write(bytes(4088 * 48))
    per_file = log_file.FILE_BYTES // 300
    for number in range(1, 1 + (count := 40_000)):
        with disk.open("receptron.log", "ab" if number % per_file != 1 else "wb") as file:
            file.write(bytes(300))
        if number % per_file == 0:
            disk.rename("receptron.log", "receptron.log-old")
    in_ten_years = max(erases) * 3650 * 86_400_000 / log_file.EARNING_MS / count
    print(f"{in_ten_years:,.0f} erases of the busiest block")
    assert in_ten_years < 100_000


def test_a_save_that_fails_is_reported_and_stops_nothing(tmp_path, monkeypatch):
    board = started(tmp_path / "board.dat", threshold() + KEEP)

    def full(*_):
        raise OSError(28)

    monkeypatch.setattr(board.hardware, "append_saved", full)
    hold(board, 3000, 600)
    found = history.fetch(board.device)
    assert "the flash may be full" in found.problem and board.hardware.pins[15] == 1
    assert what_happened(found.events[-1]) == "out on: high"


def test_with_no_entries_there_is_no_log():
    with pytest.raises(UserError, match="entries = 0"):
        history.fetch(started(text=threshold() + "[log]\nentries = 0").device)


def test_the_command(tmp_path):
    (path := tmp_path / "c.toml").write_text(threshold(0, unit='"=1+1"') + KEEP)
    assert "Log: kept in flash. During each save" in cli("check", path).stdout
    assert "has no log: " in cli("log", "--device", "virtual", status=2).stderr
    cli("push", path, "--device", "virtual")
    assert "started: the board was powered up" in cli("log", "--device", "virtual").stdout
    header = cli("log", "--csv", "--device", "virtual").stdout.splitlines()[0]
    assert header.startswith("time,uptime (s),event,name,state,cause")


def test_a_push_saves_all_that_is_waiting_and_other_outputs_totals(tmp_path):
    board = started(tmp_path / "board.dat", text := threshold(rate_hz=10) + KEEP)
    for number in range(151):
        hold(board, 3000 * (number % 2 == 0), 11)
    deploy.push(loads(text.replace("outputs.out", "outputs.other")), board.device)
    assert "out on: high|stopped|out off: that is its safe state|started" in "|".join(
        happened(board)
    )
    board.hardware.codes[0] = 0
    deploy.push(loads(text), board.device)
    assert history.fetch(board.device).totals["out"][0] == 76


def test_the_count_of_an_output_that_is_safe_when_on_agrees_with_its_lines():
    board = started(text=threshold(valid=[0, 4000], output="safe = 'on'"))
    for code in (0, 3000, 0, 4090, 0):
        hold(board, code, 200)
    stop_and_restart(board)
    assert happened(board)[2] == "out off: it is no longer held safe"
    lines = [line for line in happened(board) if line.startswith("out on")]
    assert len(lines) == history.fetch(board.device).totals["out"][0] == 4


def test_a_longest_time_is_never_taken_for_a_reset():
    board = started(text=threshold(output="latch = true\nmax_on_ms = 50"))
    hold(board, 3000, 10)
    hold(board, 0, 100)
    assert happened(board)[-1] == "out off: its latch was reset, or its max_on_ms ran out"


def test_a_save_waits_for_a_pulse_to_end(tmp_path, monkeypatch):
    board, levels = started(tmp_path / "board.dat", threshold(output="pulse_ms = 50") + KEEP), []
    hold(board, 0, 600)
    monkeypatch.setattr(
        board.hardware, "append_saved", lambda *_: levels.append(board.hardware.pins[15])
    )
    hold(board, 3000, 100)
    assert levels == [0]


def test_a_config_that_leaves_no_room_goes_without_a_log_unless_it_asks(monkeypatch):
    needed = compile_plan(loads(threshold() + "[log]\nentries = 0")).cost.needed_bytes
    for module in (event_log, limits):
        monkeypatch.setattr(module, "room_bytes", lambda _: needed)
    assert "Log: none" in limits.in_words(limits.checked(loads(threshold())))[-1]
    with pytest.raises(UserError, match="entries = 0"):
        limits.checked(loads(threshold() + KEEP))
