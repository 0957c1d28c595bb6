"""Checks that a board decides exactly as the host model does."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from receptron_fw.layout import MISSING, UNCHANGED

from .. import trace
from ..compiler import Program, compile_plan
from ..devices.client import MOST_WATCHED_WORDS, Device, Tables
from ..model import Model
from ..plan import Plan
from ..quantise import quantise
from ..stages.spectra.analysis import feature_columns
from ..trace import Frames
from .vectors import MOST_HOLD_FRAMES, vectors

_CHUNK_FRAMES = 1 << 14
_BLOCK_FRAMES = 7  # out of step with most windows


@dataclass(frozen=True)
class Difference:
    frame: int
    """Counted from 0."""
    inputs: dict[str, float | str]
    column: str
    model: int
    device: int

    def __str__(self) -> str:
        inputs = ", ".join(f"{name} = {value}" for name, value in self.inputs.items())
        return (
            f"frame {self.frame + 1} ({inputs}): {self.column} is {self.device} on the device "
            f"and {self.model} in the model"
        )


@dataclass
class Verdict:
    frame_count: int = 0
    difference: Difference | None = None
    too_long: list[str] = field(default_factory=list)
    """The keys whose durations were not waited out."""

    def __bool__(self) -> bool:
        return self.difference is None


def compared_columns(plan: Plan) -> list[str]:
    """All that a board works out, causes before effects. Raw codes would only be echoed."""
    worked_out = [n for n, input_ in plan.inputs.items() if input_.stages]
    inner = [name for name in plan.signals if name not in plan.inputs]
    columns = [*worked_out, *trace.sum_columns(plan), *trace.spike_columns(plan), *inner]
    return list(dict.fromkeys([*columns, *plan.decisions, trace.PINS]))


def compare(
    program: Program,
    device: Device,
    chunks: Iterable[tuple[Frames, Frames | None]],
    columns: list[str] | None = None,
    tables: Tables = "own",
    every_frames: int = 1,
) -> Verdict:
    """`chunks` are frames, each with the latches that commands reset in them.

    With `every_frames`, the board decides that many at once, and only the last is compared.
    """
    plan = program.plan
    if not columns:
        columns = compared_columns(plan)
        room = MOST_WATCHED_WORDS - len(program.watch(columns))
        columns = feature_columns(plan)[: max(0, room)] + columns
    model, verdict = Model(plan), Verdict()
    with device.replay(program, columns, tables, every_frames) as replay:
        for frames, resets in chunks:
            reported = np.arange(~verdict.frame_count % every_frames, len(frames), every_frames)
            expected, found = model.run(frames, columns, resets), replay.run(frames, resets)
            wrong = np.array([expected[name][reported] != found[name] for name in columns])
            if wrong.any():
                report = int(wrong.any(axis=0).argmax())
                at, name = int(reported[report]), columns[int(wrong[:, report].argmax())]
                values = int(expected[name][at]), int(found[name][report])
                inputs = _in_words(plan, frames[at].tolist())
                verdict.difference = Difference(verdict.frame_count + at, inputs, name, *values)
                break
            verdict.frame_count += len(frames)
    return verdict


def compare_files(program: Program, device: Device, files: Iterable[Iterable[Frames]]) -> Verdict:
    """Each starts afresh. A difference's frame is counted through them all."""
    total = Verdict()
    for file in files:
        verdict = compare(program, device, ((frames, None) for frames in file))
        if found := verdict.difference:
            total.difference = replace(found, frame=total.frame_count + found.frame)
            break
        total.frame_count += verdict.frame_count
    return total


def _in_words(plan: Plan, slots: list[int]) -> dict[str, float | str]:
    return {
        input_.name: {MISSING: "missing", UNCHANGED: "unchanged"}.get(slot)
        or (f"{slot} edges" if input_.slot_kind == "pulse" else input_.scale.digits(slot))
        for input_, slot in zip(plan.frame_inputs, slots, strict=True)
    }


def verify(
    plan: Plan,
    device: Device,
    seed: int = 0,
    *,
    sweep: bool = False,
    most_hold_frames: int = MOST_HOLD_FRAMES,
) -> Verdict:
    """Replays the config's test vectors. The board's stored config and pins are left alone."""
    plans = [plan]
    # No signal puts a measure exactly on an edge, so a second pass supplies the measures.
    if measured := [
        name
        for name, input_ in plan.inputs.items()
        if input_.is_measured and name in plan.config.inputs
    ]:
        plans.append(quantise(plan.config, measured))
    total = Verdict()
    for variant in plans:
        rows = vectors(variant, seed, sweep=sweep, most_hold_frames=most_hold_frames)
        program, chunks = compile_plan(variant), list(_in_chunks(rows.frames(), rows.resets))
        verdict = compare(program, device, chunks)
        if verdict and variant is plan and not program.cost.is_single:
            verdict = compare(program, device, chunks, every_frames=_BLOCK_FRAMES)
        too_long = list(dict.fromkeys(total.too_long + rows.too_long))
        total = Verdict(total.frame_count + verdict.frame_count, verdict.difference, too_long)
        if not verdict:
            break
    return total


def _in_chunks(frames: Frames, resets: Frames) -> Iterator[tuple[Frames, Frames]]:
    for at in range(0, len(frames), _CHUNK_FRAMES):
        yield frames[at : at + _CHUNK_FRAMES], resets[at : at + _CHUNK_FRAMES]
