"""What several test files need."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from random import Random

import pytest

from receptron import loads
from receptron.compiler import compile_plan
from receptron.plan.boards import board
from receptron.stages import MEASURES, Measure

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
DATA = ROOT.parent / "shared" / "data"
RECEPTRON = [sys.executable, "-m", "receptron"]
CHIPS = ["rp2040", "rp2350"]

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are not here")


def cli(*arguments, stdin=None, status=0, cwd=None):
    """Run the receptron command, and check its exit status."""
    command = [*RECEPTRON, *map(str, arguments)]
    done = subprocess.run(
        command, input=stdin or "", capture_output=True, encoding="utf-8", cwd=cwd
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def stored(text):
    """The file that a board stores for this config."""
    return compile_plan(loads(text)).file()


def only_on(chip):
    """Marks a test that takes `pico`, `new_pico` or `emulator`, and is for one chip alone."""
    return pytest.mark.parametrize("chip", [chip])


# Those that take each code as it comes. The test_spectra.py files have the others.
WINDOW_MEASURES = [name for name, kind in MEASURES.items() if issubclass(kind, Measure)]

# The RP2040's emulator is the slower by far, so its run of such a test waits for `make test-long`.
long_on_rp2040 = pytest.mark.parametrize(
    "chip", [pytest.param("rp2040", marks=pytest.mark.long), "rp2350"]
)


def new_pico(config=None, *, chip="rp2040", board_name=None, files=None, **programs):
    """An emulated board with the firmware, just powered on. The `new_pico` fixture sets `chip`.

    `main="..."` replaces main.py, and `files` adds bytes by path. With `board_name`, the firmware
    is installed as for that board, so that a Pico can stand in for a Pico W.
    """
    from emulators import EMULATORS
    from receptron.image.uf2 import board_files

    emulator = EMULATORS[chip]
    contents = board_files(board(board_name or emulator.board.name), config and stored(config))
    contents |= {f"{name}.py": text.encode() for name, text in programs.items()}
    return emulator(contents | (files or {}))


def with_heap(heap_bytes, program=""):
    """A main.py that leaves MicroPython only this much memory, and then serves the link."""
    ballast = f"import gc\ngc.collect()\nballast = bytearray(gc.mem_free() - {heap_bytes})\n"
    return f"{ballast}import receptron_fw\n{program}\nreceptron_fw.serve()\n"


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


def on_port(pico, *command, status=0, stdin="", tcp_port=None):
    """Run a program against an emulated Pico. "PORT" in the command stands for its serial port."""
    from receptron.devices.wire import Wire

    wire = Wire(tcp_port)
    command = [wire.name if word == "PORT" else str(word) for word in command]
    with ThreadPoolExecutor() as pool:
        options = {"input": stdin, "capture_output": True, "encoding": "utf-8", "timeout": 600}
        running = pool.submit(subprocess.run, command, **options)
        while not running.done():
            pico.run(0.5)
            wire.send(pico.read(0))
            if data := wire.receive(0.001 if pico.asleep else 0):
                pico.write(data)
    while data := wire.receive(0):
        pico.write(data)
    done = running.result()
    assert done.returncode == status, done.stdout + done.stderr
    return done


def push(board, text):
    """To the `virtual` or the `pico` fixture. Returns the program."""
    program = compile_plan(loads(text))
    board.device.install(program.file())
    return program


def stop_and_restart(board):
    """Ctrl-C, and then `restart`, which leaves a running board alone."""
    from receptron.devices.client import Device

    if hasattr(board, "server"):
        board.server.control.stop("stopped")
    else:
        board.write(b"\3")
        board.run(20)
    device = Device(board)
    device.request("restart")
    return device


def analog(names="x", rate_hz=1000, **keys):
    """The start of a config whose inputs, on GPIO 26 and up, are in codes."""
    more = "".join(f"{key} = {value}\n" for key, value in keys.items())
    return f"rate_hz = {rate_hz!r}\n" + "".join(
        f"[inputs.{name}]\npin = {pin}\nrange = [0, 4095]\n{more}"
        for pin, name in enumerate(names, 26)
    )


def threshold(code=2000, pin=15, output="", **keys):
    """A config whose one output is on while GPIO 26 reads at least `code`."""
    return analog(**keys) + (
        f"[receptrons.high]\nboxes = [{{ x = [{code}, inf] }}]\n"
        f'[outputs.out]\npin = {pin}\nwhen = "high"\n{output}\n'
    )


def boxes_32(rate_hz="max", hysteresis=0, output=""):
    """Synthetic boxes on three inputs, eight to each of GPIO 10 to 13.

    All four are on at (2000, 2000, 2000), and off at (0, 0, 0).
    """
    random = Random(1)
    text = analog("xyz", rate_hz, hysteresis=hysteresis)
    for number in range(4):
        corners = [[random.randint(100, 2700) for _ in "xyz"] for _ in range(7)]
        boxes = [[[low, low + random.randint(300, 1200)] for low in each] for each in corners]
        listed = [f"{{ x = {x}, y = {y}, z = {z} }}" for x, y, z in [*boxes, [[1900, 2100]] * 3]]
        text += f"[receptrons.unit{number}]\nboxes = [{', '.join(listed)}]\n"
        text += f"[outputs.out{number}]\npin = {10 + number}\nwhen = 'unit{number}'\n{output}\n"
    return text


def heard(pico, wanted, most_s=1.5):
    """What an emulated Pico prints, up to and including `wanted`."""
    text, end_us = b"", pico.now_us + 1e6 * most_s
    while wanted not in text and b">>> " not in text[-4:] and pico.now_us < end_us:
        text += pico.read(0.05)
    assert wanted in text, text
    return text.decode()


def code_blocks(page):
    """A Markdown page's (language, text) pairs."""
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
