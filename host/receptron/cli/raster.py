"""`receptron raster`: a picture of a spiking network at work."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from .options import ConfigFile, Force, HoldMs, Timed, hold, note, say


def raster(
    config: ConfigFile,
    data: Annotated[list[str], typer.Argument(help="CSV files, or - for standard input.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .png, .svg or .pdf. Default: CONFIG-raster.png."),
    ] = None,
    device: Annotated[
        str, typer.Option("--device", "-d", help="model, virtual, emulator or a port.")
    ] = "model",
    hold_ms: HoldMs = 0,
    timed: Timed = False,
    network: Annotated[str | None, typer.Option(help="Which network. Default: the first.")] = None,
    neuron: Annotated[
        list[str] | None,
        typer.Option("--neuron", "-n", help="A neuron whose potential to draw; may repeat."),
    ] = None,
    start: Annotated[float, typer.Option(min=0, max=1e9, help="Draw from this second.")] = 0,
    end: Annotated[
        float | None, typer.Option(min=0, max=1e9, help="Draw up to this second.")
    ] = None,
    force: Force = False,
) -> None:
    """Draw a network's spikes and membrane potentials for the rows of a file. No pin is driven."""
    from .. import plots
    from ..api import load
    from ..devices import connect
    from ..playback.recording import recording
    from ..plots.raster import plot_raster, record

    path = output or Path(f"{config.stem}-raster.png")
    plots.check_path(path, force)
    source = recording(load(config), data, hold(hold_ms, timed), note)
    with nullcontext() if device == "model" else connect(device) as board:
        found = record(
            source, network, board, neurons=neuron or (), start_s=start, end_s=end, note=note
        )
    plots.save(plot_raster(found), path, force, note)
    say(f"Wrote {path}")
