"""Receptrons and spiking networks for the Raspberry Pi Pico: the host side.

docs/python.md is the manual. Names are imported on first use, so that the CLI starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # "name as name" tells a type checker that the name is public
    from .api import decide as decide
    from .api import load as load
    from .api import loads as loads
    from .conformance import verify as verify
    from .control.deploy import pull as pull
    from .control.deploy import push as push
    from .devices import connect as connect
    from .equations import Receptron as Receptron
    from .errors import ConfigError as ConfigError
    from .errors import DeviceError as DeviceError
    from .errors import UserError as UserError
    from .learn.estimator import ReceptronClassifier as ReceptronClassifier

_NAMES_BY_MODULE = {
    "api": ("decide", "load", "loads"),
    "conformance": ("verify",),
    "control.deploy": ("pull", "push"),
    "devices": ("connect",),
    "equations": ("Receptron",),
    "errors": ("ConfigError", "DeviceError", "UserError"),
    "learn.estimator": ("ReceptronClassifier",),
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = getattr(import_module(f".{_MODULES[name]}", __name__), name)
    if name in ("connect", "pull", "push", "verify"):  # the others check their own arguments
        found = import_module(".arguments", __name__).checks_types(found)
    globals()[name] = found
    return found
