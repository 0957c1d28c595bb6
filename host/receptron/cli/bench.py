"""Measuring a board."""

from pathlib import Path
from typing import Annotated

import typer

from .options import DeviceName, note


def bench(
    config: Annotated[
        Path | None, typer.Argument(help="The config to time. Default: a standard set.")
    ] = None,
    device: DeviceName = None,
) -> None:
    """Time configs on a board, with synthetic signals. No pin is driven."""
    from ..api import load
    from ..conformance.benchmark import standard_cases, time_plan
    from ..devices import connect

    cases = [(str(config), load(config))] if config else list(standard_cases())
    width = max(len(title) for title, _ in cases)
    with connect(device) as board:
        if "micropython" not in board.status():
            note(f"these are the times of the computer behind {board.name}, not of a Pico")
        print(f"Microseconds a frame on {board.name}")
        print(f"{'':{width}}   kernel, in blocks   every stage, singly   worst case")
        for title, plan in cases:
            times = time_plan(board, plan)
            row = f"{times.kernel_us:20.2f}{times.whole_us:22.1f}{times.worst_us:13.1f}"
            print(f"{title:{width}}{row}", flush=True)
