import pytest

from receptron import loads, push
from receptron.devices.client import Device
from receptron.devices.simulated.virtual import VirtualBoard
from receptron.errors import DeviceError

RIG = """
rate_hz = 100

[inputs.temp]
pin = 26
range = [0, 100]
unit = "°C"
valid = [2, 90]
hysteresis = 1

[inputs.mean]
from = "temp"
measure = "mean"
window_ms = 50
range = [0, 100]

[receptrons.cold]
boxes = [{ temp = [-inf, 20] }]

[receptrons.hot]
boxes = [{ temp = [60, 70] }, { temp = [80, inf] }]

[outputs.heater]
pin = 15
when = "cold"
on_delay_ms = 50
off_delay_ms = 30
active_low = true

[outputs.alarm]
when = "hot"
latch = true

[outputs.beep]
when = "hot"
pulse_ms = 40
"""


class Cable:
    """A port to a virtual board that stays powered. It can be pulled out, and can lose lines."""

    name, patience = "the rig", 1.0

    def __init__(self, config):
        self.board, self.plugged, self.reads_to_lose = VirtualBoard(), True, 0
        self.push(config)
        self.set(40)

    def push(self, config):
        push(loads(config), Device(self.board))

    def set(self, temp):
        self.board.hardware.codes[0] = round(temp * 40.95)

    def connect(self):
        return Device(self)

    def _check(self):
        if not self.plugged:
            raise DeviceError("the rig has gone")

    def write(self, data):
        self._check()
        self.board.write(data)

    def read(self, timeout_s):
        self._check()
        data = self.board.read(timeout_s)
        while self.reads_to_lose and b" samples " in data:
            self.reads_to_lose -= 1
            data = self.board.read(timeout_s)
        return data

    def close(self):
        pass


@pytest.fixture
def rig():
    return RIG


@pytest.fixture
def cable(monkeypatch):
    monkeypatch.setattr("receptron.observe.following._RETRY_S", 0)
    return Cable(RIG)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder, and returns what it printed."""
    from receptron.cli import app

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        app([*map(str, arguments)], standalone_mode=False)
        return capsys.readouterr()

    return run
