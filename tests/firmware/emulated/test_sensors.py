"""Adafruit's drivers, as PyPI has them, on real MicroPython against simulated chips."""

import json

import numpy as np
import pytest

from receptron import load, loads
from receptron.compiler import compile_plan
from receptron.control import deploy, settings
from receptron.control.status import survey
from receptron.devices.client import Device
from receptron.explain.explanation import explain
from receptron.explain.moment import from_board
from receptron.image.uf2 import config_files, read_file
from receptron.observe.following import Follower
from receptron.observe.record import RowTally, record, recorded_columns
from receptron.observe.rows import RecordingFile
from sensor_chips import Ads1115, Mcp3008, Mpu6050, Sht31
from sensor_configs import EIGHT_CHANNELS, MOTION, OWN_CLASS, OWN_CONFIG, THERMOSTAT
from support import cli, heard, long_on_rp2040, only_on


def settles(pico, pin, level, most_ms=1500):
    return pico.run_until(lambda: pico.level(pin) == level, most_ms, 5)


@long_on_rp2040
def test_a_thermostat_with_a_set_point_rides_out_its_sensor_and_a_power_cut(new_pico):
    pico, air = new_pico(), Sht31(celsius=19)
    pico.attach_i2c(air)
    device, plan = Device(pico), loads(THERMOSTAT)
    deploy.push(plan, device)
    assert settles(pico, 15, 1)

    assert settings.change(device, plan, "target", 17.5) == 17.5
    assert pico.level(15) == 0
    air.celsius = 17
    assert settles(pico, 15, 1)

    air.plug(False)
    assert settles(pico, 15, 0, 200)
    pico.run(150)
    assert "No I2C device at address: 0x44" in device.status()["sensors"]["air"]
    air.plug(True)
    assert settles(pico, 15, 1)

    air.celsius = 19
    pico.power_cycle()
    changes = pico.watch(15)
    device = Device(pico)
    assert deploy.sensor_problems(device, plan) == {}
    pico.run(20)
    facts = survey(device)
    assert (facts["settings"], facts["inputs"]) == ({"target": 17.5}, {"room": 19})
    assert [level for _, level in changes] == [0]


@long_on_rp2040
def test_eight_channels_of_an_mcp3008_from_an_image(new_pico):
    plan, adc = loads(EIGHT_CHANNELS), Mcp3008()
    pico = new_pico(files=config_files(compile_plan(plan)))
    pico.attach_spi(adc)
    adc.volts = np.linspace(0.2, 3.0, 8).tolist()
    assert settles(pico, 15, 1, 3000)
    device = Device(pico)
    assert list(survey(device)["inputs"].values()) == pytest.approx(adc.volts, abs=0.005)
    adc.attached = False  # which its driver would read as 3.3 V
    assert settles(pico, 15, 0, 100)
    assert "its sensor, adc, has a fault: it does not answer" in "\n".join(
        explain(from_board(device))
    )
    adc.attached = True
    assert settles(pico, 15, 1)


@long_on_rp2040
def test_a_chip_that_hangs_is_a_fault_on_its_own_inputs_beside_another_on_its_bus(new_pico):
    text = THERMOSTAT + (
        "[sensors.adc]\ndriver = 'adafruit_ads1x15.ads1115.ADS1115'\ni2c = { sda = 4, scl = 5 }\n"
        "every_ms = 50\ntimeout_ms = 60\n"
        "[inputs.probe]\nsensor = 'adc.channel[2]'\nntc = { ohms = 1e4, beta = 3950, series_ohms = 1e4 }\n"
        "[receptrons.mild]\nboxes = [{ probe = [24.9, 25.1] }]\n[outputs.fan]\npin = 14\nwhen = 'mild'\n"
    )
    pico, adc = new_pico(files=config_files(compile_plan(loads(text)))), Ads1115()
    pico.attach_i2c(Sht31(celsius=19), adc)
    adc.volts[2] = 1.65
    assert settles(pico, 14, 1, 3000) and settles(pico, 15, 1)
    heater = pico.watch(15)
    adc.hung = True
    assert settles(pico, 14, 0, 200)
    adc.hung = False
    assert settles(pico, 14, 1) and heater == []


@long_on_rp2040
def test_a_class_of_ones_own_that_misbehaves_in_each_way(new_pico, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_CLASS)
    (path := tmp_path / "own.toml").write_text(OWN_CONFIG)
    pico = new_pico()
    device = Device(pico)
    deploy.push(load(path), device)
    assert settles(pico, 15, 1) and settles(pico, 14, 1)
    steady, fast = pico.watch(14), pico.watch(13)
    words = "does not finish", "does not finish", "ZeroDivisionError", "gave None", "gave nan"
    for mood, word in enumerate(words, 1):
        for bit in range(3):
            pico.apply(6 + bit, bool(mood >> bit & 1))
        pico.run(25)  # so that it is in the middle of the reading
        began_us, pico.codes[0] = pico.now_us, 4000 * (mood % 2)
        pico.run(3)
        assert settles(pico, 15, 0, 150), mood
        assert len(fast) == mood and fast[-1][0] - began_us <= 2000
        assert word in device.status()["sensors"]["moody"]
        for bit in range(3):
            pico.apply(6 + bit, False)
        assert settles(pico, 15, 1)
    assert steady == []

    # An edit of the class alone reaches the board, and Ctrl-C is still the user's.
    (tmp_path / "mine.py").write_text(OWN_CLASS.replace("return 7", "return 2"))
    assert deploy.push(load(path), device).changed
    assert settles(pico, 14, 0)
    assert not deploy.push(load(path), device).changed
    pico.write(b"\3")
    heard(pico, b">>> ")
    pico.write(b"import os, sys; print('mine' in sys.modules, len(os.listdir('/')))\r")
    assert "False 4" in heard(pico, b"4\r\n")


