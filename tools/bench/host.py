"""The host's commands and model, by the clock of this computer."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import tomlkit

from receptron import decide, loads
from receptron.conformance.benchmark import synthetic_config
from receptron.model import Model
from receptron.resources import EXAMPLES

from .chip import Chip
from .models import Models, plan_of
from .report import Report

_MILLION = 1_000_000


def _best_s(action: Callable[[], object], tries: int = 3) -> float:
    times_s = []
    for _ in range(tries):
        began_s = time.perf_counter()
        action()
        times_s.append(time.perf_counter() - began_s)
    return min(times_s)


def _save(path: Path, header: str, rows: np.ndarray, count: int) -> None:
    np.savetxt(
        path, np.resize(rows, (count, rows.shape[1])), "%.6g", ",", header=header, comments=""
    )


def commands(chip: Chip, models: Models, report: Report) -> None:
    data = models["skin"]
    rows = np.resize(np.arange(len(data.values)), _MILLION)
    report.table("The host, best of three", "", "s")
    forest_s = _best_s(partial(data.forest.predict, data.codes[rows]))
    report.row("scikit-learn's 10-tree forest, 1,000,000 rows", forest_s)
    for title, config in (("plain boxes", data.rules), ("voting boxes", data.voting)):
        frames = data.frames(plan := plan_of(config), rows)
        model_s = _best_s(partial(Model(plan).run, frames))
        report.row(f"the model, {title}, 1,000,000 frames", model_s)
        report.at_least(f"host model, {title}, speed-up over the forest", forest_s / model_s, 2)
    xor = loads((EXAMPLES / "xor.toml").read_text("utf-8"))
    volts = {"a": np.resize([0, 3.3], 100), "b": np.resize([0, 0, 3.3], 100)}
    report.row(
        "the spiking model, 100,000 steps of XOR", _best_s(partial(decide, xor, volts, 1000))
    )

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _write_files(folder, models)

        def command(line: str) -> None:
            environment = os.environ | {"RECEPTRON_HOME": scratch}
            words = [sys.executable, "-m", "receptron", *line.split()]
            quiet = subprocess.DEVNULL
            subprocess.run(
                words, cwd=folder, env=environment, stdout=quiet, stderr=quiet, check=True
            )

        for line, limit_s in (
            ("--help", 0.3),
            ("check boxes32.toml", 0.5),
            ("check boxes128.toml", None),
            ("demo", 10),
            ("run boxes32.toml rows1000.csv", None),
            ("run boxes32.toml rows1000000.csv", 3),
            ("run boxes32.toml rows100000.csv -d virtual", None),
            ("verify boxes32.toml -d virtual", None),
            ("verify boxes128.toml -d virtual", None),
            ("push boxes32.toml -d virtual", None),
            ("record -o out.csv --force --seconds 10 -d virtual", None),
            ("plot boxes32.toml rows1000.csv -o out.png --force", None),
            ("plot boxes32.toml rows1000000.csv -o out.png --force", None),
            ("fit labelled20000.csv -o out.toml --force", 10),
            ("fit labelled200000.csv -o out.toml --force", None),
        ):
            taken_s = _best_s(partial(command, line), 1 if line.startswith("fit") else 3)
            report.row(f"`receptron {line}`", taken_s)
            if limit_s:
                report.at_most(f"`receptron {line}`, s", taken_s, limit_s)


def _write_files(folder: Path, models: Models) -> None:
    data = models["skin"]
    label = data.rules["classifiers"]["label"]
    config = data.rules | {
        "classifiers": {"label": label | {"rules": (label["rules"] * 32)[:32]}},
        "inputs": {name: entry | {"hysteresis": 1} for name, entry in data.rules["inputs"].items()},
        "outputs": {
            f"o{n}": {"pin": n, "when": f"label.{n % 2}", "on_delay_ms": n + 1, "off_delay_ms": 5}
            for n in range(4)
        },
    }
    (folder / "boxes32.toml").write_text(tomlkit.dumps(config))
    (folder / "boxes128.toml").write_text(synthetic_config(16, 128, 8, votes=False))
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, data.values.shape).round(2)
    for count in (1000, 100_000, _MILLION):
        _save(folder / f"rows{count}.csv", ",".join(data.names), data.values + noise, count)
    nose = models["ai_nose"]
    for count in (20_000, 200_000):
        rows = np.column_stack([nose.values, nose.labels])
        _save(folder / f"labelled{count}.csv", ",".join([*nose.names, "label"]), rows, count)
