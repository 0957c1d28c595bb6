"""What several test files need."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from receptron import loads
from receptron.boards import board
from receptron.compiler import compile_plan

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
DATA = ROOT.parent / "shared" / "data"
RECEPTRON = [sys.executable, "-m", "receptron"]

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are not here")


def cli(*arguments, stdin=None, status=0, cwd=None):
    """Run the receptron command, and check its exit status."""
    command = [*RECEPTRON, *map(str, arguments)]
    done = subprocess.run(command, input=stdin or "", capture_output=True, encoding="utf-8", cwd=cwd)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def stored(text):
    """The file that a board stores for this config."""
    return compile_plan(loads(text)).file()


def new_pico(config=None, **files):
    """An emulated Pico with the firmware, just powered on. `main="..."` replaces main.py."""
    from receptron.devices.emulator import EmulatedPico
    from receptron.image import board_files

    contents = board_files(board("pico"), config and stored(config))
    contents |= {f"{name}.py": text.encode() for name, text in files.items()}
    return EmulatedPico(contents)


@contextmanager
def emulate(*arguments):
    """`receptron emulate` in a process of its own, whose `port` is ready for commands."""
    command = [*RECEPTRON, "emulate", *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as process:
        try:
            process.port = process.stdout.readline().strip()
            assert process.port
            yield process
        finally:
            process.kill()
