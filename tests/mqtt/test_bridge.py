"""The bridge between boards behind ports and a real Mosquitto."""

import json
import os
import signal
import subprocess
import threading
import time
from contextlib import ExitStack

import pytest

from brokers import Mosquitto, Plugged, Subscriber, until
from receptron import connect, loads
from receptron.control import deploy
from receptron.devices.client import Device
from receptron.devices.simulated.virtual import LiveVirtualBoard
from receptron.mqtt.bridge import Bridge
from receptron.mqtt.broker import Broker
from receptron.mqtt.relay import Options
from support import RECEPTRON, cli, only_on, threshold

TRIP = """
name = "Pump {{ 1 + 1 }}"
rate_hz = 200
[inputs]
"größe" = { pin = 26, range = [0, 4095], unit = "V", valid = [0, 4000] }
outside = { range = [-40, 41.9], unit = "°C", stale_ms = 60000 }
[settings]
limit = { default = 2000, range = [1000, 3000] }
[receptrons]
high.boxes = [{ "größe" = ["limit", inf] }]
[classifiers.level]
classes = ["None", 'a/"b" #']
rules = [{ class = "None", where = { "größe" = [0, 100] } }, { class = 'a/"b" #', where = {} }]
[outputs]
trip = { pin = 15, when = "high", latch = true }
"""


class Rig:
    def __init__(self, stack, folder):
        self._stack, self._folder, self.said, self.ports = stack, folder, [], []
        self.broker = Mosquitto(folder)
        stack.callback(self.broker.stop)
        self.listener = self.listen()

    def listen(self):
        self._stack.callback((listener := Subscriber(self.broker)).close)
        return listener

    def plug(self, text, board=None):
        device = Device(board := board or LiveVirtualBoard())
        deploy.push(loads(text), device)
        base = f"receptron/{device.request('id')}"
        plugged = Plugged(board, self._folder / f"port{len(self.ports)}")
        self._stack.callback(plugged.unplug)
        self.ports.append(str(plugged.path))
        return plugged, base

    def bridge(self, **options):
        options = Options(Broker.at(self.broker.url), **{"interval_s": 0.1} | options)
        bridge = Bridge(options, self.said.append, lambda: self.ports)
        (thread := threading.Thread(target=bridge.run)).start()

        def stop():
            bridge.stop.set()
            thread.join()

        self._stack.callback(stop)
        return stop


@pytest.fixture
def rig(tmp_path):
    with ExitStack() as stack:
        yield Rig(stack, tmp_path)


def hold(plugged, code, frames=2):
    with plugged.lock:
        plugged.board.hardware.codes[0] = code
        plugged.board.run(frames)


def test_states_events_and_entities(rig):
    (plugged, base), heard = rig.plug(TRIP), rig.listener
    rig.bridge()
    heard.sees(f"{base}/availability", "online")
    states = {t.removeprefix(base): p for t, p in heard.state.items() if t.startswith(base)}
    assert states.items() >= {
        ("/input/größe", "0"),
        ("/input/outside", "None"),
        ("/fault/outside", "ON"),
        ("/setting/limit", "2000"),
        ("/unit/level", "None (class)"),
        ("/output/trip", "OFF"),
    }
    entities = {m["name"]: (t.split("/")[1], m) for t, m in heard.discovered().items()}
    assert all(topic.isascii() for topic in heard.discovered())
    assert not any("command_topic" in message for _, message in entities.values())
    kind, sensor = entities["größe"]
    assert (kind, sensor["unit_of_measurement"], sensor["device_class"]) == (
        "sensor",
        "V",
        "voltage",
    )
    assert sensor["device"]["name"] == "Pump {{ 1 + 1 }}"
    assert not heard.events("start")  # that was before the bridge

    with plugged.lock:  # for one frame
        plugged.board.hardware.codes[0] = 3000
        plugged.board.run(1)
        plugged.board.hardware.codes[0] = 500
    heard.sees(f"{base}/latch/trip", "ON")
    heard.sees(f"{base}/unit/level", 'a/"b" #')
    [event] = heard.events("output")
    assert (event["name"], event["state"], event["cause"]) == ("trip", "on", "high")
    assert event["values"] == {"größe": 3000, "outside": None, "limit": 2000}

    for topic, payload in (("latch/trip/reset", "PRESS"), ("setting/limit/set", "1500")):
        heard.send(f"{base}/{topic}", payload)
    hold(plugged, 600)
    heard.sees(f"{base}/input/größe", "600")
    assert (heard.state[f"{base}/output/trip"], heard.state[f"{base}/setting/limit"]) == (
        "ON",
        "2000",
    )


