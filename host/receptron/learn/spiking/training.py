"""From labelled rows to a written-out network, and the answers that a board would give with it.

Every duration is a number of steps, so the same network is learned at any `rate_hz`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from receptron_fw.layout import MISSING, TOP_CODE

from ...config import Config
from ...model import Model
from ...quantise import MAX_NEURONS, quantise
from ..arrays import Floats, Ints
from . import rule
from .placement import FieldPlacement, place

MAX_SYNAPSES = 1024
WINDOW_STEPS = 200
HOLD_STEPS = 3 * WINDOW_STEPS
"""A window to measure the new rates in, and two more, of which the board counts one whole."""

_INTERVAL_STEPS = (100, 20)  # of an input's train, at the two ends of its range
_SETTLING_STEPS = 120
_HIDDEN_TAU_STEPS = 20

Entry = dict[str, Any]
"""A `[spiking.NAME]` section."""


@dataclass(frozen=True)
class Task:
    inputs: Sequence[str]
    classes: Sequence[str]
    step_hz: float = 1000
    most_hidden: int = MAX_NEURONS

    def duration_ms(self, steps: int) -> float:
        # Enough digits not to be rounded up to one step more.
        return float(f"{1000 * steps / self.step_hz:.9g}")


def train(task: Task, shares: Floats, labels: Ints, seed: int = 0) -> Entry:
    """`shares` has a row per sample, with each input from 0 to 1 over its range."""
    rng = np.random.default_rng(seed)
    class_count = len(task.classes)
    room = min(
        task.most_hidden,
        MAX_NEURONS - class_count,
        MAX_SYNAPSES // (len(task.inputs) + class_count),
    )
    entry = _hidden_layer(task, place(shares, labels, room, rng))
    hidden = list(entry["neurons"])
    columns = [f"{name}.fired" for name in hidden]
    spikes = _present(task, entry, shares, _SETTLING_STEPS + WINDOW_STEPS, columns)
    weights = rule.learn(spikes[_SETTLING_STEPS:] > 0, labels, class_count, rng)

    entry["winners"] = list(task.classes)
    entry["neurons"] |= {
        name: {"tau_ms": task.duration_ms(rule.OUTPUT_TAU_STEPS)} for name in task.classes
    }
    entry["synapses"] += [
        {"from": source, "to": target, "weight": weight}
        for source, row in zip(hidden, weights.round(3).tolist(), strict=True)
        for target, weight in zip(task.classes, row, strict=True)
        if weight
    ]
    return entry


def answers(task: Task, entry: Entry, shares: Floats) -> Ints:
    """Each row's winner, or -1, after it has been held for `HOLD_STEPS`."""
    return np.asarray(_present(task, entry, shares, HOLD_STEPS, [""])[-1, :, 0], np.int64)


def _present(task: Task, entry: Entry, shares: Floats, steps: int, columns: Sequence[str]) -> Any:
    """The network's columns from the host model, by step, by row and by column."""
    name = _unused("net", task.inputs)
    inputs = {source: {"range": [0, 1]} for source in task.inputs}
    document = {"rate_hz": task.step_hz, "inputs": inputs, "spiking": {name: entry}}
    plan = quantise(Config.model_validate(document))
    # A fault wipes the network before each row, or a tie would go to the row before.
    frames = np.repeat(np.rint(shares * TOP_CODE).astype(np.uint16)[:, None], 2 + steps, axis=1)
    frames[:, 0] = MISSING
    wanted = [f"{name}.{column}".rstrip(".") for column in columns]
    found = Model(plan).run(frames.reshape(-1, len(inputs)), wanted)
    return np.stack([found[column].reshape(len(shares), -1).T[2:] for column in wanted], axis=-1)


def _hidden_layer(task: Task, placement: FieldPlacement) -> Entry:
    slowest_hz, fastest_hz = (_short(task.step_hz / steps) for steps in _INTERVAL_STEPS)
    span_hz = fastest_hz - slowest_hz
    prefix = _unused("h", [*task.inputs, *task.classes])
    neurons: dict[str, dict[str, float]] = {
        f"{prefix}{number}": {
            "tau_ms": task.duration_ms(_HIDDEN_TAU_STEPS),
            "threshold": _short(threshold),
            # With a reset this close, the rate rises nearly in line with the excess current.
            "reset": round(threshold - 0.15 * (1 - threshold), 4),
        }
        for number, threshold in enumerate(placement.thresholds.tolist())
    }
    fields, synapses = {}, []
    for j, source in enumerate(task.inputs):
        centres, chosen = np.unique(placement.centres[:, j], return_inverse=True)
        for number, centre in enumerate(centres):
            fields[f"{source}_{number}"] = {
                "centre_hz": _short(slowest_hz + span_hz * centre),
                "width_hz": _short(span_hz * placement.widths[j]),
            }
        weight = _short(placement.weights[j])
        synapses += [
            {"from": source, "to": target, "weight": weight, "field": f"{source}_{number}"}
            for target, number in zip(neurons, chosen, strict=True)
        ]
    return {
        "inputs": list(task.inputs),
        "rates_hz": [slowest_hz, fastest_hz],
        "window_ms": task.duration_ms(WINDOW_STEPS),
        "fields": fields,
        "neurons": neurons,
        "synapses": synapses,
    }


def _unused(prefix: str, taken: Sequence[str]) -> str:
    """A prefix that, alone or before a number, is none of the names taken."""
    while any(name.rstrip("0123456789") == prefix for name in taken):
        prefix += "_"
    return prefix


def _short(value: float) -> float:
    return float(f"{value:.4g}")
