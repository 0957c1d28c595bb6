"""The board's Fourier transform, on many slices at once and with the same roundings."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from receptron_fw.layout import TOP_CODE
from receptron_fw.spectra_layout import (
    COARSE_BITS,
    LEVEL_ZERO,
    MOST_GAIN_BITS,
    OCTAVE,
    RAIL_CODES,
    SINE_BITS,
    SMALL_BITS,
    SUM_BITS,
    WINDOW_BITS,
)

from ...plan import Ints
from .levels import log2

Words = NDArray[np.int32]

SHAPES = ("mean", "rms", "crest", "skew", "form", "clipped")
"""In the order of receptron_fw.spectra_layout.Shape."""

_WINDOW_PEAK = 32_000  # a little under 2 ** WINDOW_BITS, which leaves room for roundings


class Bins(NamedTuple):
    first: int
    end: int


class Transform:
    """For slices of one length, which are filled up with zeros to a power of two."""

    def __init__(self, frames: int) -> None:
        self.frames, self.size = frames, 1 << (frames - 1).bit_length()
        hann = np.sin(np.pi * (np.arange((frames + 1) // 2) + 0.5) / frames) ** 2
        half = np.rint(_WINDOW_PEAK * hann).astype(np.int32)
        self.window = np.concatenate([half, half[: frames // 2][::-1]])
        angles = 2 * np.pi * np.arange(self.size) / self.size
        self.sines = np.rint(np.sin(angles) * (1 << SINE_BITS)).astype(np.int32)
        energy = float(((self.window / (1 << WINDOW_BITS)) ** 2).sum())
        self.offset = round(LEVEL_ZERO - OCTAVE * math.log2(2 * self.size * energy))
        """From the logarithm of a sum of powers to the level of the signal in those bins."""

    def cells(self) -> list[int]:
        """Its tables in a program, two entries to a cell."""
        window = np.resize(self.window, 2 * (self.frames // 4 + 1))
        entries = np.concatenate([self.sines + (1 << SINE_BITS), window]).astype("<u2")
        return list(entries.view("<u4").tolist())

    def bins(self, low_hz: float, high_hz: float, rate_hz: float) -> Bins:
        """Those whose centres lie in the band."""
        first, last = (min(hz * self.size / rate_hz, self.size) for hz in (low_hz, high_hz))
        return Bins(
            max(1, math.ceil(first - 1e-6)), min(self.size // 2, math.floor(last + 1e-6) + 1)
        )

    def edges_hz(self, bins: Bins, rate_hz: float) -> tuple[float, float]:
        return (bins.first - 0.5) * rate_hz / self.size, (bins.end - 0.5) * rate_hz / self.size

    def _turned(self, x: Words, y: Words, angles: Ints) -> tuple[Words, Words]:
        """The last axis is that of the slices, and the one before it has an angle each."""
        cos, sin = self.sines[angles + self.size // 4, None], self.sines[angles, None]
        half = 1 << SINE_BITS - 1
        return x * cos + y * sin + half >> SINE_BITS, y * cos - x * sin + half >> SINE_BITS

    def of_points(self, x: Words, y: Words) -> tuple[Words, Words]:
        """Complex points, a row each, in place. The result is in natural order."""
        points, count = x.shape
        length = points
        while length >= 4:
            parts_x, parts_y = (v.reshape(-1, 4, length // 4, count).swapaxes(0, 1) for v in (x, y))
            (ax, bx, cx, dx), (ay, by, cy, dy) = parts_x, parts_y
            sum_x, sum_y, less_x, less_y = ax + cx, ay + cy, ax - cx, ay - cy
            other_x, other_y, across_x, across_y = bx + dx, by + dy, bx - dx, by - dy
            angles = np.arange(length // 4) * (self.size // length)
            ax[:], ay[:] = sum_x + other_x, sum_y + other_y
            bx[:], by[:] = self._turned(sum_x - other_x, sum_y - other_y, 2 * angles)
            cx[:], cy[:] = self._turned(less_x + across_y, less_y - across_x, angles)
            dx[:], dy[:] = self._turned(less_x - across_y, less_y + across_x, 3 * angles)
            length //= 4
        for v in (x, y) if length == 2 else ():
            v[0::2], v[1::2] = v[0::2] + v[1::2], v[0::2] - v[1::2]
        bits = points.bit_length() - 1
        order = np.arange(points).reshape([2] * bits).transpose().ravel()
        return x[order], y[order]

    def of_reals(self, samples: Words) -> tuple[Words, Words]:
        """Twice the bins from 0 to size / 2, of which the two ends are left at 0."""
        middle = self.size // 4
        x, y = self.of_points(samples[0::2].copy(), samples[1::2].copy())
        low, high = np.arange(1, middle + 1), np.arange(2 * middle - 1, middle - 1, -1)
        even_x, even_y = x[low] + x[high], y[low] - y[high]
        odd_x, odd_y = self._turned(y[low] + y[high], x[high] - x[low], low)
        real, imaginary = np.zeros((2, 2 * middle + 1, x.shape[1]), np.int32)
        real[high], imaginary[high] = even_x - odd_x, even_y - odd_y
        real[low], imaginary[low] = even_x + odd_x, even_y + odd_y
        return real, imaginary


transform = cache(Transform)


@dataclass
class Slices:
    """What a board finds in these slices of one source. Each result has an entry for each slice."""

    codes: NDArray[np.integer]
    """A row for each slice."""

    @cached_property
    def _transform(self) -> Transform:
        return transform(self.codes.shape[1])

    @cached_property
    def _columns(self) -> Words:
        return np.ascontiguousarray(self.codes.T, np.int32)

    @cached_property
    def _totals(self) -> Ints:
        return np.asarray(self._columns.sum(axis=0, dtype=np.int64))

    @cached_property
    def _deviations(self) -> Words:
        frames = self._transform.frames
        return np.asarray(self._columns - ((self._totals + frames // 2) // frames).astype(np.int32))

    @cached_property
    def _peaks(self) -> tuple[Words, Words]:
        return self._deviations.max(axis=0), -self._deviations.min(axis=0)

    @cached_property
    def gain_bits(self) -> Words:
        above, below = self._peaks
        used_bits = np.frexp((above | below | 1) * self._transform.size >> 1)[1]
        return np.asarray(np.minimum(SUM_BITS - used_bits, MOST_GAIN_BITS))

    @cached_property
    def _coarse_powers(self) -> tuple[Ints, NDArray[np.bool_]]:
        """A row for each bin, and whether it was squared without its last bits."""
        own, shift = self._transform, WINDOW_BITS - self.gain_bits
        samples = np.zeros((own.size, len(self.codes)), np.int32)
        samples[: own.frames] = self._deviations * own.window[:, None] + (1 << shift - 1) >> shift
        x, y = own.of_reals(samples)
        small = 1 << SMALL_BITS
        is_large = (x + small | y + small) >> SMALL_BITS + 1 != 0
        dropped = is_large * np.int32(COARSE_BITS)
        return ((x >> dropped) ** 2 + (y >> dropped) ** 2).astype(np.int64), is_large

    @cached_property
    def powers(self) -> Ints:
        powers, is_large = self._coarse_powers
        return np.asarray(powers << 2 * COARSE_BITS * is_large)

    def _level(self, totals: Ints) -> Ints:
        return log2(totals) + self._transform.offset - 2 * OCTAVE * self.gain_bits

    def band_levels(self, edges: "list[int] | Bins") -> Ints:
        """A row for each band, from one of these bins up to the next."""
        return self._level(np.add.reduceat(self.powers[: edges[-1]], edges[:-1]))

    def integral_level(self, bins: Bins) -> Ints:
        """With each bin's power divided by the square of its number."""
        powers, is_large = (part[slice(*bins)] for part in self._coarse_powers)
        squares = np.arange(*bins)[:, None] ** 2
        coarse = (powers << 9) // squares << 2 * COARSE_BITS - 9
        return self._level(np.where(is_large, coarse, powers // squares).sum(axis=0))

    def peak_256(self, bins: Bins) -> Ints:
        """The strongest bin's number, between bins too."""
        best, each = self.powers[slice(*bins)].argmax(axis=0) + bins.first, range(len(self.codes))
        below, top, above = (log2(self.powers[best + side, each]) for side in (-1, 0, 1))
        bend = 2 * top - below - above
        is_peak = (top >= below) & (top >= above) & (bend > 0)
        between = is_peak * ((above - below << 7) // np.maximum(bend, 1))
        return np.asarray((256 * best + between) * (self.powers[best, each] > 0))

    @cached_property
    def shapes(self) -> Ints:
        """A row for each of `SHAPES`."""
        frames, (above, below) = self._transform.frames, map(log2, self._peaks)
        sizes = np.abs(self._deviations).sum(axis=0)
        level = log2((self._deviations**2).sum(axis=0, dtype=np.int64)) - log2(frames)
        crest = 2 * np.maximum(above, below) - level
        form = level + 2 * log2(frames) - 2 * log2(sizes)
        clipped = (self._columns < RAIL_CODES) | (self._columns > TOP_CODE - RAIL_CODES)
        return np.array(
            [
                16 * self._totals // frames,
                level + LEVEL_ZERO,
                crest.clip(0) * (sizes > 0),
                above - below + 16 * OCTAVE,
                form.clip(0) * (sizes > 0),
                4096 * clipped.sum(axis=0) // frames,
            ]
        )
