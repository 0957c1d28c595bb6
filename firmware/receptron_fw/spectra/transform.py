# The power in each bin of the slice that was gathered, less its mean and under a Hann window.
#
# The samples are taken in pairs as complex points, whose transform is then untangled into that of
# the real ones. Words are never scaled down between passes: the slice is scaled once, to the most
# that cannot overflow. Every product is rounded, since a bias would gather in the lowest bins.
#
# Only `i` and `r` have registers. An operation costs about twice as much unless one side is in a
# register or is the result so far, so values pass through `i`, and `r` is a bare address.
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
def _gain_bits(transform: ptr32) -> int:
    i = transform[Transform.MEAN]
    i = transform[Transform.MOST] - i | i - transform[Transform.LEAST]
    i = (i | 1) * transform[Transform.SIZE] >> 1  # what the samples could add up to, once tapered
    r = SUM_BITS
    while i:
        i >>= 1
        r -= 1
    return r if r < MOST_GAIN_BITS else MOST_GAIN_BITS


@inline
def _taper(transform: ptr32) -> None:
    # From both ends at once, since the window is symmetric.
    i = _gain_bits(transform)
    transform[Transform.GAIN_BITS] = i
    shift = WINDOW_BITS - i
    half = 1 << shift - 1
    mean = transform[Transform.MEAN]
    work = transform[Transform.WORK]
    window = transform[Transform.WINDOW] - (work >> 1)
    r = 4 * transform[Transform.FRAMES] + work
    both_ends = r - 4 + work
    end = 4 * transform[Transform.SIZE] + work
    while end ^ r:
        ptr32(r)[0] = 0
        r += 4
    end = (transform[Transform.FRAMES] >> 1 << 2) + work
    r = work
    while end ^ r:
        i = ptr16((r >> 1) + window)[0]
        bias = i * mean - half
        ptr32(r)[0] = ptr32(r)[0] * i - bias >> shift
        r = both_ends - r
        ptr32(r)[0] = ptr32(r)[0] * i - bias >> shift
        r = both_ends - r + 4
    if transform[Transform.FRAMES] & 1:
        ptr32(r)[0] = (ptr32(r)[0] - mean) * ptr16((r >> 1) + window)[0] + half >> shift


@inline
def _store_turned(
    r: int, i: int, y_1: int, y_2: int, is_sum: bool, cos: int, sin: int, half: int
) -> None:
    # Turns a point clockwise. Its x is `i`, and its y is a sum or a difference.
    real = i * cos + half
    imaginary = i * sin - half
    i = y_2
    if is_sum:
        i += y_1
    else:
        i = y_1 - i
    ptr32(r)[0] = i * sin + real >> SINE_BITS
    ptr32(r)[1] = i * cos - imaginary >> SINE_BITS


@inline
def _butterflies(transform: ptr32, half: int) -> int:
    # Radix 4, decimation in frequency, down to parts of four or eight points.
    # Returns a quarter of such a part, in bytes.
    sines = transform[Transform.SINES]
    to_cosine = transform[Transform.SIZE] >> 1
    work = transform[Transform.WORK]
    end = 4 * transform[Transform.SIZE] + work
    quarter = transform[Transform.SIZE]  # in bytes, of each part that is being transformed
    turn = 4
    while quarter >> 5:
        offset = angle = 0
        whole = quarter << 2
        while quarter - offset:
            i = half << 1
            r = angle
            r += sines
            sin_1 = ptr16(r)[0] - i
            cos_1 = ptr16(r + to_cosine)[0] - i
            r += angle
            sin_2 = ptr16(r)[0] - i
            cos_2 = ptr16(r + to_cosine)[0] - i
            r += angle
            sin_3 = ptr16(r)[0] - i
            cos_3 = ptr16(r + to_cosine)[0] - i
            r = offset
            r += work
            while r - end >> 31:
                first_x = ptr32(r)[0]
                first_y = ptr32(r)[1]
                r += quarter
                second = r
                second_x = ptr32(r)[0]
                second_y = ptr32(r)[1]
                r += quarter
                third = r
                i = ptr32(r)[0]
                sum_x = first_x + i
                less_x = first_x - i
                i = ptr32(r)[1]
                sum_y = first_y + i
                less_y = first_y - i
                r += quarter
                i = ptr32(r)[0]
                other_x = second_x + i
                across_x = second_x - i
                i = ptr32(r)[1]
                other_y = second_y + i
                across_y = second_y - i
                i = i - second_y + less_x
                _store_turned(r, i, less_y, across_x, True, cos_3, sin_3, half)
                r = third
                i = across_y
                _store_turned(r, less_x + i, less_y, across_x, False, cos_1, sin_1, half)
                r = second
                i = other_x
                _store_turned(r, sum_x - i, sum_y, other_y, False, cos_2, sin_2, half)
                r -= quarter
                i = other_y
                ptr32(r)[1] = sum_y + i
                i = other_x
                ptr32(r)[0] = sum_x + i
                r += whole
            offset += 8
            i = turn
            angle += i
        quarter >>= 2
        turn <<= 2
    return quarter


@inline
def _spread(r: int, i: int, value: int, sum_at: int, difference_at: int) -> None:
    ptr32(r)[sum_at] = value + i
    ptr32(r)[difference_at] = value - i


