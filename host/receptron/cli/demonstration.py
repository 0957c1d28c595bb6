"""Both papers' main results, worked out by a board. Its stored config and pins are left alone."""

import numpy as np

from ..api import load
from ..compiler import compile_plan
from ..conformance import verify
from ..devices.client import Device
from ..frames import Framer
from ..plan import Plan
from ..playback.inner import Inner
from ..resources import EXAMPLES
from ..trace import Trace

_POINTS = [(5, 3, 10), (4.1, 3.9, 9.1), (6.1, 3, 10), (5, 5, 12), (0, 0, 0)]
_XOR_HOLD_MS = 200


def show(device: Device) -> bool:
    """Returns whether the board and the host model agreed."""
    print(f"Running the firmware on {device.name}, with synthetic inputs.\n")
    plans = load(EXAMPLES / "cube.toml"), load(EXAMPLES / "xor.toml")
    _cube(plans[0], device)
    _xor(plans[1], device)
    verdicts = [verify(plan, device) for plan in plans]
    for verdict in verdicts:
        if not verdict:
            print(f"FAILED: {verdict.difference}")
    if all(verdicts):
        count = sum(verdict.frame_count for verdict in verdicts)
        print(f"The board and the host model agree bit for bit on {count:,} test frames.")
        print(f"Next: receptron check {EXAMPLES / 'cube.toml'}")
    return all(verdicts)


def _replay(plan: Plan, device: Device, rows: list[tuple[float, ...]], hold_frames: int) -> Trace:
    inner = Inner(plan)
    values = dict(zip(plan.config.inputs, np.array(rows, float).T, strict=True))
    with device.replay(compile_plan(plan), plan.decisions + inner.needs) as replay:
        return inner.extend(replay.run(Framer(plan).frames(values, hold_frames)))


def _cube(plan: Plan, device: Device) -> None:
    print("One receptron picks out a cube of side 2 at (5, 3, 10). S counts the windows missed.\n")
    trace = _replay(plan, device, [*_POINTS], 1)
    print("      x     y     z    S   led")
    for point, total, led in zip(_POINTS, trace["cube.sum"], trace["led"], strict=True):
        print(" " + "".join(f"{x:6g}" for x in point) + f"{total:5}   {'ON' if led else 'off'}")
    print()


def _xor(plan: Plan, device: Device) -> None:
    print("Six spiking neurons work out XOR from two spike trains. Their rates, in Hz:\n")
    pairs: list[tuple[float, ...]] = [(1, 1), (1, 0), (0, 1), (0, 0)]
    hold_frames = plan.timing.frames(_XOR_HOLD_MS)
    trace = _replay(plan, device, [(3.3 * a, 3.3 * b) for a, b in pairs], hold_frames)
    neurons = [node.name for node in plan.networks["xor"].nodes[2:]]
    rates_hz = plan.config.spiking["xor"].rates_hz
    print("   a  b   trains" + "".join(f"{name:>7}" for name in neurons) + "   xor   settled in")
    for number, (a, b) in enumerate(pairs):
        end = hold_frames * (number + 1)
        answers = trace["xor"][end - hold_frames : end]
        settled = np.flatnonzero(np.append(True, answers != answers[-1]))[-1]
        rates = "".join(f"{trace[f'xor.{name}.hz'][end - 1]:7}" for name in neurons)
        trains = f"{rates_hz[int(a)]:g}, {rates_hz[int(b)]:g}"
        settled_ms = plan.timing.duration_ms(int(settled))
        print(f"{a:4}{b:3}{trains:>9}{rates}{answers[-1]:6}{settled_ms:10.0f} ms")
    print()
