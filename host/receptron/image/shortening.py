"""The build's second pass: shortens the names that nothing outside a module uses.

MicroPython keeps every name that it has ever loaded, so long ones take about 3 KB for good.
"""

import ast
from collections.abc import Collection, Iterable
from itertools import count
from string import ascii_letters


def keyword_names(modules: Iterable[ast.Module]) -> set[str]:
    """Those by which some call passes an argument."""
    nodes = (node for module in modules for node in ast.walk(module))
    return {node.arg for node in nodes if isinstance(node, ast.keyword) and node.arg}


def shorten(module: ast.Module, keywords: Collection[str]) -> None:
    """Renames parameters other than these, and the names that start with one underscore."""
    for function in ast.walk(module):
        if isinstance(function, ast.FunctionDef):
            taken = {getattr(node, _field(node), None) for node in ast.walk(function)}
            spare = (letter for letter in ascii_letters if letter not in taken)
            # An assembler's function takes r0, which is short enough.
            names = [a.arg for a in function.args.args if a.arg not in keywords and a.arg[2:]]
            _rename(function, dict(zip(names, spare, strict=False)), (ast.Name, ast.arg))
    names = [getattr(node, _field(node), None) or "" for node in ast.walk(module)]
    private = dict.fromkeys(name for name in names if name[:1] == "_" and name[1:2].isalpha())
    short = dict(zip(private, (f"_{number}" for number in count()), strict=False))
    _rename(module, short, (ast.Name, ast.Attribute, ast.FunctionDef, ast.ClassDef))


def _field(node: ast.AST) -> str:
    return {ast.Name: "id", ast.arg: "arg", ast.Attribute: "attr"}.get(type(node), "name")


def _rename(tree: ast.AST, new_names: dict[str, str], kinds: tuple[type[ast.AST], ...]) -> None:
    for node in ast.walk(tree):
        if isinstance(node, kinds) and (name := getattr(node, _field(node))) in new_names:
            setattr(node, _field(node), new_names[name])
