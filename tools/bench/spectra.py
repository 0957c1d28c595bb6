"""Spectra on the board, beside emlearn's FFT; and fits of the waveform sets, on the host."""

import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from receptron import loads
from receptron.compiler import compile_plan
from receptron.control import deploy
from receptron.learn import fit, score
from receptron.plan import Plan
from receptron.playback.wave_files import wave_bytes
from receptron.readings.waves import read_wave, wave_facts
from receptron_fw.layout import Word

from .chip import Chip
from .live import playing, worst_delay_us
from .models import Models, plan_of
from .report import Report

_OURS = """
import json, math, time
from array import array
from receptron_fw import linker, loader, store
from receptron_fw.viper import run_steps
engine = loader.load(store.File(lambda at, size: FILE[at : at + size]))
for n in range(%d):
    engine.set_slot(0, 2048 + round(1500 * math.sin(n * n / 99)))
    engine.words[%d], engine.words[%d] = engine.slots, 1
    run_steps(engine.entry)
steps = linker.link(engine.memory, engine.jobs[1:3], engine.entry)
began = time.ticks_us()
run_steps(steps)
print(json.dumps(time.ticks_diff(time.ticks_us(), began)))
"""
_EMLEARN = """
import json, math, time, emlearn_fft
from array import array
size = %d
model = emlearn_fft.FFT(size)
emlearn_fft.fill(model, size)
real = array("f", (1500 * math.sin(n * n / 99) for n in range(size)))
imaginary = array("f", (0 for _ in range(size)))
began = time.ticks_us()
model.run(real, imaginary)
print(json.dumps(time.ticks_diff(time.ticks_us(), began)))
"""
# By set: the options, and the best of the baselines that come with the data.
_LABELLED: dict[str, tuple[dict[str, Any], float]] = {
    "cwru": ({"window_ms": 1024 / 12}, 98.3),
    "gearbox": ({"window_ms": 80}, 100),
    "har": ({"window_ms": 2560}, 78.7),
    "plaid": ({"window_ms": 250 / 15}, 96.3),
    "fsdd": ({"events": True}, 81.4),
    "esc10": ({"events": True}, 79.0),
}
# The healthy label, the window, and the least share to catch, in percent.
_NORMAL = {"gearbox": ("normal", 80, 99), "har": ("walking", 2560, 65), "fan": ("normal", 1000, 0)}


def _files(models: Models, name: str, part: str, label: str = "*") -> list[Path]:
    return sorted((models.folder / "waves" / name / part).glob(f"{label}.*.wav"))


def _band(window_ms: float) -> dict[str, Any]:
    entry = {"from": "x", "measure": "band", "band_hz": [900, 1100], "range": [-60, 70]}
    return {"x": {"pin": 26, "range": [0, 4095]}, "hum": entry | {"window_ms": window_ms}}


def transforms(chip: Chip, models: Models, report: Report) -> None:
    report.table("One spectrum", "samples", "ours, with window and powers, us", "emlearn's FFT, us")
    for size in (64, 256, 1024):
        chip.restart()
        chip.put("FILE", compile_plan(plan_of({"inputs": _band(size / 16)}, rate_hz=16_000)).file())
        ours_us = chip.execute(_OURS % (size, Word.FRAMES, Word.FRAME_COUNT))
        chip.restart()
        theirs_us = chip.execute(_EMLEARN % size) if chip.has_emlearn_fft else math.nan
        report.row(size, ours_us, theirs_us)
        if size == 256:
            report.at_most("a spectrum of 256 samples, us", ours_us, 700)
            if chip.has_emlearn_fft:
                report.at_least("its speed-up over emlearn's FFT", theirs_us / ours_us, 15)


