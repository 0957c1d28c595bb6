"""Reads WAV files as the ADC's codes: a file's full scale is the ADC's."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError

Samples = NDArray[np.float32]
Codes = NDArray[np.uint16]
"""A row for each frame, and a column for each channel."""

MIDDLE_CODE = 2048
_BLOCK_FRAMES = 1 << 17
_RUN_OUT_FRAMES = 512  # more than the resampler looks ahead
_SAME_RATE = 1e-4
_MOST_STRETCH = 1000


class WaveFacts(NamedTuple):
    rate_hz: int
    channel_count: int


def is_wave(source: str | Path) -> bool:
    return Path(source).suffix.lower() in (".wav", ".wave")


def are_waves(sources: Sequence[str | Path]) -> bool:
    waves = [source for source in sources if is_wave(source)]
    if waves and (others := [source for source in sources if not is_wave(source)]):
        raise UserError(f"{waves[0]} is a WAV file and {others[0]} is not; give files of one kind")
    return bool(waves)


@contextmanager
def _opened(path: str | Path) -> Iterator[Any]:
    import soundfile

    try:
        with open(path, "rb") as file, soundfile.SoundFile(file) as sound:
            if not sound.frames:
                raise UserError(f"{path} has no samples, or its recorder never finished its header")
            yield sound
    except soundfile.LibsndfileError as error:
        raise UserError(f"{path} cannot be read as a WAV file: {error.error_string}") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}") from None


def wave_facts(path: str | Path) -> WaveFacts:
    with _opened(path) as sound:
        return WaveFacts(sound.samplerate, sound.channels)


def is_same_rate(rate_hz: float, other_hz: float) -> bool:
    """As near as the ADC's divider comes to a rate, or as a file's whole number does."""
    return abs(rate_hz / other_hz - 1) < _SAME_RATE


def read_wave(path: str | Path, rate_hz: float) -> Iterator[Codes]:
    """In bounded memory, and resampled if the file has another rate."""
    with _opened(path) as sound:
        stretch = rate_hz / sound.samplerate
        if stretch > _MOST_STRETCH:
            raise UserError(f"{path} has {sound.samplerate} samples a second: too few to resample")
        size = int(_BLOCK_FRAMES / max(1, stretch))
        raw = sound.blocks(size, dtype="float32", always_2d=True)
        blocks: Iterator[Samples] = (_checked(block, path) for block in raw)
        if not is_same_rate(rate_hz, sound.samplerate):
            blocks = _resampled(blocks, sound.samplerate, rate_hz)
        for block in filter(len, blocks):
            codes = np.floor(block * MIDDLE_CODE) + MIDDLE_CODE
            yield codes.clip(0, 2 * MIDDLE_CODE - 1).astype(np.uint16)


def _checked(block: Samples, path: str | Path) -> Samples:
    if not np.abs(block).max(initial=0) <= 16:
        raise UserError(f"{path} has samples that are not numbers from -1 to 1; scale them")
    return block


def _resampled(blocks: Iterator[Samples], from_hz: float, to_hz: float) -> Iterator[Samples]:
    import soxr

    # The resampler takes silence to lie beyond both ends, which would put steps in a signal that
    # has an offset, such as gravity.
    offset, taken, given = (first := next(blocks))[0].copy(), 0, 0
    resampler = soxr.ResampleStream(from_hz, to_hz, len(offset))
    for block in chain([first], blocks):
        part = resampler.resample_chunk(block - offset)
        taken, given = taken + len(block), given + len(part)
        yield part + offset
    run_out = np.tile(block[-1] - offset, (round(_RUN_OUT_FRAMES * max(1, from_hz / to_hz)), 1))
    left = max(1, round(taken * to_hz / from_hz)) - given
    yield resampler.resample_chunk(run_out, last=True)[: max(0, left)] + offset
