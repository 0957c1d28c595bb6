"""Where a broker is, and how to log in to it."""

import os
import socket
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion

from ..errors import UserError

KEEPALIVE_S = 10

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_ANSWER_S = 5


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    tls: ssl.SSLContext | None = None
    username: str | None = None
    password: str | None = field(default=None, repr=False)

    @classmethod
    def at(
        cls,
        url: str,
        username: str | None = None,
        password: str | None = None,
        ca_file: Path | None = None,
    ) -> Self:
        # No message repeats the URL, in case it has a password.
        try:
            parts = urlsplit(url if "://" in url else f"mqtt://{url}")
            if parts.password is not None:
                raise UserError(
                    "other users can see a command line, so take the password out of --broker, "
                    "and give it in RECEPTRON_MQTT_PASSWORD or with --password-file"
                )
            port = parts.port or _PORTS[parts.scheme]
            if not parts.hostname or parts.scheme not in _PORTS or parts.path.strip("/"):
                raise ValueError
            parts.hostname.encode("idna")
        except (ValueError, KeyError):
            raise UserError("write --broker as mqtt://HOST[:PORT] or mqtts://HOST[:PORT]") from None
        username = username or (parts.username and unquote(parts.username))
        if password and not username:
            raise UserError("there is a password but no user; add --username")
        if ca_file and parts.scheme != "mqtts":
            raise UserError("--ca-file is for TLS; write --broker as mqtts://HOST")
        try:
            tls = ssl.create_default_context(cafile=ca_file) if parts.scheme == "mqtts" else None
        except OSError as error:
            raise UserError(f"{ca_file} is not a certificate in PEM form: {error}") from None
        return cls(parts.hostname, port, tls, username, password)

    def __str__(self) -> str:
        return f"the broker at {self.host}:{self.port}"

    def client(self, client_id: str = "") -> Client:
        client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=MQTTv5)
        if self.tls:
            client.tls_set_context(self.tls)
        if self.username:
            password: Any = self.password and os.fsencode(self.password)
            client.username_pw_set(self.username, password)
        client.reconnect_delay_set(1, 8)
        client.on_socket_open = _send_at_once
        return client

    def problem(self) -> str:
        """Why it cannot be reached now, if so. What waiting will not mend is an error."""
        client, answers = self.client(), list[Any]()
        client.on_connect = lambda *arguments: answers.append(arguments[3])
        try:
            client.connect(self.host, self.port, KEEPALIVE_S)
            for _ in range(10 * _ANSWER_S):
                if answers or client.loop(0.1):
                    break
        except ssl.SSLCertVerificationError as error:
            problem = f"the certificate of {self} is not trusted ({error.verify_message})"
            raise UserError(f"{problem}; if it is your own, add --ca-file") from None
        except OSError as error:
            return f"{error.strerror or error}; check its address, and mqtt:// or mqtts://"
        finally:
            client.disconnect()
        if not answers:
            return "it gave no answer in MQTT 5; check the port, and mqtt:// or mqtts://"
        if answers[0] in ("Bad user name or password", "Not authorized"):
            raise UserError(f"{self} refused the login; check --username and the password")
        return str(answers[0]) if answers[0].is_failure else ""


def _send_at_once(_client: Client, _data: Any, own: Any) -> None:
    """Or a state would wait for the broker to acknowledge the event before it."""
    own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
