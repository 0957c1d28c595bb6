"""The build's first pass over a firmware module: names become numbers, and small calls become code.

firmware/receptron_fw/viper.py says what `@inline` and `@step` mean.
"""

import ast
import copy
import itertools
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import receptron_fw

ROOT = Path(receptron_fw.__file__).parent
NUMBERS_ONLY = ("layout", "spectra_layout", "fields")

_CASTS = {"int", "uint", "ptr8", "ptr16", "ptr32"}
_KNOWN_TO_THE_COMPILER = {*_CASTS, "const", "inline", "micropython", "step"}
_REGISTERS = ("i", "r")


def _is_decorated(function: ast.FunctionDef, name: str) -> bool:
    return any(ast.unparse(decorator) == name for decorator in function.decorator_list)


def _names(node: ast.AST, context: type[ast.expr_context]) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


class _Function(ast.Name):
    """The name of an `@inline` function, which keeps its meaning when copied to another module."""

    source: Path

    def __deepcopy__(self, memo: object) -> "_Function":
        return self


class _Resolver(ast.NodeTransformer):
    """Puts numbers in place of their names, and drops what only the build or mypy reads."""

    def __init__(self, source: Path, module: ast.Module) -> None:
        self._source = source
        self._values: dict[str, Any] = {"TYPE_CHECKING": False}
        self.functions: dict[str, ast.FunctionDef] = {}
        for node in module.body:
            if isinstance(node, ast.FunctionDef) and _is_decorated(node, "inline"):
                self._name_function(node.name, source)

    def _name_function(self, name: str, source: Path) -> None:
        self._values[name] = _Function(name, ast.Load())
        self._values[name].source = source

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        if node.module in NUMBERS_ONLY:
            module = import_module(f"receptron_fw.{node.module}")
            self._values |= {alias.name: getattr(module, alias.name) for alias in node.names}
            return None
        if node.module == "viper":
            node.names = [name for name in node.names if name.name not in _KNOWN_TO_THE_COMPILER]
        elif node.level and node.module and not node.col_offset:
            path = self._source.parents[node.level - 1] / f"{node.module.replace('.', '/')}.py"
            copied = _resolved(path)[1].keys() & {alias.name for alias in node.names}
            for name in copied:
                self._name_function(name, path)
            node.names = [alias for alias in node.names if alias.name not in copied]
        return node if node.names else None

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        # The second test is for CPython, as against a board.
        if ast.unparse(node.test).startswith("TYPE_CHECKING"):
            return [kept for line in node.orelse if (kept := self.visit(line))]
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        name = ast.unparse(node.targets[0])
        if name == "TYPE_CHECKING":
            return None
        self.generic_visit(node)
        if isinstance(node.value, ast.Call) and ast.unparse(node.value.func) == "const":
            self._values[name] = eval(ast.unparse(node.value.args[0]), {})
            node.value = ast.Constant(self._values[name])
            return None if name.startswith("_") else node
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST | None:
        self.generic_visit(node)
        if _is_decorated(node, "inline"):
            self.functions[node.name] = node
            return None
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id not in self._values or not isinstance(node.ctx, ast.Load):
            return node
        value = self._values[node.id]
        return value if isinstance(value, _Function) else ast.Constant(value)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id in self._values:
            return ast.Constant(getattr(self._values[node.value.id], node.attr))
        return self.generic_visit(node)


@cache
def _resolved(source: Path) -> tuple[ast.Module, dict[str, ast.FunctionDef]]:
    """The module, and the `@inline` functions that were taken out of it."""
    module = ast.parse(source.read_bytes())
    resolver = _Resolver(source, module)
    return resolver.visit(module), resolver.functions


class _Renamer(ast.NodeTransformer):
    def __init__(self, replacements: dict[str, ast.expr]) -> None:
        self._replacements = replacements

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return copy.deepcopy(self._replacements.get(node.id, node))


