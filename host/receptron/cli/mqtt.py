"""`receptron mqtt`."""

import os
import re
import signal
from codecs import BOM_UTF8
from pathlib import Path
from typing import Annotated

import typer

from ..errors import UserError
from .options import say


def mqtt(
    broker: Annotated[
        str,
        typer.Option(
            envvar="RECEPTRON_MQTT_BROKER", help="mqtt://HOST[:PORT], or mqtts:// for TLS."
        ),
    ],
    username: Annotated[
        str | None, typer.Option(envvar="RECEPTRON_MQTT_USERNAME", help="To log in.")
    ] = None,
    password_file: Annotated[
        Path | None, typer.Option(help="It holds the password. Default: RECEPTRON_MQTT_PASSWORD.")
    ] = None,
    ca_file: Annotated[
        Path | None, typer.Option(help="The certificate to trust. Default: the system's.")
    ] = None,
    allow_control: Annotated[
        bool, typer.Option("--allow-control", help="Take settings, resets and fed values.")
    ] = False,
    interval_s: Annotated[
        float, typer.Option(min=0.1, max=86400, help="The least time between an input's values.")
    ] = 1,
    discovery_prefix: Annotated[str, typer.Option(help="Home Assistant's.")] = "homeassistant",
    device: Annotated[
        list[str] | None,
        typer.Option(
            "--device",
            "-d",
            envvar="RECEPTRON_DEVICE",
            help="A port or virtual, once for each. Default: every Pico attached, and `serve`.",
        ),
    ] = None,
) -> None:
    """Bridge boards to an MQTT broker and Home Assistant, until Ctrl-C."""
    from ..mqtt.bridge import Bridge, local_boards
    from ..mqtt.broker import Broker
    from ..mqtt.relay import Options

    if not re.fullmatch(r"[\w-]+(/[\w-]+)*", discovery_prefix):
        raise UserError("write --discovery-prefix with letters, digits, _, - and /")
    if "emulator" in (device or ()):
        raise UserError("start `receptron emulate`, and give --device the port that it prints")
    password = os.environ.get("RECEPTRON_MQTT_PASSWORD")
    if password_file:
        password = os.fsdecode(password_file.read_bytes().removeprefix(BOM_UTF8)).rstrip("\r\n")
    options = Options(
        Broker.at(broker, username, password, ca_file), allow_control, interval_s, discovery_prefix
    )
    bridge = Bridge(options, say, lambda: device or local_boards())
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: bridge.stop.set())
    bridge.run()
