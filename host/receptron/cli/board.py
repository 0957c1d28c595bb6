"""Commands for a running board."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..errors import DeviceError, UserError
from .options import ConfigFile, DeviceName, DiscardSettings, Force, HoldMs, Timed, hold, note, say


def push(
    config: ConfigFile,
    device: DeviceName = None,
    discard_taught: Annotated[
        bool, typer.Option("--discard-taught", help="Drop what the board has been taught.")
    ] = False,
    discard_settings: DiscardSettings = False,
) -> None:
    """Store a config on a board, and run it."""
    from ..api import load
    from ..compiler import compile_plan
    from ..control import deploy, settings
    from ..devices import connect
    from ..explain.describe import broken_wire_lines
    from ..explain.no_effect import edges_at_saturation, keys_without_effect

    program = compile_plan(plan := load(config))
    # Before any pin is driven.
    broken = [f"a broken wire could leave {line}" for line in broken_wire_lines(plan)]
    for text in [*keys_without_effect(plan), *edges_at_saturation(plan), *broken]:
        note(text)
    with connect(device) as board:
        pushed = deploy.push_program(program, board, discard_taught, discard_settings)
        problems = deploy.sensor_problems(board, plan)
    for text in pushed.notes:
        note(text)
    for name, problem in problems.items():
        note(f"the sensor {name} has a fault, and the board will keep trying it: {problem}")
    kept = ", ".join(settings.in_words(plan.config, *pair) for pair in pushed.settings.items())
    if any(plan.config.settings[n].value not in (None, v) for n, v in pushed.settings.items()):
        note(f"the board keeps {kept}; for the file's values, add --discard-settings")
    if not pushed.changed:
        print(f"{config} is already running on {board.name}; nothing was changed")
        return
    facts = [f"{config} is running on {board.name} at {pushed.rate_hz:,.6g} frames a second"]
    if pushed.worst_frame_us:
        facts.append(f"at worst it takes {pushed.worst_frame_us:.3g} us a frame")
    if pushed.taught_count:
        facts.append(f"taught boxes kept: {pushed.taught_count}")
    print("; ".join(facts + [f"settings kept: {kept}"] * bool(kept)))


def pull(
    device: DeviceName = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write. Default: stdout.")
    ] = None,
    force: Force = False,
) -> None:
    """Print a board's config as it was written, with what the board was taught and set to."""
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
    outputs: Annotated[
        list[str] | None, typer.Argument(help="Outputs or counters. Default: every latch.")
    ] = None,
    device: DeviceName = None,
) -> None:
    """Clear latches or counters. It fails if a latch stays, since its cause may still be there."""
    from ..control import latches
    from ..devices import connect

    with connect(device) as board:
        cleared, kept = latches.reset(board, outputs or ())
    for line in cleared:
        print(line)
    if kept:
        raise DeviceError(". ".join(kept))


def set_(
    name: Annotated[str | None, typer.Argument(help="A setting. Default: list them all.")] = None,
    value: Annotated[str | None, typer.Argument(help="A number, or `default`.")] = None,
    device: DeviceName = None,
) -> None:
    """Change a setting on a board. It takes effect at once, and outlasts a power cut."""
    from ..control import deploy, settings
    from ..devices import connect
    from ..errors import suggest

    if name and value is None and "=" in name:
        name, value = name.split("=", 1)
    try:
        number = None if value in (None, "default") else float(value or "")
    except ValueError:
        raise UserError(f"'{value}' is not a number; write it like 21.5, with no unit") from None
    with connect(device) as board:
        config = (plan := deploy.board_plan(board)).config
        if not config.settings:
            raise UserError("the board's config has no settings; add a [settings.NAME] section")
        if name and value is not None:
            used = settings.change(board, plan, name, number)
            print(settings.in_words(config, name, used))
            if number not in (None, used):
                note(
                    f"over its range, {name} goes in steps of {plan.inputs[name].scale.mean_step:g}"
                )
            return
        if name and name not in config.settings:
            raise UserError(f"'{name}' is not a setting; {suggest(name, config.settings)}")
        for own, now in settings.values(config, board.settings()).items():
            (low, high), default = config.settings[own].range, config.settings[own].default
            if name in (None, own):
                limits = f"from {low:g} to {high:g}; the default is {default:g}"
                print(f"{settings.in_words(config, own, now)}  ({limits})")


def restart(device: DeviceName = None) -> None:
    """Run the stored config again, after Ctrl-C, mpremote or an overload has stopped it."""
    from ..devices import connect

    with connect(device) as board:
        if problem := board.request("restart")["problem"]:
            raise DeviceError(f"{board.name} is not running: {problem}")
    print(f"{board.name} is running")
