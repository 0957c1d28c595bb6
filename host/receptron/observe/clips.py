"""Saves a board's samples as CSV or WAV, and records WAV files that have every sample."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from receptron_fw.layout import MISSING

from ..compiler import WordMap
from ..devices.client import Device
from ..errors import DeviceError, UserError
from ..plan import Plan
from ..playback.table import CsvFormat
from ..playback.wave_files import wave_bytes, wave_writer
from ..readings.waves import is_same_rate
from ..trace import Frames
from .rows import TIME_HEADER
from .scope import Shot, burst, duration_frames, sampled_inputs

_MOST_CLIP_FRAMES = 1 << 29  # a WAV file holds 4 GB
_MOST_EMPTY_BURSTS = 3


def as_csv(shot: Shot) -> bytes:
    """Its times count from the trigger."""
    names, rate_hz = [input_.name for input_ in sampled_inputs(shot.plan)], shot.plan.timing.rate_hz
    table = CsvFormat(shot.plan, names)
    lines = table.lines(dict(zip(names, np.minimum(shot.codes.T, MISSING), strict=True)))
    rows = (f"{(n - shot.trigger_frame) / rate_hz:.9g},{line}\n" for n, line in enumerate(lines))
    return "".join([f"{TIME_HEADER},{table.header()}", *rows]).encode()


def wave_channels(plan: Plan) -> list[int]:
    """The columns that a WAV file takes, if it can hold them truly."""
    if not is_same_rate(max(1, round(rate_hz := plan.timing.rate_hz)), rate_hz):
        raise UserError(f"a WAV file cannot have {rate_hz:.6g} samples a second; save CSV")
    channels = [n for n, input_ in enumerate(sampled_inputs(plan)) if input_.pin is not None]
    if not channels:
        raise UserError("the board's config has no analog pin, so there are no samples to take")
    return channels


def _without_blanks(codes: Frames) -> Frames:
    """A stuck input has stayed near its last valid code, and a WAV file has no blanks."""
    is_valid = codes < MISSING
    latest = np.maximum.accumulate(np.arange(len(codes))[:, None] * is_valid)
    return np.take_along_axis(codes * is_valid, latest, axis=0)


def as_wave(plan: Plan, codes: Frames) -> bytes:
    return wave_bytes(_without_blanks(codes[:, wave_channels(plan)]), plan.timing.rate_hz)


def _free_names(path: Path) -> Iterator[Path]:
    numbered = (path.with_suffix(f".{number}{path.suffix}") for number in itertools.count(2))
    return itertools.chain([path], (name for name in numbered if not name.exists()))


def record_waves(
    device: Device,
    program: WordMap,
    path: Path,
    seconds: float | None,
    is_stopping: Callable[[], bool],
    saved: Callable[[Path, int], None],
) -> None:
    """A file has no gap. When the link falls behind, the rest goes to `NAME.2.wav` and so on."""
    plan, names, empty_bursts = program.plan, _free_names(path), 0
    channels, left = wave_channels(plan), duration_frames(plan, seconds)
    while left > 0 and not is_stopping():
        count, last = 0, np.zeros((1, len(channels)), np.uint16)
        with ExitStack() as stack:
            for frames in burst(device, program, int(min(left, _MOST_CLIP_FRAMES))):
                if len(frames):
                    if not count:
                        file = stack.enter_context((name := next(names)).open("wb", buffering=0))
                        add = stack.enter_context(
                            wave_writer(file, len(channels), plan.timing.rate_hz)
                        )
                        stack.callback(lambda: saved(name, count))  # noqa: B023
                    last = _without_blanks(np.vstack([last[-1], frames[:, channels]]))[1:]
                    add(last)
                    count += len(frames)
                if is_stopping():
                    break
        left, empty_bursts = left - count, 0 if count else empty_bursts + 1
        if empty_bursts > _MOST_EMPTY_BURSTS:
            raise DeviceError("the board keeps losing frames, so nothing can be recorded whole")
