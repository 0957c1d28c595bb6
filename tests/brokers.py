"""A real Mosquitto on loopback, a subscriber to it, and boards in real time behind ports."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion

from receptron.devices.wire import Wire


def until(condition, most_s=20):
    deadline_s = time.monotonic() + most_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "it did not happen"
        time.sleep(0.01)
    return result


class Mosquitto:
    def __init__(self, folder, settings="allow_anonymous true"):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self._file = f"mqtt://127.0.0.1:{self.port}", folder / "mosquitto.conf"
        self._file.write_text(
            f"user {getpass.getuser()}\nset_tcp_nodelay true\nlistener {self.port} 127.0.0.1\n{settings}\n"
        )
        self.start()

    def start(self):
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin:/usr/local/sbin")
        assert program, "these tests need Mosquitto; run tools/install-test-programs"
        self._process = subprocess.Popen([program, "-c", self._file], stderr=subprocess.DEVNULL)
        until(self._is_listening)

    def _is_listening(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def stop(self):
        self._process.kill()
        self._process.wait()


class Subscriber:
    """`state` has the latest payload of each topic, and `heard` each with its time."""

    def __init__(self, broker, topic="#"):
        self.state, self.heard, subscribed = {}, [], threading.Event()
        self.client = client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
        client.on_connect = lambda *_: client.subscribe(topic, 1)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = self._received
        client.connect("127.0.0.1", broker.port)
        client.loop_start()
        assert subscribed.wait(20)

    def _received(self, _client, _data, message):
        self.heard.append(
            (time.monotonic(), message.topic, payload := message.payload.decode(errors="replace"))
        )
        self.state = {t: p for t, p in (self.state | {message.topic: payload}).items() if p}

    def payloads(self, ending):
        return [payload for _, topic, payload in self.heard if topic.endswith(ending)]

    def events(self, kind=None):
        found = map(json.loads, self.payloads("/event"))
        return [event for event in found if kind in (None, event["event_type"])]

    def discovered(self):
        return {t: json.loads(p) for t, p in self.state.items() if t.endswith("/config")}

    def sees(self, topic, payload, most_s=20):
        until(lambda: self.state.get(topic) == payload, most_s)

    def send(self, topic, payload, retain=False):
        self.client.publish(topic, payload, 1, retain).wait_for_publish(20)

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Plugged:
    """A board behind a pseudo-terminal, which `path` links to. Hold `lock` to touch the board."""

    def __init__(self, board, path):
        self.board, self.path, self.lock = board, path, threading.Lock()
        self.plug_in()

    def plug_in(self):
        self._wire, self._stop = Wire(None), threading.Event()
        self.path.symlink_to(self._wire.name)
        self._thread = threading.Thread(target=self._carry, daemon=True)
        self._thread.start()

    def _carry(self):
        board, is_emulated = self.board, not hasattr(self.board, "server")
        while not self._stop.is_set():
            data = self._wire.receive(0.001 if is_emulated else 0.02)
            with self.lock:
                board.write(data)
                if is_emulated:
                    board.run(2)
                self._wire.send(board.read(0))

    def unplug(self):
        if not self._stop.is_set():
            self._stop.set()
            self._thread.join()
            self.path.unlink()
            self._wire.close()
