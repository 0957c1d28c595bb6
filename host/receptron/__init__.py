"""Receptrons and spiking networks for the Raspberry Pi Pico: the host side.

docs/python.md is the manual. Names are imported on first use, so that the CLI starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import decide, load, loads
    from .conformance import verify
    from .control.deploy import pull, push
    from .devices import connect
    from .equations import Receptron
    from .errors import ConfigError, DeviceError, UserError
    from .learn.estimator import ReceptronClassifier

__all__ = [
    "ConfigError",
    "DeviceError",
    "Receptron",
    "ReceptronClassifier",
    "UserError",
    "connect",
    "decide",
    "load",
    "loads",
    "pull",
    "push",
    "verify",
]

_HOMES = {
    "api": ("decide", "load", "loads"),
    "conformance": ("verify",),
    "control.deploy": ("pull", "push"),
    "devices": ("connect",),
    "equations": ("Receptron",),
    "errors": ("ConfigError", "DeviceError", "UserError"),
    "learn.estimator": ("ReceptronClassifier",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
