"""Writes the ADC's codes as WAV files."""

import io
import wave
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np

from ..readings.waves import MIDDLE_CODE, Codes


@contextmanager
def wave_writer(
    file: BinaryIO, channel_count: int, rate_hz: float
) -> Iterator[Callable[[Codes], None]]:
    """Gives what adds frames. The header is put right each time, so the file is always whole."""
    with wave.open(file, "wb") as sound:
        sound.setparams((channel_count, 2, round(rate_hz), 0, "NONE", ""))
        yield lambda codes: sound.writeframes((codes.astype(np.int16) - MIDDLE_CODE << 4).tobytes())


def wave_bytes(codes: Codes, rate_hz: float) -> bytes:
    with wave_writer(file := io.BytesIO(), codes.shape[1], rate_hz) as add:
        add(codes)
    return file.getvalue()
