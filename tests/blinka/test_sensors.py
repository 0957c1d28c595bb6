"""Sensors on a Linux board. Their drivers run in threads, so these tests take real time."""

import time

import numpy as np

from receptron import decide, loads
from receptron.blinka.pacer import Clock
from receptron.compiler import compile_plan
from receptron.image.uf2 import config_files
from sensor_chips import Mcp3008
from sensor_configs import EIGHT_CHANNELS
from support import only_on

RISING = np.linspace(0.2, 3.0, 8).tolist()
# The volts on each channel, or None for an unplugged chip.
STEPS = RISING, RISING[::-1], [2.5] * 8, None, RISING


def in_real_time(rig):
    board = rig("mcp3008")
    board.world.clock = Clock()
    return board


def run_until(board, condition):
    deadline_s = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline_s:
        board.run(5)
    return condition()


@only_on("rp2350")
def test_eight_channels_give_the_same_pins_as_on_a_pico(rig, new_pico):
    plan, adc, on_pico = loads(EIGHT_CHANNELS), Mcp3008(), []
    pico = new_pico(files=config_files(compile_plan(plan)))
    pico.attach_spi(adc)
    pico.boot()
    for volts in STEPS:
        adc.volts, adc.attached = volts or adc.volts, bool(volts)
        pico.run(300)
        on_pico.append((pico.level(15), pico.level(14)))
    found = decide(plan, [volts or [np.nan] * 8 for volts in STEPS])
    assert on_pico == list(zip(found["relay"], 1 - found["lamp"], strict=True))

    board = in_real_time(rig)
    board.chip.select_pin = "D17"
    board.start(EIGHT_CHANNELS)
    for volts, pins in zip(STEPS, on_pico, strict=True):
        board.world.volts.update(enumerate(volts or ()))
        board.chip.attached = bool(volts)
        assert run_until(
            board, lambda pins=pins: (*map(board.world.level, ("D15", "D14")),) == pins
        )
    assert board.said == [
        "The sensor adc has a fault: it does not answer",
        "The sensor adc is back",
    ]


def test_a_driver_that_spins_is_broken_off_and_retried(rig, tmp_path, monkeypatch):
    source = (
        "spins = False\nclass A:\n    def x(self):\n        while spins: pass\n        return 1"
    )
    (tmp_path / "spinner.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    board = in_real_time(rig).start(
        "rate_hz = 20\n[sensors]\ns = { driver = 'spinner.A', every_ms = 50, timeout_ms = 200 }\n"
        "[inputs]\nx = { sensor = 's.x()', kind = 'digital' }\n[outputs]\no = { pin = 15, when = 'x' }"
    )
    assert run_until(board, lambda: board.world.level("D15") == 1)
    import spinner

    spinner.spins = True
    assert run_until(board, lambda: board.world.level("D15") == 0)
    assert board.said == ["The sensor s has a fault: it does not finish its reading"]
    spinner.spins = False
    assert run_until(board, lambda: board.world.level("D15") == 1)
