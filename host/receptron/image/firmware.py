"""The files that make up the firmware on a board, compiled with the pinned mpy-cross."""

import ast
import json
import subprocess
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import receptron_fw

from ..plan.boards import Board
from ..resources import MAIN_PY, require_extra

DIRECTORY = "lib/receptron_fw"
STAGING = "receptron_fw.new"  # where `flash` gathers the new modules; it is gone when that is done
STORE = "receptron.dat"

_INLINED = ("layout", "fields")
_FOR_CPYTHON = ("hardware", "shim")


class _Inliner(ast.NodeTransformer):
    """Puts the layout's numbers in place of their names, and drops what only mypy reads."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {"TYPE_CHECKING": False}

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        if node.module not in _INLINED:
            return node
        module = import_module(f"receptron_fw.{node.module}")
        self._values |= {alias.name: getattr(module, alias.name) for alias in node.names}
        return None

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        return None if ast.unparse(node) == "TYPE_CHECKING = False" else self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(self._values[node.id]) if node.id in self._values else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id in self._values:
            return ast.Constant(getattr(self._values[node.value.id], node.attr))
        return self.generic_visit(node)


def cross_compile(source: Path) -> bytes:
    """For armv6m, which an Arm Pico 2 loads too, and without line numbers, which take memory."""
    require_extra("flash")
    import mpy_cross

    text = ast.unparse(_Inliner().visit(ast.parse(source.read_bytes())))
    with tempfile.TemporaryDirectory() as scratch:
        inlined, output = Path(scratch, source.name), Path(scratch, "out.mpy")
        inlined.write_text(text, "utf-8")
        options = ["-march=armv6m", "-O3", "-s", source.name, "-o", str(output)]
        subprocess.run([mpy_cross.mpy_cross, *options, str(inlined)], check=True)
        return output.read_bytes()


@cache
def _modules() -> dict[str, bytes]:
    root = Path(receptron_fw.__file__).parent
    return {
        source.relative_to(root).with_suffix(".mpy").as_posix(): cross_compile(source)
        for source in sorted(root.rglob("*.py"))
        if source.stem not in (*_INLINED, *_FOR_CPYTHON)
    }


def main_py() -> bytes:
    """With LF line ends, however it was checked out."""
    return MAIN_PY.read_bytes().replace(b"\r\n", b"\n")


def library(board: Board) -> dict[str, bytes]:
    """By path within DIRECTORY."""
    return _modules() | {"board.json": json.dumps(board.for_firmware()).encode()}
