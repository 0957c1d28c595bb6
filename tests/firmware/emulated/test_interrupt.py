"""The sampling interrupt: it runs from RAM, shares the chip, and leaves nothing behind."""

import numpy as np
import pytest

from random_configs import wandering_frames
from receptron import loads
from receptron.model import Model
from receptron.trace import PINS
from support import analog, boxes_32, heard, long_on_rp2040, only_on, push, threshold

RMS = "[inputs.m]\nfrom = 'x'\nmeasure = 'rms'\nwindow_ms = {}\nrange = [0, 2000]\n"
ON_RMS = "[receptrons.loud]\nboxes = [{ m = [500, inf] }]\n[outputs.o]\npin = 10\nwhen = 'loud'\n"
WEIGHTS = "[receptrons.s]\nweights = { x = [[0, 0], [4095, 2]], y = 1 }\nthreshold = 4000\n"
WEIGHTS += "[outputs.o]\npin = 10\nwhen = 's'\nlatch = true\nreset_pin = 2\n"
DELAYS = "on_delay_ms = 0.01\noff_delay_ms = 0.02"
FAST = {
    "one frame at a time": threshold(
        pin=10, output=DELAYS, names="xyz", rate_hz="max", hysteresis=8
    ),
    "weights": analog("xyz", 100_000) + WEIGHTS,
    "windows": analog("x", 200_000, valid=[1, 4095], stuck_ms=0.3) + RMS.format(0.1) + ON_RMS,
}
SPINS = "import receptron_fw\nreceptron_fw.start(False)\nprint('go;')\nwhile True: pass"


def play(pico, frames):
    """A row for each frame that the ADC converts, and then the last row for good."""
    rows = iter(frames.tolist())

    def next_row(channel):
        if channel == 0 and (row := next(rows, None)):
            pico.codes[: len(row)] = row

    return pico.on_conversion(next_row)


@pytest.mark.parametrize("name", FAST)
def test_live_pins_follow_the_model(new_pico, name):
    plan = loads(FAST[name])
    count, analog_count = 3000, plan.timing.channel_count
    pico = new_pico(plan.config.text, main=SPINS)
    pico.apply(2, False)
    heard(pico, b"go;")
    frames = wandering_frames(plan, 1, count)
    frames[:, analog_count:] = 0
    frames[:100] = frames[-100:] = 0  # a fault, where there are windows, so that they start in step
    changes, stop = pico.watch(10), play(pico, frames[:, :analog_count])
    pico.run(plan.timing.duration_ms(count + 50))
    stop()
    levels = Model(plan).run(frames, [PINS])[PINS] >> 10 & 1
    due_us = np.flatnonzero(np.diff(levels)) * 1e6 / plan.timing.rate_hz
    assert len(changes) == len(due_us) > 15
    assert np.ptp([time_us for time_us, _ in changes] - due_us) < 80


@only_on("rp2040")
@pytest.mark.parametrize("name", FAST)
def test_nothing_usual_needs_the_flash(new_pico, name):
    plan = loads(FAST[name].replace("window_ms = 0.1", "window_ms = 600"))
    pico = new_pico(plan.config.text, main=SPINS)
    pico.apply(2, False)
    heard(pico, b"go;")
    play(pico, wandering_frames(plan, 1, 2000)[:, : plan.timing.channel_count])
    mcu, addresses, end_us = pico.mcu, set(), pico.now_us + 4000  # more than a lap of the ring
    # Only the interrupt runs from here on, and the flash is blank, so it cannot read that either.
    flash = bytes(mcu.flash)
    mcu.flash[: len(flash)] = bytes(len(flash))
    changes = pico.watch(10)
    while pico.now_us < end_us:
        mcu.core.check_for_interrupts()
        if mcu.core.ipsr == 16 + pico.board.registers["adc_irq"]:
            addresses.add(mcu.core.pc)
            mcu.clock.tick(8 * mcu.core.execute_instruction())
        else:
            mcu.clock.tick(200)
    assert len(addresses) > 400 and min(addresses) >= 0x20000000
    assert changes or name == "windows"


