"""Synthetic configs for holding the cost model against the emulator.

Run as a script, it times them all and prints the cycles for compiler/cost.py and the stages.
"""

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np

from random_configs import random_plan
from receptron import load, loads
from receptron.compiler import compile_plan
from receptron.compiler.notes import practice_boxes
from receptron.conformance.benchmark import synthetic_config
from receptron.quantise import at_rate
from support import EXAMPLES, WINDOW_MEASURES, analog, boxes_32, threshold
from waveforms import measure

# Importing the loader afresh for each config would take most of the emulator's time.
KEEPS_ITS_CODE = """
import receptron_fw.viper
receptron_fw.viper.unload = lambda *names: None
receptron_fw.serve()
"""
# What the samples' signals may not bring out in full: about the instructions on its longest path.
_LEAST = {"compact votes": 700, "search step": 30, "segment of a curve": 15, "threshold": 60}
_LEAST |= {"spike train": 100, "neuron": 100, "synapse": 30, "timer": 17, "look at a timer": 50}
_LEAST |= {
    "truth table": 15,
    "network": 150,
    "latches": 50,
    "gate": 30,
    "atom": 22,
    "search": 60,
    "curve": 60,
}
_LEAST |= {
    "searched table": 30,
    "byte of a list": 15,
    "list": 110,
    "call of a stage": 70,
    "valid code": 35,
}
_LEAST |= {"look-up": 100, "look-up of one input": 50, "look-up with hysteresis": 90, "pair": 50}
_LEAST |= {"pair of one input": 30, "word of votes": 80, "class of a voter": 20, "kernel": 100}
_LEAST |= {"outputs": 130, "valid source": 70, "stuck, each run": 100, "runs": 100}
_LEAST |= {"stuck, each frame": 71}
_MARGIN = 1.01
_TIMERS = "", "on_delay_ms = 1\noff_delay_ms = 2", "pulse_ms = 1", "latch = true", "safe = 'on'"
_FAST_HZ = 100_000
_TRIP = "latch = true\nsafe = 'on'\nreset_pin = 2"
# Like those that the benchmark has targets for, where a few percent decide the rate.
_AT_THE_LIMIT = (
    boxes_32(166_667, 8, _TIMERS[1]),
    # Each of its two busiest frames leaves a box, and starts timers.
    analog("xyz", 166_667, hysteresis=8)
    + "".join(
        f"[receptrons.u{n}]\nboxes = [{{ x = {window}, y = {window}, z = {window} }}]\n"
        f"[outputs.o{n}]\npin = {10 + n}\nwhen = 'u{n}'\n{_TIMERS[1]}\n"
        for n, window in enumerate([[500, 900], [500, 950], [2000, 2500], [2000, 2550]])
    ),
    "rate_hz = 166667\n" + synthetic_config(3, 32, 2, True),
    threshold(output=_TRIP, rate_hz=250_000),
)


def plain_plans():
    """Of one feature each. These are what runs at high rates, so the model must be close."""
    texts = [threshold(output=keys, rate_hz=_FAST_HZ) for keys in (*_TIMERS, _TRIP)]
    texts += [threshold(), threshold(output=_TRIP)]
    texts += [threshold(stuck_ms=5, rate_hz=rate_hz) for rate_hz in (1000, _FAST_HZ)]
    texts += [boxes_32(_FAST_HZ, hysteresis, keys) for hysteresis in (0, 8) for keys in _TIMERS]
    for inputs, *shape in itertools.product((3, 7), (32, 96), (2, 7), (False, True)):
        texts.append(f"rate_hz = {_FAST_HZ}\n" * (inputs == 3) + synthetic_config(inputs, *shape))
    # Short windows bring out their ends, and long ones their frames.
    shapes = (
        (1, 1000, 2, {}),
        (4, 1000, 2, {}),
        (4, 1000, 500, {"valid": [9, 4000]}),
        (4, _FAST_HZ, 50, {}),
    )
    for kind, (count, rate_hz, window_ms, keys) in itertools.product(WINDOW_MEASURES, shapes):
        text = analog(rate_hz=rate_hz, **keys) + "[receptrons.r]\nboxes = [{ m0 = [900, inf] }]\n"
        keys = f"from = 'x'\nmeasure = '{kind}'\nwindow_ms = {window_ms}\nrange = [0, 4000]\n"
        text += "".join(f"[inputs.m{n}]\n{keys}" for n in range(count))
        texts.append(text + "[outputs.o]\nwhen = 'r'")
    for count, rate_hz in itertools.product((1, 4), (1000, _FAST_HZ)):
        pulses = "".join(
            f"[inputs.p{n}]\nkind = 'pulse'\npin = {n}\nwindow_ms = 2\n" for n in range(count)
        )
        weights = "weights = { x = 1, y = [[0, 0], [4095, 2]] }\nthreshold = 2000\n"
        sums = "".join(f"[receptrons.s{n}]\n{weights}" for n in range(count))
        texts += [
            threshold(rate_hz=rate_hz) + pulses,
            analog("xy", rate_hz) + sums + "[outputs.o]\nwhen = 's0'",
        ]
    for names, rate_hz in itertools.product(("x", "xyz"), (1000, 20_000)):
        text = threshold(output="latch = true", names=names, rate_hz=rate_hz)
        crests = (measure(f"{n}c", "crest", 1024e3 / rate_hz, [0, 9], n) for n in names)
        texts.append(text + "".join(crests))
    calibrated = {"calibration": [[0.1, 0], [1, 3000], [3.2, 4000]]}
    for keys, rate_hz in itertools.product(({"valid": [9, 4000]}, calibrated), (1000, _FAST_HZ)):
        text = analog(rate_hz=rate_hz, **keys).replace("range = [0, 4095]\ncal", "cal")
        texts.append(
            text + "[inputs.m]\nfrom = 'x'\nmeasure = 'max'\nwindow_ms = 500\nrange = [0, 4000]"
        )
    return [*map(loads, texts), *map(load, sorted(EXAMPLES.glob("*.toml")))]


