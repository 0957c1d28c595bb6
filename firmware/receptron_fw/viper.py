# The names that viper code needs, and the memory that it points into. On a board the compiler
# itself knows the casts; under CPython shim.py supplies them.
import sys
from array import array

TYPE_CHECKING = False

if TYPE_CHECKING or sys.implementation.name != "micropython":
    from .shim import (
        Buffers,
        collect,
        const,
        micropython,
        ptr8,
        ptr16,
        ptr32,
        uint,
        unload,
        zeros,
    )
else:
    from gc import collect

    import micropython
    from micropython import const
    from uctypes import addressof

    ptr8 = ptr16 = ptr32 = uint = None

    class Buffers:
        def __init__(self):
            self._buffers = []

        def keep(self, buffer):
            self._buffers.append(buffer)
            return addressof(buffer)

        def release(self):
            # The collector takes any word that looks like an address for one. The buffers point
            # at each other, so unless they are wiped, one stale word would keep them all.
            while self._buffers:
                buffer = self._buffers.pop()
                if isinstance(buffer, array):
                    _wipe(buffer, len(buffer))

    @micropython.viper
    def _wipe(cells: ptr32, count: int):
        for i in range(count):
            cells[i] = 0

    def zeros(count):
        cells = array("i", range(count))  # from bytes, it would need twice the memory
        _wipe(cells, count)
        return cells

    def unload(*names):
        # Code that is seldom needed does not stay in memory.
        for name in names:
            if sys.modules.pop("receptron_fw." + name, None):
                delattr(sys.modules["receptron_fw"], name)


def signed(word: int) -> int:
    return (word ^ 0x80000000) - 0x80000000


class Memory(Buffers):
    # Viper holds bare addresses, which do not keep a buffer alive. This does.

    def chain(self, records: "list[list[int]]", last: "list[int] | None" = None) -> int:
        # Links the records by their first cells. A record whose first cell is 0 ends the chain.
        last = last or [0]
        cells = zeros(sum(len(record) for record in records) + len(last))
        address = self.keep(cells)
        at = 0
        for record in records:
            cells[at : at + len(record)] = array("i", record)
            cells[at] = address + 4 * (at + len(record))
            at += len(record)
        cells[at:] = array("i", last)
        return address
