"""`receptron capture`, and `record` to a WAV file: a board's samples at their full rate."""

import signal
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..errors import UserError
from ..files import write_new
from .options import DeviceName, Force, note, say

_PICTURES = (".png", ".svg", ".pdf")
_USUAL_MS = 50


def _check_output(path: Path, force: bool) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise UserError(f"cannot write {path}: give -o the name of a file in a folder that exists")
    if path.exists() and not force:
        raise UserError(f"{path} exists; choose another name, or add --force to replace it")


def capture(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .csv or .wav file, or a .png, .svg or .pdf.")
    ],
    when: Annotated[
        str | None,
        typer.Option(help="Wait until this output, receptron or CLASSIFIER.CLASS turns on."),
    ] = None,
    before_ms: Annotated[
        float | None,
        typer.Option(min=0, max=1e6, help=f"The time before the trigger. Default: {_USUAL_MS}."),
    ] = None,
    after_ms: Annotated[
        float | None, typer.Option(min=0, max=1e6, help=f"The time after it. Default: {_USUAL_MS}.")
    ] = None,
    last: Annotated[
        bool, typer.Option("--last", help="Fetch what the board has kept of its last trip.")
    ] = False,
    device: DeviceName = None,
    force: Force = False,
) -> None:
    """Take the samples before and after a trigger, as an oscilloscope's single shot does."""
    from ..control import deploy
    from ..devices import connect
    from ..observe import clips, scope

    kind = output.suffix.lower()
    if kind not in (".csv", ".wav", *_PICTURES):
        raise UserError(f"{output}: end its name with .csv, .wav, .png, .svg or .pdf")
    if last and (when or before_ms is not None or after_ms is not None):
        raise UserError("with --last, the config's [capture] section has set what was kept")
    _check_output(output, force)
    if kind in _PICTURES:
        from .. import plots  # before the wait, since it may be missing
    with connect(device) as board:
        program = deploy.running(board)
        if kind == ".wav":
            clips.wave_channels(program.plan)
        if last:
            shot = scope.last_trip(board, program)
        else:
            early_ms, late_ms = (_USUAL_MS if ms is None else ms for ms in (before_ms, after_ms))
            waiting = partial(say, f"Waiting for {when}; Ctrl-C ends")
            shot = scope.capture(board, program, when, early_ms, late_ms, waiting)
    if kind in _PICTURES:
        inputs = scope.sampled_inputs(shot.plan)
        figure = plots.plot_shot(shot.plan, inputs, shot.codes, shot.trigger_frame, shot.cause)
        plots.save(figure, output, force, note)
    else:
        data = clips.as_csv(shot) if kind == ".csv" else clips.as_wave(shot.plan, shot.codes)
        write_new(output, data, force)
    if shot.is_cut_short:
        note("the board lost frames after the trigger, so the capture ends there")
    before, after = map(
        shot.plan.timing.duration_ms, (shot.trigger_frame, len(shot.codes) - shot.trigger_frame)
    )
    around = f": {before:.4g} ms before {shot.cause}, and {after:.4g} ms from then on"
    say(f"Wrote {len(shot.codes):,} frames to {output}{around * bool(shot.cause)}")


def record_wave(path: Path, seconds: float | None, device: str | None, force: bool) -> None:
    from ..control import deploy
    from ..devices import connect
    from ..observe.clips import record_waves

    _check_output(path, force)
    stops: list[object] = []
    names: list[Path] = []

    def stop(*_: object) -> None:
        if stops:
            raise KeyboardInterrupt
        stops.append(True)

    def saved(name: Path, count: int) -> None:
        names.append(name)
        say(f"Recorded {count:,} frames ({count / program.plan.timing.rate_hz:.4g} s) to {name}")

    with connect(device) as board:
        program = deploy.running(board)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
        say("Recording" + "; Ctrl-C ends" * (seconds is None))
        record_waves(board, program, path, seconds, lambda: bool(stops), saved)
    if len(names) > 1:
        note(f"the link could not keep up, so there are {len(names)} files, each without a gap")
    if not names:
        note("it was stopped before the first frame, so nothing was written")
