"""Times configs on a board, by its own clock. Its stored config and its pins are left alone."""

import random
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import tomlkit

from ..api import load, loads
from ..compiler import Program, compile_plan
from ..devices.client import Device
from ..plan import Plan
from ..resources import EXAMPLES
from ..trace import Frames

_MOST_FRAMES = 128
_LINE_BYTES = 1080


@dataclass(frozen=True)
class Times:
    """Microseconds a frame."""

    kernel_us: float
    """Boxes, classifiers, logic and outputs, on blocks of frames."""
    whole_us: float
    """Every stage, called for one frame at a time."""
    worst_us: float
    """What `push` judges by."""


def time_program(device: Device, program: Program, frames: Frames) -> Times:
    per_line = min(_MOST_FRAMES, _LINE_BYTES // (2 * frames.shape[1]))
    parts = [frames[at : at + per_line].astype("<u2") for at in range(0, len(frames), per_line)]
    with device.replay(program, [], "fast"):
        found = [device.request("time", b64encode(part.tobytes()).decode()) for part in parts]
        worst_ns = device.request("time")
    counts = [len(part) for part in parts]
    kernel_ns, whole_ns = (
        float(np.average([input_[key] for input_ in found], weights=counts))
        for key in ("kernel", "whole")
    )
    return Times(kernel_ns / 1000, whole_ns / 1000, worst_ns / 1000)


def synthetic_walk(plan: Plan, count: int = _MOST_FRAMES) -> Frames:
    """Inputs that wander by about 1% of their range a frame."""
    generator = np.random.default_rng(0)
    steps = generator.normal(0, 40, (count, len(plan.frame_inputs)))
    frames: Frames = np.clip(2048 + steps.cumsum(axis=0), 0, 4095).astype(np.uint16)
    frames[:, [input_.slot_kind == "pulse" for input_ in plan.frame_inputs]] = 0
    return frames


def synthetic_config(input_count: int, box_count: int, class_count: int, votes: bool) -> str:
    """A classifier of random boxes on up to three inputs each. Up to three inputs are pins."""
    generator = random.Random(0)
    names = [f"x{number}" for number in range(input_count)]
    classes = [f"c{number}" for number in range(class_count)]

    def where() -> dict[str, list[int]]:
        lows = {n: generator.randint(0, 2800) for n in generator.sample(names, min(3, len(names)))}
        return {name: [low, low + generator.randint(100, 1200)] for name, low in lows.items()}

    def row() -> list[int]:
        return [generator.randint(-7, 7) for _ in classes]

    boxes = range(box_count)
    classifier: dict[str, object] = {"classes": classes}
    if votes:
        classifier["boxes"] = [{"votes": row(), "where": where()} for _ in boxes]
    else:
        classifier["rules"] = [{"class": classes[n % class_count], "where": where()} for n in boxes]
    pins = [{"pin": 26 + n} if input_count <= 3 else {} for n in range(input_count)]
    return tomlkit.dumps(
        {
            "inputs": {n: pin | {"range": [0, 4095]} for n, pin in zip(names, pins, strict=True)},
            "classifiers": {"label": classifier},
            "outputs": {"out": {"pin": 15, "when": "label.c0"}},
        }
    )


def standard_cases() -> Iterator[tuple[str, Plan]]:
    yield "3 inputs, 32 plain boxes", loads(synthetic_config(3, 32, 2, votes=False))
    yield "3 inputs, 32 voting boxes", loads(synthetic_config(3, 32, 2, votes=True))
    yield "8 inputs, 128 plain boxes", loads(synthetic_config(8, 128, 8, votes=False))
    yield "weight curves (ring.toml)", load(EXAMPLES / "ring.toml")
    yield "spiking XOR (xor.toml)", load(EXAMPLES / "xor.toml")


def time_plan(device: Device, plan: Plan) -> Times:
    return time_program(device, compile_plan(plan), synthetic_walk(plan))
