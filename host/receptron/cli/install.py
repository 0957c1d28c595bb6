"""Getting the firmware onto a board."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import UserError
from ..resources import require_extra
from .options import ConfigFile, DeviceName, Force, note, say


def flash(
    device: DeviceName = None,
    replace_main: Annotated[
        bool, typer.Option("--replace-main", help="Replace your own main.py, keeping a copy.")
    ] = False,
) -> None:
    """Install the firmware on a Pico that has MicroPython. Your other files are left alone."""
    from ..control.flash import UNFINISHED
    from ..control.flash import flash as install
    from ..devices import SIMULATED
    from ..devices.serial_port import SerialPort, the_only_board

    if device in (*SIMULATED, "model"):
        print(f"The {device} device has the firmware built in; there is nothing to install")
        return
    require_extra("flash")
    port = device or the_only_board()
    try:
        done = install(lambda: SerialPort(port), replace_main, say)
    except KeyboardInterrupt:
        say(f"Interrupted. {UNFINISHED}")
        raise typer.Exit(130) from None
    print(f"The firmware is on the {done.board.title}. {done.config_note}".strip())
    if done.backup:
        note(f"your main.py is now {done.backup}")
    if not done.starts_at_boot:
        note(
            "the board has a main.py of its own, which was left alone, so the config runs only if "
            "that calls receptron_fw.start(). --replace-main installs the standard one"
        )


def image(
    config: ConfigFile,
    micropython: Annotated[Path, typer.Option(help="MicroPython's own .uf2 file for the board.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .uf2 file to write.")],
    force: Force = False,
) -> None:
    """Make one file with MicroPython, the firmware and a config, to drag onto a new Pico."""
    from ..api import load
    from ..compiler.limits import checked
    from ..files import write_new
    from ..image.uf2 import combine, config_files

    require_extra("image")
    program = checked(load(config))
    files = config_files(program)
    try:
        combined = combine(micropython.read_bytes(), program.plan.board, files)
    except UserError as error:
        raise UserError(f"{micropython}: {error}") from None
    write_new(output, combined, force)
    print(f"Wrote {output}. Copying it onto a Pico in BOOTSEL mode replaces all of its files")
