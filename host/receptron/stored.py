"""The file that a board stores, read on the host."""

import json
import zlib
from dataclasses import dataclass

from receptron_fw import store
from receptron_fw.program import Refused

from .compiler import TaughtBoxes
from .errors import DeviceError


@dataclass(frozen=True)
class Stored:
    """Each part is checked as it is asked for, so that one damaged part doesn't hide the rest."""

    file: bytes

    def _part(self, which: int) -> bytes:
        try:
            return bytes(store.part(self.file, which))
        except Refused as error:
            raise DeviceError(f"on the board, {error}") from None

    @property
    def text(self) -> str:
        return zlib.decompress(self._part(store.TEXT)).decode()

    @property
    def has_taught(self) -> bool:
        """Boxes that are damaged past reading are lost already."""
        try:
            return bool(self.taught)
        except DeviceError:
            return False

    @property
    def taught(self) -> TaughtBoxes:
        return [
            (classifier, label, {name: (low, high) for name, (low, high) in windows.items()})
            for classifier, label, windows in json.loads(self._part(store.TAUGHT))
        ]
