"""Synthetic spike trains, and logic networks with pulse inputs to play them to."""

import re
from itertools import permutations, product

import numpy as np

from receptron import ConfigError, loads
from receptron.model import Model
from receptron.quantise.networks import written_out

NAMES = "abcd"


def logic_text(table, rates_hz=(25, 51), step_hz=1000):
    names = NAMES[: len(table).bit_length() - 1]
    inputs = "".join(f'inputs.{n} = {{ kind = "pulse", pin = {p} }}\n' for p, n in enumerate(names))
    return f"""rate_hz = {step_hz}\n{inputs}
        [spiking.net]
        inputs = {list(names)}
        rates_hz = {list(rates_hz)}
        truth_table = "{table}"
        """


def working_step_hz(rates_hz, step_hz=1000):
    """The step given, or else the one that its refusal names."""
    try:
        loads(logic_text("0110", rates_hz, step_hz))
    except ConfigError as error:
        return float(re.search(r"rate_hz = (\S+) would work", str(error))[1])
    return step_hz


def settling_s(plan):
    """The bound that docs/spiking.md gives."""
    entry = written_out("net", plan.config.spiking["net"], plan.timing)
    hold_s = 2 / entry.fields["any"].centre_hz if "any" in entry.fields else 0
    return 7 * entry.window_ms / 1000 + 1.5 * hold_s


def edges(rates_hz, hold_s, step_hz, rng, jitter=0.1, normal=False):
    """Edge counts a frame. Each rate lasts `hold_s`, and starts at a random phase.

    Each interval is stretched by up to `jitter` either way, or with that standard deviation.
    """
    size = round(hold_s * step_hz)
    parts = []
    for rate_hz in rates_hz:
        count = int(2 * rate_hz * hold_s) + 3
        noise = rng.normal(0, jitter, count) if normal else rng.uniform(-jitter, jitter, count)
        cycles = np.cumsum(1 + noise)
        at = (cycles - cycles[0] * rng.random()) * step_hz / (rate_hz or 1e-9)
        parts.append(np.bincount(at[at < size].astype(int), minlength=size))
    return np.concatenate(parts).astype(np.uint16)


def play(plan, rows_hz, hold_s, rng, column="net", **jitter):
    """A column's values, by row of rates and by frame."""
    trains = [edges(r, hold_s, plan.timing.rate_hz, rng, **jitter) for r in np.transpose(rows_hz)]
    return Model(plan).run(np.column_stack(trains), [column])[column].reshape(len(rows_hz), -1)


def settled(plan, rows_hz, rng, watch=1.0, **jitter):
    """The answers in every frame after the settling time, for `watch` times as long again."""
    wait_s = settling_s(plan)
    answers = play(plan, rows_hz, wait_s * (1 + watch), rng, **jitter)
    return answers[:, round(wait_s * plan.timing.rate_hz) :]


def xor_changes(plan, phases, rng, jitter=0.0):
    """For each of the 12 changes: the rows before and after, and the answers after, by phase.

    The trains keep their phase through the change, as a tachometer's does. The trials differ in
    length, so the change also falls anywhere in the winners' window.
    """
    rates_hz = np.array([25, 51]) / 1000
    for before, after in permutations(product((0, 1), repeat=2), 2):
        trials, changes, at = [], [], 0
        for pair in phases:
            lead = 250 + int(rng.integers(40))
            steps = np.repeat(rates_hz[[before, after]], [lead, 300], axis=0)
            cycles = np.cumsum(steps, axis=0) - steps[0] * lead + 20
            counts = []
            for train, phase in zip(cycles.T, pair, strict=True):
                marks = np.cumsum(1 + rng.uniform(-jitter, jitter, 60))
                counts.append(np.diff(np.searchsorted(marks, train + phase)))
            trials.append(np.transpose(counts))
            changes.append(at + lead - 1)
            at += lead + 299
        found = Model(plan).run(np.concatenate(trials).astype(np.uint16), ["net"])["net"]
        yield before, after, np.array([found[change : change + 300] for change in changes])
