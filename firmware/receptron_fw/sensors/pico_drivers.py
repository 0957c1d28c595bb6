# Imports drivers from the one file that `push` has put them in: a line of JSON that gives each
# path's offset and size, and then their code. MicroPython sees it as a file system.
import io
import json
import sys

import vfs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOUNT = "/receptron_drivers"


class Drivers:
    def __init__(self, path: str, stand_ins: "dict[str, Any]") -> None:
        # The stand-ins are for CircuitPython's own modules.
        self._path, self._stand_ins = path, stand_ins
        self._index: dict[str, list[int]] = {}

    def load(self, name: str) -> "Any":
        if not self._index:
            try:
                with open(self._path, "rb") as file:
                    self._index, self._start = json.loads(file.readline()), file.tell()
            except OSError:
                pass
            if not self._index:
                raise ImportError("its driver is not on the board; use `receptron push`")
            vfs.mount(self, _MOUNT)
            sys.path.insert(0, _MOUNT)
        # A user's own program must not get the stand-ins.
        real = {own: sys.modules.pop(own) for own in self._stand_ins if own in sys.modules}
        sys.modules.update(self._stand_ins)
        try:
            return __import__(name, None, None, [""])
        except BaseException:
            sys.modules.pop(name, None)  # or the next try would find half of it
            raise
        finally:
            for own in self._stand_ins:
                del sys.modules[own]
            sys.modules.update(real)

    def close(self) -> None:
        if self._index:
            for path in self._index:
                sys.modules.pop(path[1:-4].replace("/__init__", "").replace("/", "."), None)
            self._index = {}
            sys.path.remove(_MOUNT)
            vfs.umount(_MOUNT)

    def mount(self, *_: object) -> None:
        pass

    def umount(self) -> None:
        pass

    def ilistdir(self, path: str) -> "Any":
        return iter(())

    def stat(self, path: str) -> "tuple[int, ...]":
        if path in self._index:
            return (0x8000,) + (0,) * 9
        if any(own.startswith(path + "/") for own in self._index):
            return (0x4000,) + (0,) * 9
        raise OSError(2)

    def open(self, path: str, mode: str) -> "Any":
        offset, size = self._index[path]
        with open(self._path, "rb") as file:
            file.seek(self._start + offset)
            return io.BytesIO(file.read(size))
