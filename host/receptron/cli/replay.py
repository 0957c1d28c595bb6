"""Commands that replay rows through the model or a board, driving no pins."""

import sys
from contextlib import ExitStack
from typing import Annotated

import typer

from .options import ConfigFile, DeviceName, HoldMs, Seed, note, say


def run(
    config: ConfigFile,
    data: Annotated[list[str], typer.Argument(help="CSV files, or - for standard input.")],
    device: Annotated[
        str, typer.Option("--device", "-d", help="model, virtual, emulator or a port.")
    ] = "model",
    hold_ms: HoldMs = 0,
    last: Annotated[
        bool, typer.Option("--last", help="With --hold-ms, print only each row's last frame.")
    ] = False,
    trace: Annotated[bool, typer.Option("--trace", help="Add sums and spike rates.")] = False,
) -> None:
    """Decide on each row of a file, and print CSV. No pin is driven."""
    from functools import partial

    from ..api import load
    from ..compiler import compile_plan
    from ..devices import connect
    from ..model import Model
    from ..playback.inner import Inner
    from ..playback.recording import recording
    from ..playback.table import CsvFormat

    source = recording(load(config), data, hold_ms, note)
    plan = source.plan
    inner = Inner(plan) if trace else None
    needs = plan.decisions + (inner.needs if inner else [])
    table = CsvFormat(plan, plan.decisions + (inner.columns if inner else []))
    step = source.hold_frames if last else 1
    with ExitStack() as stack:
        decide = partial(Model(plan).run, columns=needs)
        if device != "model":
            program = compile_plan(plan, any_input_can_fault=True)
            replay = stack.enter_context(
                stack.enter_context(connect(device)).replay(program, needs, "fast")
            )
            decide = partial(replay.run)
        sys.stdout.write(table.header())
        for frames in source.frames:
            found = inner.extend(decide(frames)) if inner else decide(frames)
            sys.stdout.write(table.rows({n: c[step - 1 :: step] for n, c in found.items()}))


def verify(
    config: ConfigFile,
    data: Annotated[
        list[str] | None, typer.Argument(help="CSV files to replay. Default: test vectors.")
    ] = None,
    device: DeviceName = None,
    hold_ms: HoldMs = 0,
    seed: Seed = 0,
    sweep: Annotated[bool, typer.Option("--sweep", help="Add every code of every input.")] = False,
    longest: Annotated[
        int, typer.Option(min=1, max=10**7, help="The longest delay to wait out, in frames.")
    ] = 20_000,
) -> None:
    """Check that a board decides exactly as the host model does. No pin is driven."""
    from .. import conformance
    from ..api import load
    from ..compiler import compile_plan
    from ..devices import connect
    from ..playback.recording import recording

    plan = load(config)
    checksum = compile_plan(plan).checksum
    source = recording(plan, data, hold_ms, note) if data else None
    with connect(device) as board:
        if source:
            program = compile_plan(source.plan, any_input_can_fault=True)
            verdict = conformance.compare(program, board, ((f, None) for f in source.frames))
        else:
            verdict = conformance.verify(plan, board, seed, sweep=sweep, most_hold_frames=longest)
        running = board.status()["checksum"]
    for key in verdict.too_long:
        note(f"{key} lasts over {longest:,} frames, and was not waited out; see --longest")
    if not verdict:
        say(f"FAILED: {verdict.difference}")
        raise typer.Exit(1)
    print(f"OK: {board.name} and the host model agree on all {verdict.frame_count:,} frames")
    if running not in (None, checksum):
        note(f"{board.name} is running another config; `receptron push` installs this one")
