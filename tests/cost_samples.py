"""Synthetic configs for holding the cost model against the emulator.

Run as a script, it times them all and prints the cycles for compiler/cost.py and the stages.
"""

import itertools
from dataclasses import replace

import numpy as np

from random_configs import random_plan
from receptron import load, loads
from receptron.compiler import compile_plan
from receptron.compiler.notes import practice_boxes
from receptron.conformance.benchmark import synthetic_config
from receptron.stages import MEASURES
from support import EXAMPLES, analog, boxes_32, threshold

# Importing the loader afresh for each config would take most of the emulator's time.
KEEPS_ITS_CODE = """
import receptron_fw.viper
receptron_fw.viper.unload = lambda *names: None
receptron_fw.serve()
"""
# What the samples' signals may not bring out in full: about the instructions on its longest path.
_LEAST = {"compact votes": 700, "search step": 25, "segment of a curve": 15, "threshold": 60}
_LEAST |= {
    "spike train": 100,
    "synapse": 30,
    "timer": 60,
    "truth table": 8,
    "latches": 20,
    "gate": 25,
    "search": 60,
    "hold": 120,
    "stuck": 150,
    "curve": 100,
    "neuron": 100,
}
_MARGIN = 1.02
_TIMERS = "", "on_delay_ms = 1\noff_delay_ms = 2", "pulse_ms = 1", "latch = true", "safe = 'on'"


def plain_plans():
    """Of one feature each. These are what runs at high rates, so the model must be close."""
    texts = [threshold(output=keys, rate_hz=50_000) for keys in _TIMERS]
    texts += [threshold(output="latch = true\nreset_pin = 2"), threshold(stuck_ms=5)]
    texts += [boxes_32(50_000, hysteresis, keys) for hysteresis in (0, 8) for keys in _TIMERS]
    texts += [
        synthetic_config(*shape)
        for shape in itertools.product((3, 8), (32, 96), (2, 7), (False, True))
    ]
    for measure, count in itertools.product(MEASURES, (1, 4)):
        keys = f"from = 'x'\nmeasure = '{measure}'\nwindow_ms = 10\nrange = [0, 4000]\n"
        texts.append(threshold() + "".join(f"[inputs.m{n}]\n{keys}" for n in range(count)))
    for count in (1, 4):
        pulses = "".join(f"[inputs.p{n}]\nkind = 'pulse'\npin = {n}\n" for n in range(count))
        weights = "weights = { x = 1, y = [[0, 0], [4095, 2]] }\nthreshold = 2000\n"
        sums = "".join(f"[receptrons.s{n}]\n{weights}" for n in range(count))
        texts += [threshold() + pulses, analog("xy") + sums + "[outputs.o]\nwhen = 's0'"]
    return [*map(loads, texts), *map(load, sorted(EXAMPLES.glob("*.toml")))]


def measured_cycles(device, program, tables):
    """The worst frame, as `push` times it on an RP2040 at 125 MHz."""
    practised = replace(program, plan=program.plan.with_taught(practice_boxes(program.plan)))
    with device.replay(practised, [], tables):
        return device.request("time") / 8


def cost_of(program, tables):
    return program.tally.fastest if tables == "fast" else program.tally.smallest


def fit(samples):
    """The closest model that is under none of these (work, cycles, weight)."""
    from scipy.optimize import linprog

    names = sorted({name for work, _, _ in samples for name in work})
    shares = np.array([[work.get(n, 0) / cycles for n in names] for work, cycles, _ in samples])
    weights = np.array([weight for _, _, weight in samples])
    bounds = [(_LEAST.get(name, 0), None) for name in names]
    best = linprog(weights @ shares, -shares, np.full(len(shares), -_MARGIN), bounds=bounds)
    return dict(zip(names, np.ceil(best.x).astype(int).tolist(), strict=True))


def measure_all():
    from receptron.devices.client import Device
    from support import new_pico

    device = Device(new_pico(main=KEEPS_ITS_CODE))
    cases = [(plan, "fast", 10) for plan in plain_plans()]
    cases += [(plan, "compact", 1) for plan in plain_plans()[::3]]
    for seed in range(1000, 1060):
        plan = random_plan(seed, *((12, 20) if seed % 12 == 0 else (3, 4) if seed % 2 else ()))
        cases.append((plan, "fast" if seed % 5 else "compact", 1))
    for plan, tables, weight in cases:
        program = compile_plan(plan)
        yield cost_of(program, tables).work, measured_cycles(device, program, tables), weight


if __name__ == "__main__":
    print(fit(list(measure_all())))
