"""One board's own connection to the broker, which marks it unavailable if the bridge dies."""

import json
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from paho.mqtt.client import MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from .broker import KEEPALIVE_S, Broker

_MOST_UNCONFIRMED = 100  # events; later ones wait on the board
_MOST_QUEUED = 1000
_MOST_STALE_TOPICS = 10_000
_GOODBYE_S = 1


class Session:
    """Keeps the broker's retained messages equal to what it was last shown."""

    def __init__(
        self,
        broker: Broker,
        board_id: str,
        discovery_prefix: str,
        on_command: Callable[[str, bytes], None] | None,
        say: Callable[[str], None],
    ) -> None:
        self.base = f"receptron/{board_id}"
        self._availability = f"{self.base}/availability"
        self._own = f"{discovery_prefix}/+/receptron_{board_id}/+/config", f"{self.base}/+/+"
        self._on_command, self._say = on_command, say
        self._sent: dict[str, tuple[str, float]] = {}
        self._found: deque[str] = deque(maxlen=_MOST_STALE_TOPICS)
        self._unconfirmed: set[int] = set()
        self._confirmed: deque[int] = deque()
        self._connections = self._served_connections = 0
        self._client = client = broker.client(f"receptron-{board_id}")
        client.max_queued_messages_set(_MOST_QUEUED)
        client.will_set(self._availability, "offline", qos=1, retain=True)
        client.on_connect, client.on_message = self._connected, self._received
        client.on_disconnect = self._disconnected
        client.on_publish = lambda *arguments: self._confirmed.append(arguments[2])
        client.connect_async(broker.host, broker.port, KEEPALIVE_S, clean_start=True)
        client.loop_start()

    # These three are called in paho's thread.

    def _connected(self, client: Any, _data: Any, _flags: Any, reason: Any, _more: Any) -> None:
        if reason.is_failure:
            self._say(f"{self.base}: the broker refused the connection: {reason}")
            return
        wanted = [(topic, SubscribeOptions(noLocal=True)) for topic in self._own]
        if self._on_command:
            # The flag then marks a retained command even as it is first published.
            options = SubscribeOptions(qos=1, retainAsPublished=True)
            wanted.append((f"{self.base}/+/+/+", options))
        client.subscribe(wanted)
        self._connections += 1

    def _disconnected(self, _client: Any, _data: Any, _flags: Any, reason: Any, _more: Any) -> None:
        if reason.is_failure:
            hint = "if that keeps happening, another bridge may have this board"
            self._say(f"{self.base}: lost the broker ({reason}); {hint}")

    def _received(self, _client: Any, _data: Any, message: MQTTMessage) -> None:
        path = message.topic.removeprefix(f"{self.base}/")
        if path == message.topic or path.count("/") != 2:
            if message.retain and message.payload:
                self._found.append(message.topic)
        elif self._on_command and not message.retain:
            self._on_command(path, bytes(message.payload))

    def is_ready(self) -> bool:
        """Call it before each round of publishing."""
        if self._served_connections != (connections := self._connections):
            self._served_connections = connections  # the broker may have forgotten everything
            self._sent = dict.fromkeys(self._sent, ("", 0.0))
        while self._confirmed:
            self._unconfirmed.discard(self._confirmed.popleft())
        return self._client.is_connected()

    @property
    def has_room_for_events(self) -> bool:
        return len(self._unconfirmed) < _MOST_UNCONFIRMED

    def show(self, topic: str, payload: str, least_gap_s: float = 0) -> None:
        """Publishes a state if it has changed, unless its last change is too recent."""
        last, sent_s = self._sent.get(topic, ("", 0.0))
        if payload != last and (now_s := time.monotonic()) >= sent_s + least_gap_s:
            self._client.publish(topic, payload, retain=True)
            self._sent[topic] = payload, now_s

    def show_available(self, is_available: bool) -> None:
        self.show(self._availability, "online" if is_available else "offline")

    def keep_only(self, topics: set[str]) -> None:
        """Removes the entities and states of earlier configs."""
        stale = self._sent.keys() - topics - {self._availability}
        stale |= {self._found.popleft() for _ in range(len(self._found))} - topics
        for topic in stale:
            self._client.publish(topic, "", retain=True)
            self._sent.pop(topic, None)

    def announce(self, event: Mapping[str, Any]) -> None:
        payload = json.dumps(event, ensure_ascii=False)
        sent = self._client.publish(f"{self.base}/event", payload, qos=1)
        if sent.rc != MQTTErrorCode.MQTT_ERR_QUEUE_SIZE:
            self._unconfirmed.add(sent.mid)

    def close(self) -> None:
        sent: MQTTMessageInfo = self._client.publish(self._availability, "offline", 1, True)
        if sent.rc == MQTTErrorCode.MQTT_ERR_SUCCESS:
            sent.wait_for_publish(_GOODBYE_S)
        self._client.disconnect()
        self._client.loop_stop()
