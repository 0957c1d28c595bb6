"""The page in a real browser."""

import http.client
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from brokers import Plugged, until
from browsers import Visitor, chromium, served
from receptron import load, loads
from receptron.control import deploy
from receptron.devices.client import Device
from receptron.devices.simulated.virtual import LiveVirtualBoard
from support import EXAMPLES, ROOT, only_on, threshold

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def visit(tmp_path):
    (folder := tmp_path / "project").mkdir()
    with ExitStack() as stack:
        browser, visitors = stack.enter_context(chromium()), []

        def start(*arguments, width=1180, **options):
            server = stack.enter_context(served(folder, *arguments, **options))
            visitors.append(visitor := Visitor(browser, server.url, width))
            visitor.server = server
            return visitor

        start.folder, start.stack = folder, stack
        yield start
        for visitor in visitors:
            assert visitor.errors == []
            assert all(url.startswith((visitor.server.url, "data:")) for url in visitor.requests)


def test_from_an_empty_folder_to_a_fitted_classifier_on_a_pin(visit):
    user = visit()
    for tab, advice in (("Watch", "Nothing to watch yet"), ("Train", "no recordings yet")):
        user.tab(tab)
        user.sees(advice)
        user.shoot(f"empty-{tab}")
    user.tab("Start")
    user.press("Try a virtual board")
    user.page.get_by_text("Or describe your own wiring").click()
    user.fill("Input", "light")
    user.shoot("start")
    user.press("Create the config")
    user.reads("light", "1.65 V")

    user.tab("Collect")
    user.slide("Noise", 0.3)
    for label, share, number in (("dark", 0.2, 1), ("dark", 0.3, 2), ("bright", 0.8, 1)):
        user.slide("light, V", share)
        user.fill("Class", label)
        user.press("Record")
        user.sees(f"Recorded {label}.{number}.csv")
    expect(user.page.get_by_label("Look at bright.1.csv")).to_be_visible()
    user.press("Delete dark.2.csv")
    until(lambda: len([*visit.folder.glob("recordings/*.csv")]) == 2)
    user.press("Undo deleting dark.2.csv")
    user.press("Look at dark.2.csv")
    user.sees("light, from 0 to 3.3 V, for 2 s")
    user.shoot("look")
    user.press("Close")
    user.shoot("collect")

    user.press("Next: train")
    user.press("Train")
    user.press("Cancel")
    user.press("Train")
    user.sees("% right")
    user.choose("Switch a pin on while", "it is bright")
    user.shoot("train")
    user.press("Use this model")
    user.sees("Saved in project.toml")
    user.push("GPIO 15, high when state.bright")
    user.tab("Watch")
    user.slide("Noise", 0)
    user.reads("state", "bright")
    user.sees("GPIO 15 high")
    user.slide("light, V", 0.25)
    user.reads("gpio15", "off")
    user.sees("gpio15 off: state.bright is false")
    user.shoot("watch")
    assert load(visit.folder / "project.toml").outputs[0].pin == 15

    user.tab("Train")
    user.choose("What they hold", "Only what is normal, to notice the rest")
    user.press("Train")
    user.sees("removes the output gpio15")
    user.tab("Collect")
    user.press("Delete dark.1.csv")
    user.tab("Train")
    expect(user.page.get_by_text("The result")).to_have_count(0)


def test_dragging_editing_and_a_file_that_changes_on_disk(visit):
    text = threshold(unit=f'"{MARKUP}"').replace("inf] }]", "inf] }]  # mine").replace("\n", "\r\n")
    (path := visit.folder / "mine.toml").write_bytes(text.encode())
    user = visit("--device", "virtual")
    user.reads("x", f"2048 {MARKUP}")
    user.reads("out", "on")
    handle = user.page.get_by_label("high: low edge of x").locator(".q-slider__thumb")
    box = handle.bounding_box()
    handle.hover()
    user.page.mouse.down()
    user.page.mouse.move(box["x"] + box["width"] / 2, box["y"] - 20, steps=5)
    user.page.mouse.up()
    until(lambda: path.read_bytes() != text.encode())
    edge = re.search(r"x = \[(\d+), inf", path.read_text())[1]
    assert 2500 < int(edge) < 3800 and path.read_bytes() == text.replace("2000", edge).encode()
    user.reads("out", "on")  # until it is pushed
    user.push("out: GPIO 15, high when high")
    user.reads("out", "off")

    user.tab("Edit")
    user.sees(f"high: x >= {edge}")
    user.page.locator(".cm-content").click()
    user.page.keyboard.press("Control+End")
    user.page.keyboard.type("latsh = true")
    user.sees("Line 12: outputs.out.latsh: unknown key; did you mean 'latch'?")
    expect(user.page.locator(".wrong")).to_have_text("latsh = true")
    path.write_text(theirs := threshold(123))
    user.sees("The file has changed on disk")
    user.press("Save")
    user.sees("mine.toml has changed on disk")
    user.shoot("edit")
    user.press("Save mine as a new file")
    until((visit.folder / "mine-2.toml").exists)
    assert path.read_text() == theirs


