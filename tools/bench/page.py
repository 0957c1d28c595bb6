"""The page in a real Chromium: how soon it is ready, how soon it shows a change, and its memory."""

import os
import re
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from tests.brokers import Plugged
from tests.browsers import Visitor, chromium, served

from receptron import loads
from receptron.control import deploy
from receptron.devices.client import Device
from receptron.devices.simulated.virtual import LiveVirtualBoard

from .bridge import CONFIG
from .chip import Chip
from .models import Models
from .report import Report

_CHANGES = 100
_WARM_UP_S = 120  # until its traces and its list of events are full
_SHOWS = "text => document.querySelector('[aria-label=\"out now\"]')?.textContent == text"


def watching(_chip: Chip, _models: Models, report: Report) -> None:
    minutes = float(os.environ.get("PAGE_MINUTES", 60))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "bench.toml").write_text(CONFIG)
        deploy.push(loads(CONFIG), Device(board := LiveVirtualBoard()))
        stack.callback((plugged := Plugged(board, folder / "port")).unplug)
        browser, began_s = stack.enter_context(chromium()), time.monotonic()
        server = stack.enter_context(served(folder, "--device", plugged.path))
        page = Visitor(browser, server.url).page
        page.wait_for_function(_SHOWS, arg="off")
        ready_s = time.monotonic() - began_s

        def toggle_ms() -> float:
            time.sleep(0.2 + np.random.random() / 10)
            with plugged.lock:
                board.catch_up()
                changed_s, board.hardware.codes[0] = (
                    time.monotonic(),
                    3000 - board.hardware.codes[0],
                )
            page.wait_for_function(_SHOWS, arg="on" if board.hardware.codes[0] else "off")
            return 1000 * (time.monotonic() - changed_s)

        def megabytes_after(seconds: float) -> Any:
            end_s = time.monotonic() + seconds
            while time.monotonic() < end_s:
                time.sleep(0.3)
                board.hardware.codes[0] = 3000 - board.hardware.codes[0]
            tools = page.context.new_cdp_session(page)
            tools.send("HeapProfiler.collectGarbage")
            own_kb = re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())
            return np.array(
                [int(own_kb[0]) / 1e3, tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6]
            )

        delays_ms = [toggle_ms() for _ in range(_CHANGES)]
        report.table("The page", "", "")
        report.row("from the command to live values, s", ready_s)
        report.row("a change is shown after, median, ms", float(np.median(delays_ms)))
        report.row("the same at worst, ms", max(delays_ms))
        report.at_most("the page is ready, s", ready_s, 3)
        report.at_most("the page shows a change, at worst, ms", max(delays_ms), 200)
        if minutes:
            before, after = megabytes_after(_WARM_UP_S), megabytes_after(60 * minutes)
            for name, first, last in zip(("server", "script heap"), before, after, strict=True):
                report.row(
                    f"its {name}, and after {minutes:g} minutes, MB", f"{first:.1f}; {last:.1f}"
                )
                report.at_most(f"growth of the page's {name}, %", 100 * (last / first - 1), 5)
