"""`receptron score`: try a classifier on other recordings."""

from typing import Annotated

import typer

from .options import Channels, ConfigFile, note


def score(
    config: ConfigFile,
    data: Annotated[list[str], typer.Argument(help="Labelled tables or WAV files.")],
    label: Annotated[
        str | None, typer.Option(help="The column of labels. Default: as for fit.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The classifier, if there are several.")] = None,
    channels: Channels = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False,
) -> None:
    """Give a classifier's accuracy, recall and confusion on labelled recordings."""
    import json

    from ..api import load
    from ..learn import scoring

    found = scoring.score(load(config), data, label, name, note, channels)
    print(json.dumps(found.facts(), ensure_ascii=False) if as_json else found.report())
