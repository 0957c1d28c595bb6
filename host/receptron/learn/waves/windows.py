"""The windows and bands that a fit tries on signals that go on and on."""

from collections.abc import Iterator

import numpy as np

from receptron_fw.spectra_layout import MAX_SLICE_FRAMES, MIN_SLICE_FRAMES, Shape

from ...errors import UserError
from ...plan import Ints
from ...stages.spectra.pooling import Windows, pooled
from .clips import Clips
from .examples import Examples, build, milliseconds, slice_keys, slice_rows

MEL_KNEE = 0.175  # as the mel scale has for speech

_SLICE_FRAMES = 256
_FINE_SLICE_FRAMES = 1024
_MOST_SLICES = 16  # end to end, in a window
_LENGTHS_FRAMES = (64, 256, 1024, 4096, 16384)
_SHORTEST_MS, _LONGEST_MS = 15, 3000


def window_choices(clips: Clips, window_ms: float | None) -> list[int]:
    """In frames, shortest first."""
    timing, lengths = clips.plan.timing, [len(take.frames) for take in clips.takes]
    longest_by_label: dict[str, int] = {}
    for take in clips.takes:
        longest_by_label[take.label] = max(len(take.frames), longest_by_label.get(take.label, 0))
    label, most = min(longest_by_label.items(), key=lambda item: item[1])
    if window_ms is not None:
        frames = round(window_ms * timing.rate_hz / 1000)
        limits = MIN_SLICE_FRAMES, _MOST_SLICES * MAX_SLICE_FRAMES
        if not limits[0] <= frames <= limits[1]:
            shortest, longest = (f"{timing.duration_ms(limit):.5g}" for limit in limits)
            raise UserError(f"at this rate, --window-ms goes from {shortest} to {longest}")
        if frames > 1.02 * most:
            raise UserError(
                f"no recording of '{label}' is longer than {timing.duration_ms(most):.5g} ms; "
                "shorten --window-ms, or use --events if each file holds one short event"
            )
        return [min(frames, most)]
    most = min(most, int(np.quantile(lengths, 0.1)), max(64, timing.frames(_LONGEST_MS)))
    if most < MIN_SLICE_FRAMES:
        raise UserError(
            f"a recording needs {MIN_SLICE_FRAMES} samples or more, and these have {most}"
        )
    choices = [n for n in _LENGTHS_FRAMES if timing.frames(_SHORTEST_MS) <= n <= most]
    return choices + [most] * (not choices or 1.5 * choices[-1] < most < _LENGTHS_FRAMES[2])


class WindowFeatures:
    def __init__(self, clips: Clips) -> None:
        self._clips = clips
        self._rows: dict[str, list[Ints]] = {}

    def usual(self, window_frames: int, share: float = 1) -> Examples:
        """With this share of the usual number of bands."""
        count = round(share * {1: 20, 2: 16, 3: 16}.get(len(self._clips.sources), 10))
        return self._examples(window_frames, _SLICE_FRAMES, count, MEL_KNEE)

    def others(self, window_frames: int) -> Iterator[Examples]:
        """For classes that differ in narrow lines: all over the spectrum, or near its bottom."""
        count = 60 // len(self._clips.sources)
        yield self._examples(window_frames, _FINE_SLICE_FRAMES, count, 1.0)
        yield self._examples(window_frames, _FINE_SLICE_FRAMES, count * 2 // 3, 0.005)

    def _examples(self, window_frames: int, frames: int, band_count: int, knee: float) -> Examples:
        while frames * _MOST_SLICES < window_frames:
            frames *= 2
        # The slices fill the window, but do not pass its end.
        count = max(1, -(-2 * window_frames // frames) - 1)
        frames = window_frames if count == 1 else window_frames // (count + 1) * 2
        keys = slice_keys(self._clips, frames, band_count, knee)
        identity = repr(keys)
        keys["window_ms"] = milliseconds(self._clips, frames // 2 * (count - 1) + frames)
        features = build(self._clips, keys)
        if identity not in self._rows:
            self._rows[identity] = slice_rows(features, [take.frames for take in self._clips.takes])
        assert isinstance(features.stretch, Windows)
        windows = [features.stretch.within(own) for own in self._rows[identity]]
        rows = np.concatenate([pooled(own, features.pools) for own in windows])
        levels = [own[:, :, features.shape_columns(Shape.RMS)].min(axis=1) for own in windows]
        takes = np.repeat(np.arange(len(windows)), [len(own) for own in windows])
        return Examples(keys, features, rows, takes, np.concatenate(levels))
