"""Commands that need only a config."""

import sys
from typing import Annotated

import typer

from ..errors import ConfigError
from .options import ConfigFile, Seed, note


def check(
    config: ConfigFile,
    expand: Annotated[
        bool, typer.Option("--expand", help="Print its spiking networks written out, as TOML.")
    ] = False,
) -> None:
    """Check a config, and say in words what switches where."""
    from ..api import load
    from ..compiler.limits import checked
    from ..explain.no_effect import edges_at_saturation, keys_without_effect

    program = checked(load(config))
    if expand:
        from ..explain.expansion import expansion

        sys.stdout.buffer.write(expansion(program.plan).encode())  # with its own line ends
    else:
        from ..explain.describe import describe

        print("\n".join(describe(program)), flush=True)
    for text in [*keys_without_effect(program.plan), *edges_at_saturation(program.plan)]:
        note(text)
    if program.plan.sensors:
        from ..image.drivers import gather

        try:
            gather(program.plan)
        except ConfigError as error:
            note(f"a push to a Pico would fail at {error.key}: {error.problem}")


def vectors(config: ConfigFile, seed: Seed = 0) -> None:
    """Print test vectors as CSV: a row a frame, with the expected answers."""
    from ..api import load
    from ..conformance.vectors import vectors as make_vectors
    from ..model import Model
    from ..playback.table import CsvFormat
    from ..quantise import quantise

    plan = load(config)
    # A file has their values, and not their edges.
    counted = [
        n
        for n, e in plan.config.inputs.items()
        if e.kind == "counter" or (e.kind == "pulse" and e.debounce_ms)
    ]
    plan = quantise(plan.config, counted) if counted else plan
    rows = make_vectors(plan, seed, as_file=True)
    trace = Model(plan).run(rows.frames())
    trace |= {input_.name: c for input_, c in zip(plan.frame_inputs, rows.codes.T, strict=True)}
    inputs = [name for name in plan.config.inputs if name in trace]
    table = CsvFormat(plan, [*inputs, *plan.decisions])
    sys.stdout.write(table.header() + table.rows(trace))
    for key in rows.too_long:
        note(f"{key} is too long to wait out in vectors")


def schema() -> None:
    """Print a JSON Schema, with which an editor can complete a config's keys."""
    from ..resources import EXAMPLES

    sys.stdout.buffer.write((EXAMPLES / "config.schema.json").read_bytes())
