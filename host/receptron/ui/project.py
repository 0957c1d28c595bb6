"""The project's folder: one config with its unsaved edits, and the recordings."""

import itertools
import re
from pathlib import Path

from ..config import read_text
from ..errors import UserError
from ..files import replace_file
from ..readings.labels import clean_label

RECORDINGS = "recordings"
KINDS = (".csv", ".wav")

_BIN = "deleted"
_NOT_CONFIGS = {"pyproject.toml", "ruff.toml", "Cargo.toml"}
_USUAL_NAME = "project.toml"


class Project:
    def __init__(self, config: Path | None) -> None:
        if config and config.is_dir():
            raise UserError(f"{config} is a folder; name a config file in it")
        self.folder = (config.resolve().parent if config else Path.cwd()).resolve()
        if not self.folder.is_dir():
            raise UserError(f"there is no folder {self.folder}")
        self.text = self._saved = ""
        """With plain line ends, as the editor has it."""
        self._deleted: list[tuple[Path, Path]] = []
        self.open(config.resolve().name if config else next(iter(self.configs()), _USUAL_NAME))

    def _inside(self, *parts: str) -> Path:
        path = self.folder.joinpath(*parts)
        if not path.resolve().is_relative_to(self.folder):
            raise UserError(f"{path.name} leads out of the project's folder, so it is left alone")
        return path

    def _files(self, pattern: str) -> list[Path]:
        found = (path for path in self.folder.glob(pattern) if not path.name.startswith("."))
        return sorted(p for p in found if p.is_file() and p.resolve().is_relative_to(self.folder))

    # The config

    def configs(self) -> list[str]:
        return [path.name for path in self._files("*.toml") if path.name not in _NOT_CONFIGS]

    @property
    def has_edits(self) -> bool:
        return self.text != self._saved

    @property
    def is_saved(self) -> bool:
        return not self.has_edits and (not self.text or self.path.exists())

    def _on_disk(self) -> bytes | None:
        return self.path.read_bytes() if self._inside(self.path.name).exists() else None

    def open(self, name: str) -> None:
        """Unsaved edits are dropped."""
        path = self._inside(name)
        data, text = (path.read_bytes(), read_text(path)) if path.exists() else (None, "")
        self.path, self._known, self._line_end = path, data, "\r\n" if "\r\n" in text else "\n"
        self.text = self._saved = text.replace("\r\n", "\n").removeprefix("\ufeff")

    def has_conflict(self) -> bool:
        """Whether both the file and the editor have changed. If only the file has, it is read."""
        if self._on_disk() != self._known and self.is_saved and self.path.exists():
            self.open(self.path.name)
        return self._on_disk() not in (self._known, None)

    def save(self) -> None:
        if self.has_conflict():
            raise UserError(f"{self.path.name} has changed on disk; see the Edit tab")
        if not self.is_saved:
            replace_file(self.path, data := self.text.replace("\n", self._line_end).encode())
            self._known, self._saved = data, self.text

    def save_as_new(self, text: str, stem: str) -> None:
        """Under a name that is free, unless the present file does not exist yet."""
        names = (f"{stem}{f'-{n}' * (n > 1)}.toml" for n in itertools.count(1))
        is_free = not self.path.exists() and self.path.name != _USUAL_NAME
        name = self.path.name if is_free else next(n for n in names if not self._inside(n).exists())
        replace_file(self._inside(name), text.encode())
        self.open(name)

    # The recordings

    def clips(self) -> list[Path]:
        return [path for path in self._files(f"{RECORDINGS}/*") if path.suffix.lower() in KINDS]

    def new_clip(self, label: str, suffix: str) -> Path:
        """A free name, in the form from which `fit` takes the label."""
        if not re.fullmatch(r"[^\W_][\w -]{0,39}", label := label.strip()):
            raise UserError("Give the class a name of letters and digits, such as idle")
        if not clean_label(label):
            raise UserError(f"'{label}' would be read as no class at all; choose another name")
        self._inside(RECORDINGS).mkdir(exist_ok=True)
        names = (f"{label}.{number}{suffix}" for number in itertools.count(1))
        return next(path for name in names if not (path := self._inside(RECORDINGS, name)).exists())

    def delete(self, clip: Path) -> None:
        self._inside(RECORDINGS, _BIN).mkdir(exist_ok=True)
        names = (f"{clip.stem}{f'-{n}' * (n > 1)}{clip.suffix}" for n in itertools.count(1))
        kept = next(p for name in names if not (p := self._inside(RECORDINGS, _BIN, name)).exists())
        self._deleted.append((clip.rename(kept), clip))

    @property
    def last_deleted(self) -> str:
        return self._deleted[-1][1].name if self._deleted else ""

    def undo_delete(self) -> None:
        kept, clip = self._deleted.pop()
        kept.rename(self.new_clip(label_of(clip), clip.suffix) if clip.exists() else clip)


def label_of(clip: Path) -> str:
    return clip.name.partition(".")[0]
