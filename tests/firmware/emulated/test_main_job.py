"""From analog pins to GPIO, on real MicroPython."""

import csv
import itertools
import json
import sys

import numpy as np
import pytest
from rp2040py.rp2040 import RP2040

from receptron import decide, load
from receptron.devices.client import Device
from receptron.devices.simulated.emulator import EmulatedPico, micropython_image
from support import (
    DATA,
    EXAMPLES,
    RECEPTRON,
    boxes_32,
    cli,
    heard,
    long_on_rp2040,
    needs_data,
    on_port,
    push,
    stored,
    threshold,
)

MPREMOTE = [sys.executable, "-m", "mpremote", "connect", "PORT"]


def play_occupancy(pico, rows):
    """Push the example over the serial port, and compare its pin with the model on each row."""
    config = EXAMPLES / "occupancy.toml"
    on_port(pico, *RECEPTRON, "push", config, "--device", "PORT")
    expected = decide(load(config), dict(zip(("light", "co2", "temperature"), rows.T, strict=True)))
    found = []
    for codes in np.floor(rows / [2000, 2500, 50] * 4095 + 0.5).astype(int).tolist():
        pico.codes[:3] = codes
        pico.run(2)
        found.append(pico.level(15))
    assert found == expected["fan"].tolist()
    return np.array(found)


@needs_data
@long_on_rp2040
def test_every_row_of_the_occupancy_data(pico):
    with open(DATA / "occupancy" / "datatest.txt") as file:
        rows = np.array([row[2:] for row in list(csv.reader(file))[1:]], float)
    found = play_occupancy(pico, rows[:, [2, 3, 0]])
    assert len(found) == 2665
    assert (found == rows[:, 5]).mean() > 0.97


def test_synthetic_rows(pico):
    rows = np.random.default_rng(0).uniform([300, 400, 18], [600, 700, 27], (100, 3))
    assert 0.3 < play_occupancy(pico, rows).mean() < 0.7


def test_table_2_from_analog_pins(pico):
    push(pico, (EXAMPLES / "xor.toml").read_text("utf-8"))
    changes = pico.watch(15)
    for a, b in ((1, 0), (1, 1), (0, 1), (0, 0)):
        pico.codes[:2] = 4095 * a, 4095 * b
        began_us = pico.now_us
        pico.run(260)
        assert pico.level(15) == a ^ b
        assert began_us < changes[-1][0] <= began_us + 200_000


@long_on_rp2040
def test_xor_of_pulses_on_two_pins(pico):
    inputs = "".join(
        f"[inputs.{n}]\nkind = 'pulse'\npin = {pin}\nwindow_ms = 200\nrange = [0, 100]\n"
        for n, pin in (("a", 2), ("b", 3))
    )
    program = push(
        pico,
        inputs + "[spiking.xor]\ninputs = ['a', 'b']\nrates_hz = [25, 51]\nlogic = 'a ^ b'\n"
        "[outputs.out]\npin = 15\nwhen = 'xor'\n[outputs.spikes]\npin = 14\nwhen = 'xor.true.spike'",
    )

    def train(pin, rate_hz):
        levels = itertools.cycle((True, False))
        return pico.every(5e5 / rate_hz, lambda: pico.apply(pin, next(levels)))

    spikes = pico.watch(14)
    for a, b in ((1, 1), (1, 0), (0, 0), (0, 1)):
        cancels = train(2, (25, 51)[a]), train(3, (25, 51)[b])
        pico.run(210)
        spikes.clear()
        pico.run(40 if (a, b) != (0, 1) else 400)
        assert (pico.level(15), len(spikes) > 4) == (a ^ b, bool(a ^ b))
        rates_hz = pico.device.peek(program, ["a", "b"])
        for cancel in cancels:
            cancel()
    assert [rates_hz[name][0] / 40.95 for name in "ab"] == pytest.approx([25, 51], abs=0.3)
    pico.run(250)  # as docs/spiking.md has it
    assert pico.level(15) == 0  # no pulses, so no winner


COLLECTING = """
import gc, receptron_fw
classifier = receptron_fw.start()
junk = [[n] for n in range(500)]
print("collecting")
for _ in range(2):
    gc.collect()
print("status", classifier._control.counters(), ";")
classifier.stop()
"""


def test_every_conversion_at_full_rate_while_garbage_is_collected(new_pico):
    pico = new_pico(boxes_32(), main=COLLECTING)
    heard(pico, b"collecting\r\n")
    changes, steps_us = pico.watch(10), []

    def step():
        steps_us.append(pico.now_us)
        pico.codes[:3] = [2000 * (len(steps_us) % 2)] * 3

    cancel = pico.every(131.3, step)
    pico.run(30)
    cancel()
    pico.run(0.2)
    assert not pico.read(0), "the collections ended too soon to matter"
    delays_us = [change[0] - step_us for change, step_us in zip(changes, steps_us, strict=True)]
    assert len(delays_us) > 200 and min(delays_us) > 0 and max(delays_us) <= 25
    counters = eval(heard(pico, b";").split("status")[1].split(";")[0])
    assert (counters["lost"], counters["realignments"]) == (0, 0)


