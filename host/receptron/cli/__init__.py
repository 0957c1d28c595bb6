"""The `receptron` command: a thin layer over the package.

Commands import what they need when they run, so that `--help` is quick.
"""

import logging
import os
import sys

import typer

from ..errors import UserError
from . import (
    bench,
    board,
    configs,
    demo,
    emulate,
    fit,
    install,
    observe,
    plot,
    raster,
    replay,
    serve,
    teach,
)

app = typer.Typer(
    help="Turn a Raspberry Pi Pico into a teachable analog classifier.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for command in (
    demo.demo,
    configs.check,
    replay.run,
    configs.vectors,
    replay.verify,
    install.flash,
    install.image,
    board.push,
    board.pull,
    board.status,
    board.feed,
    board.reset,
    board.restart,
    fit.fit,
    teach.teach,
    teach.forget,
    teach.undo,
    observe.monitor,
    observe.record,
    observe.explain,
    plot.plot,
    raster.raster,
    bench.bench,
    emulate.emulate,
    serve.serve,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"receptron {version('receptron')}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    pass


def main() -> None:
    logging.basicConfig(format="note: %(message)s")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(prog_name="receptron")
    except BrokenPipeError:
        os._exit(0)  # the reader, such as `head`, has all that it wants
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"error: {error.filename or ''}: {error.strerror or error}", file=sys.stderr)
        sys.exit(2)