def _is_free(argument: ast.expr) -> bool:
    """Whether it costs no more than a variable, and no copied function can change it."""
    if isinstance(argument, ast.Call) and ast.unparse(argument.func) in _CASTS:
        return _is_free(argument.args[0])
    if isinstance(argument, ast.Name):
        return argument.id not in _REGISTERS
    if isinstance(argument, ast.BinOp):  # the compiler folds constants
        return not any(isinstance(node, ast.Name) for node in ast.walk(argument))
    return isinstance(argument, ast.Constant)


def _assignment(target: ast.expr, value: ast.expr) -> list[ast.stmt]:
    is_idle = ast.unparse(target) == ast.unparse(value)
    return [] if is_idle else [ast.Assign([target], value, lineno=0)]


class _Expander(ast.NodeTransformer):
    """A function that only returns may be called anywhere, and any other as a whole statement."""

    def __init__(self) -> None:
        self._numbers = itertools.count()

    def _expand(self, call: ast.Call, result: str = "") -> tuple[list[ast.stmt], ast.expr | None]:
        """The statements that stand for the call, and its value, which goes to `result`."""
        assert isinstance(call.func, _Function)
        function = _resolved(call.func.source)[1][call.func.id]
        suffix, assigned = f"_{next(self._numbers)}", _names(function, ast.Store)
        parameters = [parameter.arg for parameter in function.args.args]
        names: dict[str, ast.expr] = {
            name: ast.Name(name + suffix * (name not in _REGISTERS))
            for name in assigned.union(parameters)
        }
        arguments = dict(zip(parameters, call.args, strict=True))
        lines: list[ast.stmt] = []
        for name in sorted(parameters, key=lambda name: name in _REGISTERS):
            is_spare = name not in assigned or ast.unparse(arguments[name]) == result
            if name not in _REGISTERS and is_spare and _is_free(arguments[name]):
                names[name] = arguments[name]
            else:
                lines += _assignment(names[name], arguments[name])
        body = [_Renamer(names).visit(line) for line in copy.deepcopy(function.body)]
        value = body.pop().value if isinstance(body[-1], ast.Return) else None
        if any(isinstance(node, ast.Return) for line in body for node in ast.walk(line)):
            raise ValueError(f"{function.name} is @inline, so only its last line may return")
        return lines + body, value

    def _all(self, lines: list[ast.stmt]) -> list[ast.stmt]:
        module = ast.Module(lines, [])
        self.generic_visit(module)
        return module.body

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        if call := _inlined_call(node.value):
            return self._all(self._expand(call)[0])
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST | list[ast.stmt]:
        if call := _inlined_call(node.value):
            (target,) = node.targets
            lines, value = self._expand(call, ast.unparse(target))
            assert value
            return self._all(lines + _assignment(target, value))
        return self.generic_visit(node)

    def visit_Return(self, node: ast.Return) -> ast.AST | list[ast.stmt]:
        if call := _inlined_call(node.value):
            lines, value = self._expand(call)
            return self._all([*lines, ast.Return(value)])
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not _inlined_call(node):
            return self.generic_visit(node)
        lines, value = self._expand(node)
        if lines or not value:
            raise ValueError(f"{ast.unparse(node)} must be a statement of its own")
        return self.generic_visit(value)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        own = _names(node, ast.Store) | {parameter.arg for parameter in node.args.args}
        self.generic_visit(node)
        if _is_decorated(node, "step"):
            node.decorator_list = [ast.parse("micropython.viper", mode="eval").body]
            # Parsed afresh, so that the copied names too say whether they are read or written.
            body = ast.parse(ast.unparse(node.body))  # type: ignore[arg-type]
            own |= _names(body, ast.Store)
            if outside := _names(body, ast.Load) - own - _CASTS - {"range"}:
                raise ValueError(f"{node.name} is a @step, so it cannot use {sorted(outside)}")
        return node


def _inlined_call(node: ast.expr | None) -> ast.Call | None:
    return node if isinstance(node, ast.Call) and isinstance(node.func, _Function) else None


def inlined(source: Path) -> ast.Module:
    """It is empty if the module has nothing but parts of others."""
    module: ast.Module = _Expander().visit(copy.deepcopy(_resolved(source)[0]))
    return module
