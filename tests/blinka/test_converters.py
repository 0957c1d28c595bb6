"""The same volts through each of Adafruit's drivers, and what each does when its chip fails."""

import numpy as np
import pytest

from blinka.configs import relay
from blinka.rigs import WIRINGS
from receptron import UserError
from receptron.control import deploy

THREE = "rate_hz = 50\n" + "".join(f"[inputs.p{pin}]\npin = {pin}\n" for pin in (28, 26, 27))
THREE += "[receptrons.r]\nboxes = [{ p26 = [1, 2] }]\n"
WORST_CODES = {"mcp3008": 4, "ads1115": 1, "mcp2221": 4}


def codes(board):
    board.run(45)
    trace = board.device.peek(board.program, ["p26", "p27", "p28"])
    return [int(column[0]) for column in trace.values()]


def three_inputs(board, **changes):
    board.start(THREE, **changes)
    board.program = deploy.running(board.device)
    return board


@pytest.mark.parametrize("kind", WIRINGS)
def test_a_code_means_the_same_volts_as_on_a_pico(rig, kind):
    board = three_inputs(rig(kind))
    for volts in np.linspace(0, 3.3, 53):
        applied = np.array([volts, 3.3 - volts, volts / 2])
        board.world.volts.update(enumerate(applied))
        assert np.abs(codes(board) - np.round(applied / 3.3 * 4095)).max() <= WORST_CODES[kind]


@pytest.mark.parametrize("kind", WIRINGS)
def test_volts_beyond_the_rails_saturate(rig, kind):
    board = three_inputs(rig(kind))
    board.world.volts.update({0: -0.2, 1: 3.3, 2: 3.9})
    assert codes(board) == [0, 4095, 4095]


def test_an_mcp3008_with_its_own_reference_channels_and_chip_select(rig):
    board = rig("mcp3008")
    board.chip.reference_volts, board.chip.select_pin = 5, "D5"
    changes = {"full_scale_volts": 5, "chip_select": "D5", "channels": {"26": 7, "27": 4, "28": 0}}
    three_inputs(board, converter=board.board.converter.model_copy(update=changes))
    board.world.volts.update({7: 1.65, 4: 0.825, 0: 4.5})
    assert codes(board) == [pytest.approx(2048, abs=6), pytest.approx(1024, abs=6), 4095]


def test_slow_frames_average_out_mains_hum(rig):
    board = rig("mcp3008").start(relay(rate_hz=10))
    # One reading a frame would catch the same crest each time, and see 2.5 V.
    origin_s = board.now_ms / 1000
    board.world.volts[0] = lambda time_s: 1.5 + np.cos(2 * np.pi * 50 * (time_s - origin_s))
    board.run(500)
    code = board.device.peek(deploy.running(board.device), ["x"])["x"][0]
    assert code == pytest.approx(1.5 / 3.3 * 4095, abs=4)
    assert board.world.levels("D15") == [0]


@pytest.mark.parametrize(
    ("kind", "fault", "cause"),
    [
        ("mcp3008", {"attached": False}, "the MCP3008 does not answer"),
        ("ads1115", {"attached": False}, "[Errno 121] Remote I/O error"),
        ("ads1115", {"hung": True}, "the ADS1115 does not finish its conversion"),
    ],
)
def test_a_bus_error_makes_the_outputs_safe_until_a_restart(rig, kind, fault, cause):
    board = rig(kind).start(relay("active_low = true"))
    board.world.volts[0] = 3
    board.run(100)
    vars(board.chip).update(fault)
    board.run(100)
    problem = f"bus error ({cause}); check the wires and the power"
    assert board.device.status()["problem"] == problem
    assert board.said == [f"Stopped: {problem}. The outputs are safe; `receptron restart` resumes"]
    vars(board.chip).update(attached=True, hung=False)
    board.run(1000)
    assert board.world.levels("D15") == [1, 0, 1]
    assert board.device.request("restart")["problem"] == ""
    board.run(100)
    assert board.world.levels("D15") == [1, 0, 1, 0]


def test_retrying_resumes_by_itself_and_keeps_latches(rig):
    board = rig("ads1115").start(relay("latch = true"))
    board.world.volts[0] = 3
    board.run(100)
    board.world.volts[0], board.chip.attached = 0, False
    board.run(1500, retry_s=0.5)
    assert board.world.levels("D15") == [0, 1, 0]
    board.chip.attached = True
    board.run(700, retry_s=0.5)
    assert board.world.levels("D15") == [0, 1, 0, 1]
    assert [line.split()[0] for line in board.said] == ["Stopped:", "Running"]


def test_an_ads1115_that_resets_is_not_read_as_zero_volts(rig):
    board = rig("ads1115").start(relay())
    board.world.on_conversion = board.chip.reset
    board.run(50)
    assert "the ADS1115 has lost its settings" in board.device.status()["problem"]


def test_an_unplugged_mcp2221_is_not_reported_as_safe(rig):
    board = rig("mcp2221").start(relay())
    board.world.volts[0] = 3
    board.run(100)
    board.chip.attached = False
    board.run(100)
    assert "G0 COULD NOT BE MADE SAFE" in board.said[0]


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("ads1115", r"No I2C device at address: 0x48\); check its wires and `address`"),
        ("mcp3008", r"the MCP3008 does not answer\); check the converter's wires and power$"),
    ],
)
def test_outputs_are_safe_even_if_the_converter_is_missing(rig, kind, message):
    board = rig(kind)
    board.chip.attached = False
    with pytest.raises(UserError, match=message):
        board.start(relay("active_low = true"))
    assert board.world.levels("D15") == [1]
