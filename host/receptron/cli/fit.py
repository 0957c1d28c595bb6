"""`receptron fit`: learn a classifier from recordings."""

import csv
import os
from pathlib import Path
from typing import Annotated

import typer

from ..errors import UserError
from ..files import replace_file
from .options import Channels, Force, note, say


def fit(
    data: Annotated[
        list[str], typer.Argument(help="Labelled tables or WAV files, or - for stdin.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The config to write.")],
    label: Annotated[
        str | None,
        typer.Option(help="The column of labels. Default: label, class, or the files' names."),
    ] = None,
    columns: Annotated[
        str, typer.Option(help="The columns to learn from, as a,b,c. Default: all readings.")
    ] = "",
    channels: Channels = 0,
    window_ms: Annotated[
        float | None,
        typer.Option(min=0, max=1e9, help="Classify a waveform in windows of this length."),
    ] = None,
    events: Annotated[
        bool, typer.Option("--events", help="Each recording is one knock, word or gesture.")
    ] = False,
    normal: Annotated[
        bool, typer.Option("--normal", help="Learn healthy data alone, to notice what is unusual.")
    ] = False,
    rate_hz: Annotated[
        float | None,
        typer.Option(
            min=0.1, max=500_000, help="A waveform's rate. Default: the files', if it can."
        ),
    ] = None,
    boxes: Annotated[int, typer.Option(help="The most boxes, or rules, to use.")] = 32,
    rules: Annotated[
        bool, typer.Option("--rules", help="Make a short list of rules that a person can read.")
    ] = False,
    spiking: Annotated[
        bool, typer.Option("--spiking", help="Learn a spiking network, by STDP.")
    ] = False,
    config: Annotated[
        Path | None, typer.Option(help="Take inputs, pins, outputs and comments from this config.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The classifier's name. Default: that of the label column.")
    ] = None,
    force: Force = False,
) -> None:
    """Learn a classifier from labelled recordings, and write it as a config."""
    from ..config import load
    from ..learn import fitting

    base = load(config) if config else None
    _check_output(output, data, config, force)
    result = fitting.fit(
        data,
        label,
        config=base,
        name=name,
        max_boxes=boxes,
        rules=rules,
        spiking=spiking,
        normal=normal,
        window_ms=window_ms,
        events=events,
        rate_hz=rate_hz,
        columns=next(csv.reader([columns], skipinitialspace=True), []),
        channels=channels,
        progress=say,
    )
    replace_file(output, result.text.encode())
    print(result.report())
    for text in result.notes:
        note(text)
    say(f"Wrote {output}")


def _check_output(output: Path, data: list[str], config: Path | None, force: bool) -> None:
    """A fit takes a while, so refuse an output that cannot be written before it starts."""
    if not os.path.isdir(output.parent):
        raise UserError(f"cannot write {output}: there is no folder {output.parent}")
    if not os.path.exists(output):
        return
    if not output.is_file():
        raise UserError(f"{output} is not a file; give -o the name of the config to write")
    if any(os.path.exists(source) and output.samefile(source) for source in data):
        raise UserError(f"{output} is one of the recordings; give -o another name")
    if not os.access(output, os.W_OK):
        raise UserError(f"cannot write {output}: it is read-only")
    if not force and not (config and output.samefile(config)):
        raise UserError(
            f"{output} exists; add --config {output} to refit it and keep the rest of it, "
            "or --force to replace it"
        )
