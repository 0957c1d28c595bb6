"""Checks arguments against their annotations, so that a wrong type raises UserError."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import wraps
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

import numpy as np

from .errors import wrong_argument

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_ALSO_ACCEPTED: dict[type, Any] = {bool: int | np.bool_, int: Integral, float: Real, Path: PathLike}
_WORDS = {
    "str": "a string",
    "int": "a whole number",
    "float": "a number",
    "bool": "True or False",
    "Callable": "a function",
    "Mapping": "a dict",
    "Plan": "a plan, from receptron.load(path)",
    "Config": "a config, such as receptron.load(path).config",
    "Device": "a board, from receptron.connect()",
}


def checks_types(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Checks each argument against its annotation: a class, a Sequence, or a union of those."""
    signature = inspect.signature(function)

    @wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        call = signature.bind(*args, **kwargs)
        for name, value in call.arguments.items():
            if isinstance(value, Iterator):  # such as Path.glob(), which checking would use up
                call.arguments[name] = value = list(value)
            if (annotation := signature.parameters[name].annotation) is not signature.empty:
                check_against(name, value, annotation)
        return function(*call.args, **call.kwargs)

    return checked


def check_against(name: str, value: Any, annotation: Any) -> None:
    wanted = []
    is_union = get_origin(annotation) in (Union, UnionType)
    for option in get_args(annotation) if is_union else [annotation]:
        kind = get_origin(option) or option
        if kind is Sequence:
            if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
                for number, item in enumerate(value):
                    check_against(f"{name}[{number}]", item, *get_args(option))
                return
            wanted.append("a list")
        elif isinstance(value, _ALSO_ACCEPTED.get(kind, kind)):
            return
        elif kind is not NoneType:
            wanted.append(_WORDS.get(kind.__name__, f"a {kind.__name__}"))
    raise wrong_argument(name, value, " or ".join(wanted))