def test_commands_are_obeyed_unless_they_are_retained(rig):
    (plugged, base), heard = rig.plug(TRIP), rig.listener
    hold(plugged, 3000)
    hold(plugged, 0)
    heard.send(f"{base}/latch/trip/reset", "PRESS", retain=True)
    rig.bridge(allows_control=True)
    heard.sees(f"{base}/availability", "online")
    heard.send(f"{base}/latch/trip/reset", "PRESS", retain=True)
    heard.send(f"{base}/setting/limit/set", "2500.0")
    heard.sees(f"{base}/setting/limit", "2500")
    assert heard.state[f"{base}/output/trip"] == "ON"
    heard.send(f"{base}/latch/trip/reset", "PRESS")
    heard.sees(f"{base}/output/trip", "OFF")

    for payload, shown in (("21.5", "21.5"), ("unavailable", "None"), ("3", "3"), ("99", "None")):
        heard.send(f"{base}/input/outside/set", payload)
        heard.sees(f"{base}/input/outside", shown)
    wrong = [("setting/limit/set", p) for p in ("9999", "nan", "", b"\xff", "1" * 10_000)]
    wrong += [("input/größe/set", "1"), ("latch/other/reset", "PRESS"), ("output/trip/set", "ON")]
    for count, (topic, payload) in enumerate(wrong, 1):
        heard.client.publish(f"{base}/{topic}", payload)
        until(lambda n=count: len([p for p in heard.payloads("/event") if '"refused"' in p]) == n)
    assert "limit goes from 1000 to 3000" in heard.events("refused")[0]["cause"]
    assert heard.state[f"{base}/setting/limit"] == "2500"


def test_a_push_while_it_runs_keeps_ids_and_removes_old_entities(rig):
    (plugged, base), heard = (
        rig.plug(threshold(rate_hz=200) + "[outputs.old]\nwhen = 'high'"),
        rig.listener,
    )
    stop = rig.bridge()
    heard.sees(f"{base}/availability", "online")
    before = {message["name"]: message["unique_id"] for message in heard.discovered().values()}
    with connect(str(plugged.path)) as device:
        deploy.push(loads(threshold(rate_hz=200) + "[outputs.new]\nwhen = 'not high'"), device)
    heard.sees(f"{base}/output/new", "ON")
    after = {message["name"]: message["unique_id"] for message in heard.discovered().values()}
    assert before.keys() ^ after.keys() == {"old", "new"} and after["out"] == before["out"]
    assert until(lambda: heard.events("start"))[0]["cause"] == "it was pushed"

    stop()
    heard.sees(f"{base}/availability", "offline")
    with connect(str(plugged.path)) as device:
        deploy.push(loads(threshold(rate_hz=200)), device)
    rig.bridge()
    until(lambda: not any("new" in t or "old" in t for t in heard.state))


def test_it_rides_out_an_unplugged_board_and_a_restart_of_the_broker(rig):
    (plugged, base), heard = rig.plug(threshold(rate_hz=200)), rig.listener
    rig.bridge()
    heard.sees(f"{base}/availability", "online")
    plugged.unplug()
    heard.sees(f"{base}/availability", "offline")
    hold(plugged, 3000)  # it has a supply of its own
    plugged.plug_in()
    heard.sees(f"{base}/availability", "online")
    assert [event["state"] for event in until(heard.events)] == ["on"]
    discovered = heard.discovered()

    rig.broker.stop()
    time.sleep(0.2)
    hold(plugged, 0)
    rig.broker.start()
    heard = rig.listen()
    heard.sees(f"{base}/output/out", "OFF")
    assert heard.discovered() == discovered
    assert [event["state"] for event in until(heard.events)] == ["off"]


def test_chatter_is_limited_and_counted(rig):
    (plugged, base), heard = rig.plug(threshold(rate_hz=200)), rig.listener
    rig.bridge(interval_s=1)
    heard.sees(f"{base}/availability", "online")
    began_s = time.monotonic()
    for number in range(3000):
        hold(plugged, 3000 * (number % 2 == 0) + number % 100, 1)
        time.sleep(0.0003)

    def changes():
        skipped = sum(int(event["state"]) for event in heard.events("skipped"))
        return skipped + len(heard.events("output"))

    until(lambda: changes() >= 3000 - len(heard.events("skipped")))
    taken_s = time.monotonic() - began_s
    assert len(heard.events("output")) <= 100 + 20 * taken_s
    assert len(heard.payloads("/input/x")) <= 2 + taken_s
    heard.sees(f"{base}/output/out", "OFF")


def test_a_bridge_that_is_killed_leaves_its_boards_unavailable(rig):
    plugged, base = rig.plug(threshold(rate_hz=200))
    command = [*RECEPTRON, "mqtt", "--broker", rig.broker.url, "--device", plugged.path]
    for ending in (signal.SIGKILL, signal.SIGTERM):
        with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
            try:
                rig.listener.sees(f"{base}/availability", "online")
            finally:
                process.send_signal(ending)
        rig.listener.sees(f"{base}/availability", "offline")
    assert process.returncode == 0


@only_on("rp2350")
def test_the_emulated_pico(new_pico, rig):
    (plugged, base), heard = rig.plug(TRIP, pico := new_pico()), rig.listener
    rig.bridge(allows_control=True)
    heard.sees(f"{base}/availability", "online", 120)
    pico.codes[0] = 1800
    heard.send(f"{base}/setting/limit/set", "1500")
    heard.sees(f"{base}/output/trip", "ON", 120)
    pico.codes[0] = 0
    heard.sees(f"{base}/unit/high", "OFF", 120)
    heard.send(f"{base}/latch/trip/reset", "PRESS")
    until(lambda: len(heard.events("output")) == 2, 120)
    assert [e["cause"] for e in heard.events("output")] == ["high", "its latch was reset"]
    assert heard.events("setting")[0]["state"] == "1500"
    with plugged.lock:
        assert pico.level(15) == 0


