"""Where the firmware, board files and examples are: inside a wheel, or beside a checkout."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]

BOARDS = _ROOT / "boards"
EXAMPLES = _ROOT / "examples"
MAIN_PY = _ROOT / "firmware" / "main.py"


def home() -> Path:
    """Where simulated boards keep their stored configs."""
    from platformdirs import user_state_path

    return Path(os.environ.get("RECEPTRON_HOME") or user_state_path("receptron"))


def cache() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("receptron")
