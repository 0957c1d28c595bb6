"""Teaching a board over the link."""

import signal
import sys
from typing import Annotated

import typer

from .options import DeviceName

ClassName = Annotated[
    str, typer.Argument(metavar="CLASS", help="A class's name, or CLASSIFIER.CLASS.")
]


def teach(
    name: ClassName,
    data: Annotated[
        list[str] | None,
        typer.Argument(help="For inputs with no pin: CSV files to feed meanwhile."),
    ] = None,
    device: DeviceName = None,
    seconds: Annotated[float, typer.Option(min=0.01, max=50, help="How long to watch.")] = 1,
) -> None:
    """Teach a class from the signal that the board sees now. Outputs are safe meanwhile."""
    from ..control import lessons
    from ..devices import connect

    # So that the lesson is dropped on the way out, and control resumes at once.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with connect(device) as board:
        print(lessons.teach(board, name, seconds, data or ()))


def forget(name: ClassName, device: DeviceName = None) -> None:
    """Forget all that was taught for one class."""
    from ..control.lessons import one_line
    from ..devices import connect

    with connect(device) as board:
        count = board.request("forget", one_line(name))
    print(f"Forgot '{name}' ({count} {'box' if count == 1 else 'boxes'})")


def undo(device: DeviceName = None) -> None:
    """Undo the last teach."""
    from ..devices import connect

    with connect(device) as board:
        classifier, label = board.request("undo")
    print(f"Undid the last box taught for '{classifier}.{label}'")
