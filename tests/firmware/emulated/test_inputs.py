"""Each kind of input, from the emulated chip's own peripherals."""

import itertools

import numpy as np
import pytest

from receptron.control import lessons
from receptron.control.status import survey
from receptron.devices.client import Device
from support import analog, long_on_rp2040, only_on, push, threshold


def test_slow_frames_average_and_channels_keep_their_places(pico):
    text = "rate_hz = 50\n[inputs.chip]\npin = 'temperature'\n" + analog("ab").partition("\n")[2]
    program = push(pico, text.replace("pin = 26", "pin = 28"))
    count = program.plan.timing.scans_per_frame
    noise = itertools.cycle(range(-count + 1, count, 2))

    def noisy(channel):
        pico.codes[channel] = {1: 1000, 2: 3000, 4: 876}[channel] + (channel == 2 and next(noise))

    cancel = pico.on_conversion(noisy)
    pico.run(60)
    found = survey(pico.device)["inputs"]
    cancel()
    assert count > 1
    assert found == {"chip": pytest.approx(27, abs=0.3), "a": 3000, "b": 1000}


def test_digital_pins_and_a_reset_button(pico):
    push(pico, "[inputs.door]\nkind = 'digital'\npin = 4\npull = 'up'")  # which leaves it high
    push(
        pico,
        "[inputs.door]\nkind = 'digital'\npin = 4\n"
        "[outputs.siren]\npin = 15\nwhen = 'door'\nlatch = true\nreset_pin = 5",
    )
    levels = []
    for door, button in ((0, 1), (1, 1), (0, 1), (0, 0), (0, 1)):
        pico.apply(4, door)
        pico.apply(5, button)
        pico.run(3)
        levels.append(pico.level(15))
    assert levels == [0, 1, 1, 0, 0]


@pytest.mark.parametrize("level", [0, 1])
@long_on_rp2040
def test_a_digital_pin_counts_from_the_first_frame_after_a_push(pico, level):
    pico.apply(4, level)
    door = f"[inputs.door]\nkind = 'digital'\npin = 4\n[outputs.o{level}]\npin = 15\n"
    for when, expected in (("door", level), ("not door", 1 - level)):
        push(pico, f"{door}when = '{when}'")
        pico.run(3)
        assert pico.level(15) == expected


def test_a_noisy_ramp_switches_the_pin_once(pico):
    push(pico, threshold(hysteresis=16))
    changes = pico.watch(15)
    for code in np.linspace(1960, 2040, 400) + np.random.default_rng(0).integers(-8, 9, 400):
        pico.codes[0] = int(code)
        pico.run(1)
    assert [level for _, level in changes] == [1]


def test_delays_and_pulses_last_as_written(pico):
    push(pico, threshold(output="on_delay_ms = 20\npulse_ms = 15"))
    pico.run(2)
    changes, began_us = pico.watch(15), pico.now_us
    pico.codes[0] = 3000
    pico.run(60)
    (on_us, _), (off_us, _) = changes
    assert 20_000 <= on_us - began_us <= 21_100
    assert off_us - on_us == pytest.approx(15_000, abs=30)


@long_on_rp2040
def test_fed_pins_go_safe_when_the_stream_stalls(pico):
    program = push(pico, threshold().replace("pin = 26", "stale_ms = 100"))
    assert pico.device.feed(program, [3000], ["out"])["out"][0] == 1
    pico.run(80)
    assert pico.level(15) == 1
    pico.run(25)
    assert pico.level(15) == 0


@long_on_rp2040
def test_a_stream_has_every_nth_frame(pico):
    program = push(pico, threshold(rate_hz=2000))
    ramp = itertools.count(100)
    cancel = pico.every(500, lambda: pico.codes.__setitem__(0, next(ramp)))
    stream = pico.device.stream(program, ["x"], 3)
    codes = np.concatenate([samples.trace["x"] for samples in itertools.islice(stream, 20)])
    stream.close()
    cancel()
    assert len(codes) > 20 and set(np.diff(codes)) == {3}


@only_on("rp2040")
def test_a_teach_button_makes_the_outputs_safe_soon_at_the_highest_rate(new_pico):
    text = (
        threshold(rate_hz="max", stuck_ms=5000)
        + "[classifiers.c]\nclasses = ['a']\nbuttons = { a = 2 }"
    )
    pico = new_pico(text)
    pico.codes[0] = 3000
    assert pico.run_until(lambda: pico.level(15), 1500)
    pico.run(300)
    pico.apply(2, False)
    assert pico.run_until(lambda: not pico.level(15), 100)


@long_on_rp2040
def test_three_classes_taught_by_button_survive_a_power_cycle(new_pico):
    colours = {"red": (3000, 500, 400), "green": (600, 2800, 700), "blue": (500, 900, 3100)}
    text = analog("rgb", rate_hz=200) + f"[classifiers.colour]\nclasses = {list(colours)}\n"
    text += "buttons = { red = 2, green = 3, blue = 4 }\n"
    text += "".join(
        f"[outputs.{n}]\npin = {p}\nwhen = 'colour.{n}'\n" for p, n in enumerate(colours, 10)
    )
    pico, random, shown = new_pico(text), np.random.default_rng(0), [0, 0, 0]

    def sense():
        pico.codes[:3] = np.clip(shown + random.integers(-12, 13, 3), 0, 4095).tolist()

    pico.every(1000, sense)
    pico.boot()
    led = pico.watch(25)
    for pin, shown[:] in enumerate(colours.values(), 2):
        pico.apply(pin, False)
        pico.run(500)
        assert [pico.level(p) for p in (10, 11, 12, 25)] == [0, 0, 0, 1]
        pico.apply(pin, True)
        assert pico.run_until(lambda: pico.level(8 + pin), 1000, 5)  # noqa: B023
    pico.run(600)
    assert [level for _, level in led[-5:]] == [0, 1, 0, 1, 0]

    pico.power_cycle()
    pico.boot()
    for shown[:], expected in zip(
        [*colours.values(), (2000,) * 3], np.eye(4, 3).tolist(), strict=True
    ):
        pico.run(15)
        assert [pico.level(pin) for pin in (10, 11, 12)] == expected
    assert "Separation: good" in str(lessons.teach(Device(pico), "red", 0.05))
