"""`receptron ui` in a process of its own, and a real Chromium to look at it."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

RECEPTRON = [sys.executable, "-m", "receptron"]  # the benchmark, which uses this, has no `support`
TIMEOUT_MS = 30_000
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert path, "these tests need Chromium; run tools/install-test-programs, or set CHROMIUM"
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_FLAGS)


@contextmanager
def served(folder, *arguments, command=RECEPTRON):
    """Yields the process, with its `url`. It must end at Ctrl-C, and without a traceback."""
    # NiceGUI acts differently under pytest.
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    words = [*command, "ui", "--no-browser", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, cwd=folder, env=env, text=True, **pipes) as process:
        try:
            process.url = process.stdout.readline().strip()
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                said = process.communicate(timeout=20)[1]
            finally:
                process.kill()
            print(said)
    assert "Traceback" not in said


class Visitor:
    """Uses the page by its roles and labels, as a keyboard or a screen reader does."""

    def __init__(self, browser, url, width=1180, height=820):
        self.page = page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(TIMEOUT_MS)
        self.errors, self.requests = [], []
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))
        page.goto(url)
        expect(page.get_by_role("status").first).not_to_be_empty()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def fill(self, label, text):
        self.page.get_by_label(label, exact=True).fill(str(text))

    def choose(self, label, option):
        self.page.get_by_label(label, exact=True).last.click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def slide(self, name, share):
        track = self.page.get_by_label(name, exact=True)
        box = track.bounding_box()
        track.click(position={"x": max(1, share * box["width"] - 1), "y": box["height"] / 2})

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def reads(self, name, value):
        expect(self.page.get_by_label(f"{name} now", exact=True)).to_have_text(value)

    def push(self, warning):
        self.page.get_by_role("button", name="Push").first.click()
        expect(self.page.get_by_role("dialog")).to_contain_text(warning)
        self.shoot("push")
        self.press("Push")
        self.sees("It is running")

    def shoot(self, name):
        """Only if $RECEPTRON_SHOTS names a folder."""
        if folder := os.environ.get("RECEPTRON_SHOTS"):
            self.page.wait_for_timeout(700)
            self.page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)
