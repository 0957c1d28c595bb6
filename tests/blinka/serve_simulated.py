"""`receptron` with `serve`, on a simulated Raspberry Pi in real time. It prints each pin change."""

import typer

from blinka.chips import World
from blinka.rigs import simulated
from receptron import cli
from receptron.blinka.pacer import Clock
from receptron.cli.serve import serve

if __name__ == "__main__":
    world = World(Clock())
    world.volts[0] = 2.5
    world.on_change = lambda name, level: print(name, level, flush=True)
    cli.app = typer.Typer(pretty_exceptions_enable=False)
    cli.app.command()(serve)
    with simulated("raspberry_pi", world):
        cli.main()