def test_a_password_and_tls(tmp_path, monkeypatch):
    def run(*words):
        subprocess.run(words, cwd=tmp_path, check=True, capture_output=True)

    secret = "pa ss:wörd"
    run("mosquitto_passwd", "-c", "-b", "users", "ann", secret)
    for name in ("own", "other"):
        run(
            *[
                "openssl",
                "req",
                "-x509",
                "-newkey",
                "ec",
                "-pkeyopt",
                "ec_paramgen_curve:P-256",
                "-nodes",
                "-days",
                "2",
            ],
            *f"-subj /CN={name} -addext subjectAltName=IP:127.0.0.1".split(),
            *f"-keyout {name}.key -out {name}.pem".split(),
        )
    files = {"password_file": "users", "certfile": "own.pem", "keyfile": "own.key"}
    broker = Mosquitto(tmp_path, "\n".join(f"{k} {tmp_path / v}" for k, v in files.items()))
    (tmp_path / "secret").write_bytes(f"\ufeff{secret}\r\n".encode())
    url, trusted = f"mqtts://ann@127.0.0.1:{broker.port}", ("--ca-file", tmp_path / "own.pem")
    monkeypatch.setenv("RECEPTRON_MQTT_PASSWORD", "not-this-one")
    try:
        for arguments, problem in (
            ((url,), "is not trusted"),
            ((url, "--ca-file", tmp_path / "other.pem"), "is not trusted"),
            ((url, *trusted), "refused the login"),
            ((url.replace("@", ":not-this-one@"),), "take the password out"),
        ):
            said = cli("mqtt", "--device", "virtual", "--broker", *arguments, status=2).stderr
            assert problem in said and "not-this-one" not in said
        command = [*RECEPTRON, "mqtt", "--device", "virtual", "--broker", url, *trusted]
        command += ["--password-file", tmp_path / "secret"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            said = process.stderr.readline()
            process.terminate()
        assert said.startswith("Connected to the broker")
    finally:
        broker.stop()


CHECK = """
import importlib, json, sys
from homeassistant.components.mqtt.discovery import TOPIC_MATCHER
for topic, message in json.load(sys.stdin):
    component = TOPIC_MATCHER.fullmatch(topic.removeprefix("homeassistant/"))["component"]
    module = importlib.import_module(f"homeassistant.components.mqtt.{component}")
    assert message.keys() <= module.DISCOVERY_SCHEMA(message).keys(), message
    print(component)
"""


@pytest.mark.long
def test_every_discovery_message_passes_home_assistants_own_schemas():
    from receptron import load
    from receptron.mqtt.entities import discovery, entities
    from support import EXAMPLES, ROOT

    python = os.environ.get("HOME_ASSISTANT_PYTHON") or subprocess.check_output(
        [ROOT / "tools" / "install-home-assistant"], text=True
    )
    messages = [
        (topic, json.loads(payload))
        for plan in [loads(TRIP), *map(load, EXAMPLES.glob("*.toml"))]
        for allows_control in (False, True)
        for entity in entities(plan, allows_control)
        for topic, payload in [discovery(plan, entity, "e6614103e7", "homeassistant")]
    ]
    options = {"input": json.dumps(messages), "capture_output": True, "text": True}
    done = subprocess.run([python.strip(), "-c", CHECK], **options)
    assert done.returncode == 0, done.stderr
    assert len(kinds := done.stdout.split()) == len(messages)
    assert set(kinds) == {"sensor", "binary_sensor", "number", "button", "event"}


def test_a_kept_log_loses_no_event_to_a_push_while_the_board_is_away(rig):
    (plugged, base), heard = (
        rig.plug(text := threshold(rate_hz=200) + "[log]\nkeep = true"),
        rig.listener,
    )
    rig.bridge()
    heard.sees(f"{base}/availability", "online")
    plugged.unplug()
    hold(plugged, 3000)
    hold(plugged, 0)
    deploy.push(loads(text.replace("2000", "2500")), Device(plugged.board))
    plugged.plug_in()
    until(lambda: heard.events("start"))
    assert [e["state"] or e["event_type"] for e in heard.events()] == ["on", "off", "stop", "start"]


def test_settings_that_come_too_fast_are_refused_and_not_put_off(rig):
    (_, base), heard = rig.plug(TRIP), rig.listener
    rig.bridge(allows_control=True)
    heard.sees(f"{base}/availability", "online")
    for number in range(1, 32):
        heard.send(f"{base}/setting/limit/set", 1000 + number)
        until(lambda n=number: len(heard.events("setting") + heard.events("refused")) == n)
    assert "too fast" in heard.events("refused")[0]["cause"]
    heard.sees(f"{base}/setting/limit", "1030")
