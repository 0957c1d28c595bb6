"""`capture`, a kept trip, and `record` to WAV files: every sample, in order."""

import itertools

import numpy as np
import pytest
import soundfile

from receptron import ConfigError, DeviceError, UserError, loads
from receptron.control import deploy
from receptron.devices.client import Device
from receptron.observe import clips, scope
from receptron.readings.waves import read_wave
from support import cli, long_on_rp2040, only_on, push, threshold

TRIP = threshold(4000, output="latch = true")
KEEPS = "[capture]\nbefore_ms = {}\nafter_ms = {}\n"


class Ramp:
    """Codes that count up to 3,000 over and over, but for spikes. It stands for a dict of codes."""

    def __init__(self, *spikes):
        self.count, self.spikes = -1, set(spikes)

    def __getitem__(self, channel):
        self.count += channel == 0
        return 4090 if self.count in self.spikes and not channel else (self.count + channel) % 3000

    def play_into(self, pico):
        def convert(channel):
            pico.codes[channel] = self[channel]

        return pico.on_conversion(convert)


def is_unbroken(codes):
    steps = np.diff(codes[:, 0].astype(int)) % 3000
    is_spike = (codes[1:, 0] == 4090) | (codes[:-1, 0] == 4090)
    return len(codes) > 9 and (steps[~is_spike] == 1).all()


def test_a_capture_has_the_frames_on_both_sides_of_its_trigger(virtual):
    push(virtual, threshold(4000))
    virtual.hardware.codes = Ramp(5, 700)  # the first comes before there is enough to show
    for name in ("high", "out"):
        virtual.hardware.codes.count = -1
        shot = scope.capture(virtual.device, deploy.running(virtual.device), name, 30, 10)
        assert shot.codes[:, 0].tolist() == [*range(670, 700), 4090, *range(701, 710)]
    lines = clips.as_csv(shot).decode().splitlines()
    assert (lines[0], lines[1], lines[31]) == ("time (s),x", "-0.03,670", "0,4090")
    with pytest.raises(UserError, match="did you mean 'high'"):
        scope.capture(virtual.device, deploy.running(virtual.device), "hihg", 1, 1)


def test_a_board_keeps_its_last_trip_until_the_next(virtual):
    push(virtual, TRIP + KEEPS.format(20, 5))
    program = deploy.running(virtual.device)
    virtual.hardware.codes = Ramp(100, 200, 400)
    with pytest.raises(DeviceError, match="no latch has been set"):
        scope.last_trip(virtual.device, program)
    virtual.run(300)
    virtual.device.request("reset")
    for _ in range(2):  # the spike at 200 found it latched already
        shot = scope.last_trip(virtual.device, program)
        assert shot.codes[:, 0].tolist() == [*range(80, 100), 4090, *range(101, 105)]
    virtual.run(200)
    shot = scope.last_trip(virtual.device, program)
    assert (shot.codes[0, 0], shot.trigger_frame, shot.cause) == (380, 20, "out")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (threshold() + KEEPS.format(1, 1), "latch = true"),
        (TRIP + KEEPS.format(9e4, 1), "at most 3e"),
    ],
)
def test_a_capture_section_that_cannot_work_is_refused(text, complaint):
    with pytest.raises(ConfigError, match=complaint):
        loads(text)


def record(device, path, seconds, is_stopping=lambda: False):
    names = []
    clips.record_waves(
        device,
        deploy.running(device),
        path,
        seconds,
        is_stopping,
        lambda name, _: names.append(name),
    )
    return names


def test_a_recording_that_is_stopped_keeps_what_it_has(virtual, tmp_path):
    push(virtual, threshold(names="xy"))
    virtual.hardware.codes, turns = Ramp(), itertools.count()
    (name,) = record(virtual.device, tmp_path / "idle.1.wav", None, lambda: next(turns) > 20)
    codes = np.concatenate([*read_wave(name, 1000)])
    assert is_unbroken(codes) and (codes[:, 1] == codes[:, 0] + 1).all()


def test_a_recording_is_whole_at_every_moment(virtual, tmp_path):
    push(virtual, threshold())
    path, lengths = tmp_path / "idle.1.wav", []

    def look():
        lengths.append(soundfile.info(path).frames if path.exists() else 0)

    record(virtual.device, path, 0.2, look)
    assert lengths == sorted(lengths) and len(set(lengths)) > 5 and lengths[-1] == 200


def test_the_commands(tmp_path):
    (config := tmp_path / "c.toml").write_text(threshold(rate_hz=12_000))
    cli("push", config, "-d", "virtual")
    cli("record", "-o", wave := tmp_path / "idle.1.wav", "-s", 0.25, "-d", "virtual")
    assert (soundfile.info(wave).samplerate, soundfile.info(wave).frames) == (12_000, 3000)
    assert "exists" in cli("record", "-o", wave, "-d", "virtual", status=2).stderr
    assert "its name is its label" in cli("record", "-o", wave, "-l", "a", status=2).stderr
    for name in ("shot.csv", "shot.wav", "shot.png"):
        assert "1,200 frames" in cli("capture", "-o", tmp_path / name, "-d", "virtual").stderr
    assert len(cli("run", config, tmp_path / "shot.csv").stdout.splitlines()) == 1201
    assert (
        "[capture] section"
        in cli("capture", "--last", "-o", tmp_path / "t.csv", "-d", "virtual", status=2).stderr
    )


@long_on_rp2040
def test_a_spike_of_one_frame_is_caught_at_a_high_rate(new_pico):
    text = (
        threshold(4000, names="xy", rate_hz=100_000)
        + "[outputs.trip]\nwhen = 'high'\nlatch = true\n"
    )
    text += "[outputs.blip]\nwhen = 'high'\npulse_ms = 0.005\n"
    pico = new_pico(text + KEEPS.format(1.5, 0.75))
    device, ramp = Device(pico), Ramp()
    program = deploy.running(device)

    ramp.play_into(pico)

    def soon():
        ramp.spikes.add(ramp.count + 2500)

    for shot in (
        scope.capture(device, program, "high", 6, 3, soon),
        scope.capture(device, program, "blip", 6, 3, soon),
        scope.last_trip(device, program),
    ):
        assert is_unbroken(shot.codes) and shot.codes[shot.trigger_frame, 0] == 4090
        assert (len(shot.codes), shot.trigger_frame) in ((900, 600), (225, 150))
    assert (device.status()["problem"], device.status()["lost"]) == ("", 0)


@only_on("rp2350")
def test_above_the_links_rate_a_recording_comes_in_bursts_without_gaps(new_pico, tmp_path):
    pico = new_pico(threshold(names="xyz", rate_hz=40_000))
    device = Device(pico)
    with pytest.raises(DeviceError, match="room for"):
        scope.capture(device, deploy.running(device), "high", 900, 100)
    Ramp().play_into(pico)
    names = record(device, tmp_path / "a.wav", 1.2)
    parts = [np.concatenate([*read_wave(name, 40_000)]) for name in names]
    assert [name.name for name in names][:2] == ["a.wav", "a.2.wav"]
    assert sum(map(len, parts)) == 48_000
    assert all(map(is_unbroken, parts)) and device.status()["lost"] == 0
