"""Commands that watch a board: `monitor`, `record` and `explain`."""

import math
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import DeviceError, UserError
from .capture import record_wave
from .options import DeviceName, Force, HoldMs, Timed, hold, note, say

if TYPE_CHECKING:
    from ..observe.following import Follower
    from ..observe.record import RowTally
    from ..plan import Plan

_PROGRESS_LINE_S = 5

Seconds = Annotated[
    float | None,
    typer.Option(
        "--seconds", "-s", help="Stop after this much of the board's time. Default: Ctrl-C."
    ),
]
Every = Annotated[
    int | None,
    typer.Option(min=1, max=1 << 28, help="Take every nth frame. Default: what the link carries."),
]


def monitor(
    device: DeviceName = None,
    seconds: Seconds = None,
    every: Every = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, even to a terminal.")] = False,
) -> None:
    """Show a board's inputs, decisions and outputs as they change. Prints CSV when piped."""
    from rich.console import Console

    from ..explain.moment import board_columns
    from ..observe.monitor import SCREEN_ROWS_HZ, print_rows, printed_columns, show

    if as_csv or not sys.stdout.isatty():
        with _following(device, printed_columns, seconds, every) as follower:
            print_rows(follower, sys.stdout, note)
    else:
        with _following(device, board_columns, seconds, every) as follower:
            follower.most_rows_hz = SCREEN_ROWS_HZ
            show(follower, Console())


def record(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A CSV or WAV file. Default: stdout.")
    ] = None,
    label: Annotated[
        str | None, typer.Option("--label", "-l", help="The class that the sensors see now.")
    ] = None,
    seconds: Seconds = None,
    device: DeviceName = None,
    append: Annotated[
        bool, typer.Option("--append", "-a", help="Add to the file, as for a second class.")
    ] = False,
    force: Force = False,
    every: Every = None,
    wait: Annotated[
        float, typer.Option(min=0, help="How many seconds to wait for a board that has gone.")
    ] = 10,
) -> None:
    """Record a board's inputs as CSV, or every sample as WAV, for `fit`, `run` and `plot`."""
    from ..devices.link import Refusal
    from ..observe import record as recorder
    from ..observe.rows import RecordingFile, checked_label
    from ..readings.waves import is_wave

    if append and force:
        raise UserError("--append keeps the file and --force replaces it; choose one")
    if output and is_wave(output):
        _check_seconds(seconds)
        if label is not None or append or every:
            raise UserError(
                "a WAV file has every sample of one recording, and its name is its label, as in "
                "knock.1.wav; remove --label, --append and --every"
            )
        record_wave(output, seconds, device, force)
        return
    label = None if label is None else checked_label(label)
    path = None if output == Path("-") else output
    file = RecordingFile(path, "append" if append else "replace" if force else "new")
    tally = recorder.RowTally()
    try:
        with (
            _following(device, recorder.recorded_columns, seconds, every) as follower,
            _progress(follower, tally, label, path is None and sys.stdout.isatty()) as progress,
        ):
            follower.wait_s = wait
            recorder.record(follower, file, label, tally, note, progress)
    except Refusal as error:
        if error.code != "no-config":
            raise
        raise DeviceError(
            f"{error}. A board records the inputs of its config, so push one that lists them first"
        ) from None
    finally:
        if tally.rows:
            gaps = f"; gaps marked in it: {tally.gaps:,}" * bool(tally.gaps)
            of = f" of {label}" * bool(label)
            rows = f"{tally.rows:,} rows{of} ({follower.watched_s:.6g} s)"
            say(f"Recorded {rows} to {file.name}{gaps}")
        for name, count in tally.faults.items():
            note(f"{name} had a fault or no value yet in {count:,} rows, and is empty there")
    if not tally.rows:
        note("it was stopped before the first row, so nothing was written")


