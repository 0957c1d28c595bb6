"""Integer logarithms. A level is 256 times the logarithm of a power, to base 2."""

import math

import numpy as np
from numpy.typing import ArrayLike

from receptron_fw.spectra_layout import AMPLITUDE_OCTAVES, LEVEL_ZERO, OCTAVE

from ...plan import Input, Ints

LEVELS_PER_DB = OCTAVE / (10 * math.log10(2))
TOP_AMPLITUDE = 1 << 17
"""The figure that a measure puts at the top of its range. Twice that still fits."""


def log2(values: ArrayLike) -> Ints:
    mantissas, exponents = np.frexp(np.maximum(values, 1))
    fraction = (mantissas * 8192).astype(np.int64) - 4096
    fraction += ((4096 - fraction) * fraction >> 12) * (1732 - (fraction * 652 >> 12)) >> 12
    return np.asarray((fraction + 8 >> 4) + OCTAVE * (exponents - 1))


def amplitude(levels: Ints) -> Ints:
    """16 at level 0, and twice as much for every two octaves."""
    octaves, fraction = np.divmod(levels.clip(0, 2 * OCTAVE * AMPLITUDE_OCTAVES - 1), 512)
    sag = (512 - fraction) * fraction * (1246 + (fraction * 321 >> 9)) >> 14
    return np.asarray((65536 + (fraction << 7) - sag << octaves >> 12) * (levels >= 0))


def amplitude_scaling(level_of_one: float, top: float) -> tuple[int, float]:
    """What to add to a level before `amplitude`, and the figure that then stands for 1."""
    offset = round(2 * OCTAVE * math.log2(TOP_AMPLITUDE / 16 / top) - level_of_one)
    return offset, 16 * 2 ** ((level_of_one + offset) / (2 * OCTAVE))


def level_of(rms: float, source: Input) -> float:
    """Of a signal with this RMS, in its source's unit."""
    least, most = source.scale.limits
    return LEVEL_ZERO + 2 * OCTAVE * math.log2(rms * 4095 / (most - least))
