"""The whole job on the built-in examples."""

from typing import Annotated

import typer


def demo(
    device: Annotated[
        str, typer.Option("--device", "-d", help="virtual, emulator or a port.")
    ] = "virtual",
) -> None:
    """Run the paper's cube and the spiking XOR network, and check them against the model."""
    from ..devices import connect
    from .demonstration import show

    with connect(device) as board:
        agreed = show(board)
    raise typer.Exit(0 if agreed else 1)