def test_each_single_frame_at_full_rate_is_decided(new_pico):
    """A blip of one frame, at every place in a block and across the ring's end, flips the pin."""
    pico = new_pico(boxes_32())
    pico.codes[:3] = [2000] * 3
    assert pico.run_until(lambda: pico.level(10) == 1, 1000)  # it has begun to decide
    pico.codes[:3] = [0] * 3
    pico.run(40)
    conversions = []

    def blip(channel):
        if channel == 0:
            conversions.append(pico.now_us)
            pico.codes[:3] = [2000 * (len(conversions) % 5 == 0 and len(conversions) <= 1500)] * 3

    pico.on_conversion(blip)
    changes = pico.watch(13)
    pico.run(9.5)
    assert [level for _, level in changes] == [1, 0] * 300
    assert np.diff(conversions) == pytest.approx(6)


@long_on_rp2040
def test_mpremote_reaches_a_running_board_and_the_commands_carry_on(new_pico, tmp_path):
    pico = new_pico(threshold())
    pico.codes[0] = 3000
    pico.boot()
    assert pico.level(15) == 1
    (tmp_path / "note.txt").write_text("mine")
    done = on_port(
        pico,
        *MPREMOTE,
        "cp",
        tmp_path / "note.txt",
        ":",
        "+",
        "exec",
        "import time; time.sleep(2.5); print(6 * 7)",
    )
    assert "42" in done.stdout  # for longer than the watchdog would wait
    assert (pico.level(15), pico.file("note.txt")) == (0, b"mine")

    status = json.loads(on_port(pico, *RECEPTRON, "status", "--json", "-d", "PORT").stdout)
    assert "receptron restart" in status["problem"] and pico.level(15) == 0
    on_port(pico, *RECEPTRON, "restart", "-d", "PORT", tcp_port=0)
    assert pico.level(15) == 1


@long_on_rp2040
def test_a_refused_config_leaves_the_old_one_running(pico, tmp_path):
    push(pico, threshold())
    pico.codes[0] = 3000
    pico.run(3)
    changes = pico.watch(15)
    slow = "rate_hz = {}\n[inputs.x]\npin = 26\n[receptrons.r]\nweights.x = 1\nthreshold = 1\n"
    (tmp_path / "slow.toml").write_text(slow.format(500_000))
    message = on_port(
        pico, *RECEPTRON, "push", tmp_path / "slow.toml", "-d", "PORT", status=2
    ).stderr
    assert "slow.toml: rate_hz: too slow" in message
    assert not pico.device.install(stored(threshold()))["changed"]
    assert (changes, pico.level(15)) == ([], 1)

    push(pico, slow.format(message.split("rate_hz = ")[1].split()[0]))
    pico.run(20)
    status = pico.device.status()
    assert (status["problem"], status["lost"]) == ("", 0)
    push(pico, threshold())


@long_on_rp2040
def test_flash_spares_the_users_files_and_keeps_the_config(emulator):
    old = bytearray(stored(threshold()))
    old[-1] ^= 1  # as good as a program that an earlier release built
    mine = {"main.py": b"print('mine')", "lib/driver.py": b"x = 1", "log.csv": b"1,2"}
    pico = emulator(mine | {"receptron.dat": bytes(old), "lib/receptron_fw/stale.py": b""})
    pico.boot()
    done = on_port(pico, *RECEPTRON, "flash", "-d", "PORT")
    assert "main.py of its own" in done.stderr
    assert {path: pico.file(path) for path in mine} == mine
    assert pico.file("receptron.dat") == stored(threshold())
    assert pico.file("lib/receptron_fw/stale.py") is None

    pico.boot()
    on_port(pico, *RECEPTRON, "flash", "--replace-main", "-d", "PORT")
    assert pico.file("main.old.py") == mine["main.py"]
    pico.codes[0] = 3000
    pico.run(3)
    assert pico.level(15) == 1


def test_an_image_boots_into_its_config_with_no_pc(tmp_path):
    cli(
        "image",
        EXAMPLES / "cube.toml",
        "--micropython",
        micropython_image(),
        "-o",
        tmp_path / "cube.uf2",
    )
    pico = EmulatedPico(image=tmp_path / "cube.uf2")
    pico.codes[:3] = 1024, 614, 2048
    changes = pico.watch(15)
    assert pico.run_until(lambda: pico.level(15) == 1, 1000)
    assert [level for _, level in changes] == [0, 1]
    assert Device(pico).stored().text == (EXAMPLES / "cube.toml").read_text("utf-8")


def test_rp2040py_still_needs_our_round_robin_mend():
    """When this fails, `_RoundRobinADC` can go."""
    adc = RP2040().adc
    adc._active_channel = 1
    assert adc._active_channel == 0