SHARES = """
import machine, rp2, time, receptron_fw
def registers():
    table = machine.mem32[0xE000ED08]
    vectors = [machine.mem32[table + 4 * n] for n in range(16, 64) if n < 48 or %(irq)d > 31]
    enabled = [machine.mem32[0xE000E100 + 4 * n] for n in range(1 + (%(irq)d >> 5))]
    dma = [machine.mem32[0x50000404], machine.mem32[0x50000414]]
    return vectors, enabled, dma, [machine.mem32[0xE000E408], machine.mem32[0xE000E40C]]
copies, dma, source, target = [0], rp2.DMA(), bytearray(b"mine"), bytearray(4)
def copied(_):
    copies[0] += 1
dma.irq(copied, hard=True)
before = registers()
def changed():
    return [sum(a != b for a, b in zip(old, new)) for old, new in zip(before, registers())]
try:
    with receptron_fw.start():
        for _ in range(5):
            control = dma.pack_ctrl(irq_quiet=False, chain_to=dma.channel, ring_size=0, ring_sel=False)
            dma.config(read=source, write=target, count=1, ctrl=control, trigger=True)
            time.sleep_ms(2)
        running = changed()
        raise ValueError
except ValueError:
    print("found", (copies[0], bytes(target), running, changed()), ";")
"""


@long_on_rp2040
def test_the_users_dma_and_interrupts_are_left_alone(new_pico, pico):
    main = SHARES % {"irq": pico.board.registers["adc_irq"]}
    pico = new_pico(threshold(rate_hz=100_000), main=main)
    pico.codes[0] = 3000
    changes = pico.watch(15)
    copies, target, running, stopped = eval(heard(pico, b";").split("found")[1].split(";")[0])
    assert (copies, target) == (5, b"mine")
    assert (running, stopped) == ([1, 1, 1, 0], [0, 0, 0, 0])
    assert [level for _, level in changes] == [0, 1, 0]


def vector(pico):
    return pico.read_word(pico.read_word(0xE000ED08) + 4 * (16 + pico.board.registers["adc_irq"]))


ONCE = "import machine, os, time, receptron_fw\nos.remove('main.py')\n"


@pytest.mark.parametrize("ending", ["machine.soft_reset()", "receptron_fw.stop()"])
@long_on_rp2040
def test_the_vector_is_put_back(new_pico, ending):
    main = ONCE + "time.sleep_ms(100)\nprint('before;')\ntime.sleep_ms(20)\n"
    main += f"receptron_fw.start()\ntime.sleep_ms(20)\n{ending}"
    pico = new_pico(threshold(rate_hz=100_000), main=main)
    pico.codes[0] = 3000
    heard(pico, b"before;")
    before = vector(pico)
    assert pico.run_until(lambda: pico.level(15), 1000)
    assert vector(pico) != before
    heard(pico, b">>> ")
    assert (vector(pico), pico.level(15), pico.dma_busy()) == (before, 0, False)


@pytest.mark.parametrize("rate_hz", [1000, 100_000])
@long_on_rp2040
def test_a_soft_reset_that_nothing_announces_stops_it_too(new_pico, rate_hz):
    main = ONCE + "receptron_fw.start()\ntime.sleep_ms(5)\nos.dupterm(None)\nmachine.soft_reset()"
    pico = new_pico(threshold(rate_hz=rate_hz), main=main)
    pico.codes[0] = 3000
    assert pico.run_until(lambda: pico.level(15), 1000)
    heard(pico, b"soft reboot")
    assert pico.run_until(lambda: not pico.level(15), 30)
    heard(pico, b">>> ")


@long_on_rp2040
def test_it_decides_while_the_program_has_filled_the_stack(new_pico):
    main = "import time, receptron_fw\nreceptron_fw.start(False)\ndef down():\n try:\n  down()\n"
    main += " except RuntimeError:\n  print('deep;')\n  while True: pass\ndown()"
    pico = new_pico(threshold(rate_hz=100_000), main=main)
    heard(pico, b"deep;")
    levels = []
    for code in (3000, 0, 3000):
        pico.codes[0] = code
        pico.run(5)
        levels.append(pico.level(15))
    assert levels == [1, 0, 1]


@long_on_rp2040
def test_watching_a_config_at_full_rate_loses_no_frame(pico):
    program = push(pico, boxes_32())
    pico.codes[:3] = 2000, 2001, 2002
    stream = pico.device.stream(program, ["x", "z", "out0"], 501)
    found = next(samples for samples in stream if len(samples.frame_numbers) > 1)
    stream.close()
    assert set(np.diff(found.frame_numbers)) == {501}
    assert [set(column) for column in found.trace.values()] == [{2000}, {2002}, {1}]
    assert pico.device.status()["lost"] == found.lost_frames == 0
    push(pico, threshold())
