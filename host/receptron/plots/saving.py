"""Writes a figure to a file."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from ..errors import UserError
from ..files import write_new

_FORMATS = ("png", "svg", "pdf")


def check_path(path: Path, overwrite: bool) -> None:
    """Call it before drawing, so that a bad name does not cost a long wait."""
    if path.suffix[1:].lower() not in _FORMATS:
        raise UserError(f"{path}: end the picture's name with .png, .svg or .pdf")
    if path.is_dir():
        raise UserError(f"{path} is a folder; give -o the name of a file")
    if path.exists() and not overwrite:
        raise UserError(f"{path} exists; choose another name, or add --force to replace it")


def save(
    figure: Figure,
    path: Path,
    overwrite: bool = False,
    note: Callable[[str], None] = lambda _: None,
) -> None:
    check_path(path, overwrite)
    picture = io.BytesIO()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        figure.savefig(picture, format=path.suffix[1:].lower())
    problems = {str(warning.message) for warning in caught if warning.category is UserWarning}
    if glyphs := {text for text in problems if "missing from font" in text}:
        note("the font lacks some characters; set font.family in matplotlibrc to one that has them")
    for text in sorted(problems - glyphs):
        note(text)
    write_new(path, picture.getvalue(), overwrite)
