"""A running board: pushes, feeding, latches, streams, and users' own programs."""

import itertools
import zlib
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest

from receptron import ConfigError, DeviceError, loads, pull, verify
from receptron.compiler import compile_plan
from receptron.compiler.stored import Stored
from receptron.control import deploy, feeding, latches, lessons
from receptron.control.status import survey
from receptron.devices.client import Device
from receptron.devices.link import Refusal
from receptron.devices.simulated.virtual import VirtualBoard, VirtualHardware
from receptron_fw.background import Classifier
from receptron_fw.program import Refused
from receptron_fw.server import Server
from support import push, stop_and_restart, stored, threshold

FED = """
[inputs.t]
range = [0, 100]
stale_ms = 50
[receptrons.cold]
boxes = [{ t = [-inf, 20] }]
[outputs.heater]
pin = 15
when = "cold"
[outputs.fan]
pin = 14
when = "not cold"
active_low = true
"""
LATCH = threshold(output="latch = true")


def settle(board, code):
    board.hardware.codes[0] = code
    board.run(2)
    return board.hardware.pins[15]


def test_pull_returns_the_text_byte_for_byte(virtual):
    text = "\ufeff# größe \t\r\n" + threshold().replace("\n", "  # why\r\n").rstrip()
    deploy.push(loads(text), virtual.device)
    assert pull(virtual.device) == text


def test_an_unchanged_push_disturbs_nothing(virtual):
    deploy.push(loads(LATCH), virtual.device)
    settle(virtual, 3000)
    engine = virtual.hardware.engine
    assert not deploy.push(loads(LATCH), virtual.device).changed
    assert virtual.hardware.engine is engine
    assert virtual.hardware.pins == {15: 1}


def test_what_clears_a_latch(virtual):
    push(virtual, LATCH)
    assert [settle(virtual, code) for code in (0, 3000, 0)] == [0, 1, 1]
    push(virtual, LATCH + "# only a comment is new")
    stop_and_restart(virtual)
    assert settle(virtual, 0) == 1
    virtual.device.request("reset")
    assert [settle(virtual, code) for code in (0, 3000, 0)] == [0, 1, 1]
    push(virtual, threshold(2001, output="latch = true"))
    assert settle(virtual, 0) == 0


def test_a_pin_that_a_new_config_drops_stays_safe(virtual):
    push(virtual, threshold(output="active_low = true"))
    assert settle(virtual, 3000) == 0
    push(virtual, threshold(pin=14))
    assert settle(virtual, 3000) == 1


def test_a_failed_save_leaves_the_old_config_running(virtual, monkeypatch):
    push(virtual, threshold(1000))

    def full(file):
        raise OSError(28)

    monkeypatch.setattr(virtual.hardware, "write_store", full)
    with pytest.raises(ConfigError, match=r"flash may be full.*keeps its old config"):
        deploy.push(loads(threshold(3000)), virtual.device)
    assert settle(virtual, 2000) == 1


def test_a_push_mends_a_store_damaged_since_boot(virtual):
    push(virtual, LATCH)
    virtual.hardware.write_store(stored(LATCH)[:-5] + b"xxxxx")
    assert pull(virtual.device) == LATCH
    assert deploy.push(loads(LATCH), virtual.device).changed
    assert virtual.device.stored().file == stored(LATCH)


def test_a_replay_leaves_the_store_and_the_pins_alone(virtual, monkeypatch):
    push(virtual, threshold())
    settle(virtual, 3000)
    monkeypatch.setattr(virtual.hardware, "drive", None)
    monkeypatch.setattr(virtual.hardware, "write_store", None)
    assert verify(loads(FED), virtual.device)
    assert settle(virtual, 3000) == 1


def test_fed_pins_are_safe_before_between_and_after(virtual, tmp_path):
    program, pins = push(virtual, FED), virtual.hardware.pins
    virtual.run(5)
    assert pins == {15: 0, 14: 1}
    (tmp_path / "t.csv").write_text("T (°C)\n10\n30\n500\nunavailable\n10\n10\n", "utf-8")
    rows = feeding.feed(virtual.device, program, [tmp_path / "t.csv"])
    seen = [(int(row["cold"][0]), pins[15], pins[14]) for row in itertools.islice(rows, 5)]
    assert seen == [(1, 1, 1), (0, 0, 0), (-1, 0, 1), (-1, 0, 1), (1, 1, 1)]
    virtual.run(49)
    assert pins[15] == 1
    virtual.run(1)  # the stream has stalled
    assert pins[15] == 0
    assert survey(virtual.device)["held_safe"] == {"heater": ["t"], "fan": ["t"]}
    next(rows)
    assert pins[15] == 1
    assert not list(rows)
    assert pins == {15: 0, 14: 1}


def test_feeding_stops_when_the_config_changes(virtual):
    program = push(virtual, FED)
    push(virtual, FED.replace("[0, 100]", "[0, 50]"))
    with pytest.raises(DeviceError, match="config has changed"):
        virtual.device.feed(program, [0], [])
    assert virtual.hardware.pins[15] == 0


