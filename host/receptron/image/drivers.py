"""Gathers sensors' drivers, and all that they import, from this Python environment.

They are read and compiled here, and run only on the board.
"""

import ast
import json
import sys
from collections.abc import Iterator
from functools import lru_cache
from importlib.machinery import PathFinder
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

from ..compiler.sensors import driver_modules
from ..errors import ConfigError, suggest
from ..plan import Plan
from .firmware import cross_compile

_MOST_MODULES = 64
_MOST_BYTES = 96 * 1024
# What a Pico's MicroPython has, and the two that the firmware stands in for.
_ON_BOARD = {
    *("array", "asyncio", "binascii", "builtins", "cmath", "collections", "cryptolib", "deflate"),
    *("dht", "ds18x20", "errno", "framebuf", "gc", "hashlib", "heapq", "io", "json", "machine"),
    *("math", "micropython", "neopixel", "onewire", "os", "platform", "random", "re", "rp2"),
    *("select", "struct", "sys", "time", "uctypes", "vfs", "busio", "digitalio"),
}
_NOT_ON_BOARD = sys.stdlib_module_names | {
    *("adafruit_blinka", "adafruit_platformdetect", "analogio", "board", "circuitpython_typing"),
    *("microcontroller", "numpy", "pulseio", "pwmio", "supervisor", "typing_extensions"),
}


class _Module(NamedTuple):
    tree: ast.Module
    is_package: bool


def own_folder(plan: Plan) -> str:
    """A class of the user's own may lie beside the config."""
    return str(Path(plan.config.file).absolute().parent)


def bundle(plan: Plan) -> bytes:
    """The file that firmware/receptron_fw/sensors/pico_drivers.py reads."""
    index, code = {}, b""
    for name, module in sorted(gather(plan).items()):
        compiled = _compiled(ast.unparse(module.tree), name)
        path = f"/{name.replace('.', '/')}{'/__init__' * module.is_package}.mpy"
        index[path], code = [len(code), len(compiled)], code + compiled
    if len(code) > _MOST_BYTES:
        problem = f"their drivers come to {len(code):,} bytes, and the limit is {_MOST_BYTES:,}"
        raise ConfigError("sensors", f"{problem}; remove a sensor", plan.config.file)
    return json.dumps(index).encode() + b"\n" + code


@lru_cache(maxsize=_MOST_MODULES)
def _compiled(source: str, name: str) -> bytes:
    return cross_compile(ast.parse(source), name)


def gather(plan: Plan) -> dict[str, _Module]:
    """Raises ConfigError for a driver that is missing, or that needs what a board lacks."""
    finder, wanted = _Finder([own_folder(plan), *sys.path]), driver_modules(plan)
    for name, sensor in plan.sensors.items():
        try:
            for module in (module for module in sensor.modules if module in wanted):
                finder.need(module, "")
            _check_class(finder.found.get(sensor.module), sensor.module, sensor.class_name)
        except ImportError as error:
            raise ConfigError(f"sensors.{name}.driver", str(error), plan.config.file) from None
    return finder.found


def _check_class(module: _Module | None, module_name: str, wanted: str) -> None:
    nodes = [*ast.walk(module.tree)] if module else []
    classes = [node.name for node in nodes if isinstance(node, ast.ClassDef)]
    names = {getattr(n, field, None) for n in nodes for field in ("name", "asname", "id")}
    if module and not names & {wanted, "*"}:
        hint = suggest(wanted, classes) if classes else "name the module that has it"
        raise ImportError(f"{module_name} has no class '{wanted}'; {hint}")


class _Finder:
    def __init__(self, path: list[str]) -> None:
        self._path = path
        self.found: dict[str, _Module] = {}
        self._folders: dict[str, list[str]] = {}

    def need(self, name: str, user: str) -> None:
        top, parent = name.partition(".")[0], name.rpartition(".")[0]
        if name in self.found or top in _ON_BOARD or top.removeprefix("u") in _ON_BOARD:
            return
        if top in _NOT_ON_BOARD:
            raise ImportError(f"{user or 'it'} needs {name}, which MicroPython on a Pico lacks")
        if parent:
            self.need(parent, user)
        spec = PathFinder.find_spec(
            name.rpartition(".")[2], self._folders.get(parent, []) if parent else self._path
        )
        if spec is None:
            raise ImportError(missing(name, user))
        if len(self.found) == _MOST_MODULES:
            raise ImportError(f"it imports over {_MOST_MODULES} modules, which a Pico cannot hold")
        self._folders[name] = [*(spec.submodule_search_locations or ())]
        self.found[name] = module = _Module(_read(name, spec.origin), bool(self._folders[name]))
        self._follow(module.tree.body, name, name if module.is_package else parent)

    def _follow(self, lines: list[ast.stmt], name: str, package: str) -> None:
        for line in lines:
            if isinstance(line, ast.Import | ast.ImportFrom):
                for module, is_certain in _imported(line, package):
                    self._try(module, name, is_certain)
            elif isinstance(line, ast.If) and "TYPE_CHECKING" in ast.unparse(line.test):
                self._follow(line.orelse, name, package)
            else:
                # As on the board, such a block ends at the first import that fails.
                for block in _blocks(line):
                    try:
                        self._follow(block, name, package)
                    except ImportError as error:
                        if "pip install" in str(error) and not isinstance(line, ast.Try):
                            raise

    def _try(self, module: str, user: str, is_certain: bool) -> None:
        parent, _, last = module.rpartition(".")
        if is_certain or PathFinder.find_spec(last, self._folders.get(parent, [])):
            self.need(module, user)


def _blocks(line: ast.stmt) -> Iterator[list[ast.stmt]]:
    yield from (getattr(line, field, []) for field in ("body", "orelse", "finalbody"))
    yield from (handler.body for handler in getattr(line, "handlers", ()))


def _imported(line: ast.Import | ast.ImportFrom, package: str) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it is certain to be a module's."""
    if isinstance(line, ast.Import):
        yield from ((alias.name, True) for alias in line.names)
        return
    base = package.rsplit(".", line.level - 1)[0] if line.level else ""
    module = ".".join(filter(None, [base, line.module]))
    yield module, True
    yield from ((f"{module}.{alias.name}", False) for alias in line.names)


def _read(name: str, origin: str | None) -> ast.Module:
    if origin is None:  # a folder with no __init__.py
        return ast.parse("")
    if not origin.endswith(".py"):
        raise ImportError(f"{name} is not Python source, so it cannot run on a Pico")
    try:
        return ast.parse(decode_source(Path(origin).read_bytes()))
    except (SyntaxError, ValueError) as error:
        raise ImportError(f"{origin} is not valid Python: {error}") from None


def missing(name: str, user: str = "") -> str:
    """What to do about a module that was not found."""
    needed = f", which {user} needs," * bool(user)
    if "." in name:
        return f"{name}{needed} is not in its package; check the spelling"
    if name.startswith("adafruit_"):
        stem = name.removeprefix("adafruit_").replace("bus_device", "busdevice").replace("_", "-")
        return f"{name}{needed} is not installed; run `pip install adafruit-circuitpython-{stem}`"
    return f"{name}{needed} was not found; put {name}.py beside the config, or `pip install` it"
