"""Each example does what its comments say, on synthetic signals."""

import numpy as np
import pytest

from receptron import decide, load
from receptron.control import lessons
from support import EXAMPLES, cli, push


def example(name):
    return load(EXAMPLES / f"{name}.toml")


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.*[ly]")), ids=lambda path: path.name)
def test_each_has_its_wiring(path):
    assert "# Wiring: " in path.read_text("utf-8")


def test_thermostat():
    plan = example("thermostat")
    found = decide(plan, {"room": [20.5, 19.9, 20.9, 21.1, 36, 25, 10, -100, 150]}, hold_ms=2500)
    assert found["heater"].tolist() == [0, 1, 1, 0, 0, 0, 1, 0, 0]
    assert found["buzzer"].tolist() == [0, 0, 0, 0, 1, 1, 1, 1, 1]
    scale = plan.inputs["room"].scale
    ohms = 10 * np.exp(3950 * (1 / (np.array(scale.values) + 273.15) - 1 / 298.15))
    assert scale.codes == pytest.approx(4095 * ohms / (ohms + 10), abs=2)


def test_solar_pump():
    collector = [25, 26.5, 22.5, 21.5, 25, 60, 60, 60, 200]
    pool = [20, 20, 20, 20, 20, 30.1, 29.7, 29.4, 20]
    found = decide(example("solar_pump"), {"collector": collector, "pool": pool}, hold_ms=2500)
    assert found["pump"].tolist() == [0, 1, 1, 0, 0, 0, 0, 1, 0]


def test_fridge():
    inside = [6] * 200 + [1] * 70 + [6] * 200 + [np.nan] * 40
    found = decide(example("fridge"), {"inside": inside, "door_open": [0] * 510}, hold_ms=1000)
    switches_s = {name: (np.flatnonzero(np.diff(own)) + 1).tolist() for name, own in found.items()}
    assert switches_s["compressor"] == [180, 240, 420, 472]
    assert switches_s["fan"] == [260, 270, 472] and switches_s["buzzer"] == [502]


def test_parts_counter(virtual):
    push(virtual, (EXAMPLES / "parts_counter.toml").read_text("utf-8"))
    virtual.device.request("set", "box_size", 3 * 10**9)
    pushes = []
    for _ in range(7):
        for level in "0100" + "0" * 20 + "1011" + "1" * 20:  # pressed and let go, with bounces
            virtual.hardware.levels[2] = int(level)
            virtual.run(1)
        pushes.append(virtual.hardware.pins[15])
        assert virtual.hardware.pins[14] != pushes[-1]
        virtual.run(400 * pushes[-1])
    assert pushes == [0, 0, 1, 0, 0, 1, 0]


def test_gesture_switch():
    shake = 20 * np.sin(np.arange(100) * 0.3)
    x, z = (
        np.concatenate([0 * shake, shake, 0 * shake, 0 * shake]),
        np.repeat([9.8, -9.8], [300, 100]),
    )
    z[250] = -70  # a knock
    lamp = decide(example("gesture_switch"), {"x": x, "z": z})["lamp"]
    assert lamp[99::100].tolist() == [0, 1, 1, 0]


def test_ladder():
    ohms = np.array([1, 3.3, 10, 33, 1e9])
    found = decide(example("ladder"), {"ladder": 3.3 * ohms / (ohms + 10)}, hold_ms=30)
    assert [found[name].tolist() for name in ("up", "down", "left", "right")] == np.eye(
        4, 5
    ).tolist()
    sliding = decide(example("ladder"), {"ladder": np.linspace(3.3, 0.3, 30)})
    assert not sliding["right"].any() and (sliding["key"] == 3).any()


def test_vibration():
    hum = np.sin(2 * np.pi * 120 * np.arange(4000) / 4000)
    knock = np.where(np.arange(4000) < 600, 3 * hum, 0)
    signal = 1 + np.concatenate([0.2 * hum, knock, 0.6 * hum, 0 * hum])
    alarm = decide(example("vibration"), {"acceleration": signal})["alarm"]
    assert alarm[3999::4000].tolist() == [0, 0, 1, 1]


def test_bearing():
    times_s = np.arange(8000) / 8000
    hum, whine = (2**0.5 * np.sin(2 * np.pi * hz * times_s) for hz in (50, 2500))
    g_per_mm_s = 2 * np.pi * 50 / 9806.65
    seconds = [6.5 * g_per_mm_s * hum, 0.2 * whine, 7.5 * g_per_mm_s * hum]
    found = decide(example("bearing"), {"acceleration": 1 + np.concatenate(seconds)})
    assert found["stop"][7999::8000].tolist() == [0, 0, 1]
    assert found["warning"][7999::8000].tolist() == [0, 1, 0]


def test_ring():
    found = decide(example("ring"), {"x": [0, 4.9, 0, -5, 6], "y": [0, 0, -5.1, 6, 6]})
    assert found["led"].tolist() == [0, 0, 1, 1, 0]


def test_colour_sorter(virtual):
    push(virtual, (EXAMPLES / "colour_sorter.toml").read_text("utf-8"))
    virtual.hardware.codes.update({0: 500, 1: 3000, 2: 600})
    lessons.teach(virtual.device, "green", 0.1)
    levels = []
    for _ in range(100):
        virtual.run(1)
        levels.append([virtual.hardware.pins[pin] for pin in (10, 11, 12)])
    assert np.sum(levels, axis=0).tolist() == [0, 40, 0]


def test_gas_rig():
    cli("push", EXAMPLES / "gas_rig.toml", "-d", "virtual")
    done = cli("feed", "-d", "virtual", stdin="co,methane\n3,200\n80,200\n47,200\n3,200\n3,\n")
    assert done.stdout.split() == [
        "leak,valve,fan",
        "0,1,0",
        "1,0,1",
        "1,0,1",
        "0,1,1",
        "unknown,0,1",
    ]