def explain(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="CONFIG DATA|INPUT=VALUE",
            help="A config, and a file or values. Default: the live board, as it is now.",
        ),
    ] = None,
    row: Annotated[
        int | None, typer.Option(min=1, help="The row of DATA, counted from 1. Default: the last.")
    ] = None,
    unit: Annotated[
        list[str] | None,
        typer.Option("--unit", "-u", help="Only this unit or output, and what it uses."),
    ] = None,
    hold_ms: HoldMs = 0,
    timed: Timed = False,
    device: DeviceName = None,
) -> None:
    """Say why each unit and output is on or off: on a board, for given values, or in a row."""
    from ..api import load
    from ..devices import connect
    from ..explain import explanation, moment

    config, *rest = arguments or [""]
    is_file = len(rest) == 1 and ("=" not in rest[0] or Path(rest[0]).is_file())
    if config and (not rest or ("=" in config and not Path(config).is_file())):
        raise UserError(
            "give a config and then a data file or values, as in `explain cube.toml x=5 y=3`; "
            "with neither, it explains the live board"
        )
    if (row or timed) and not is_file:
        raise UserError("--row and --timed are for a data file; give a config and the file")
    if not config:
        if hold_ms:
            raise UserError("--hold-ms is for values or a data file, not for a live board")
        with connect(device) as board:
            now = moment.from_board(board)
    elif is_file:
        now = moment.from_row(load(config), rest[0], row, hold(hold_ms, timed), note)
    else:
        now = moment.from_values(load(config), assignments(rest), hold_ms, note)
    print("\n".join(explanation.explain(now, unit or ())))


def assignments(words: list[str]) -> dict[str, float]:
    """From words such as x=5."""
    values = {}
    for word in words:
        name, _, text = (part.strip() for part in word.partition("="))
        if name in values:
            raise UserError(f"{name} is given twice; remove one")
        try:
            values[name] = float({"on": "1", "true": "1", "off": "0", "false": "0"}.get(text, text))
        except ValueError:
            raise UserError(f"'{word}' is not INPUT=NUMBER; write it like x=1.5") from None
    return values


def _check_seconds(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds <= 1e9:
        raise UserError("--seconds must be above 0; leave it out to go on until Ctrl-C")


@contextmanager
def _following(
    device: str | None,
    columns: Callable[["Plan"], list[str]],
    seconds: float | None,
    every: int | None,
) -> Iterator["Follower"]:
    """Ctrl-C asks it to stop, so that no row is cut in half. A second one stops it at once."""
    from ..devices import connect
    from ..observe.following import Follower

    _check_seconds(seconds)
    paced = device == "virtual" and seconds is None
    follower = Follower(
        lambda: connect(device), columns, every, duration_s=seconds or math.inf, paced=paced
    )

    def stop(*_: object) -> None:
        if follower.stopping:
            raise KeyboardInterrupt
        follower.stopping = True

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield follower
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _progress(
    follower: "Follower", tally: "RowTally", label: str | None, quiet: bool
) -> Iterator[Callable[[], None]]:
    """A bar on a terminal; elsewhere, a line now and then."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    total_s = None if math.isinf(follower.duration_s) else follower.duration_s
    ending = f" of {total_s:g} s" if total_s else " s; Ctrl-C ends"
    on_terminal = sys.stderr.isatty() and not quiet
    columns = BarColumn(20), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task, due_s = bar.add_task("connecting", total=total_s), 0.0

    def show() -> None:
        nonlocal due_s
        text = f"{label or 'recording'}: {tally.rows:,} rows, {follower.watched_s:.1f}{ending}"
        bar.update(task, completed=follower.watched_s, description=text)
        if not on_terminal and not quiet and time.monotonic() >= due_s:
            say(text if due_s else "Recording" + "; Ctrl-C ends" * (total_s is None))
            due_s = time.monotonic() + _PROGRESS_LINE_S

    with bar if on_terminal else nullcontext():
        yield show
