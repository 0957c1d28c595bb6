"""The bridge from boards to an MQTT broker and Home Assistant. docs/mqtt.md has its topics."""

from ..resources import require_extra

require_extra("mqtt")
