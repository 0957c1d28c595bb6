"""Reads and writes WAV files as the ADC's codes: a file's full scale is the ADC's."""

import io
import re
import wave
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from .labels import clean_label

Codes = NDArray[np.uint16]
"""A row for each frame, and a column for each channel."""

_MIDDLE_CODE = 2048
_BLOCK_FRAMES = 1 << 17
_RUN_OUT_FRAMES = 512  # more than the resampler looks ahead
_SAME_RATE = 1e-4
_MOST_STRETCH = 1000
_TAKE_NUMBER = re.compile(r"(?<=[^\d\s_(-])[\s_-]*(\(\d+\)|\d+)$")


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
        blocks = _checked(sound.blocks(size, dtype="float32", always_2d=True), path)
        if not is_same_rate(rate_hz, sound.samplerate):
            blocks = _resampled(blocks, sound.samplerate, rate_hz, sound.channels)
        for block in blocks:
            if len(block):
                codes = np.floor(block.clip(-1, 1) * _MIDDLE_CODE) + _MIDDLE_CODE
                yield np.minimum(codes, 2 * _MIDDLE_CODE - 1).astype(np.uint16)


def _checked(
    blocks: Iterator[NDArray[np.float32]], path: str | Path
) -> Iterator[NDArray[np.float32]]:
    for block in blocks:
        if not np.abs(block).max(initial=0) <= 16:
            raise UserError(f"{path} has samples that are not numbers from -1 to 1; scale them")
        yield block


def _resampled(
    blocks: Iterator[NDArray[np.float32]], from_hz: float, to_hz: float, channel_count: int
) -> Iterator[NDArray[np.float32]]:
    import soxr

    # The resampler takes silence to lie beyond both ends, which would put steps in a signal that
    # has an offset, such as gravity.
    resampler = soxr.ResampleStream(from_hz, to_hz, channel_count)
    offset, taken, given = None, 0, 0
    for block in blocks:
        offset = block[0].copy() if offset is None else offset
        part = resampler.resample_chunk(block - offset)
        taken, given = taken + len(block), given + len(part)
        yield part + offset
    run_out = np.tile(block[-1] - offset, (round(_RUN_OUT_FRAMES * max(1, from_hz / to_hz)), 1))
    left = max(1, round(taken * to_hz / from_hz)) - given
    yield resampler.resample_chunk(run_out, last=True)[: max(0, left)] + offset


@contextmanager
def wave_writer(
    file: BinaryIO, channel_count: int, rate_hz: float
) -> Iterator[Callable[[Codes], None]]:
    """Gives what adds frames. The header is put right each time, so the file is always whole."""
    with wave.open(file, "wb") as sound:
        sound.setparams((channel_count, 2, round(rate_hz), 0, "NONE", ""))
        yield lambda codes: sound.writeframes(
            (codes.astype(np.int16) - _MIDDLE_CODE << 4).tobytes()
        )


def wave_bytes(codes: Codes, rate_hz: float) -> bytes:
    with wave_writer(file := io.BytesIO(), codes.shape[1], rate_hz) as add:
        add(codes)
    return file.getvalue()


def possible_labels(source: str | Path) -> list[str]:
    """By the start of a name like knock.3.wav; by its folder; by a name like knock_3.wav."""
    path = Path(source)
    start, has_id, _ = path.stem.partition(".")
    names = start * bool(has_id), path.absolute().parent.name, _TAKE_NUMBER.sub("", path.stem)
    return [clean_label(name) for name in names]


def wave_labels(sources: Sequence[str | Path], classes: Sequence[str] = ()) -> list[str]:
    """One rule for all the files: the first that gives only these classes, or tells them apart."""
    by_start, by_folder, by_name = zip(*map(possible_labels, sources), strict=True)
    by_name = tuple(start or name for start, name in zip(by_start, by_name, strict=True))
    rules = [by_start, by_folder, by_name] if all(by_start) else [by_folder, by_name]
    known = [labels for labels in rules if set(labels) <= set(classes)]
    return list(next(iter(known + [r for r in rules if len(set(r)) > 1]), by_name))
