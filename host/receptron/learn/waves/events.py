"""Chooses how a board is to find events, from recordings that hold one each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from receptron_fw.spectra_layout import (
    LEVEL_ZERO,
    MAX_ROWS,
    MAX_SLICE_FRAMES,
    MIN_SLICE_FRAMES,
    OCTAVE,
)

from ...errors import UserError
from ...plan import Ints
from ...playback.results import in_quiet
from ...stages.spectra.features import FeatureSet
from ...stages.spectra.levels import LEVELS_PER_DB, level_of
from ...stages.spectra.pooling import Events, Listener
from .clips import Clips
from .examples import Examples, build, milliseconds, slice_keys, slice_rows
from .windows import MEL_KNEE

_POOLS = ["start", "middle", "end", "deviation", "change"]
_SLICE_MS = 32
_MOST_SLICES = 110  # in a recording; the longest event and its pause come to twice that
_SHIFTS = 3  # a live event falls anywhere among the slices, so each is learned at several places
_ADC_NOISE_LEVEL = LEVEL_ZERO + 2 * OCTAVE  # 2 codes RMS
_CLEAR_DB = 6  # that the threshold keeps from the background, and from the weakest events
_WEAKER_DB = 15
_PAUSES_ROWS = (3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_SPARE = 1.5  # for pauses and events that are longer than any in the recordings


class EventFeatures:
    def __init__(self, clips: Clips) -> None:
        self._clips, timing = clips, clips.plan.timing
        longest = np.quantile([len(take.frames) for take in clips.takes], 0.99)
        frames = 2 ** round(math.log2(_SLICE_MS * timing.rate_hz / 1000))
        self._frames = min(max(frames, MIN_SLICE_FRAMES), MAX_SLICE_FRAMES)
        while True:
            features = build(clips, slice_keys(clips, self._frames, 1, 1))
            self._events = self._rule(features)
            if self._events.most_rows <= 2 * _MOST_SLICES:
                break
            if self._frames >= MAX_SLICE_FRAMES:
                raise UserError(
                    f"recordings of {longest / timing.rate_hz:.3g} s are too long for --events; "
                    "cut them to one event each, or use --window-ms"
                )
            self._frames *= 2

    def _rule(self, features: FeatureSet) -> Events:
        takes = [take.frames for take in self._clips.takes]
        bare = [features.loudness(rows) for rows in slice_rows(features, takes) if len(rows)]
        padded = slice_rows(features, [in_quiet(frames, features) for frames in takes])
        levels = [features.loudness(rows) for rows in padded]
        weakest = np.quantile([own.max() for own in levels], 0.01)
        # Recordings may be cut close to their events, and then show no background.
        background = np.quantile([float(np.quantile(own, 0.1)) for own in bare] or [math.inf], 0.9)
        above = background + _CLEAR_DB * LEVELS_PER_DB
        if not above <= weakest - _CLEAR_DB * LEVELS_PER_DB:
            above = weakest - _WEAKER_DB * LEVELS_PER_DB
        above = max(above, min(_ADC_NOISE_LEVEL, weakest - _CLEAR_DB * LEVELS_PER_DB))

        def lengths(pause_rows: int) -> list[list[int]]:
            rule = Events(1 << 30, round(above), pause_rows, 1)
            return [[len(rows) for rows in _heard(rule, own[:, None], own)] for own in levels]

        is_whole = (np.mean([len(own) <= 1 for own in lengths(n)]) >= 0.99 for n in _PAUSES_ROWS)
        pause = next(
            (n for n, whole in zip(_PAUSES_ROWS, is_whole, strict=True) if whole), _PAUSES_ROWS[-1]
        )
        pause = round(pause * _SPARE) if pause > _PAUSES_ROWS[0] else pause
        longest = max((max(own, default=0) for own in lengths(pause)), default=0)
        return Events(round(_SPARE * longest) + 2 + pause, round(above), pause, 1)

    def usual(self, share: float = 1) -> Examples:
        """With this share of the usual number of bands."""
        count = round(share * {1: 20, 2: 16, 3: 12, 4: 10}.get(len(self._clips.sources), 6))
        return self._examples(count, MEL_KNEE)

    def others(self) -> Iterator[Examples]:
        """For classes that differ in narrow lines."""
        if len(self._clips.sources) == 1:
            yield self._examples(40, MEL_KNEE)

    def _examples(self, band_count: int, knee: float) -> Examples:
        clips, rule, step = self._clips, self._events, self._frames // 2
        keys: dict[str, Any] = slice_keys(clips, self._frames, band_count, knee)
        above = 2 ** ((rule.above - level_of(1, clips.sources[0])) / (2 * OCTAVE))
        longest_rows = min(rule.most_rows, MAX_ROWS) - rule.pause_rows
        keys["events"] = {
            "above": float(f"{above:.3g}"),
            "pause_ms": milliseconds(clips, step * rule.pause_rows),
            "longest_ms": milliseconds(clips, step * longest_rows),
        }
        keys["pools"] = _POOLS
        features = build(clips, keys)
        assert isinstance(features.stretch, Events)
        # The pause after each recording is silent, so one row can stand for all its slices.
        short = replace(features, stretch=replace(features.stretch, pause_rows=0))
        shifts = [step * n // _SHIFTS for n in range(_SHIFTS)]
        recordings = [in_quiet(take.frames, short, n) for take in clips.takes for n in shifts]
        found, takes = [], []
        for number, rows in enumerate(slice_rows(features, recordings)):
            if events := _heard(features.stretch, rows, features.loudness(rows)):
                loudest = max(events, key=lambda own: features.loudness(own).max())
                found.append(features.of_event(loudest))
                takes.append(number // _SHIFTS)
        if not found:
            raise UserError("no event was found: the recordings are silent")
        return Examples(keys, features, np.array(found), np.array(takes))


def _heard(rule: Events, rows: Ints, levels: Ints) -> Sequence[Ints]:
    """The events of a recording whose last slice is quiet."""
    at = np.minimum(np.arange(len(rows) + rule.pause_rows), len(rows) - 1)
    return [own for _, own in Listener(rule)(rows[at], levels[at]) if own is not None]
