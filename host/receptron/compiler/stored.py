"""The file that a board stores, read on the host."""

import json
import zlib
from dataclasses import dataclass

from receptron_fw import store
from receptron_fw.program import Refused

from ..errors import DeviceError
from ..plan import TaughtBoxes


def pack(text: bytes, taught: bytes, program: bytes) -> bytes:
    parts = text, taught, program
    return store.header(*(store.measure([part]) for part in parts)) + b"".join(parts)


def in_memory(file: bytes) -> store.File:
    return store.File(lambda offset, size: file[offset : offset + size])


@dataclass(frozen=True)
class Stored:
    """Each part is checked as it is asked for, so that one damaged part doesn't hide the rest."""

    file: bytes

    def _part(self, which: int) -> bytes:
        try:
            return b"".join(in_memory(self.file).checked(which).pieces(which))
        except Refused as error:
            raise DeviceError(f"on the board, {error}") from None

    @property
    def program(self) -> store.File:
        """For its notes and its checksum."""
        self._part(store.PROGRAM)
        return in_memory(self.file)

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