def test_sound_dropped_files_a_capture_and_a_narrow_window(visit, tmp_path):
    text = (EXAMPLES / "vibration.toml").read_text() + "[capture]\nbefore_ms = 20\nafter_ms = 20\n"
    (visit.folder / "shake.toml").write_text(text)
    user = visit("--device", "virtual", width=400)
    user.reads("alarm", "off")
    user.slide("Tone's loudness", 0.5)
    user.sees("strongest near 94 Hz")
    user.reads("alarm", "on")
    user.slide("Tone's loudness", 0)
    user.reads("rough", "off")
    user.press("Reset alarm")
    user.reads("alarm", "off")
    user.press("Fetch the capture")
    expect(user.page.get_by_alt_text("The samples around the last trip")).to_be_visible()
    user.shoot("narrow")
    assert user.page.evaluate("document.documentElement.scrollWidth") <= 400

    user.tab("Collect")
    soundfile.write(tmp_path / "hum_3.wav", 0.4 * np.sin(np.arange(8000) * np.pi / 4), 8000)
    user.page.locator("input[type=file]").set_input_files(tmp_path / "hum_3.wav")
    user.sees("hum.1.wav")
    for name, text, news in (
        ("text.wav", "no sound", "text.wav"),
        ("log.csv", "acceleration,label\n1,a\n2,b\n", "as labelled.1.csv, with a, b"),
    ):
        (tmp_path / name).write_text(text)
        user.page.locator("input[type=file]").set_input_files(tmp_path / name)
        user.sees(news)
    assert not [*visit.folder.glob("recordings/text*")]
    user.fill("Class", "../up")
    user.press("Record")
    user.sees("a name of letters and digits")
    user.fill("Class", "still")
    user.fill("Seconds", 0.2)
    user.press("Record")
    user.sees("Recorded still.1.wav")
    assert soundfile.info(visit.folder / "recordings" / "still.1.wav").frames == 800
    user.choose("Play a recording", "hum.1.wav")
    user.tab("Watch")
    user.sees("strongest near 1,000 Hz")


def test_teaching_settings_and_an_unplugged_board(visit, tmp_path):
    text = threshold('"k"', rate_hz=100) + "[settings.k]\ndefault = 2000\nrange = [0, 4000]\n"
    text += "[classifiers.c]\nclasses = ['a', 'b']\nteach = true\n"
    deploy.push(loads(text), Device(board := LiveVirtualBoard()))
    board.hardware.codes[0] = 1500
    visit.stack.callback((plugged := Plugged(board, tmp_path / "port")).unplug)
    user = visit("--device", plugged.path)
    user.press("Copy the board's config")
    user.reads("out", "off")
    user.fill("New k", 1000)
    user.page.keyboard.press("Enter")
    user.reads("out", "on")
    user.tab("Train")
    for action, count in (("Teach b", 1), ("Undo the last lesson", 0), ("Teach a", 1)):
        user.press(action)
        expect(user.page.get_by_text("lessons: 1")).to_have_count(count)
    user.shoot("teach")
    user.tab("Watch")
    user.reads("c", "a")

    plugged.unplug()
    user.sees("The board is unplugged")
    for name in ("x", "out", "k"):
        user.reads(name, "\N{EN DASH}")
    user.shoot("unplugged")
    board.hardware.codes[0] = 500
    plugged.plug_in()
    user.reads("x", "500")

    user.page.get_by_role("button", name="Push").click()
    user.sees("It will drive these pins")
    plugged.unplug()
    plugged.board = LiveVirtualBoard()
    plugged.plug_in()
    user.sees("No config on the board")
    user.press("Push")
    user.sees("This is another board")
    assert not plugged.board.hardware.pins
    user.server.kill()
    expect(user.page.get_by_label("x now")).to_be_hidden()


@only_on("rp2350")
def test_on_the_emulated_pico(new_pico, visit, tmp_path):
    (pico := new_pico()).boot()
    visit.stack.callback((plugged := Plugged(pico, tmp_path / "port")).unplug)
    user = visit("--device", plugged.path)
    user.page.get_by_text("Or describe your own wiring").click()
    user.press("Add an output")
    user.press("Create the config")
    user.push("relay: GPIO 15, high when relay_wanted")
    pico.codes[0] = 4095
    user.reads("sensor", "3.3 V")
    user.reads("relay", "on")
    with plugged.lock:
        assert pico.level(15) == 1


def test_only_the_page_itself_is_obeyed(tmp_path):
    with served(tmp_path) as server:
        url = urlsplit(server.url)

        def status(path, **headers):
            connection = http.client.HTTPConnection("127.0.0.1", url.port, timeout=60)
            connection.request("GET", path, headers=headers)
            return connection.getresponse().status

        socket = "_nicegui_ws/socket.io/?EIO=4&transport=websocket"
        upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13"}
        upgrade["Sec-WebSocket-Key"] = "MDEyMzQ1Njc4OWFiY2RlZg=="
        assert url.hostname == "127.0.0.1" and status(url.path) == 200
        assert status(url.path + socket, **upgrade, Origin=f"http://{url.netloc}") == 101
        assert {
            status("/"),
            status(url.path[:-2] + "/"),
            status(f"/{socket}", **upgrade),
            status(url.path, Host=f"other.test:{url.port}"),
            status(url.path, Origin="null"),
            status(url.path + socket, **upgrade, Origin="http://127.0.0.1:1"),
        } == {403}
    assert [*tmp_path.iterdir()] == []


def test_from_a_wheel_outside_the_checkout(visit, tmp_path, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site := tmp_path / "site", "zip")
    monkeypatch.setenv("PYTHONPATH", str(site))
    check = (
        f"import receptron.cli as cli; assert cli.__file__.startswith({str(site)!r}); cli.main()"
    )
    user = visit(command=[sys.executable, "-c", check])
    user.press("Try a virtual board")
    user.press("Begin from this example")
    user.reads("room", re.compile("°C"))
    expect(user.page.locator(".card").first).to_have_css("border-radius", "10px")
    user.shoot("thermostat")
