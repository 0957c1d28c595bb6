"""Many virtual boards through one `receptron mqtt` and a Mosquitto, all on this machine."""

import gc
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from tests.brokers import Mosquitto, Plugged, Subscriber, until

from receptron import loads
from receptron.control import deploy
from receptron.devices.client import Device
from receptron.devices.simulated.virtual import LiveVirtualBoard

from .chip import Chip
from .models import Models
from .report import Report

_BOARDS = 32
_CHANGES = 3200
_GAP_S = 0.01  # between changes, which go round the boards
CONFIG = """
rate_hz = 100
inputs.x = { pin = 26, range = [0, 4095] }
receptrons.high.boxes = [{ x = [2000, inf] }]
outputs.out = { pin = 15, when = "high" }
"""


def many_boards(_chip: Chip, _models: Models, report: Report) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.callback((broker := Mosquitto(folder)).stop)
        stack.callback((listener := Subscriber(broker, "receptron/#")).close)
        boards: dict[str, Any] = {}
        for number in range(_BOARDS):
            deploy.push(loads(CONFIG), device := Device(board := LiveVirtualBoard()))
            base = f"receptron/{device.request('id')}"
            boards[base] = Plugged(board, folder / str(number))
            stack.callback(boards[base].unplug)
        command = [sys.executable, "-m", "receptron", "mqtt", "--broker", broker.url]
        command += [f"--device={plugged.path}" for plugged in boards.values()]
        bridge = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(bridge.terminate)
        until(lambda: listener.payloads("/availability").count("online") == _BOARDS, 60)
        gc.freeze()  # a collection here would stop all the boards, which real ones never do
        changed_s = _toggle(boards)
        time.sleep(1)
    delays_ms, lost = [], 0
    for base, times_s in changed_s.items():
        events = [at_s for at_s, topic, _ in listener.heard if topic == f"{base}/event"]
        states = [at_s for at_s, topic, _ in listener.heard if topic == f"{base}/output/out"][1:]
        lost += len(times_s) - min(len(events), len(states))
        for heard_s in (events, states):
            delays_ms += [1000 * (b - a) for a, b in zip(times_s, heard_s, strict=False)]
    report.table(f"{_BOARDS} virtual boards through one bridge", "", "")
    report.row("changes; lost", f"{_CHANGES:,}; {lost}")
    report.row("from a change to a subscriber, median, ms", float(np.median(delays_ms)))
    report.row("the same at worst, ms", max(delays_ms))
    report.at_most("events lost by the bridge", lost, 0)
    report.at_most("worst delay from a change to a subscriber, ms", max(delays_ms), 100)


def _toggle(boards: dict[str, Any]) -> dict[str, list[float]]:
    """Returns when each board's input changed."""
    times_s: dict[str, list[float]] = {base: [] for base in boards}
    for _ in range(_CHANGES // _BOARDS):
        for base, plugged in boards.items():
            time.sleep(_GAP_S)
            with plugged.lock:
                plugged.board.catch_up()
                times_s[base].append(time.monotonic())
                plugged.board.hardware.codes[0] = 3000 * (len(times_s[base]) % 2)
    return times_s
