"""Which modules go to a board with a driver, and what is said when they cannot."""

import pytest

from receptron import ConfigError, load, loads
from receptron.image.drivers import bundle, gather
from sensor_configs import EIGHT_CHANNELS, THERMOSTAT


def own(folder, driver, **modules):
    for name, text in modules.items():
        (folder / f"{name}.py").write_text(text)
    text = f"[sensors.s]\ndriver = '{driver}'\n[inputs.x]\nsensor = 's.x'\nrange = [0, 1]"
    (folder / "a.toml").write_text(text)
    return load(folder / "a.toml")


def test_what_adafruits_drivers_import_only_for_type_checkers_is_left_out():
    bus = {"adafruit_bus_device", "adafruit_bus_device.i2c_device"}
    assert gather(loads(THERMOSTAT)).keys() == {"adafruit_sht31d", *bus}
    assert "adafruit_mcp3xxx.analog_in" in gather(loads(EIGHT_CHANNELS))


def test_a_class_beside_the_config_is_never_run_here(tmp_path):
    mine = "raise SystemExit\nclass A:\n    def read(self):\n        import helper, machine"
    assert gather(own(tmp_path, "mine.A", mine=mine, helper="")).keys() == {"mine", "helper"}


@pytest.mark.parametrize(
    ("driver", "source", "message"),
    [
        ("adafruit_absent_7.A", "", "run `pip install adafruit-circuitpython-absent-7`"),
        (
            "mine.A",
            "import adafruit_absent",
            "which mine needs, is not installed; run `pip install",
        ),
        ("yours.A", "", "put yours.py beside the config"),
        ("adafruit_sht31d.SHT31", "", "no class 'SHT31'; did you mean 'SHT31D'"),
        ("mine.A", "import board", "mine needs board, which MicroPython on a Pico lacks"),
        ("mine.A", "class A(:", "mine.py is not valid Python"),
    ],
)
def test_refusals(tmp_path, driver, source, message):
    with pytest.raises(ConfigError, match=f"sensors.s.driver.*{message}"):
        bundle(own(tmp_path, driver, mine=source))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("scl = 5", "scl = 6", "not the pins of one I2C controller"),
        ("scl = 5", "scl = 5, sck = 1", "sensors.air.i2c.sck: unknown key"),
        ("pin = 15", "pin = 4", "already used by sensors.air.i2c.sda"),
        ("air.temperature", "ari.temperature", "did you mean 'air'"),
        ("air.temperature", "air.read(x)", "such as"),
        ("range = [-20, 60]", "", "inputs.room.range: a sensor's input needs it"),
        ("range = [-20, 60]", "range = [-20, 60]\nstale_ms = 100", "read every 100 ms"),
        ('"target"]', '"taget"]', "did you mean 'target'"),
        ("[5, 30]", "[5, 70]", "narrow the setting's range"),
        ("default = 20", "default = 31", "outside the range"),
    ],
)
def test_mistakes_in_a_config(old, new, message):
    with pytest.raises(ConfigError, match=message):
        loads(THERMOSTAT.replace(old, new))
