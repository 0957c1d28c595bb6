"""Spectra: true to floating point, and the same in the model and in the firmware's source."""

import re

import numpy as np
import pytest

from receptron import ConfigError, decide, loads, verify
from receptron.compiler import compile_plan
from receptron.compiler.limits import checked
from receptron.conformance import compare
from receptron.control.status import survey
from receptron.explain.describe import describe
from receptron.model import Model
from receptron.stages.spectra.levels import amplitude, log2
from receptron_fw.layout import MISSING
from support import push
from waveforms import FEATURES, as_codes, every_measure, measure, pins, tones, untidy


def last(plan, values):
    return {name: column[-1] for name, column in decide(plan, {"x": values}).items()}


def test_the_integer_logarithm_and_its_inverse():
    values = np.unique(np.geomspace(1, 2**42, 5000).astype(np.int64))
    assert np.abs(log2(values) - 256 * np.log2(values)).max() < 0.9
    levels = np.arange(6 * 512, 14 * 512)
    assert np.abs(amplitude(levels) / (16 * 2 ** (levels / 512)) - 1).max() < 0.0012


@pytest.mark.parametrize("frames", [100, 256, 777, 1024, 4096])
@pytest.mark.parametrize("rms", [8, 1400])
def test_a_sine_reads_its_own_level_frequency_crest_and_velocity(frames, rms):
    top_mm_s = 9806.65 * rms / 1000 / (2 * np.pi * 83)
    plan = loads(pins() + every_measure(frames).replace("[0, 150]", f"[0, {2 * top_mm_s}]"))
    values = rms * 2**0.5 * np.sin(2 * np.pi * 0.083 * np.arange(2 * frames))
    found, own = last(plan, values), values[:frames] - values[:frames].mean()
    taper = np.sin(np.pi * (np.arange(frames) + 0.5) / frames) ** 4
    rounded_db = 10 * np.log10(np.average(values[:frames].round() ** 2, weights=taper))
    assert found["low"] == pytest.approx(rounded_db, abs=0.03)
    assert found["high"] < max(-11, found["low"] - {4096: 54}.get(frames, 65))
    assert found["peak"] == pytest.approx(83, abs=0.13 + 30 / frames)
    assert found["crest"] == pytest.approx(np.abs(own).max() / own.std(), abs=0.004 + 1 / rms)
    assert found["speed"] == pytest.approx(top_mm_s, rel=0.015)


@pytest.mark.parametrize("frames", [64, 250, 2048])
def test_bands_of_noise_agree_with_numpy(frames):
    values = np.random.default_rng(frames).normal(0, 300, 2 * frames).round()
    found = last(loads(pins() + every_measure(frames)), values)
    window, size = (
        np.sin(np.pi * (np.arange(frames) + 0.5) / frames) ** 2,
        1 << (frames - 1).bit_length(),
    )
    own = values[:frames] - values[:frames].mean()
    powers = 2 * np.abs(np.fft.rfft(own * window, size)) ** 2 / size / (window**2).sum()
    hz = np.fft.rfftfreq(size, 1e-3)
    for name, inside in (("low", (hz > 0) & (hz <= 130)), ("high", (hz >= 300) & (hz < 500))):
        assert found[name] == pytest.approx(10 * np.log10(powers[inside].sum()), abs=0.06)


def test_a_flat_signal():
    found = last(loads(pins() + every_measure(64)), np.full(200, 700.0))
    assert [found[name] for name in ("low", "peak", "speed")] == [-40, 0, 0]
    assert found["crest"] == pytest.approx(1, abs=0.01)


def test_overlapping_windows_take_effect_one_step_after_they_end():
    plan = loads(pins() + measure("b", "band", 64, [-40, 70], band_hz=[0, 500], step_ms=16))
    levels = decide(plan, {"x": np.random.default_rng(0).normal(0, 1, 200) * np.arange(200)})["b"]
    assert np.isnan(levels[:79]).all()
    assert np.flatnonzero(np.diff(np.nan_to_num(levels))).tolist() == [*range(78, 199, 16)]


