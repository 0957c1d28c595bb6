"""Arguments that several commands share, and where messages go."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..errors import UserError

ConfigFile = Annotated[Path, typer.Argument(metavar="CONFIG", help="A config file.")]
DeviceName = Annotated[
    str | None,
    typer.Option(
        "--device",
        "-d",
        envvar="RECEPTRON_DEVICE",
        help="A port, a pyserial URL, virtual or emulator. Default: the one Pico attached.",
    ),
]
HoldMs = Annotated[
    float, typer.Option(min=0, max=1e9, help="How long each row lasts. Default: one frame.")
]
Channels = Annotated[
    int,
    typer.Option(
        min=0,
        max=6,
        show_default=False,
        help="Each row is a window of samples, of this many channels in turn.",
    ),
]
Timed = Annotated[bool, typer.Option("--timed", help="Each row lasts until the next one's time.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")]
DiscardSettings = Annotated[
    bool, typer.Option("--discard-settings", help="Use the file's values for its settings.")
]
Seed = Annotated[int, typer.Option(min=0, help="Another seed gives other random rows.")]


def hold(hold_ms: float, timed: bool) -> float | Literal["timed"]:
    if timed and hold_ms:
        raise UserError("--timed takes each row's length from the file; remove --hold-ms")
    return "timed" if timed else hold_ms


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def note(message: str) -> None:
    say(f"note: {message}")
