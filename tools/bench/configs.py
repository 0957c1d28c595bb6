"""Synthetic configs: one feature at a time, and then mixtures."""

from math import inf
from typing import Any

import numpy as np

from receptron import loads
from receptron.learn.estimator import ReceptronClassifier
from receptron.plan import Plan

Config = dict[str, Any]

_LATCH: Config = {"latch": True, "safe": "on", "reset_pin": 2}
_CURVES = {"x": [[0, 0], [4095, 2]], "y": [[0, 2], [2000, 0], [4095, 1]], "z": [[0, 0], [4095, 1]]}


def _pins(names: str, **keys: Any) -> Config:
    return {name: {"pin": pin, "range": [0, 4095]} | keys for pin, name in enumerate(names, 26)}


def _measures(sources: str, *kinds: str) -> Config:
    return {
        f"{source}_{kind}": {"from": source, "measure": kind, "window_ms": 10, "range": [0, 4095]}
        for source in sources
        for kind in kinds
    }


def _config(
    inputs: Config, watched: str = "", weights: Config | None = None, **keys: Any
) -> Config:
    """Its output is on if a watched input or a measure is high, or the weighted sum fires."""
    names = watched.split() + [name for name, entry in inputs.items() if "measure" in entry]
    units: Config = {"high": {"boxes": [{name: [2000, inf]} for name in names]}} if names else {}
    if weights:
        units["sum"] = {"weights": weights, "thresholds": [2000, 9000]}
    output = {"pin": 15, "when": " or ".join(units)} | keys
    return {"inputs": inputs, "receptrons": units, "outputs": {"out": output}}


_GUARDED = _pins("x", valid=[20, 4075], stuck_ms=100)
_THERMISTOR = {"y": {"pin": 27, "calibration": [[0.2, 0], [1.5, 1500], [3.1, 4095]]}}
_OTHERS = {
    "speed": {"kind": "pulse", "pin": 3, "window_ms": 100, "range": [0, 4095]},
    "limit": {"range": [0, 4095]},
}
_SET_POINT = {
    "settings": {"k": {"default": 2000, "range": [100, 4000]}},
    "receptrons": {"high": {"boxes": [{"x": ["k", inf]}]}},
}
_INTERLOCK = {
    "outputs": {
        "up": {"pin": 15, "when": "high and not down"},
        "down": {"pin": 14, "when": "not high and not up"},
    }
}
_DIFFERENCE = {"d": {"formula": "x - y", "range": [-4095, 4095]}}
# The title, the config, and the least frames a second, if it has a target.
FEATURES: list[tuple[str, Config, int]] = [
    ("one input and one box", _config(_pins("x"), "x"), 0),
    ("the same with a latch and a reset button", _config(_pins("x"), "x", **_LATCH), 250_000),
    ("weight curves on three inputs", _config(_pins("xyz"), weights=_CURVES), 100_000),
    ("one rms", _config(_pins("x") | _measures("x", "rms")), 400_000),
    (
        "three inputs, two measures each",
        _config(_pins("xyz") | _measures("xyz", "rms", "peak_to_peak")),
        100_000,
    ),
    ("one rms, with `valid` and `stuck_ms`", _config(_GUARDED | _measures("x", "rms")), 0),
    (
        "a latched trip on the samples and on their rms",
        _config(_pins("x") | _measures("x", "rms"), "x", **_LATCH),
        0,
    ),
    (
        "a trip, a calibrated mean, a pulse and a fed input",
        _config(_pins("x") | _THERMISTOR | _measures("y", "mean") | _OTHERS, "x speed limit"),
        0,
    ),
    ("one input against a setting", _config(_pins("x"), "x") | _SET_POINT, 0),
    ("one input and a rest", _config(_pins("x"), "x", min_off_ms=1), 0),
    ("two interlocked outputs", _config(_pins("x"), "x") | _INTERLOCK, 0),
    ("a formula of two inputs", _config(_pins("xy") | _DIFFERENCE, "d"), 0),
    ("one median", _config(_pins("x") | _measures("x", "median")), 0),
]


def sixteen_inputs() -> Plan:
    """The default fit of eight overlapping clouds, which needs a weight function for each input."""
    generator = np.random.default_rng(0)
    labels = generator.integers(8, size=6000)
    values = generator.normal(0, 1, (8, 16))[labels] + generator.normal(0, 2, (6000, 16))
    return loads(ReceptronClassifier().fit(values, labels).to_config())
