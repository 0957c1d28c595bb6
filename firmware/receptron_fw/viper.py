# The names that viper code needs, and the memory that it points into. On a board the compiler
# itself knows the casts; under CPython the host package supplies them.
import sys
from array import array

TYPE_CHECKING = False

if TYPE_CHECKING or sys.implementation.name != "micropython":
    from receptron.shim import Buffers, collect, const, micropython, ptr8, ptr16, ptr32, uint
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


def signed(word: int) -> int:
    return (word ^ 0x80000000) - 0x80000000


def zeros(count: int) -> "array[int]":
    return array("i", bytes(4 * count))


class Memory(Buffers):
    # Viper holds bare addresses, which do not keep a buffer alive. This does.

    def chain(self, records: "list[list[int]]", tail: "list[int] | None" = None) -> int:
        # Viper cannot add to a pointer, so each record starts with the address of the next.
        # A record that starts with 0 ends the chain, and may have fields of its own.
        cells = zeros(sum(len(record) + 1 for record in records) + 1) + array("i", tail or ())
        address = self.keep(cells)
        at = 0
        for record in records:
            end = at + 1 + len(record)
            cells[at] = address + 4 * end
            cells[at + 1 : end] = array("i", record)
            at = end
        return address
