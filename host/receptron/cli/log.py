"""`receptron log`."""

from typing import Annotated

import typer

from .options import DeviceName, note


def log(
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
    device: DeviceName = None,
) -> None:
    """Print what has happened on a board: each switch, fault, restart and setting."""
    from ..control import history
    from ..devices import connect
    from ..observe import log_text

    with connect(device) as board:
        found = history.fetch(board)
    for line in log_text.as_csv(found) if csv else log_text.in_words(found):
        print(line)
    if found.problem:
        note(f"the log will not outlast a power cut: {found.problem}")
