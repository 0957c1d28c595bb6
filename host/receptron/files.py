"""Writes users' files whole or not at all."""

import os
import shutil
from pathlib import Path

from .errors import UserError


def replace_file(path: Path, data: bytes) -> None:
    """Even if the power fails, the file is the old one or the new one."""
    path = path.resolve()  # a link stays a link
    path.parent.mkdir(parents=True, exist_ok=True)
    fresh = path.with_name(f"{path.name}.{os.getpid()}.new")
    try:
        with fresh.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, fresh)
        fresh.replace(path)
    finally:
        fresh.unlink(missing_ok=True)


def write_new(path: Path, data: bytes, overwrite: bool) -> None:
    if path.exists() and not overwrite and not (path.is_file() and path.read_bytes() == data):
        raise UserError(f"{path} exists; choose another name, or add --force to replace it")
    replace_file(path, data)
