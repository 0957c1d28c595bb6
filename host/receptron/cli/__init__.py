"""The `receptron` command: a thin layer over the package.

Commands import what they need when they run, so that `--help` is quick.
"""

import logging
import sys
from collections.abc import Callable
from itertools import chain
from typing import Any

import typer
from typer.core import TyperGroup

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
    ui,
)
from .options import say
from .streams import guard_streams, stdout_is_optional

JOBS: dict[str, list[Callable[..., None]]] = {
    "Start here": [ui.ui, demo.demo],
    "Write and try a config": [configs.check, replay.run, configs.vectors, configs.schema],
    "Set up a board": [install.flash, board.push, board.pull, install.image],
    "Watch": [
        *(board.status, observe.monitor, observe.explain, log.log),
        *(capture.capture, plot.plot, raster.raster),
    ],
    "Control a board": [board.set_, board.reset, board.restart, board.feed],
    "Learn from examples": [
        *(observe.record, fit.fit, score.score),
        *(teach.teach, teach.forget, teach.undo),
    ],
    "Test a board": [replay.verify, bench.bench],
    "Other boards and systems": [emulate.emulate, serve.serve, mqtt.mqtt],
}


def name_of(command: Callable[..., None]) -> str:
    return command.__name__.strip("_")


class _ByJob(TyperGroup):
    """Lists the commands under headings. Typer's own panels need rich, which is slow to import."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job, commands in JOBS.items():
            # Whole first sentences, which the formatter wraps.
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(200))
                for name in map(name_of, commands)
            ]
            with formatter.section(job):
                formatter.write_dl(rows)


app = typer.Typer(
    cls=_ByJob,
    help="Turn a Raspberry Pi Pico into a teachable analog classifier.",
    epilog="`receptron COMMAND --help` lists a command's options.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for command in chain(*JOBS.values()):
    # `set` may be given a negative number, which looks like an option.
    settings = {"ignore_unknown_options": command is board.set_}
    app.command(name_of(command), context_settings=settings)(command)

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
