"""An emulated Pico to try the other commands, and mpremote, on."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import UserError
from .options import say


def emulate(
    config: Annotated[
        Path | None, typer.Argument(help="A config to store on it, and to name its inputs by.")
    ] = None,
    play: Annotated[
        Path | None, typer.Option(help="A CSV or WAV file to play into its pins, over and over.")
    ] = None,
    hold_ms: Annotated[float, typer.Option(min=0.01, help="How long each row of CSV lasts.")] = 10,
    blank: Annotated[
        bool, typer.Option("--blank", help="MicroPython only, to try flash on.")
    ] = False,
    tcp: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Listen on this local port; 0 for any.")
    ] = None,
) -> None:
    """Run an emulated Pico on a port, until Ctrl-C.

    It prints the port, and then each change of a pin. Type `NAME VALUE` to set an input,
    `26 1.65` to put volts on a pin, `play FILE`, or `power` to switch it off and on.
    """
    import queue
    import threading

    from ..api import load
    from ..compiler.limits import checked
    from ..devices.simulated.bench_top import BenchTop
    from ..devices.simulated.emulator import EmulatedPico
    from ..devices.wire import Wire
    from ..image.uf2 import board_files, config_files
    from ..plan.boards import board

    plan = load(config) if config else None
    files = config_files(checked(plan)) if plan else {}
    pico = EmulatedPico({} if blank else board_files(board("pico")) | files)
    bench = BenchTop(pico, plan, lambda line: print(line, flush=True))
    if play:
        bench.play(play, hold_ms)
    wire = Wire(tcp)
    say("Starting an emulated Pico")
    pico.boot()
    print(wire.name, flush=True)
    say(f"Ready. In another terminal: receptron status --device {wire.name}")

    typed: queue.SimpleQueue[str] = queue.SimpleQueue()

    def read_keyboard() -> None:
        # Unbuffered, since a buffered reader that is still waiting makes Python's exit fail.
        with open(0, "rb", buffering=0, closefd=False) as keyboard:
            for line in keyboard:
                typed.put(line.decode(errors="replace"))

    threading.Thread(target=read_keyboard, daemon=True).start()
    try:
        while True:
            bench.turn(wire)
            try:
                if not typed.empty():
                    bench.obey(typed.get(), hold_ms)
            except UserError as error:
                say(f"error: {error}")
    except KeyboardInterrupt:
        say("Stopped")
