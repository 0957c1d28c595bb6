"""The tutorials, run from their own code blocks, and the example for the board.

A `text` block holds lines that the commands before it print. All signals are synthetic.
"""

import itertools
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from brokers import Plugged
from receptron.devices.client import Device
from receptron.devices.simulated.virtual import VirtualBoard
from support import EXAMPLES, ROOT, cli, emulate, heard, new_pico, stored


class Reader:
    """Follows a tutorial. `said` has what each command printed when it was last run."""

    def __init__(self, page):
        text = (ROOT / "docs" / page).read_text("utf-8")
        self.config = Path(re.search(r"Save this as `(.+?)`", text)[1])
        self.sections = [
            re.findall(r"^```(\w+)\n(.*?)^```", section, re.M | re.S)
            for section in text.split("\n## ")
        ]
        self.said = {}

    def follow(self, *steps, before=lambda words: None, languages=None):
        """Steps count from 1, and -1 is "With no board". `before` sees each command first."""
        printed = ""
        for language, text in itertools.chain(*(self.sections[step] for step in steps)):
            if languages and language not in languages:
                continue
            if language == "toml":
                with self.config.open("a", encoding="utf-8") as file:
                    file.write("\n" + text)
            elif language == "python":
                exec(text, {})
            elif language == "text":
                assert [line for line in text.splitlines() if line not in printed] == [], printed
            elif language == "sh":
                printed = ""
                for _, *words in map(shlex.split, text.splitlines()):
                    before(words)
                    self.said[words[0]] = cli(*words).stdout
                    printed += self.said[words[0]]


class QuickBoard(VirtualBoard):
    """A tenth of a second passes in each turn of its cable. GPIO 26 reads `codes`, over and over."""

    codes = itertools.repeat(0)

    def apply(self, volts):
        self.codes = itertools.cycle(
            np.rint(np.atleast_1d(volts) / 3.3 * 4095).astype(int).tolist()
        )

    def write(self, data):
        engine = self.hardware.engine
        for frame in range(10**8 // engine.sampling.frame_ns if engine else 0):
            self.hardware.codes[0] = next(self.codes)
            self.hardware.advance()
            if frame % 8 == 0:
                self.server.poll()
        super().write(data)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cable(tmp_path, monkeypatch):
    plugged = Plugged(QuickBoard(), tmp_path / "port")
    monkeypatch.setenv("RECEPTRON_DEVICE", str(plugged.path))
    yield plugged
    plugged.unplug()


def test_first_led(cable):
    """Step 2, `flash`, needs MicroPython, and is left to the long test."""
    reader = Reader("first-led.md")
    cable.board.apply(0.8 * 3.3)
    reader.follow(3, 4, -1)
    assert reader.said["monitor"].splitlines()[-1].endswith(",1,1")
    assert cable.board.hardware.pins[15] == 1


@pytest.mark.long
def test_first_led_on_a_blank_emulated_pico(monkeypatch):
    reader = Reader("first-led.md")
    reader.follow(3)
    (console,) = [text for language, text in reader.sections[-1] if language == "console"]
    with emulate(*console.splitlines()[0].split()[3:]) as emulator:
        monkeypatch.setenv("RECEPTRON_DEVICE", emulator.port)

        def at_the_bench(words):
            if words[0] == "monitor":
                emulator.stdin.write("knob 80\n")
                words[-1] = "1"  # as the page advises

        reader.follow(2, 4, before=at_the_bench)
        pins = [emulator.stdout.readline().split("ms")[1].strip() for _ in range(2)]
    assert reader.said["flash"].startswith("The firmware is on the Raspberry Pi Pico")
    assert pins == ["GPIO 15 low", "GPIO 15 high"]


def test_thermostat(cable):
    reader, board = Reader("thermostat.md"), cable.board
    board.apply(1.65)  # 25 °C
    reader.follow(2, 3)
    assert board.hardware.pins[15] == 1
    board.apply(3.3)  # the thermistor is pulled out
    reader.follow(4)
    assert board.hardware.pins[15] == 0
    assert "heater on" in reader.said["log"] and "fault" in reader.said["log"]
    reader.follow(-1)


def test_sound(cable):
    reader, board = Reader("sound.md"), cable.board
    thermostat = Reader("thermostat.md")
    thermostat.follow(2, languages=["toml"])
    with cable.lock:  # as the tutorial before leaves it
        device = Device(board)
        device.install(stored(thermostat.config.read_text("utf-8")))
    cli("set", "target", 30)
    time_s, random = np.arange(6 * 8000) / 8000, np.random.default_rng(1)

    def make(sound):
        pitch_hz = {"quiet": 0, "hum": 150, "whistle": 1500}[sound]
        tone = 0.3 * np.sin(2 * np.pi * pitch_hz * (time_s + 0.005 * np.sin(6 * time_s)))
        board.apply(1.65 + tone + random.normal(0, 0.02, len(time_s)))

    def at_the_microphone(words):
        if words[0] == "record":
            make(Path(words[2]).stem)

    reader.follow(2, 3, 4, 5, before=at_the_microphone)
    assert reader.said["monitor"].splitlines()[-1].endswith(",whistle,1")
    make("hum")
    assert cli("monitor", "--seconds", 1).stdout.splitlines()[-1].endswith(",hum,0")


def test_sound_with_no_board():
    reader = Reader("sound.md")
    reader.follow(2, -1, languages=["toml", "python"])
    reader.follow(4)
    reader.follow(-1, languages=["sh", "text"])


def test_the_plotter_example():
    pico = new_pico(
        (EXAMPLES / "cube.toml").read_text(), main=(EXAMPLES / "plotter.py").read_text()
    )
    pico.codes[:3] = 1024, 614, 2048
    assert "cube:1.000,led:1.000,x:5.001,y:2.999,z:10.002" in heard(pico, b"z:10.002\r\n")
    pico.write(b"\3")
    heard(pico, b">>> ")
    assert pico.level(15) == 0
