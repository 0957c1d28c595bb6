# The names that viper code needs, and the memory that it points into. On a board the compiler
# itself knows the casts, and the build applies `inline` and `step`; under CPython shim.py has them.
#
# An `@inline` function is copied into its callers, since a call costs more than a frame does. Its
# `r` and `i` are the caller's own, so the caller cannot count on one that it changes.
#
# A `@step` is a viper function of one address, which names nothing outside itself. It returns the
# distance to the next step, in bytes. `run_steps` calls a list of them that linker.py has made,
# without MicroPython's help: so they run from RAM alone, cannot allocate and cannot raise.
import sys
from array import array

TYPE_CHECKING = False

if TYPE_CHECKING or sys.implementation.name != "micropython":
    from .shim import (
        Buffers,
        collect,
        const,
        inline,
        micropython,
        ptr8,
        ptr16,
        ptr32,
        run_steps,
        step,
        uint,
        unload,
        zeros,
    )
else:
    from gc import collect

    import micropython
    from uctypes import addressof

    # ruff: disable[F821]
    @micropython.asm_thumb
    def run_steps(r0):
        ldr(r6, [r0, 0])  # what stands in for a step's function object
        add(r4, r0, 4)
        b(first)
        label(call)
        mov(r0, r6)
        mov(r1, 1)  # one argument
        mov(r2, 0)  # and none by keyword
        add(r3, r4, 4)  # where it is
        data(2, 0x47A8)  # blx r5
        add(r4, r4, r0)
        label(first)
        ldr(r5, [r4, 0])
        cmp(r5, 0)
        bne(call)

    # ruff: enable[F821]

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
        # Code that is seldom needed does not stay in memory. A package's modules go with it.
        package = sys.modules["receptron_fw"]
        for name in names:
            module = getattr(package, name, None)
            if module:
                delattr(package, name)
                sys.modules.pop(module.__name__, None)
                for inner in dir(module) if hasattr(module, "__path__") else ():
                    sys.modules.pop(module.__name__ + "." + inner, None)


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
