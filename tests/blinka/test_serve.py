"""The command, in real time: its link, and every way out."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from blinka.chips import World
from blinka.configs import TEACHABLE, relay
from blinka.rigs import simulated
from receptron import UserError, connect, loads, verify
from receptron.blinka import hardware, service
from receptron.blinka.descriptions import describe
from receptron.blinka.pacer import Clock
from receptron.cli.serve import serve
from receptron.control import deploy, feeding, lessons
from receptron.resources import home
from support import ROOT, cli

PI = ("--board", "raspberry_pi", "--converter", "mcp3008")


@pytest.fixture
def world():
    world = World(Clock())
    world.volts[0] = 3
    with simulated("raspberry_pi", world):
        yield world


def run_until_the_relay_is_on(world, tmp_path, action, announce=print):
    """Then calls `action`. Returns what was said."""
    said = []
    world.on_change = lambda name, level: level == 0 and action()
    plan, board = loads(relay("active_low = true", 20)), describe("raspberry_pi", "mcp3008")
    service.serve(plan, board, tmp_path / "pi.dat", announce, said.append)
    return said


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGTSTP"])
def test_a_signal_makes_the_outputs_safe(world, tmp_path, name):
    number = signal.Signals[name]
    before = signal.signal(number, lambda *_: pytest.fail("the signal was not caught"))
    try:
        said = run_until_the_relay_is_on(world, tmp_path, lambda: signal.raise_signal(number))
    finally:
        signal.signal(number, before)
    assert world.levels("D15") == [1, 0, 1]
    assert said[1].splitlines() == [
        "  pin 26 is the converter's channel 0: analog input",
        "  pin 15 is D15: output, safe when high",
    ]
    assert said[-1].endswith("The outputs are safe")
    assert not (tmp_path / "pi.port").is_symlink()


def test_any_exception_makes_the_outputs_safe(world, tmp_path, monkeypatch):
    def spoil():
        monkeypatch.setattr(hardware.BlinkaHardware, "elapsed_ms", lambda _: 1 // 0)

    with pytest.raises(ZeroDivisionError):
        run_until_the_relay_is_on(world, tmp_path, spoil)
    assert world.levels("D15") == [1, 0, 1]


def test_the_watchdog_thread_acts_while_the_bus_hangs(world, tmp_path, monkeypatch):
    safe = threading.Event()

    def hang():
        monkeypatch.setattr(hardware, "STALL_NS", 0)
        world.on_change = lambda name, level: safe.set()
        safe.wait(30)
        seen.append(world.level("D15"))
        signal.raise_signal(signal.SIGTERM)

    seen = []
    run_until_the_relay_is_on(world, tmp_path, lambda: setattr(world, "on_conversion", hang))
    assert seen == [1]


def test_an_output_that_will_not_go_safe_is_an_error(world, tmp_path):
    def jam():
        world.busy.add("D15")
        signal.raise_signal(signal.SIGTERM)

    with pytest.raises(UserError, match="D15 COULD NOT BE MADE SAFE"):
        run_until_the_relay_is_on(world, tmp_path, jam)


def test_a_second_serve_is_refused(world, tmp_path):
    def second(port):
        with pytest.raises(UserError, match="another `receptron serve` has this board"):
            run_until_the_relay_is_on(world, tmp_path, None)
        signal.raise_signal(signal.SIGTERM)

    run_until_the_relay_is_on(world, tmp_path, None, second)
    assert world.levels("D15") == [1]


def test_nothing_is_guessed():
    with pytest.raises(UserError, match="add --board with a file or one of: mcp2221, raspberry_pi"):
        serve()
    with pytest.raises(UserError, match="has not run a config yet"):
        serve(board="mcp2221")


@contextmanager
def serving(*arguments):
    """A process, whose output starts with pin 15's safe level and then the port."""
    command = [sys.executable, "-m", "blinka.serve_simulated", *map(str, arguments), *PI]
    paths = filter(None, [os.environ.get("PYTHONPATH"), str(ROOT / "tests")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "D15 0\n"
            process.port = process.stdout.readline().strip()
            yield process
        finally:
            process.kill()


def test_the_usual_commands_work_and_a_lesson_outlives_the_process(tmp_path):
    config, rows = tmp_path / "level.toml", tmp_path / "rows.csv"
    config.write_text(
        TEACHABLE + "[inputs.fed]\nrange = [0, 10]\n[receptrons.big]\nboxes = [{ fed = [5, 10] }]\n"
    )
    rows.write_text("fed\n1\n7\n2\n")
    with serving(config) as process:
        with connect(process.port) as device:
            low, high = lessons.teach(device, "high", 0.6).windows["x"]
            assert (low, high) == (pytest.approx(2.493, abs=0.004), pytest.approx(2.507, abs=0.004))
            assert process.stdout.readline() == "D15 1\n"
            program = deploy.running(device)
            assert [row["big"][0] for row in feeding.feed(device, program, [rows])] == [0, 1, 0]
            samples = next(s for s in device.stream(program, ["x"], 1) if len(s.frame_numbers))
            assert samples.trace["x"][0] == 3102
            assert verify(program.plan, device).difference is None
        status = cli("status", "--device", home() / "blinka" / "raspberry_pi.port").stdout
        assert "(Raspberry Pi with MCP3008)" in status
        assert "taught: level.high" in status
        process.terminate()
        assert (process.stdout.read(), process.wait()) == ("D15 0\n", 0)
    with serving() as process:
        assert process.stdout.readline() == "D15 1\n"