@inline
def _four_points(r: int, at: int, apart: int) -> None:
    # The build makes every index here a constant.
    i = ptr32(r)[at + 2 * apart]
    sum_x = ptr32(r)[at] + i
    less_x = ptr32(r)[at] - i
    i = ptr32(r)[at + 2 * apart + 1]
    sum_y = ptr32(r)[at + 1] + i
    less_y = ptr32(r)[at + 1] - i
    i = ptr32(r)[at + 3 * apart]
    across_x = ptr32(r)[at + apart] - i
    _spread(r, ptr32(r)[at + apart] + i, sum_x, at, at + apart)
    i = ptr32(r)[at + 3 * apart + 1]
    across_y = ptr32(r)[at + apart + 1] - i
    _spread(r, ptr32(r)[at + apart + 1] + i, sum_y, at + 1, at + apart + 1)
    _spread(r, across_y, less_x, at + 2 * apart, at + 3 * apart)
    _spread(r, across_x, less_y, at + 3 * apart + 1, at + 2 * apart + 1)


@inline
def _join(r: int, i: int, at: int) -> None:
    # Adds `i` to a word, and puts their difference in the next point.
    ptr32(r)[at + 2] = ptr32(r)[at] - i
    ptr32(r)[at] = ptr32(r)[at] + i


@inline
def _last_passes(transform: ptr32, half: int, part_quarter: int) -> None:
    # Their turns are all by eighths of a circle. They leave the points in bit-reversed order.
    r = transform[Transform.WORK]
    end = 4 * transform[Transform.SIZE] + r
    if part_quarter >> 4:
        cos = ptr16(transform[Transform.SINES])[transform[Transform.SIZE] >> 3] - 2 * half
        while end ^ r:
            _four_points(r, 0, 4)
            _four_points(r, 2, 4)
            _join(r, ptr32(r)[2], 0)
            _join(r, ptr32(r)[3], 1)
            x = ptr32(r)[6]
            _join(r, ptr32(r)[7], 4)
            _join(r, 0 - x, 5)
            i = ptr32(r)[10]
            y = ptr32(r)[11] - i
            _join(r, (ptr32(r)[11] + i) * cos + half >> SINE_BITS, 8)
            i = y
            _join(r, i * cos + half >> SINE_BITS, 9)
            i = ptr32(r)[14]
            y = 0 - i - ptr32(r)[15]
            _join(r, (ptr32(r)[15] - i) * cos + half >> SINE_BITS, 12)
            i = y
            _join(r, i * cos + half >> SINE_BITS, 13)
            r += 64
    while end ^ r:
        _four_points(r, 0, 2)
        r += 32


@inline
def _power(i: int, r: int, small: int) -> int:
    if (i + small | r + small) >> SMALL_BITS + 1:
        i >>= COARSE_BITS
        r >>= COARSE_BITS
        i = (0 - i) * i
        i = (0 - r) * r + i
    else:
        i = i * i + r * r
    return i


@inline
def _untangle(transform: ptr32, half: int) -> None:
    # Two bins at a time, from the ends to the middle. Each comes out at twice its size.
    small = 1 << SMALL_BITS
    sines = transform[Transform.SINES]
    to_cosine = transform[Transform.SIZE] >> 1
    order = transform[Transform.ORDER]
    powers = transform[Transform.POWERS]
    last_power = 2 * transform[Transform.SIZE] + powers
    work = low = transform[Transform.WORK]
    both_ends = 4 * transform[Transform.SIZE] - 8 + 2 * work
    number = 0  # twice the lower bin's
    r = to_cosine
    while number ^ r:
        # With their bits reversed, point -n is as far from the end as n - 1 is from the start.
        r = low
        r = both_ends - r
        high_x = ptr32(r)[0]
        high_y = ptr32(r)[1]
        i = number + 2
        number = i
        r = work
        r += ptr16(order + i)[0]
        low = r
        i = ptr32(r)[0]
        even_x = high_x + i
        less_x = high_x - i
        i = ptr32(r)[1]
        even_y = i - high_y
        sum_y = i + high_y
        r = number
        r += sines
        i = half << 1
        cos = ptr16(r + to_cosine)[0] - i
        r = ptr16(r)[0] - i
        i = sum_y
        real = i * cos + half
        imaginary = i * r - half
        i = less_x
        odd_x = i * r + real >> SINE_BITS
        odd_y = i * cos - imaginary >> SINE_BITS
        i = odd_x
        r = odd_y
        i = _power(even_x - i, even_y - r, small)
        r = number << 1
        ptr32(last_power - r)[0] = i
        i = odd_x
        r = odd_y
        i = _power(even_x + i, even_y + r, small)
        ptr32((number << 1) + powers)[0] = i
        r = to_cosine


@step
def run(i: int) -> int:
    r = ptr32(i)[Task.TRANSFORM]
    transform = ptr32(r)
    half = 1 << SINE_BITS - 1
    _taper(transform)
    part_quarter = _butterflies(transform, half)
    _last_passes(transform, half, part_quarter)
    _untangle(transform, half)
    return STEP_BYTES


def load(job: "Job") -> "list[int]":
    check(job.size)
    return job.reader.record(Task.SPEC)
