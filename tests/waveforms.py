"""Synthetic waveforms, and configs that measure them."""

import numpy as np
import soundfile

KEYS = {
    name: (low_hz, high_hz)
    for names, low_hz in zip(("123", "456", "789", "s0h"), (697, 770, 852, 941), strict=True)
    for name, high_hz in zip(names, (1209, 1336, 1477), strict=True)
}
"""A telephone's keys, with s for star and h for hash."""


def tones(frequencies_hz, seconds, rate_hz, random, level=0.2, noise=0.01):
    """Full scale is 1."""
    times_s = np.arange(round(seconds * rate_hz)) / rate_hz
    waves = (np.sin(2 * np.pi * (hz * times_s + random.random())) for hz in frequencies_hz)
    return level * sum(waves) + random.normal(0, noise, len(times_s))


def key_press(name, random, rate_hz=8000, pause_s=0.08):
    def quiet():
        return tones([], pause_s, rate_hz, random)

    frequencies_hz = np.array(KEYS[name]) * random.uniform(0.99, 1.01, 2)
    tone = tones(
        frequencies_hz, random.uniform(0.07, 0.16), rate_hz, random, random.uniform(0.08, 0.3)
    )
    return np.concatenate([quiet(), tone, quiet()])


def save(path, samples, rate_hz=8000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate_hz, **options)
    return path


def save_keys(folder, count, seed):
    random = np.random.default_rng(seed)
    return [
        save(folder / f"{name}.{n}.wav", key_press(name, random))
        for name in KEYS
        for n in range(count)
    ]


def save_machines(folder, seed, states=("normal", "worn"), count=3, seconds=2):
    """A hum, and with wear a faint whine at 2,500 Hz too."""
    random, files = np.random.default_rng(seed), []
    for state in states:
        for number in range(count):
            hum = tones([120, 600], seconds, 8000, random, random.uniform(0.19, 0.21), 0.02)
            whine = tones([2500], seconds, 8000, random, 0.05 * (state == "worn"), 0)
            files.append(save(folder / f"{state}.{number}.wav", hum + whine))
    return files


def as_codes(samples):
    """A column for each channel."""
    codes = np.floor(np.asarray(samples) * 2048 + 2048).clip(0, 4095).astype(np.uint16)
    return codes.reshape(len(codes), -1)


def measure(name, kind, window_ms, span, source="x", **keys):
    more = "".join(f"{key} = {value}\n" for key, value in keys.items())
    return f"[inputs.{name}]\nfrom = '{source}'\nmeasure = '{kind}'\nwindow_ms = {window_ms}\nrange = {span}\n{more}"


def pins(names="x", rate_hz=1000, more=""):
    """From -2,048 to 2,047 mg, so that a unit is a code."""
    return f"rate_hz = {rate_hz}\n" + "".join(
        f"[inputs.{name}]\npin = {pin}\nrange = [-2048, 2047]\nunit = 'mg'\n{more}\n"
        for pin, name in enumerate(names, 26)
    )


def every_measure(frames, step=None):
    """At 1,000 frames a second."""
    keys = {"step_ms": step or frames}
    return (
        measure("low", "band", frames, [-40, 70], band_hz=[0, 130], **keys)
        + measure("high", "band", frames, [-40, 70], band_hz=[300, 500], **keys)
        + measure("peak", "peak_hz", frames, [0, 500], **keys)
        + measure("crest", "crest", frames, [0, 12], **keys)
        + measure("speed", "velocity", frames, [0, 150], band_hz=[10, 400], **keys)
    )


FEATURES = """
[features.steady]
from = ["x", "y"]
slice_ms = 20
window_ms = 60
edges_hz = [0, 100, 250, 500]
pools = ["mean", "end", "deviation", "change"]
least_rms = [1, 0]
most_clipped = 0.2
centres = [30, 30, 30, 0]
spreads = [10, 5, 20, 300]
[inputs.far]
from = "steady"
measure = "distance"
rows = [[1], [0.5, -1], [0, 0, 2, 1]]
range = [0, 12]
[features.knocks]
from = ["y"]
slice_ms = 16
edges_hz = [0, 200, 500]
events = { above = 20, pause_ms = 24, longest_ms = 120, answer_ms = 32 }
pools = ["start", "middle", "end", "change"]
centres = [30, 30, 0, 40]
spreads = [10, 10, 100, 10]
[inputs.mix]
from = "knocks"
measure = "projection"
weights = [1, -2, 0, 0.5]
range = [-12, 12]
[inputs.length]
from = "knocks"
measure = "feature"
feature = "duration"
range = [0, 150]
"""
"""For the inputs x and y at 1,000 frames a second."""


def untidy(frames, count, seed, channel_count=1):
    """Codes that go from silence to full scale, in stretches of about two slices."""
    random, parts = np.random.default_rng(seed), []
    for kind in random.permutation(np.resize(np.arange(8), count)):
        steps = np.arange(random.integers(frames, 3 * frames))[:, None] + np.arange(channel_count)
        parts.append(
            [
                0 * steps + random.uniform(-1, 1),
                random.normal(0, 0.001, steps.shape),
                random.normal(0, 0.002, steps.shape),
                random.normal(0, 0.4, steps.shape),
                np.sin(steps * random.uniform(0, np.pi)) * random.uniform(0.01, 1),
                np.sign(np.sin(steps * random.uniform(0, 1) + 0.1)),
                (-1.0) ** steps,
                (random.random(steps.shape) < 2 / frames) * 2.0 - 1,
            ][kind]
        )
    return as_codes(np.concatenate(parts))