def control_plans():
    """Of rests, formulas and the other blocks of an installation, one each."""
    texts = [threshold(output="min_off_ms = 1", rate_hz=rate_hz) for rate_hz in (1000, 50_000)]
    rests = "min_on_ms = 1\nmin_off_ms = 1\nmax_on_ms = 2\n"
    texts.append(threshold() + "".join(f"[outputs.o{n}]\nwhen = 'high'\n{rests}" for n in range(6)))
    for keys in ("", rests + _TIMERS[1]):
        chain = "".join(
            f"[outputs.out{'_' * n}_]\nwhen = 'out{'_' * n}'\n{keys}\n" for n in range(3)
        )
        texts.append(threshold() + chain)
    texts += [threshold(valid=[9, 4000], fault_delay_ms=2, rate_hz=hz) for hz in (1000, _FAST_HZ)]
    for formula in ("x - y", "x * y / 4000", "(x + 5) / (y + 9) + x"):
        text = analog("xy") + f"[inputs.f]\nformula = '{formula}'\nrange = [-4095, 4095]\n"
        texts.append(text + "[receptrons.r]\nboxes = [{ f = [1, inf] }]\n[outputs.o]\nwhen = 'r'")
    for keys in (
        "kind = 'digital'\npin = {}\ndebounce_ms = 1",
        "kind = 'counter'\npin = {}\nrange = [0, 50000]",
        "range = [0, 1]\nfault_delay_ms = 1",
    ):
        texts.append(threshold() + "".join(f"[inputs.i{n}]\n{keys.format(n)}\n" for n in range(4)))
    return [*map(loads, texts)]


def measured_cycles(device, program, tables):
    """The worst frame, as `push` times it on an RP2040 at 125 MHz."""
    practised = replace(program, plan=program.plan.with_taught(practice_boxes(program.plan)))
    with device.replay(practised, [], tables):
        return device.request("time") / 8


def cost_of(program, tables):
    return program.cost.fastest if tables == "fast" else program.cost.smallest


def estimated_cycles(program, tables):
    return cost_of(program, tables).worst_frame_ns / 8


def work_of(program, tables):
    work = Counter()
    for (what, _), count in cost_of(program, tables).each_frame().items():
        work[what] += count
    return work


def fit(samples):
    """The closest model that is under none of these (work, cycles, weight)."""
    from scipy.optimize import linprog

    names = sorted({name for work, _, _ in samples for name in work})
    shares = np.array([[work.get(n, 0) / cycles for n in names] for work, cycles, _ in samples])
    weights = np.array([weight for _, _, weight in samples])
    bounds = [(_LEAST.get(name, 0), None) for name in names]
    best = linprog(weights @ shares, -shares, np.full(len(shares), -_MARGIN), bounds=bounds)
    return dict(zip(names, np.ceil(best.x).astype(int).tolist(), strict=True))


def cases():
    """(plan, tables, weight)"""
    plans = plain_plans()
    found = [(plan, "fast", 30 if plan.timing.rate_hz > 2000 else 5) for plan in plans]
    found += [(plan, "compact", 1) for plan in plans[::3]]
    found += [(loads(text), "fast", 500) for text in _AT_THE_LIMIT]
    for seed in range(1000, 1060):
        plan = random_plan(seed, *((12, 20) if seed % 12 == 0 else (3, 4) if seed % 2 else ()))
        if seed % 3 == 0 and not plan.networks:
            plan = at_rate(plan.config, 50_000)
        found.append((plan, "fast" if seed % 5 else "compact", 1))
    return found + [(plan, "fast", 5) for plan in control_plans()]


def measure_all():
    from receptron.devices.client import Device
    from support import new_pico

    device = Device(new_pico(main=KEEPS_ITS_CODE))
    for plan, tables, weight in cases():
        program = compile_plan(plan)
        yield work_of(program, tables), measured_cycles(device, program, tables), weight


if __name__ == "__main__":
    print(fit(list(measure_all())))
