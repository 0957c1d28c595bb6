# Logarithms, and sums of powers that no one word can hold. The build copies these into the tasks.
from ..spectra_layout import COARSE_BITS, OCTAVE, Band, Transform
from ..viper import inline, ptr32


@inline
def log2(i: int) -> int:
    # In 1/256, to within 0.7 of that. The logarithm of 0 is taken as that of 1.
    if not i:
        i = 1
    octaves = 30
    bits = 16
    while bits:
        if not i >> 31 - bits:
            i <<= bits
            octaves -= bits
        bits >>= 1
    i = i >> 18 & 4095
    i += ((4096 - i) * i >> 12) * (1732 - (i * 652 >> 12)) >> 12
    return (i + 8 >> 4) + octaves * OCTAVE


@inline
def log2_of_parts(high: int, low: int) -> int:
    # Of high * 4 ** COARSE_BITS + low.
    high += low >> 2 * COARSE_BITS
    is_large = high >> 18
    i = log2(high if is_large else high << 2 * COARSE_BITS | low & (1 << 2 * COARSE_BITS) - 1)
    return i + 2 * COARSE_BITS * OCTAVE if is_large else i


@inline
def band_level(r: ptr32, is_integrated: bool) -> None:
    # To integrate a signal is to divide each bin's power by the square of its frequency.
    powers = ptr32(r[Band.TRANSFORM])[Transform.POWERS]
    high = low = 0
    number = r[Band.FIRST_BIN]
    while number ^ r[Band.END_BIN]:
        i = ptr32((number << 2) + powers)[0]
        if is_integrated:
            square = number * number
            if i >> 31:
                i = 0 - i
                high += i // square
                low += (i % square << 9) // square << 2 * COARSE_BITS - 9
            else:
                low += i // square
        elif i >> 31:
            high -= i
        else:
            low += i
        if low >> 29:
            high += low >> 2 * COARSE_BITS
            low &= (1 << 2 * COARSE_BITS) - 1
        number += 1
    i = log2_of_parts(high, low)
    i += r[Band.OFFSET] - 2 * OCTAVE * ptr32(r[Band.TRANSFORM])[Transform.GAIN_BITS]
    ptr32(r[Band.FIGURE])[0] = i if i > r[Band.FLOOR] else r[Band.FLOOR]
