"""What a Linux board cannot do, and mistakes in its files."""

import sys

import pytest

from blinka.configs import relay
from receptron import ConfigError, DeviceError, UserError
from receptron.blinka import descriptions

MCP3008 = 'driver = "mcp3008"\nchannels = { 26 = 0 }\n'


@pytest.mark.parametrize(
    ("kind", "more", "message"),
    [
        ("mcp3008", '[inputs.p]\nkind = "pulse"\npin = 5', "pin 5 is a pulse input.*use a Pico"),
        ("mcp3008", '[inputs.t]\npin = "temperature"', "inside the Pico; wire one to pin 26"),
        ("mcp3008", '[outputs.o]\npin = 0\nwhen = "high"', "pin 0 is not mapped.*one of 2, 3"),
        ("ads1115", '[outputs.o]\npin = 3\nwhen = "high"', "I2C bus are both D3"),
        (
            "mcp2221",
            '[outputs.o]\npin = 12\nwhen = "high"',
            "pin 12 and pin 26 are both G1 on the MCP2221; pick another pin",
        ),
    ],
)
def test_a_config_is_refused_before_any_pin_is_touched(rig, kind, more, message):
    board = rig(kind)
    with pytest.raises(ConfigError, match=message):
        board.start(relay(more=more))
    assert not board.world.changes


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"converter": None}, "no ADC of its own; add --converter with one of: ads1115, mcp3008"),
        ({"blinka_id": "ODROID", "title": "Odroid"}, "finds RASPBERRY_PI_4B, but.*the Odroid"),
        ({"pins": {"15": "d15"}}, "Blinka has no pin d15 on this board; did you mean 'D15'"),
        ({"teach_light": "D15"}, "pin 15 and teach_light are both D15"),
        ({"teach_light": "D9"}, "teach_light and the converter's SPI bus are both D9"),
        ({"pins": {"15": "MOSI"}}, "MOSI and D10 are one pin"),
    ],
)
def test_a_board_file_that_does_not_fit(rig, changes, message):
    board = rig("mcp3008")
    with pytest.raises(UserError, match=message):
        board.start(relay(), **changes)
    assert not board.world.changes


@pytest.mark.parametrize(
    ("kind", "module", "message"),
    [("mcp2221", "hid", "pip install hidapi"), ("mcp3008", "board", r"receptron\[blinka\]")],
)
def test_a_missing_library_is_named(rig, kind, module, message):
    board = rig(kind)
    sys.modules[module] = None  # the rig forgets it afterwards
    with pytest.raises(DeviceError, match=message):
        board.start(relay())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MCP3008, "full_scale_volts: is missing"),
        (MCP3008 + "full_scale_volt = 3.3", "full_scale_volt: unknown key"),
        (MCP3008 + "full_scale_volts = 1.8", "full_scale_volts: must be greater than or equal"),
        ('driver = "ads1115"\nchannels = { 26 = 4 }', "channels.26: must be less than or equal"),
        ('driver = "ads1115"\nchannels = { 25 = 0 }', "channels.25: must be '26', '27' or '28'"),
        ("channels = {}", "needs driver ="),
        ("driver =", "is not valid TOML"),
    ],
)
def test_a_mistake_in_a_converter_file_names_its_key(tmp_path, text, message):
    path = tmp_path / "mine.toml"
    path.write_text(text)
    with pytest.raises(ConfigError, match=f"mine.toml: {message}"):
        descriptions.describe("raspberry_pi", str(path))


def test_a_misspelt_board():
    with pytest.raises(UserError, match="did you mean 'raspberry_pi'"):
        descriptions.describe("raspberrypi")


def test_a_pi_keeps_the_configs_pin_numbers():
    pins = descriptions.describe("raspberry_pi").pins
    assert pins == {str(n): f"D{n}" for n in [*range(2, 23), 26, 27]} | {"LED": "D25"}
