"""Commands that replay rows through the model or a board, driving no pins."""

import sys
from contextlib import ExitStack
from typing import Annotated

import typer

from .options import ConfigFile, DeviceName, HoldMs, Seed, Timed, hold, note, say


def run(
    config: ConfigFile,
    data: Annotated[list[str], typer.Argument(help="CSV or WAV files, or - for standard input.")],
    device: Annotated[
        str, typer.Option("--device", "-d", help="model, virtual, emulator or a port.")
    ] = "model",
    hold_ms: HoldMs = 0,
    timed: Timed = False,
    last: Annotated[
        bool, typer.Option("--last", help="With --hold-ms, print only each row's last frame.")
    ] = False,
    trace: Annotated[
        bool, typer.Option("--trace", help="Add each receptron's sum, and each neuron's rate.")
    ] = False,
) -> None:
    """Decide on each row of a file, and print CSV. No pin is driven."""
    from ..api import load
    from ..devices import connect
    from ..devices.deciding import deciders
    from ..playback.inner import Inner
    from ..playback.recording import Decide, recording
    from ..playback.table import CsvFormat

    source = recording(load(config), data, hold(hold_ms, timed), note)
    plan = source.plan
    inner = Inner(plan)
    needs = plan.decisions + inner.needs * trace
    table = CsvFormat(plan, plan.decisions + inner.columns * trace)
    with ExitStack() as stack:
        board = None if device == "model" else stack.enter_context(connect(device))
        start = stack.enter_context(deciders(plan, needs, board))

        def with_inner() -> Decide:
            decide, fresh = start(), Inner(plan)
            return lambda frames: fresh.extend(decide(frames))

        for number, found in enumerate(source.traces(with_inner if trace else start, last)):
            sys.stdout.write(table.header() * (number == 0) + table.rows(found))


def verify(
    config: ConfigFile,
    data: Annotated[
        list[str] | None, typer.Argument(help="CSV or WAV files to replay. Default: test vectors.")
    ] = None,
    device: DeviceName = None,
    hold_ms: HoldMs = 0,
    timed: Timed = False,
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
    source = recording(plan, data, hold(hold_ms, timed), note) if data else None
    with connect(device) as board:
        if source:
            program = compile_plan(source.plan, any_input_can_fault=True)
            verdict = conformance.compare_files(program, board, source.files)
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
