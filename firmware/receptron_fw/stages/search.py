# Compact tables. In place of a byte for each of an input's codes, a table is a sorted list of
# steps, which is searched before the kernel runs. The kernel sees a table of one entry.
from ..layout import Searched
from ..viper import micropython, ptr16, ptr32


@micropython.viper
def run(low: int) -> object:
    table = ptr32(low)
    while table[0]:
        code = ptr16(table[Searched.CODE])[0]
        low = Searched.CELLS >> 1
        high = table[Searched.END]
        while high - low >> 1:
            middle = low + high >> 1
            if table[middle << 1] <= code:
                low = middle
            else:
                high = middle
        table[Searched.FOUND] = table[(low << 1) + 1]
        table = ptr32(table[0])


@micropython.viper
def fill(table: ptr32, flips: ptr32) -> object:
    # An insertion sort, since only the flips of taught boxes are out of order.
    table[Searched.CELLS + 1] = 0
    end = table[Searched.END] << 1
    for at in range(Searched.CELLS + 2, end, 2):
        code = flips[at - Searched.CELLS - 2]
        i = at
        while i > Searched.CELLS + 2 and table[i - 2] > code:
            table[i] = table[i - 2]
            table[i + 1] = table[i - 1]
            i -= 2
        table[i] = code
        table[i + 1] = flips[at - Searched.CELLS - 1]
    for i in range(Searched.CELLS + 3, end, 2):
        table[i] ^= table[i - 2]
