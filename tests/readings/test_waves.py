"""WAV files as people save them."""

import numpy as np
import pytest

from receptron import UserError, loads
from receptron.playback.recording import recording
from receptron.playback.wave_files import wave_bytes
from receptron.readings.labels import file_labels
from receptron.readings.waves import read_wave
from support import cli, threshold
from waveforms import measure, pins, save


def codes(path, rate_hz=8000):
    return np.concatenate([*read_wave(path, rate_hz)])


@pytest.mark.parametrize(
    "options",
    [{"subtype": kind} for kind in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")]
    + [{"format": "WAVEX"}, {"format": "RF64"}],
    ids=str,
)
def test_full_scale_is_the_adcs_in_every_encoding(tmp_path, options):
    samples = np.array([-32768, -17, -1, 0, 15, 16, 32767])
    path = save(
        tmp_path / "a.WAV",
        samples / 32768
        if "FLOAT" in str(options) or "DOUBLE" in str(options)
        else samples.astype(np.int16),
        **{"format": "WAV"} | options,
    )
    assert codes(path)[:, 0].tolist() == ((samples >> 4) + 2048).tolist()


def test_what_is_written_is_read_back(tmp_path):
    every = np.arange(4096, dtype=np.uint16).reshape(-1, 2)
    (path := tmp_path / "a.wav").write_bytes(wave_bytes(every, 8000))
    assert (codes(path) == every).all()
    path.write_bytes(path.read_bytes()[:-401])  # as a recorder that lost its power leaves it
    assert (codes(path) == every[:-101]).all()


@pytest.mark.parametrize("from_hz", [3000, 44_100])
def test_resampling_keeps_a_tone_and_an_offset_and_drops_what_would_alias(tmp_path, from_hz):
    def signal(rate_hz, alias=0):
        times_s = np.arange(5 * rate_hz) / rate_hz
        return (
            0.5
            + 0.2 * np.sin(2 * np.pi * 100 * times_s)
            + alias * np.sin(2 * np.pi * 7000 * times_s)
        )

    found = codes(save(tmp_path / "a.wav", signal(from_hz, 0.2 * (from_hz > 8000)), from_hz))[:, 0]
    errors = np.abs(found - 2048 * (1 + signal(8000)))
    assert errors[50:-50].max() < 2 and errors.max() < 200


@pytest.mark.parametrize(
    ("names", "classes", "labels"),
    [
        ("x/a.1.wav y/b.take.2.wav", [], "a b"),
        ("a/1.wav a/2.wav b/1.wav", [], "a a b"),
        ("d/knock_01.wav d/knock2.wav d/clap-3.wav d/7.wav", [], "knock knock clap 7"),
        ("d/clap.wav d/clap.2.wav d/knock.wav", [], "clap clap knock"),
        ("a/rec.1.wav b/rec.1.wav", [], "a b"),
        ("knock/mon.wav knock/tue.wav", ["knock", "clap"], "knock knock"),
    ],
)
def test_labels_come_from_names_or_folders(names, classes, labels):
    assert file_labels(names.split(), classes) == labels.split()


def test_channels_are_the_pins_from_26_up(tmp_path):
    stereo = save(tmp_path / "a.wav", np.tile([-0.5, 0.5], (9, 1)), 1000)
    notes = []
    on_27 = loads(
        pins().replace("26", "27") + "[inputs.door]\nkind = 'digital'\npin = 2\npull = 'up'"
    )
    assert next(next(recording(on_27, [stereo], note=notes.append).files))[0].tolist() == [
        3072,
        4095,
    ]
    assert "door" in notes[0] and "only 2 played into x" in notes[1]
    with pytest.raises(UserError, match=r"has 2 channel\(s\), and the config needs 3"):
        recording(loads(pins("xyz")), [stereo])


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"x\n1\n", "cannot be read as a WAV"),
        (b"", "cannot be read as a WAV"),
        (wave_bytes(np.zeros((0, 1)), 9), "no samples"),
    ],
    ids=len,
)
def test_bad_files(tmp_path, content, complaint):
    (path := tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(UserError, match=complaint):
        recording(loads(threshold()), [path])


@pytest.mark.parametrize("device", ["model", "virtual"])
@pytest.mark.parametrize("kind", ["wav", "csv"])
def test_each_file_starts_afresh(tmp_path, device, kind):
    text = (
        pins()
        + measure("m", "mean", 4, [-2048, 2047])
        + "[receptrons.r]\nboxes = [{ m = [0, inf] }]"
    )
    (config := tmp_path / "c.toml").write_text(text)
    save(tmp_path / "a.wav", np.full(6, 0.5), 1000)
    (tmp_path / "a.csv").write_text("x\n" + "1024\n" * 6)
    path = tmp_path / f"a.{kind}"
    assert cli("run", config, path, path, "-d", device).stdout.split() == [
        "r",
        *(["unknown"] * 3 + ["1"] * 3) * 2,
    ]
