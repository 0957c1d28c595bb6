"""Optional dependencies, and the error for a missing one."""

from importlib import import_module

from .errors import UserError

_MODULES = {"flash": ("mpy_cross",), "image": ("littlefs", "mpy_cross")}


def require(extra: str) -> None:
    for module in _MODULES[extra]:
        try:
            import_module(module)
        except ModuleNotFoundError:
            raise UserError(
                f"this needs the {extra} extra; install this package again as receptron[{extra}]"
            ) from None