@only_on("rp2350")
def test_sensors_and_settings_beside_a_users_program(new_pico):
    main = (
        "import time, receptron_fw\nboard = receptron_fw.start()\ntime.sleep_ms(400)\n"
        "before = board.decisions()['heater']\nboard.set('target', 17.3)\nboard.wait()\n"
        "print(before, board.decisions()['heater'], hasattr(time, 'monotonic'), 'end')\n"
    )
    pico = new_pico(main=main, files=config_files(compile_plan(loads(THERMOSTAT))))
    pico.attach_i2c(Sht31(celsius=19))
    assert "True False False end" in heard(pico, b"end", 4)
    assert pico.file("receptron.settings") == b'{"target": 17300000000}'


@only_on("rp2350")
def test_a_power_cut_in_a_change_leaves_the_old_value_or_the_new(new_pico):
    text = "[inputs.x]\npin = 26\n[settings.gain]\ndefault = 1\nrange = [0, 100]\n"
    pico, disks = new_pico(text), []
    device = Device(pico)
    stored = pico.file("receptron.dat")
    for value in range(2, 22):  # enough for littlefs to erase and rewrite its log
        stop = pico.on_flash_write(lambda value=value: disks.append((value, pico.disk())))
        settings.change(device, loads(text), "gain", value)
        stop()
    assert len(disks) > 20
    for value, disk in disks:
        assert read_file(pico.board, disk, "receptron.dat") == stored
        saved = json.loads(read_file(pico.board, disk, "receptron.settings") or "{}")
        assert saved.get("gain", 10**9) / 10**9 in (value - 1, value)


def synthetic_motion(name, time_s, noise):
    x, y, z = noise.normal(0, 0.02, 3) + np.array([0, 0, 1])
    swing = {"still": 0, "shake": 1.2 * np.sin(2 * np.pi * 9 * time_s)}.get(name, 0)
    return x + swing, y, z + (name == "hum") * 0.5 * np.sin(2 * np.pi * 40 * time_s)


@long_on_rp2040
def test_an_accelerometer_is_recorded_fitted_and_pushed(new_pico, tmp_path):
    (base := tmp_path / "imu.toml").write_text(MOTION)
    pico = new_pico(files=config_files(compile_plan(load(base))))
    noise, motion = np.random.default_rng(0), "still"
    imu = Mpu6050(lambda: synthetic_motion(motion, pico.now_us / 1e6, noise))
    pico.attach_i2c(imu)
    assert pico.run_until(lambda: imu.reading_count, 3000, 10)
    for motion in ("still", "shake", "hum"):
        follower = Follower(lambda: Device(pico), recorded_columns, None, duration_s=1.3)
        record(follower, RecordingFile(tmp_path / f"{motion}.csv", "new"), motion, RowTally())
    files = sorted(tmp_path.glob("*.csv"))
    cli("fit", *files, "--window-ms", 160, "--config", base, "-o", fitted := tmp_path / "fit.toml")
    outputs = (
        "[outputs]\na = { pin = 15, when = 'label.shake' }\nb = { pin = 14, when = 'label.hum' }"
    )
    deploy.push(loads(fitted.read_text() + outputs), Device(pico))
    assert settles(pico, 14, 1)

    for motion in ("shake", "still", "hum"):
        pico.run(350)
        levels, count = (pico.level(15), pico.level(14)), imu.reading_count
        assert levels == (motion == "shake", motion == "hum")
        changes = pico.watch(15), pico.watch(14)
        pico.run(200)
        assert changes == ([], []) and imu.reading_count - count >= 36
    imu.plug(False)
    assert settles(pico, 14, 0, 100)
    imu.plug(True)
    assert settles(pico, 14, 1)


@pytest.mark.long
@only_on("rp2040")
def test_nearly_every_frame_at_200_hz_has_a_reading_of_its_own(new_pico):
    text = MOTION + "[inputs.swing]\nfrom = 'x'\nmeasure = 'rms'\nwindow_ms = 200\nrange = [0, 9]"
    pico, imu = new_pico(files=config_files(compile_plan(loads(text)))), Mpu6050(lambda: (0, 0, 1))
    pico.attach_i2c(imu)
    assert pico.run_until(lambda: imu.reading_count > 20, 3000, 10)
    before = imu.reading_count
    pico.run(3000)
    print(f"{imu.reading_count - before} readings in 600 frames")
    assert imu.reading_count - before >= 570
