"""`receptron ui`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import DeviceName


def ui(
    config: Annotated[
        Path | None,
        typer.Argument(
            help="A config file, which need not exist yet. Default: one in this folder."
        ),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="Listen on this local port; 0 for any.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address.")
    ] = False,
    device: DeviceName = None,
) -> None:
    """Open a page in the browser to watch, record, train and push, until Ctrl-C."""
    from ..ui.server import serve

    serve(config, port, device, not no_browser, lambda url: print(url, flush=True))