def test_a_fault_takes_the_value_away_at_once_and_drops_the_window_that_was_on_its_way():
    plan = loads(pins(more="valid = [-900, 900]") + every_measure(32))
    values = np.random.default_rng(0).normal(0, 100, 200)
    values[70] = 1000
    has_value = ~np.isnan(decide(plan, {"x": values})["low"])
    assert np.flatnonzero(np.diff(has_value)).tolist() == [46, 69, 117]


@pytest.mark.parametrize(
    ("frames", "step"),
    [(16, 1), (17, 40), (32, 16), (100, 33), (256, 256), (513, 400), (4096, 2048)],
)
def test_the_firmware_gives_the_models_codes(virtual, frames, step):
    program = compile_plan(loads(pins() + every_measure(frames, step)), any_input_can_fault=True)
    codes = untidy(frames, 8, frames)
    codes[len(codes) // 3] = MISSING
    chunks = [(part, None) for part in np.array_split(codes, 7)]
    for every_frames in (1, 13)[frames > 256 :]:
        assert (
            compare(program, virtual.device, chunks, every_frames=every_frames).difference is None
        )


@pytest.mark.parametrize("seed", range(6))
def test_features_of_windows_and_events_beside_other_stages(virtual, seed):
    guards = ["", "valid = [-2040, 2040]", "stuck_ms = 45"][seed % 3]
    text = pins("xy", more=guards) + FEATURES + measure("r", "rms", 7, [0, 2000])
    text += measure("slow", "mean", 50, [0, 12], source="far")
    text += measure("of_r", "band", 24, [-40, 70], source="r", band_hz=[0, 200])
    plan, codes = loads(text), untidy(30, 60, seed, 2)
    chunks = [(part, None) for part in np.array_split(codes, 11)]
    verdict = compare(compile_plan(plan), virtual.device, chunks, every_frames=(1, 32)[seed // 3])
    assert verdict.difference is None
    found = Model(plan).run(codes, ["far", "length"])
    assert len(np.unique(found["far"])) > 10 and len(np.unique(found["length"])) > 3


@pytest.mark.parametrize("frames", [16, 32, 64])
def test_no_square_wave_wraps_a_word(virtual, frames):
    # The model's words wrap as a board's do, and those of the virtual board do not.
    random = np.random.default_rng(frames)
    turns, phases = random.uniform(0, np.pi, (2, 300, 1))
    waves = (
        np.sign(np.sin(turns * np.arange(frames) + phases))
        * 0.999
        / 2 ** random.integers(0, 5, (300, 1))
    )
    program = compile_plan(loads(pins() + every_measure(frames)))
    assert compare(program, virtual.device, [(as_codes(waves.ravel()), None)], every_frames=16)


def test_verify_covers_them_with_its_own_vectors(virtual):
    assert verify(loads(pins("xy") + FEATURES + every_measure(48)), virtual.device)


def test_a_fed_accelerometer(virtual):
    text = pins().replace("pin = 26\n", "") + every_measure(32, 8)
    assert verify(loads(text), virtual.device)


def test_an_event_is_answered_once_and_an_endless_sound_never():
    plan, random = loads(pins("xy") + FEATURES), np.random.default_rng(0)
    bursts = [(0.2, 0), (0.05, 0.3), (0.2, 0), (0.08, 0.3), (0.2, 0), (1, 0.3), (0.3, 0)]
    y = np.concatenate([tones([110], s, 1000, random, level, 0.001) for s, level in bursts])
    lengths_ms = decide(plan, {"x": 0 * y, "y": 2048 * y})["length"]
    starts = np.flatnonzero(np.diff(np.nan_to_num(lengths_ms)) > 0) + 1
    assert lengths_ms[starts] == pytest.approx([50 + 12, 80 + 12], abs=8)
    assert np.count_nonzero(lengths_ms > 0) == 2 * 32


def test_bands_of_one_window_share_a_transform():
    def cycles(count):
        bands = (
            measure(f"b{n}", "band", 256, [0, 70], band_hz=[9 * n, 9 * n + 8]) for n in range(count)
        )
        return compile_plan(loads(pins() + "".join(bands))).cost.job_cycles

    assert cycles(12) < 1.2 * cycles(1)


def test_check_gives_true_edges_and_resolution():
    text = pins(rate_hz=16_000) + measure(
        "hum", "band", 64, [-60, 10], band_hz=[900, 1100], step_ms=32
    )
    text += measure("thin", "band", 64, [-60, 10], band_hz=[45, 55])
    lines = "\n".join(describe(checked(loads(text))))
    assert "from 898.44 to 1101.6 Hz (resolution 15.62 Hz) over 64 ms, every 32 ms" in lines
    assert re.search("thin: .* even a tone at its centre reads low", lines)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (measure("b", "band", 64, [0, 9]), "b.band_hz: .*needs it"),
        (measure("b", "band", 64, [0, 9], band_hz=[400, 600]), "band_hz: .*between 0 and 500 Hz"),
        (measure("b", "band", 64, [0, 9], band_hz=[20, 22]), "band_hz: .*every 15.62 Hz"),
        (measure("b", "crest", 5000, [0, 9]), "window_ms: .*16 to 4096 ms"),
        (measure("b", "crest", 64, [0, 9], band_hz=[1, 99]), "band_hz: .*the measure 'crest'"),
        (measure("b", "rms", 64, [0, 9], step_ms=9), "step_ms: .*the measure 'rms'"),
        (
            measure("r", "rms", 9, [0, 9])
            + measure("b", "velocity", 64, [0, 9], "r", band_hz=[9, 99]),
            'unit = "g"',
        ),
        (FEATURES.replace('"duration"', '"y.band1.stort"'), "did you mean 'y.band1.start'"),
        (FEATURES.replace('from = "steady"', 'from = "x"'), r"far.from: .*\[features\] section"),
        (FEATURES.replace('["y"]', '["mix"]'), "is a cycle"),
        (FEATURES.replace("[1, -2, 0, 0.5]", "[1, 2, 3, 4, 5]"), "5 weights, .* 4 centres"),
        (FEATURES.replace("[0, 200, 500]", "[0, 200, 210]"), "edges_hz: .*62.5 Hz"),
        (FEATURES.replace("longest_ms = 120", "longest_ms = 9000"), "the limit is 255"),
    ],
)
def test_refusals(text, complaint):
    with pytest.raises(ConfigError, match=complaint):
        loads(pins("xy") + text)


def test_a_spectrum_that_could_not_be_on_time_is_refused_by_name():
    text = pins(rate_hz=40_000) + measure("b", "band", 25, [0, 70], band_hz=[0, 900], step_ms=1)
    with pytest.raises(ConfigError, match=r"too slow.*goes to inputs\.b"):
        checked(loads(text))


def test_bands_are_taught_by_button(virtual):
    text = pins() + measure("low", "band", 32, [-40, 70], band_hz=[50, 200], step_ms=16)
    text += measure("high", "band", 32, [-40, 70], band_hz=[250, 450], step_ms=16)
    push(
        virtual,
        text + "[classifiers.c]\nclasses = ['hum', 'whine']\nbuttons = { hum = 2, whine = 3 }",
    )
    random = np.random.default_rng(0)

    def play(hz, seconds, pressed=None):
        virtual.hardware.levels = {pressed: 0}
        for (code,) in as_codes(tones([hz], seconds, 1000, random)).tolist():
            virtual.hardware.codes[0] = code
            virtual.run(1)

    for hz, pin in ((120, 2), (350, 3)):
        play(hz, 0.1)
        play(hz, 1.5, pin)
        play(hz, 0.2)
    answers = []
    for hz in (120, 350, 225):
        play(hz, 0.1)
        answers.append(survey(virtual.device)["units"]["c"])
    assert answers == ["hum", "whine", "unknown"]
