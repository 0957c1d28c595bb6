"""The `receptron` command: a thin layer over the package.

Commands import what they need when they run, so that `--help` is quick.
"""

import logging
import sys

import typer

from ..errors import UserError
from . import (
    bench,
    board,
    capture,
    configs,
    demo,
    emulate,
    fit,
    install,
    log,
    mqtt,
    observe,
    plot,
    raster,
    replay,
    score,
    serve,
    teach,
)
from .options import say
from .streams import guard_streams, stdout_is_optional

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
    board.set_,
    board.reset,
    board.restart,
    fit.fit,
    score.score,
    teach.teach,
    teach.forget,
    teach.undo,
    observe.monitor,
    observe.record,
    capture.capture,
    observe.explain,
    log.log,
    plot.plot,
    raster.raster,
    bench.bench,
    emulate.emulate,
    serve.serve,
    mqtt.mqtt,
):
    # `set` may be given a negative number, which looks like an option.
    settings = {"ignore_unknown_options": command is board.set_}
    app.command(command.__name__.strip("_"), context_settings=settings)(command)

# These do their job elsewhere and only report on stdout. For the others, stdout is the job.
_REPORTING = {
    *("capture", "emulate", "fit", "flash", "forget", "image", "push"),
    *("reset", "restart", "serve", "teach", "undo", "verify"),
}


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"receptron {version('receptron')}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    if context.invoked_subcommand in _REPORTING:
        stdout_is_optional()


def main() -> None:
    guard_streams()
    logging.basicConfig(format="note: %(message)s")
    # What holds for many files is said once.
    said: dict[str, object] = {}
    logging.getLogger("receptron").addFilter(lambda r: said.setdefault(r.getMessage(), r) is r)
    try:
        _run()
    except UserError as error:
        say(f"error: {error}")
        sys.exit(2)
    except OSError as error:
        say(f"error: {error.filename or ''}: {error.strerror or error}")
        sys.exit(2)
    finally:
        stdout_is_optional()  # a command that has failed keeps its own status


def _run() -> None:
    try:
        app(prog_name="receptron")
    except SystemExit as ending:
        if ending.code:
            raise
    sys.stdout.flush()  # it has not succeeded until its results are written