def test_a_stream_numbers_its_samples_and_shows_what_it_dropped(virtual):
    program = push(virtual, threshold())
    stream = virtual.device.stream(program, ["x"], 10)
    numbers = next(stream).frame_numbers.tolist()
    virtual.hardware.advance(10_000)  # while the foreground gets no turn
    while not numbers or numbers[-1] < 10_100:
        numbers += next(stream).frame_numbers.tolist()
    steps = {b - a for a, b in itertools.pairwise(numbers)}
    assert min(steps) == 10 and len(steps) == 2 and max(steps) > 4000


def test_totals_outlast_the_interrupts_counters(virtual):
    push(virtual, threshold())
    for _ in range(9):
        virtual.hardware.frame_count += 1 << 28
        virtual.run(10)
    assert virtual.device.status()["frames"] == (9 << 28) + 90


def test_when_sampling_fails_status_says_why(virtual):
    push(virtual, threshold())
    settle(virtual, 3000)
    virtual.hardware.fail("overload")
    assert (virtual.device.status()["problem"], virtual.hardware.pins) == ("overload", {15: 0})


class NoTimer(nullcontext):
    def stop(self):
        pass


def test_a_users_own_program():
    hardware = VirtualHardware()
    with pytest.raises(Refused, match="no config is stored"):
        Classifier(Server(hardware, False), NoTimer())
    hardware.write_store(stored(FED))
    with Classifier(Server(hardware, False), NoTimer()) as classifier:
        assert classifier.decisions() == {"cold": None, "heater": False, "fan": False}
        classifier.feed(t=12.5)
        classifier.wait()
        assert classifier.decisions() == {"cold": True, "heater": True, "fan": False}
        assert classifier.values() == {"t": pytest.approx(12.5, abs=0.02)}
        with pytest.raises(Refused, match="'u' is not an input"):
            classifier.feed(u=1)
        for wrong in (None, 100.1, float("nan")):
            classifier.feed(t=wrong)
            classifier.wait()
            assert classifier.values() == {"t": None}
        classifier.feed(t=0)
        classifier.wait()
        assert hardware.pins[15] == 1
    assert hardware.pins == {15: 0, 14: 1}


def test_a_host_watches_a_program_that_another_release_compiled(virtual):
    plan = loads(LATCH)
    other = compile_plan(plan, any_input_can_fault=True)
    assert other.checksum != compile_plan(plan).checksum
    virtual.device.install(other.file())
    settle(virtual, 3000)
    facts = survey(virtual.device)
    assert (facts["inputs"], facts["outputs"], facts["latched"]) == (
        {"x": 3000},
        {"out": 1},
        ["out"],
    )

    # Unless its codes mean something else, since feeding it would then drive the wrong pins.
    virtual.device.install(replace(other, plan=loads(LATCH.replace("4095", "4000"))).file())
    with pytest.raises(DeviceError, match="built by another release"):
        deploy.running(virtual.device)


def test_errors_carry_codes(virtual):
    def code(action, *arguments):
        with pytest.raises(Refusal) as refusal:
            action(*arguments)
        assert "[" not in str(refusal.value)
        return refusal.value.code

    device = virtual.device
    assert code(deploy.running, device) == "no-config"
    assert code(device.install, stored(LATCH)[:-1]) == "damaged"
    assert code(device.install, stored(threshold(rate_hz=500_000))) == "too-slow"
    assert code(device.request, "commit") == "interrupted"
    push(virtual, LATCH)
    settle(virtual, 3000)
    assert code(device.request, "reset") == "latched"


def test_a_push_compiles_once(virtual, monkeypatch):
    text = threshold() + "[classifiers.c]\nclasses = ['a']\n"
    push(virtual, text)
    lessons.teach(virtual.device, "a", 0.01)
    compiled = []
    monkeypatch.setattr(
        deploy, "compile_plan", lambda plan: compiled.append(1) or compile_plan(plan)
    )
    assert deploy.push(loads(text + "# more"), virtual.device).taught_count == len(compiled) == 1


def test_a_latch_is_not_reset_while_its_on_delay_runs(virtual):
    push(virtual, threshold(output="latch = true\non_delay_ms = 30"))
    settle(virtual, 3000)
    virtual.run(30)
    stop_and_restart(virtual)
    assert "cause is still there" in latches.reset(virtual.device)[1][0]
    assert virtual.hardware.pins[15] == 1


def test_an_off_delay_still_hides_a_dip_just_after_a_restart(virtual):
    push(virtual, threshold(output="pulse_ms = 3\non_delay_ms = 10\noff_delay_ms = 50"))
    assert sum(settle(virtual, 3000) for _ in range(20))
    stop_and_restart(virtual)
    assert not sum(settle(virtual, code) for code in [3000, 0, *[3000] * 20])
    assert sum(settle(virtual, code) for code in [0] * 30 + [3000] * 10)


def test_format_1_keeps_opening(tmp_path):
    """A file as a board stored it. Its program is only a cache, which `flash` rebuilds."""
    old = Stored(Path(__file__).with_name("format_1.dat").read_bytes())
    assert zlib.crc32(old.text.encode()) == 0x973E6EF1
    assert old.taught == [("colour", "red", {"x": (992, 1008), "y": (2992, 3008)})]
    (tmp_path / "store").write_bytes(compile_plan(deploy.stored_plan(old)).file(old.taught))
    board = VirtualBoard(tmp_path / "store")
    board.hardware.codes.update({0: 1000, 1: 3000})
    assert survey(Device(board))["units"] == {"colour": "red"}
