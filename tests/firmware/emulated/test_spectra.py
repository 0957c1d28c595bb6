"""Spectra in viper, and in their own interrupt below the sampling one."""

import numpy as np
import pytest

from receptron import loads
from receptron.compiler import compile_plan
from receptron.compiler.limits import checked
from receptron.conformance import compare
from receptron.control import deploy
from receptron.control.status import in_words, survey
from receptron.devices.client import Device
from receptron.learn import fit
from receptron.model import Model
from receptron.readings.waves import read_wave
from receptron.trace import PINS
from receptron_fw.layout import Word
from support import DATA, heard, long_on_rp2040, needs_data, only_on
from waveforms import (
    FEATURES,
    KEYS,
    as_codes,
    every_measure,
    key_press,
    measure,
    pins,
    save_keys,
    tones,
    untidy,
)

LONG = pytest.mark.long
HUM = pins(rate_hz=16_000) + measure("hum", "band", 16, [-20, 70], band_hz=[800, 1200], step_ms=8)
HUM += "[receptrons.loud]\nboxes = [{ hum = [40, inf] }]\n[outputs.o]\npin = 10\nwhen = 'loud'\n"
TONE = as_codes(tones([1000], 0.016, 16_000, np.random.default_rng(0)))


@pytest.mark.parametrize(
    "frames", [45, pytest.param(512, marks=LONG), pytest.param(2048, marks=LONG)]
)
def test_viper_gives_the_models_figures(pico, frames):
    text = pins("xy") + every_measure(frames) + FEATURES * (frames < 100)
    chunks = [(untidy(frames, 16 if frames < 100 else 8, 1, 2), None)]
    assert (
        compare(compile_plan(loads(text)), pico.device, chunks, every_frames=29).difference is None
    )


@only_on("rp2350")
def test_the_longest_slice_at_full_scale_wraps_no_word(pico):
    steps = np.arange(4096)
    codes = as_codes(np.concatenate([(-1.0) ** steps, np.sign(np.sin(steps / 300)), np.ones(200)]))
    program = compile_plan(loads(pins() + every_measure(4096)))
    assert compare(program, pico.device, [(codes, None)], every_frames=32).difference is None


def test_live_pins_follow_the_model_beside_a_fast_trip(new_pico):
    text = HUM.replace("16000", "40000").replace("= 16\n", "= 6.4\n").replace("= 8\n", "= 3.2\n")
    text += "[receptrons.spike]\nboxes = [{ x = [1500, inf] }]\n[outputs.trip]\npin = 11\nwhen = 'spike'\n"
    plan, random = (
        loads(text.replace("unit = 'mg'", "valid = [-2000, 2047]")),
        np.random.default_rng(0),
    )
    frames = as_codes(
        np.concatenate([tones([1000], 0.011, 40_000, random, 0.2 * (n % 2)) for n in range(7)])
    )
    frames[150::97] = 4000
    frames[:50] = 0  # a fault, so that the windows start in step
    pico = new_pico(plan.config.text)
    assert pico.run_until(pico.dma_busy, 2000, 5)
    pico.run(15)
    changes, rows = {pin: pico.watch(pin) for pin in (10, 11)}, iter(frames[:, 0].tolist())
    stop = pico.on_conversion(lambda _: pico.codes.__setitem__(0, next(rows, 2048)))
    pico.run(plan.timing.duration_ms(len(frames)))
    stop()
    levels, late_us = Model(plan).run(frames, [PINS])[PINS], []
    for pin, own in changes.items():
        due_us = 25 * np.flatnonzero(np.diff(levels >> pin & 1))
        assert len(own) == len(due_us) >= 6
        late_us += list([time_us for time_us, _ in own] - due_us)
    assert np.ptp(late_us) < 60  # a spectrum takes ten times that


CROWDS_OUT_THE_JOBS = """
import micropython, receptron_fw, time
from machine import Pin
@micropython.viper
def set_word(words: ptr32, value: int):
    words[%d] = value
classifier = receptron_fw.start()
switch = Pin(3, Pin.IN, Pin.PULL_UP)
print("go;")
while True:
    set_word(classifier._control.engine.words, 1 - switch.value())
    time.sleep_ms(1)
"""


@only_on("rp2350")
def test_a_spectrum_that_is_not_done_in_time_is_a_counted_fault(new_pico):
    pico = new_pico(HUM, main=CROWDS_OUT_THE_JOBS % Word.IN_JOB)
    pico.play([0], TONE, 16_000)
    heard(pico, b"go;")
    assert pico.run_until(lambda: pico.level(10), 50)
    pico.apply(3, False)  # as if another job were taking for ever
    assert pico.run_until(lambda: not pico.level(10), 20)
    facts = survey(Device(pico))
    assert facts["faults"] == ["hum"] and facts["late_spectra"] > 0
    assert "spectra were not finished in time" in "\n".join(in_words(facts))
    pico.release(3)
    assert pico.run_until(lambda: pico.level(10), 50)


@long_on_rp2040
def test_a_flash_write_neither_clicks_nor_drops_a_pin(new_pico):
    text = HUM + measure("hiss", "band", 16, [-20, 70], band_hz=[3000, 7000], step_ms=8)
    text += "[receptrons.click]\nboxes = [{ hiss = [18, inf] }]\n[outputs.p]\npin = 11\nwhen = 'click'\n"
    pico = new_pico(text)
    pico.slow_flash(erase_ms=45.4)
    # A tone that never falls on the same phase after a gap.
    pico.play([0], as_codes(tones([1010], 0.1, 16_000, np.random.default_rng(0), 0.9, 0)), 16_000)
    assert pico.run_until(lambda: pico.level(10), 2000, 5)
    device, changes = Device(pico), [pico.watch(10), pico.watch(11)]
    for number in range(2):
        deploy.push(loads(f"{text}# comment {number}"), device)
    pico.run(40)
    status = device.status()
    assert (changes, status["late_spectra"]) == ([[], []], 0) and status["lost"] > 500


