"""Commands for a running board."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..errors import DeviceError
from .options import ConfigFile, DeviceName, Force, HoldMs, Timed, hold, note, say


def push(
    config: ConfigFile,
    device: DeviceName = None,
    discard_taught: Annotated[
        bool, typer.Option("--discard-taught", help="Drop what the board has been taught.")
    ] = False,
) -> None:
    """Store a config on a board, and run it."""
    from ..api import load
    from ..compiler import compile_plan
    from ..control import deploy
    from ..devices import connect
    from ..explain.describe import broken_wire_lines
    from ..explain.no_effect import edges_at_saturation, keys_without_effect

    program = compile_plan(plan := load(config))
    # Before any pin is driven.
    for text in [*keys_without_effect(plan), *edges_at_saturation(plan), *broken_wire_lines(plan)]:
        note(text)
    with connect(device) as board:
        pushed = deploy.push_program(program, board, discard_taught)
    for text in pushed.notes:
        note(text)
    if not pushed.changed:
        print(f"{config} is already running on {board.name}; nothing was changed")
        return
    facts = [f"{config} is running on {board.name} at {pushed.rate_hz:,.6g} frames a second"]
    if pushed.worst_frame_us:
        facts.append(f"at worst it takes {pushed.worst_frame_us:.3g} us a frame")
    if pushed.taught_count:
        facts.append(f"taught boxes kept: {pushed.taught_count}")
    print("; ".join(facts))


def pull(
    device: DeviceName = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: stdout.")] = None,
    force: Force = False,
) -> None:
    """Print a board's config as it was written, with what the board has been taught."""
    from ..control import deploy
    from ..devices import connect
    from ..files import write_new

    with connect(device) as board:
        data = deploy.pull(board).encode()
    if output:
        write_new(output, data, force)
    else:
        sys.stdout.buffer.write(data)


def status(
    device: DeviceName = None,
    as_json: Annotated[bool, typer.Option("--json", help="A JSON object for each board.")] = False,
) -> None:
    """Show what each attached board is doing."""
    import json

    from ..control.status import in_words, survey
    from ..devices import connect
    from ..devices.serial_port import attached_boards

    names: list[str | None] = [device] if device else [*attached_boards()] or [None]
    failures = 0
    for name in names:
        try:
            with connect(name) as board:
                facts = survey(board)
            print(json.dumps(facts, ensure_ascii=False) if as_json else "\n".join(in_words(facts)))
        except DeviceError as error:
            failures += 1
            say(f"error: {error}")
    if failures:
        raise typer.Exit(2)


def feed(
    data: Annotated[
        list[str] | None, typer.Argument(help="CSV files. Default: standard input.")
    ] = None,
    device: DeviceName = None,
    hold_ms: HoldMs = 0,
    timed: Timed = False,
) -> None:
    """Stream rows to a running board, which drives its pins. Prints a decision a row."""
    from contextlib import closing

    from ..control import deploy, feeding
    from ..devices import connect
    from ..playback.table import CsvFormat

    with connect(device) as board:
        program = deploy.running(board)
        table = CsvFormat(program.plan, program.plan.decisions)
        header = table.header()
        with closing(
            feeding.feed(board, program, data or ["-"], hold(hold_ms, timed), note)
        ) as rows:
            for decisions in rows:
                print(header + table.rows(decisions), end="", flush=True)
                header = ""


def reset(
    outputs: Annotated[list[str] | None, typer.Argument(help="Default: all of them.")] = None,
    device: DeviceName = None,
) -> None:
    """Clear latched outputs. It fails if a latch stays, since its cause may still be there."""
    from ..control import latches
    from ..devices import connect

    with connect(device) as board:
        cleared, kept = latches.reset(board, outputs or ())
    for line in cleared:
        print(line)
    if kept:
        raise DeviceError(". ".join(kept))


def restart(device: DeviceName = None) -> None:
    """Run the stored config again, after Ctrl-C, mpremote or an overload has stopped it."""
    from ..devices import connect

    with connect(device) as board:
        if problem := board.request("restart")["problem"]:
            raise DeviceError(f"{board.name} is not running: {problem}")
    print(f"{board.name} is running")
