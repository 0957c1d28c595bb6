# Compact tables. In place of a byte for each of an input's codes, a table is a sorted list of
# steps, which is searched before the kernel runs. The kernel sees a table of one entry.
from .viper import const, micropython, ptr16, ptr32

_CODE = const(1)  # address of the input's code
_END = const(2)  # in pairs of cells
FOUND = const(3)
STEPS = const(4)  # [code, the value from there on], the first of them for code 0


@micropython.viper
def search(table: ptr32) -> object:
    low = 0
    while table[0]:
        code = ptr16(table[_CODE])[0]
        low = STEPS >> 1
        high = table[_END]
        while high - low >> 1:
            middle = low + high >> 1
            if table[middle << 1] <= code:
                low = middle
            else:
                high = middle
        table[FOUND] = table[(low << 1) + 1]
        table = ptr32(table[0])


@micropython.viper
def fill(table: ptr32, flips: ptr32) -> object:
    # An insertion sort, since only the flips of taught boxes are out of order.
    table[STEPS + 1] = 0
    end = table[_END] << 1
    for at in range(STEPS + 2, end, 2):
        code = flips[at - STEPS - 2]
        i = at
        while i > STEPS + 2 and table[i - 2] > code:
            table[i] = table[i - 2]
            table[i + 1] = table[i - 1]
            i -= 2
        table[i] = code
        table[i + 1] = flips[at - STEPS - 1]
    for i in range(STEPS + 3, end, 2):
        table[i] ^= table[i - 2]
