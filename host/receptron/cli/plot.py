"""`receptron plot`: pictures of a config and its data."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..errors import UserError
from .observe import assignments
from .options import ConfigFile, Force, HoldMs, Timed, hold, note, say


class Kind(StrEnum):
    REGIONS = "regions"
    SOLID = "3d"
    WEIGHTS = "weights"
    SIGNALS = "signals"
    SPECTRUM = "spectrum"
    SPECTROGRAM = "spectrogram"


def plot(
    config: ConfigFile,
    data: Annotated[
        list[str] | None, typer.Argument(help="CSV or WAV files, or - for stdin.")
    ] = None,
    kind: Annotated[Kind, typer.Option("--kind", "-k", help="What to draw.")] = Kind.REGIONS,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A .png, .svg or .pdf. Default: CONFIG-KIND.png, here."
        ),
    ] = None,
    unit: Annotated[
        list[str] | None, typer.Option("--unit", "-u", help="A unit or output to draw; may repeat.")
    ] = None,
    inputs: Annotated[
        list[str] | None, typer.Option("--input", "-i", help="An input for an axis; may repeat.")
    ] = None,
    at: Annotated[
        list[str] | None,
        typer.Option(metavar="INPUT=VALUE", help="Cut through an input that has no axis here."),
    ] = None,
    label: Annotated[
        str | None, typer.Option(help="The column that colours the points. Default: as for fit.")
    ] = None,
    turn: Annotated[
        float, typer.Option(min=-360, max=360, help="Turn the 3-D view by degrees.")
    ] = 0,
    start: Annotated[float, typer.Option(min=0, max=1e9, help="Signals from this second.")] = 0,
    end: Annotated[
        float | None, typer.Option(min=0, max=1e9, help="Signals up to this second.")
    ] = None,
    hold_ms: HoldMs = 0,
    timed: Timed = False,
    force: Force = False,
) -> None:
    """Draw regions over the data, weight functions, signals over time, or spectra."""
    from .. import plots
    from ..api import load
    from ..playback.recording import recording

    given: dict[str, object] = {"DATA": data, "--input": inputs, "--at": at, "--label": label}
    given |= {"--start": start or None, "--end": end, "--turn": turn or None}
    unused = {
        Kind.REGIONS: ["--start", "--end", "--turn"],
        Kind.SOLID: ["--start", "--end"],
        Kind.WEIGHTS: list(given),
        Kind.SIGNALS: ["--at", "--label", "--turn"],
    }.get(kind, ["--at", "--turn", "--start", "--end", "--unit", "--hold-ms"])
    given |= {"--unit": unit, "--hold-ms": hold_ms or None}
    for name in (name for name in unused if given[name] is not None):
        raise UserError(f"{name} does not go with --kind {kind}; remove it, or choose another kind")
    plan, units, axes = load(config), _listed(unit), _listed(inputs)
    path = output or Path(f"{config.stem}-{kind}.png")
    plots.check_path(path, force)
    if kind is Kind.WEIGHTS:
        if len(units) > 1:
            raise UserError("weight functions are drawn for one unit at a time; give one --unit")
        figure = plots.plot_weights(plan, *units)
    elif kind is Kind.SIGNALS:
        if not data:
            raise UserError("--kind signals needs a data file; `receptron record` makes one")
        source = recording(plan, data, hold(hold_ms, timed), note)
        figure = plots.plot_signals(source.plan, source, units, axes, start, end)
    elif kind in (Kind.SPECTRUM, Kind.SPECTROGRAM):
        if not data:
            raise UserError(f"--kind {kind} needs recordings; `receptron record` makes one")
        draw = plots.plot_spectrum if kind is Kind.SPECTRUM else plots.plot_spectrogram
        figure = draw(plan, plots.read_recordings(plan, data, label, note), axes)
    else:
        held = assignments(_listed(at))
        points = plots.read_points(plan, data, label, hold(hold_ms, timed), note) if data else None
        if kind is Kind.REGIONS:
            figure = plots.plot_regions(plan, units, points, axes, held)
        else:
            figure = plots.plot_regions_3d(plan, units, points, axes, held, turn)
    plots.save(figure, path, force, note)
    say(f"Wrote {path}")


def _listed(words: list[str] | None) -> list[str]:
    """`-i x -i y` and `-i x,y` are the same."""
    return [name.strip() for word in words or () for name in word.split(",")]