def live(chip: Chip, models: Models, report: Report) -> None:
    report.table("Default fits, live", "", "frames/s", "CPU, %", "lost frames and late spectra")
    for title, name, options, rate_hz, most_percent in (
        ("cwru", "cwru", {}, 16_000, 25),
        ("fsdd, with --events", "fsdd", {"events": True}, 16_000, 25),
        ("cwru", "cwru", {}, 44_100, 100),
        ("fsdd, with --events", "fsdd", {"events": True}, 44_100, 100),
        ("gearbox, three channels", "gearbox", {}, 12_000, 100),
    ):
        plan = loads(fit(_files(models, name, "train"), rate_hz=rate_hz, **options).text)  # type: ignore[arg-type]
        chip.restart()
        deploy.push(plan, chip.device)
        codes = np.concatenate([*read_wave(_files(models, name, "test")[0], rate_hz)])
        quiet = np.full((rate_hz // 4, codes.shape[1]), 2048, np.uint16)
        with playing(chip, np.concatenate([codes, quiet]) if options else codes):
            percent = chip.interrupt_share(1000 if options else 300)
            status = chip.device.status()
        faults = status["lost"] + status["late_spectra"]
        report.row(title, rate_hz, percent, faults)
        report.at_most(
            f"{title} at {rate_hz:,}: CPU, %", math.inf if faults else percent, most_percent
        )

    report.table("A trip at 50,000 frames a second", "", "worst delay, us")
    trip = {"receptrons": {"high": {"boxes": [{"x": [3000, math.inf]}]}}}
    trip |= {"outputs": {"out": {"pin": 15, "when": "high"}}}  # type: ignore[dict-item]
    hum = {"receptrons": trip["receptrons"] | {"loud": {"boxes": [{"hum": [30, math.inf]}]}}}
    rms = {"from": "x", "measure": "rms", "window_ms": 5.12, "range": [0, 4095]}
    for title, config in (
        ("alone", trip | {"inputs": {"x": _band(0)["x"]}}),
        ("beside an `rms`", trip | hum | {"inputs": _band(0) | {"hum": rms}}),
        ("beside a `band` of 256 samples", trip | hum | {"inputs": _band(5.12)}),
    ):
        chip.restart()
        deploy.push(plan_of(config, rate_hz=50_000), chip.device)
        report.row(title, worst_delay_us(chip, [[0], [3500]], lambda: chip.pico.run(150)))


def _timed_fit(files: list[Path], **options: Any) -> tuple[Plan, float]:
    began_s = time.perf_counter()
    text = fit(files, **options).text
    return loads(text), time.perf_counter() - began_s


def accuracy(chip: Chip, models: Models, report: Report) -> None:
    report.table("Labelled waveforms", "", "accuracy, %", "with no --window-ms, %", "fit, s")
    percents, times_s = [], []
    for name, (options, baseline) in _LABELLED.items():
        train, test = _files(models, name, "train"), _files(models, name, "test")
        plan, taken_s = _timed_fit(train, **options)
        percents.append(100 * score(plan, test).accuracy)
        own = "" if "events" in options else 100 * score(_timed_fit(train)[0], test).accuracy
        times_s.append(taken_s)
        report.row(name, percents[-1], own, taken_s)
        report.at_least(f"{name}, accuracy, %", percents[-1], baseline - 3)
    report.at_least("mean accuracy on the labelled waveforms, %", float(np.mean(percents)), 90.5)
    report.at_most("the longest waveform fit, s", max(times_s), 30)

    report.table("Normal alone", "", "caught, %", "false alarms, %", "expected, %")
    for name, (label, window_ms, least_caught) in _NORMAL.items():
        found = fit(_files(models, name, "train", label), normal=True, window_ms=window_ms)
        alarms = score(loads(found.text), _files(models, name, "test")).alarms
        caught, false = 100 * alarms["caught"], 100 * alarms["false_alarms"]
        report.row(name, caught, false, 100 * getattr(found, "false_alarms", math.nan))
        if least_caught:
            report.at_least(f"{name} with --normal, caught, %", caught, least_caught)
            report.at_most("and its false alarms, %", false, 1)


def _command(*words: object) -> tuple[float, float]:
    """Its time in seconds, and its peak memory in MB."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=-3); "
    )
    script += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    line = [sys.executable, "-c", script, sys.executable, "-m", "receptron", *map(str, words)]
    began_s = time.perf_counter()
    done = subprocess.run(line, check=True, capture_output=True)
    return time.perf_counter() - began_s, int(done.stdout) / 1024


def commands(chip: Chip, models: Models, report: Report) -> None:
    report.table("Waveform commands", "", "s", "MB", "at ten times the data, s", "MB")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def row(title: str, once: list[object], tenfold: list[object]) -> float:
            small, large = _command(*once), _command(*tenfold)
            report.row(title, *small, *large)
            report.at_most(
                f"{title}: growth at ten times the data", max(np.divide(large, small)), 10
            )
            return large[0]

        for name, options in (("cwru", []), ("har", []), ("fsdd", ["--events"])):
            words = ["fit", "-o", folder / f"{name}.toml", "--force", *options]
            files = _files(models, name, "train")
            row(f"`fit` on {name}", [*words, *files], [*words, *sorted(files * 10)])
        speech = _files(models, "fsdd", "train")
        _command(
            "fit", "-o", config := folder / "16.toml", "--events", "--rate-hz", 16_000, *speech
        )
        codes = np.concatenate([part for file in speech for part in read_wave(file, 16_000)])
        for seconds in (60, 600):
            (folder / f"{seconds}.wav").write_bytes(
                wave_bytes(np.resize(codes, (16_000 * seconds, 1)), 16_000)
            )
        title = f"`run` on 60 s of speech at {wave_facts(folder / '60.wav').rate_hz:,}"
        taken_s = row(
            title, ["run", config, folder / "60.wav"], ["run", config, folder / "600.wav"]
        )
        report.at_least("`run` at 16,000 samples a second, times real time", 600 / taken_s, 50)