@long_on_rp2040
def test_the_second_vector_is_put_back(new_pico):
    main = "import time, receptron_fw\ntime.sleep_ms(200)\nprint('before;')\ntime.sleep_ms(20)\n"
    pico = new_pico(HUM, main=main + "with receptron_fw.start():\n    time.sleep_ms(60)")
    number = pico.board.registers["spare_irq"]

    def vector_and_enable():
        enables = pico.read_word(pico.board.registers["nvic"] + 4 * (number // 32))
        return pico.read_word(
            pico.read_word(0xE000ED08) + 4 * (16 + number)
        ), enables >> number % 32 & 1

    heard(pico, b"before;")
    before = vector_and_enable()
    assert pico.run_until(lambda: vector_and_enable()[1], 1500, 5)
    heard(pico, b">>> ")
    assert vector_and_enable() == before


@only_on("rp2040")  # the other emulator's cycles are approximate
@pytest.mark.parametrize(
    "text",
    [
        pins("xy") + every_measure(128) + FEATURES,
        pytest.param(pins() + every_measure(16), marks=LONG),
        pytest.param(pins() + every_measure(1000), marks=LONG),
        pytest.param(
            pins("xy") + FEATURES.replace("= 120", "= 1200").replace("= 60", "= 900"), marks=LONG
        ),
    ],
    ids=len,
)
def test_no_job_takes_longer_than_its_estimate(new_pico, text):
    program = compile_plan(loads(text.replace("least_rms = [1, 0]", "")))
    pico, slices = new_pico(program.plan.config.text), program.plan.inputs.values()
    span = max(input_.stages[0].settling_frames for input_ in slices if input_.stages)
    codes = np.random.default_rng(0).normal(0, 0.3, (span + 60, 2))
    codes[span * 3 // 4 :] *= 0.001  # so that an event ends
    count = program.plan.timing.channel_count
    pico.play(range(count), as_codes(codes[:, :count]), 1000)
    assert pico.run_until(pico.dma_busy, 2000, 5)
    samples, job = [], 16 + pico.board.registers["spare_irq"]
    pico.every(7, lambda: samples.append(pico.mcu.core.ipsr == job))
    pico.run(2.2 * len(codes))
    longest_us = (
        7 * np.convolve(samples, np.ones(1000 * program.cost.tally.job_frames // 7), "same").max()
    )
    estimate_us = sum(program.cost.tally.job_cycles.values()) / 125
    assert estimate_us / 3 < longest_us < estimate_us


def pins_of_answers(pico, plan, codes, first_pin):
    """The classes whose pins went high while the codes were played, in order."""
    classes = plan.classes("label")
    pico.codes[0] = 2048
    assert pico.run_until(pico.dma_busy, 4000, 10)
    changes = [pico.watch(first_pin + number) for number in range(len(classes))]
    pico.play([0], codes, plan.timing.rate_hz)
    pico.run(plan.timing.duration_ms(len(codes)))
    status = Device(pico).status()
    assert (status["lost"], status["late_spectra"]) == (0, 0)
    rises = [
        (time_us, name)
        for name, own in zip(classes, changes, strict=True)
        for time_us, level in own
        if level
    ]
    return [name for _, name in sorted(rises)]


def with_a_pin_each(text):
    classes = loads(text).classes("label")
    outputs = (
        f"[outputs.o{n}]\npin = {2 + n}\nwhen = 'label.{name}'\n" for n, name in enumerate(classes)
    )
    return checked(loads(text + "".join(outputs))).plan


@long_on_rp2040
def test_noisy_telephone_keys_drive_their_pins(new_pico, tmp_path):
    plan = with_a_pin_each(fit(save_keys(tmp_path, 6, 0), events=True).text)
    random = np.random.default_rng(1)
    dialled = random.permutation(list(KEYS)).tolist()
    sound = [
        tones([], 0.15, 8000, random),
        *(key_press(name, random, pause_s=0.06) for name in dialled),
    ]
    codes = as_codes(np.concatenate([*sound, tones([], 0.1, 8000, random)]))
    assert pins_of_answers(new_pico(plan.config.text), plan, codes, 2) == dialled


@needs_data
@LONG
def test_spoken_digits_drive_their_pins_and_verify_feature_for_feature(new_pico):
    folder, random = DATA / "waves" / "fsdd", np.random.default_rng(0)
    plan = with_a_pin_each(fit(sorted((folder / "train").glob("*.wav")), events=True).text)
    files = [random.choice(sorted((folder / "test").glob(f"{digit}.*.wav"))) for digit in range(10)]
    pause = np.full((3200, 1), 2048, np.uint16)
    codes = np.concatenate(
        [part for file in files for part in (pause, *read_wave(file, 8000))] + [pause]
    )
    codes = (codes + random.normal(0, 1, codes.shape).round()).astype(np.uint16)  # the ADC's noise
    pico = new_pico(plan.config.text)
    answers = pins_of_answers(pico, plan, codes, 2)
    print(answers)
    assert len(answers) == 10 and sum(answer == str(n) for n, answer in enumerate(answers)) >= 8
    chunks = [(codes[:15_000], None)]
    assert compare(compile_plan(plan), Device(pico), chunks, every_frames=32).difference is None
