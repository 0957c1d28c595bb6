# The power in each bin of the slice that was gathered, less its mean and under a Hann window.
#
# The samples are taken in pairs as complex points, whose transform is then untangled into that of
# the real ones. Words are never scaled down between passes: the slice is scaled once, to the most
# that cannot overflow. Every product is rounded, since a bias would gather in the lowest bins.
from ..layout import STEP_BYTES
from ..program import check
from ..spectra_layout import (
    COARSE_BITS,
    MOST_GAIN_BITS,
    SINE_BITS,
    SMALL_BITS,
    SUM_BITS,
    WINDOW_BITS,
    Task,
    Transform,
)
from ..viper import inline, ptr16, ptr32, step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .loading import Job


@inline
def _gain_bits(r: ptr32) -> int:
    i = r[Transform.MOST] - r[Transform.MEAN] | r[Transform.MEAN] - r[Transform.LEAST]
    i = (i | 1) * r[Transform.SIZE] >> 1  # what the samples could add up to, under the window
    bits = SUM_BITS
    while i:
        i >>= 1
        bits -= 1
    return bits if bits < MOST_GAIN_BITS else MOST_GAIN_BITS


@inline
def _taper(r: ptr32) -> None:
    # From both ends at once, since the window is symmetric.
    gain_bits = _gain_bits(r)
    r[Transform.GAIN_BITS] = gain_bits
    shift = WINDOW_BITS - gain_bits
    half = 1 << shift - 1
    mean = r[Transform.MEAN]
    window = r[Transform.WINDOW]
    work = r[Transform.WORK]
    i = r[Transform.FRAMES]
    while i ^ r[Transform.SIZE]:
        ptr32(work)[i] = 0
        i += 1
    high = 4 * r[Transform.FRAMES] - 4 + work
    low = work
    while not high - low >> 31:
        i = ptr16(window)[0]
        window += 2
        bias = half - i * mean
        r = ptr32(low)
        value = ptr32(high)[0] * i + bias >> shift
        r[0] = r[0] * i + bias >> shift
        ptr32(high)[0] = value
        high -= 4
        low += 4


@inline
def _real(x: int, y: int, cos: int, sin: int, half: int) -> int:
    # Of x + iy, turned clockwise.
    return x * cos + half + y * sin >> SINE_BITS


@inline
def _imaginary(x: int, y: int, cos: int, sin: int, half: int) -> int:
    return y * cos + half - x * sin >> SINE_BITS


@inline
def _butterflies(transform: ptr32) -> None:
    # Radix 4, decimation in frequency, leaving the points in bit-reversed order.
    one = 1 << SINE_BITS
    half = 1 << SINE_BITS - 1
    sines = transform[Transform.SINES]
    cosines = sines + (transform[Transform.SIZE] >> 1)
    work = transform[Transform.WORK]
    end = work + 4 * transform[Transform.SIZE]
    quarter = transform[Transform.SIZE]  # in bytes, of each part that is being transformed
    turn = 2
    while quarter >> 3:
        offset = angle = 0
        while offset ^ quarter:
            i = angle
            cos_1 = ptr16(cosines)[i] - one
            sin_1 = ptr16(sines)[i] - one
            i += angle
            cos_2 = ptr16(cosines)[i] - one
            sin_2 = ptr16(sines)[i] - one
            i += angle
            cos_3 = ptr16(cosines)[i] - one
            sin_3 = ptr16(sines)[i] - one
            i = work + offset
            while i - end >> 31:
                r = ptr32(i)
                i += quarter
                second = i
                i += quarter
                third = i
                sum_x = r[0] + ptr32(i)[0]
                less_x = r[0] - ptr32(i)[0]
                sum_y = r[1] + ptr32(i)[1]
                less_y = r[1] - ptr32(i)[1]
                first = r
                i += quarter
                r = ptr32(second)
                other_x = r[0] + ptr32(i)[0]
                other_less_x = r[0] - ptr32(i)[0]
                other_y = r[1] + ptr32(i)[1]
                other_less_y = r[1] - ptr32(i)[1]
                first[0] = sum_x + other_x
                first[1] = sum_y + other_y
                if angle:
                    x = sum_x - other_x
                    y = sum_y - other_y
                    r[0] = _real(x, y, cos_2, sin_2, half)
                    r[1] = _imaginary(x, y, cos_2, sin_2, half)
                    r = ptr32(third)
                    x = less_x + other_less_y
                    y = less_y - other_less_x
                    r[0] = _real(x, y, cos_1, sin_1, half)
                    r[1] = _imaginary(x, y, cos_1, sin_1, half)
                    x = less_x - other_less_y
                    y = less_y + other_less_x
                    ptr32(i)[0] = _real(x, y, cos_3, sin_3, half)
                    ptr32(i)[1] = _imaginary(x, y, cos_3, sin_3, half)
                else:
                    r[0] = sum_x - other_x
                    r[1] = sum_y - other_y
                    r = ptr32(third)
                    r[0] = less_x + other_less_y
                    r[1] = less_y - other_less_x
                    ptr32(i)[0] = less_x - other_less_y
                    ptr32(i)[1] = less_y + other_less_x
                i += quarter
            offset += 8
            angle += turn
        quarter >>= 2
        turn <<= 2
    if quarter == 4:  # pairs are left
        i = work
        while i ^ end:
            r = ptr32(i)
            x = r[0] - r[2]
            r[0] = r[0] + r[2]
            r[2] = x
            x = r[1] - r[3]
            r[1] = r[1] + r[3]
            r[3] = x
            i += 16


@inline
def _power(i: int, y: int, small: int) -> int:
    if (i + small | y + small) >> SMALL_BITS + 1:
        i >>= COARSE_BITS
        y >>= COARSE_BITS
        i = 0 - i * i - y * y
    else:
        i = i * i + y * y
    return i


@inline
def _untangle(transform: ptr32) -> None:
    # Two bins at a time, from the ends to the middle. Each comes out at twice its size.
    one = 1 << SINE_BITS
    half = 1 << SINE_BITS - 1
    small = 1 << SMALL_BITS
    sines = transform[Transform.SINES]
    cosines = sines + (transform[Transform.SIZE] >> 1)
    work = transform[Transform.WORK]
    order = transform[Transform.ORDER]
    powers = transform[Transform.POWERS]
    low = high = transform[Transform.SIZE] >> 2
    while low:
        i = low
        cos = ptr16(cosines)[i] - one
        sin = ptr16(sines)[i] - one
        r = ptr32(ptr16(order)[i] + work)
        i = high
        i = ptr16(order)[i] + work
        even_x = r[0] + ptr32(i)[0]
        even_y = r[1] - ptr32(i)[1]
        x = r[1] + ptr32(i)[1]
        i = ptr32(i)[0] - r[0]
        odd_x = x * cos + half + i * sin >> SINE_BITS
        odd_y = i * cos + half - x * sin >> SINE_BITS
        r = ptr32((high << 2) + powers)
        i = _power(even_x - odd_x, even_y - odd_y, small)
        r[0] = i
        r = ptr32((low << 2) + powers)
        i = _power(even_x + odd_x, even_y + odd_y, small)
        r[0] = i
        high += 1
        low -= 1


@step
def run(i: int) -> int:
    r = ptr32(ptr32(i)[Task.TRANSFORM])
    transform = r
    _taper(r)
    _butterflies(transform)
    _untangle(transform)
    return STEP_BYTES


def load(job: "Job") -> "list[int]":
    check(job.size)
    return job.reader.record(Task.SPEC)
