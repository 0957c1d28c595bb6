"""Frames by the clock, on a simulated one."""

import re

import numpy as np
import pytest

from blinka.configs import relay
from blinka.rigs import WIRINGS
from receptron import ConfigError, loads
from receptron.compiler import compile_plan
from receptron.control import deploy
from receptron_fw.replay import Replay


def test_frames_do_not_drift(rig):
    board = rig("ads1115").start(relay(rate_hz=300))
    board.run(3001)
    status = board.device.status()
    assert (status["frames"], status["lost"]) == (900, 0)


@pytest.mark.parametrize("pause_ms", [0, 305])
def test_a_delay_keeps_its_length_and_missed_frames_are_counted(rig, pause_ms):
    board = rig("mcp3008").start(relay("on_delay_ms = 500", rate_hz=1000))
    board.world.volts[0], began_ms = 3, board.now_ms
    board.run(100)
    board.pause(pause_ms)
    board.run(500)
    assert board.world.changes["D15"][1] == (pytest.approx(began_ms + 501, abs=0.2), 1)
    assert board.device.status()["lost"] == max(0, pause_ms - 1)


def test_missed_frames_are_not_streamed_as_readings(rig):
    board = rig("mcp3008").start(relay(rate_hz=100))
    numbers = []
    for samples in board.device.stream(deploy.running(board.device), ["x"], 1):
        numbers += samples.frame_numbers.tolist()
        if len(numbers) == 3 and not samples.lost_frames:
            board.pause(210)
        if len(numbers) >= 6:
            break
    status = board.device.status()
    assert (numbers, samples.lost_frames) == ([0, 1, 2, 3, 4, 5], 20)
    assert (status["frames"], status["lost"]) == (6, 20)


def test_a_spike_after_a_pause_does_not_count_for_the_whole_pause(rig):
    board = rig("mcp3008").start(relay("on_delay_ms = 100"))
    board.run(100)
    board.pause(500)
    board.world.volts[0] = 3
    board.run(40)
    board.world.volts[0] = 0
    board.run(200)
    assert board.world.levels("D15") == [0]


def test_overdue_changes_do_not_chatter_a_relay(rig):
    board = rig("mcp3008").start(relay("on_delay_ms = 100\npulse_ms = 100"))
    board.world.volts[0] = 3
    board.run(50)
    board.pause(500)
    board.run(100)
    assert board.world.levels("D15") == [0]


def test_the_watchdog_goes_safe_during_a_hung_reading(rig):
    board = rig("mcp3008").start(relay())
    board.world.volts[0] = 3
    board.run(50)
    seen = []

    def hang():
        for pause_ms in (1900, 200):
            board.pause(pause_ms)
            board.service.hardware.watch()
            seen.append(board.world.level("D15"))

    board.world.on_conversion = hang
    board.run(3000)
    assert (seen, board.world.levels("D15")) == ([1, 0], [0, 1, 0])
    assert board.device.status()["problem"].startswith("sampling stalled for over 2 s")


def test_missing_most_frames_is_an_overload(rig):
    board = rig("mcp3008").start(relay())
    board.world.volts[0] = 3
    board.world.on_conversion = lambda: board.pause(70)
    board.run(6000)
    assert board.device.status()["problem"] == "overload: most frames were missed; lower rate_hz"
    assert board.world.levels("D15") == [0, 1, 0]


@pytest.mark.parametrize("kind", WIRINGS)
def test_the_advised_rate_works(rig, kind):
    board = rig(kind)
    with pytest.raises(ConfigError, match=r"rate_hz: too slow: .* would work$") as refusal:
        board.start(relay(rate_hz='"max"'))
    rate_hz = int(re.search(r"rate_hz = (\d+) would", str(refusal.value))[1])
    assert rate_hz == {"mcp3008": 4100, "ads1115": 260, "mcp2221": 280}[kind]
    board.start(relay(rate_hz=rate_hz)).run(200)
    status = board.device.status()
    assert (status["frames"], status["lost"]) == (pytest.approx(rate_hz / 5, abs=1), 0)


def test_live_frames_go_on_during_a_replay(rig, monkeypatch):
    board = rig("mcp3008").start(relay(rate_hz=100))
    program, burst = compile_plan(loads(relay(rate_hz=100))), Replay.burst

    def slow_burst(replay):
        board.world.spend(3_200_000)
        burst(replay)

    monkeypatch.setattr(Replay, "burst", slow_burst)
    began_ms = board.now_ms
    with board.device.replay(program, ["relay"]) as replay:
        trace = replay.run(np.full((2000, 1), 4000, np.uint16))
    assert board.now_ms - began_ms >= 200
    status = board.device.status()
    assert (trace["relay"].sum(), status["frames"], status["lost"]) == (2000, 20, 0)
    assert board.world.levels("D15") == [0]
