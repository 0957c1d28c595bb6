"""Running a config on a Linux board."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import UserError
from .options import DiscardSettings, say


def serve(
    config: Annotated[
        Path | None, typer.Argument(help="A config file. Default: the one that it ran last.")
    ] = None,
    board: Annotated[
        str | None,
        typer.Option(envvar="RECEPTRON_BOARD", help="raspberry_pi, mcp2221, or a board file."),
    ] = None,
    converter: Annotated[
        str | None,
        typer.Option(
            envvar="RECEPTRON_CONVERTER",
            help="mcp3008, ads1115, or a converter file. Default: the board's own ADC.",
        ),
    ] = None,
    retry_s: Annotated[
        float | None,
        typer.Option(min=0.1, help="Start again this long after a bus error. Default: stay safe."),
    ] = None,
    discard_taught: Annotated[
        bool, typer.Option("--discard-taught", help="Drop what the board has been taught.")
    ] = False,
    discard_settings: DiscardSettings = False,
) -> None:
    """Run a config on this Linux board's own pins through Blinka, until Ctrl-C.

    It prints a port, on which status, monitor, teach, push and the rest work as on a Pico.
    """
    import sys

    if sys.platform == "win32":
        raise UserError("`serve` needs Linux; on Windows, attach a Pico and use `receptron push`")

    from ..api import load
    from ..blinka import descriptions, service
    from ..resources import home

    if board is None:
        known = ", ".join(descriptions.names(descriptions.BOARD_FILES))
        raise UserError(f"say which pins to drive: add --board with a file or one of: {known}")
    described = descriptions.describe(board, converter)
    store = home() / "blinka" / f"{Path(board).stem}.dat"
    plan = load(config) if config else service.stored_plan(store)
    service.serve(
        plan,
        described,
        store,
        lambda port: print(port, flush=True),
        say,
        discard_taught,
        retry_s,
        discard_settings,
    )
