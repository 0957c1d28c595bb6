"""What is installed with the package, in a wheel or beside a checkout: files, and extras."""

import os
from importlib import import_module
from pathlib import Path

from .errors import UserError

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]

BOARDS = _ROOT / "boards"
EXAMPLES = _ROOT / "examples"
MAIN_PY = _ROOT / "firmware" / "main.py"

_EXTRAS = {
    "flash": ("mpy_cross",),
    "image": ("littlefs", "mpy_cross"),
    "mqtt": ("paho.mqtt",),
    "ui": ("matplotlib", "mpy_cross", "nicegui"),
}


def home() -> Path:
    """Where simulated boards keep their stored configs."""
    from platformdirs import user_state_path

    return Path(os.environ.get("RECEPTRON_HOME") or user_state_path("receptron"))


def cache() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("receptron")


def require_extra(extra: str) -> None:
    """Names the extra to install, if its modules are missing."""
    for module in _EXTRAS[extra]:
        try:
            import_module(module)
        except ModuleNotFoundError:
            raise UserError(
                f"this needs the {extra} extra; install this package again as receptron[{extra}]"
            ) from None
