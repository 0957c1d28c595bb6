"""Takes a board's samples at their full rate: around a trigger, or as they come."""

import math
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from receptron_fw.layout import FULL, MISSING, TOO_BUSY, Word

from ..compiler import WordMap
from ..compiler.columns import FirstTrue
from ..devices.client import Device
from ..devices.link import Refusal
from ..errors import DeviceError, UserError, suggest
from ..model import Model
from ..plan import Input, Plan
from ..playback.waves import at_rest
from ..trace import Frames

_POLL_S = 0.02
_BUSY = "the board had no time to keep samples as well as to decide; lower rate_hz"


@dataclass(frozen=True)
class Shot:
    """Consecutive frames, with none missing."""

    plan: Plan
    codes: Frames
    """A row for each frame, and a column for each of `sampled_inputs`."""
    trigger_frame: int = 0
    cause: str = ""
    is_cut_short: bool = False


def sampled_inputs(plan: Plan) -> list[Input]:
    inputs = [input_ for input_ in plan.frame_inputs if input_.kind == "analog"]
    if not inputs:
        raise UserError("the board's config has no analog pin, so there are no samples to take")
    return inputs


def _frames(plan: Plan, text: str) -> Frames:
    return np.frombuffer(b64decode(text), "<u2").reshape(-1, len(sampled_inputs(plan)))


@contextmanager
def _scope(
    device: Device, program: WordMap, before: int, after: int, *atoms: str
) -> Iterator[None]:
    sampled_inputs(program.plan)
    device.request("scope", program.checksum, f"{before},{after}", *atoms)
    try:
        yield
    finally:
        with suppress(DeviceError):
            device.request("stream", 0)


def burst(device: Device, program: WordMap, most_frames: int) -> Iterator[Frames]:
    """Frames from now on, until there are enough, or the link has fallen too far behind."""
    with _scope(device, program, most_frames, 0):
        while most_frames > 0:
            facts, text = device.request("scans", 0)
            if facts["ending"] == TOO_BUSY:
                raise DeviceError(_BUSY)
            frames = _frames(program.plan, text)[:most_frames]
            most_frames -= len(frames)
            yield frames
            if not len(frames):
                if facts["ending"]:
                    return
                device.wait(_POLL_S)


def _trigger_atoms(program: WordMap, name: str) -> str:
    plan = program.plan
    options = {}
    for unit in plan.decisions:
        column, classes = program.columns[unit], plan.classes(unit)
        assert isinstance(column, FirstTrue)
        for number, atoms in column.options:
            if classes or number:
                options[f"{unit}.{classes[number]}" if classes else unit] = atoms
    if name not in options:
        raise UserError(
            f"'{name}' is not an output, a receptron or a class; {suggest(name, options)}"
        )
    # The board looks when its logic runs, which the end of a pulse does not make it do.
    pulses = [n for n, own in enumerate(plan.outputs) if own.name == name and own.pulse_frames]
    atoms = [*options[name], *((Word.DELAYED, 1 << number) for number in pulses)]
    words = np.array(atoms, np.int64).astype(np.int32)
    return ",".join(map(str, words.ravel().tolist()))


def capture(
    device: Device,
    program: WordMap,
    when: str | None,
    before_ms: float,
    after_ms: float,
    waiting: Callable[[], None] = lambda: None,
) -> Shot:
    """Around the next moment when `when` turns on; with None, as soon as can be."""
    plan = program.plan
    before, after = plan.timing.frames(before_ms), max(1, plan.timing.frames(after_ms))
    if when is None:
        codes = np.concatenate([*burst(device, program, before + after)])
        if len(codes) < before + after:
            lasted_ms = plan.timing.duration_ms(len(codes))
            raise DeviceError(
                f"the board could keep only {lasted_ms:.4g} ms in one piece; ask for less"
            )
        return Shot(plan, codes, before)
    with _scope(device, program, before, after, _trigger_atoms(program, when)):
        waiting()
        while not (facts := device.request("scans", 0)[0])["ending"]:
            device.wait(_POLL_S)
        if facts["ending"] == TOO_BUSY:
            raise DeviceError(_BUSY)
        kept = _fetch(plan, facts, lambda offset: device.request("scans", offset))
    assert kept is not None
    return _around(plan, kept, facts, when, facts["every"], before, after)


def last_trip(device: Device, program: WordMap) -> Shot:
    plan = program.plan
    if not plan.capture_frames:
        raise UserError(
            "the board keeps no trips; give its config a [capture] section, and push it"
        )

    def ask(offset: int) -> Any:
        return device.request("trip", program.checksum, offset)

    codes = None
    while codes is None:  # until no newer trip has come in between
        if not (facts := ask(0)[0])["count"]:
            raise Refusal(
                "no latch has been set since the board started, or its capture is not over"
            )
        codes = _fetch(plan, facts, ask) if facts["count"] > 0 else None
    name = next(o.name for n, o in enumerate(plan.outputs) if facts["latches"] >> n & 1)
    slack = len(codes) if plan.timing.frame_ns < 200_000 else 1
    return _around(plan, codes, facts, name, min(slack, 32), *plan.capture_frames)


def _fetch(plan: Plan, facts: dict[str, int], ask: Callable[[int], Any]) -> Frames | None:
    parts = [_frames(plan, "")]
    while (offset := sum(map(len, parts))) < facts["frames"]:
        latest, text = ask(offset)
        if latest != facts:
            return None
        parts.append(_frames(plan, text))
    return np.concatenate(parts)


def _around(
    plan: Plan, codes: Frames, facts: dict[str, int], name: str, slack: int, before: int, after: int
) -> Shot:
    """The board sees a trigger up to `slack` frames late. The model finds the very frame."""
    seen = max(0, len(codes) - facts["after"] - 1)
    frames = np.tile(np.array(at_rest(plan), np.uint16), (seen + 1, 1))
    frames[: len(codes), : codes.shape[1]] = np.minimum(codes[: seen + 1], MISSING)
    unit, _, label = name.partition(".")
    answers = Model(plan).run(frames, [unit])[unit]
    is_on = answers == ((plan.classes(unit) or []).index(label) if label else 1)
    rises = np.flatnonzero(is_on & ~np.append(False, is_on[:-1]))
    trigger = int(next(iter(rises[rises > seen - slack]), seen))
    first = max(0, trigger - before)
    return Shot(
        plan, codes[first : trigger + after], trigger - first, name, facts["ending"] != FULL
    )


def duration_frames(plan: Plan, seconds: float | None) -> float:
    return math.inf if seconds is None else max(1, plan.timing.frames(1000 * seconds))
