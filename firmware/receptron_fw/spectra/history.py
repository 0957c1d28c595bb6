# What windows.py and events.py share. The build copies this into them.
from ..spectra_layout import History, Slicer
from ..viper import inline, ptr16, ptr32


@inline
def keep_row(r: ptr32) -> None:
    row = ptr16(r[History.ROWS] + 2 * r[History.COUNT] * r[History.WIDTH])
    r[History.COUNT] += 1
    i = r[History.WIDTH]
    while i:
        i -= 1
        row[i] = ptr32(r[History.ROW])[i] & 0xFFFF


@inline
def pool_rows(r: ptr32, slicer: ptr32, first: int, end: int) -> None:
    slicer[Slicer.POOLED] = r[History.ROWS] + 2 * first * r[History.WIDTH]
    slicer[Slicer.POOLED_ROWS] = end - first
