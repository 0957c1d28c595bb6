"""Which pin is driven, and that it is never at a wrong level, however briefly."""

from importlib import import_module

import pytest

from blinka.configs import TEACHABLE, relay
from receptron import ConfigError, DeviceError, loads
from receptron.blinka import pins
from receptron.control import deploy

SECOND = '[outputs.other]\npin = {}\nwhen = "{}"\n'
SWITCH = '[inputs.door]\nkind = "digital"\npin = {}\npull = "up"\n'


def test_digitalio_alone_would_click_an_active_low_relay(rig):
    board = rig("mcp3008")
    import_module("digitalio").DigitalInOut(import_module("board").D15).switch_to_output(True)
    assert board.world.levels("D15") == [0, 1]


@pytest.mark.parametrize(
    ("output", "safe"),
    [("", 0), ("active_low = true", 1), ('safe = "on"', 1), ('safe = "on"\nactive_low = true', 0)],
)
def test_an_output_starts_at_its_safe_level_and_no_other_pin_is_touched(rig, output, safe):
    board = rig("mcp3008").start(relay(output))
    assert {name: board.world.levels(name) for name in board.world.changes} == {"D15": [safe]}


def test_an_mcp2221_refuses_a_safe_high_before_blinka_can_pulse_it(rig):
    board = rig("mcp2221")
    with pytest.raises(ConfigError, match=r"G0 is safe when high.*accept_low_at_start = true"):
        board.start(relay("active_low = true"))
    assert not board.world.changes
    board.start(relay("active_low = true"), accept_low_at_start=True)
    assert board.world.levels("G0") == [0, None, 1]  # Blinka's pulse, and none of ours
    assert board.chip.resets == 0


def test_an_unknown_back_end_refuses_a_safe_high(rig, monkeypatch):
    monkeypatch.setattr(pins, "_back_end", lambda pin: "")
    board = rig("mcp3008")
    with pytest.raises(DeviceError, match="D15 is safe when high"):
        board.start(relay("active_low = true"))
    assert not board.world.changes


def test_one_output_is_off_before_the_other_is_on(rig):
    board = rig("mcp3008").start(relay(more=SECOND.format(16, "not high")))
    order = []
    board.run(50)
    board.world.on_change = lambda *change: order.append(change)
    for volts in (3, 0):
        board.world.volts[0] = volts
        board.run(50)
    assert order == [("D16", 0), ("D15", 1), ("D15", 0), ("D16", 1)]


def test_a_busy_pin_is_named_and_the_others_are_made_safe(rig):
    board = rig("mcp3008")
    board.world.busy.add("D15")
    with pytest.raises(DeviceError, match=r"D15 cannot be driven .*close whatever else uses it"):
        board.start(relay(more=SECOND.format(16, "high") + "active_low = true"))
    assert board.world.levels("D16") == [1]


def test_a_failed_write_makes_the_rest_safe_and_is_tried_again(rig):
    board = rig("mcp3008").start(relay(more=SECOND.format(16, "high or not high")))
    board.world.volts[0] = 3
    board.run(50)
    board.world.busy.add("D15")
    board.world.volts[0] = 0
    board.run(50)
    assert (board.world.level("D15"), board.world.level("D16")) == (1, 0)
    assert "D15 COULD NOT BE MADE SAFE" in board.said[-1]
    board.world.busy.clear()
    board.run(20)
    assert board.world.level("D15") == 0
    assert "The outputs are safe" in board.said[-1]


def test_a_digital_input_follows_its_pull_and_needs_no_converter(rig):
    text = "rate_hz = 100\n" + SWITCH.format(26) + SECOND.format('"LED"', "not door")
    board = rig("mcp3008").start(text, converter=None)
    board.run(30)
    board.world.applied["D26"] = 0
    board.run(30)
    assert board.world.levels("D25") == [0, 1]


def test_an_mcp2221_needs_a_resistor_for_a_pull(rig):
    text = "rate_hz = 50\n" + SWITCH.format(14) + SECOND.format(15, "door")
    with pytest.raises(DeviceError, match="G3 has no pull-up resistor; fit one, and add external"):
        rig("mcp2221").start(text)
    board = rig("mcp2221").start(text, external_pulls=True)
    board.world.applied["G3"] = 1
    board.run(50)
    assert board.world.level("G0") == 1


def test_a_push_leaves_a_dropped_output_safe(rig):
    board = rig("mcp3008").start(relay("active_low = true"))
    board.world.volts[0] = 3
    board.run(50)
    deploy.push(loads(relay().replace("pin = 15", "pin = 16")), board.device)
    board.run(50)
    assert (board.world.levels("D15"), board.world.levels("D16")) == ([1, 0, 1], [0, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (relay(rate_hz=100_000), "too slow"),
        (relay().replace("pin = 15", "pin = 16") + SWITCH.format(15), "D15 is an output, and"),
        (relay().replace("pin = 15", "pin = 10"), "the converter's SPI bus are both D10"),
    ],
)
def test_a_refused_push_does_not_disturb_control(rig, text, message):
    board = rig("mcp3008").start(relay())
    board.world.volts[0] = 3
    board.run(50)
    with pytest.raises(ConfigError, match=message):
        deploy.push(loads(text), board.device)
    board.run(50)
    assert board.world.levels("D15") == [0, 1]
    assert board.device.status()["lost"] == 0


def test_a_button_teaches_with_a_light_and_the_box_outlives_the_process(rig):
    board = rig("ads1115").start(TEACHABLE, teach_light="D24")
    board.world.volts[0] = 2.5
    board.run(50)
    board.world.applied["D14"] = 0
    board.run(500)
    assert (board.world.levels("D15"), board.world.levels("D24")) == ([0], [0, 1])
    board.world.applied["D14"] = 1
    board.run(100)
    assert board.world.level("D15") == 1

    board = rig("mcp3008").start(TEACHABLE + "# edited\n")
    for volts, level in ((2.5, 1), (2.4, 0)):
        board.world.volts[0] = volts
        board.run(50)
        assert board.world.level("D15") == level

    with pytest.raises(DeviceError, match=r"was taught 'level.high'.*--discard-taught"):
        rig("mcp3008").start(relay())
    assert rig("mcp3008").start(relay(), discard_taught=True).device.stored().taught == []
