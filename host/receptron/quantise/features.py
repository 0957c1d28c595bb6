"""`[features]` sections."""

import math
from dataclasses import replace

from receptron_fw.layout import MAX_FRAMES
from receptron_fw.spectra_layout import MAX_FEATURES, MAX_ROWS, MEAN, Shape

from ..config import schema
from ..errors import ConfigError
from ..plan import Input, Timing
from ..stages.spectra.analysis import delay_frames, slice_frames
from ..stages.spectra.features import FeatureSet, Limit
from ..stages.spectra.levels import level_of
from ..stages.spectra.pooling import POOLS, Events, Windows
from ..stages.spectra.transform import transform

_MOST_FIGURE = 0xFFFF


def feature_set(
    name: str, entry: schema.Features, sources: tuple[Input, ...], timing: Timing
) -> FeatureSet:
    key = f"features.{name}"
    for field in ("sources", "pools"):
        if len(set(getattr(entry, field))) < len(getattr(entry, field)):
            raise ConfigError(f"{key}.{field.replace('sources', 'from')}", "one is named twice")
    frames = slice_frames(f"{key}.slice_ms", entry.slice_ms, timing)
    step = frames // 2
    stretch = _stretch(key, entry, sources[0], frames, timing)
    edges = _edges(f"{key}.edges_hz", entry.edges_hz, frames, timing)
    delay = delay_frames(frames, step, timing)
    found = FeatureSet(name, key, sources, frames, step, delay, timing, edges, entry.pools, stretch)
    if (count := len(found.features)) > MAX_FEATURES:
        problem = f"it has {count} features, and the limit is {MAX_FEATURES}"
        raise ConfigError(key, f"{problem}; use fewer bands, pools or inputs")
    if len(entry.centres) != len(entry.spreads) or len(entry.centres) > count:
        problem = f"it needs as many spreads as centres, and at most one for each of its {count}"
        raise ConfigError(f"{key}.centres", f"{problem} features")
    centres, spreads = [], []
    for feature, centre, spread in zip(found.features, entry.centres, entry.spreads, strict=False):
        centres.append(round((centre - feature.zero) * feature.per_unit))
        spreads.append(max(1, round(spread * feature.per_unit)))
        if max(abs(centres[-1]), spreads[-1]) > 2 * _MOST_FIGURE:
            problem = f"the centre or the spread of {feature.name} is beyond all that it can be"
            raise ConfigError(f"{key}.centres", problem)
    return replace(found, limits=_limits(key, entry, found), centres=centres, spreads=spreads)


def _edges(key: str, edges_hz: list[float], frames: int, timing: Timing) -> list[int]:
    size, top_hz = transform(frames).size, timing.rate_hz / 2
    if max(edges_hz) > 1.001 * top_hz:
        raise ConfigError(key, f"they must lie between 0 and {top_hz:,.6g} Hz, half of rate_hz")
    edges = [
        min(max(1, math.ceil(hz * size / timing.rate_hz - 1e-6)), size // 2) for hz in edges_hz
    ]
    if edges != sorted(set(edges)):
        problem = f"they must rise by a bin or more, which is {timing.rate_hz / size:.4g} Hz"
        raise ConfigError(key, f"{problem}; remove some, or lengthen slice_ms")
    return edges


def _stretch(
    key: str, entry: schema.Features, source: Input, frames: int, timing: Timing
) -> Windows | Events:
    step_ms = timing.duration_ms(frames // 2)

    def checked(rows: int, key: str) -> int:
        if rows > MAX_ROWS:
            problem = f"it spans {rows} slices, and the limit is {MAX_ROWS}"
            raise ConfigError(key, f"{problem}; shorten it, or lengthen slice_ms")
        return rows

    if events := entry.events:
        for field in sorted(entry.model_fields_set & {"window_ms", "step_ms", "least_rms"}):
            raise ConfigError(f"{key}.{field}", "it does not apply to events; remove it")
        longest, pause, answer = (
            max(1, round(ms / step_ms))
            for ms in (events.longest_ms, events.pause_ms, events.answer_ms)
        )
        above = min(max(0, round(level_of(events.above, source))), 1 << 15)
        most = checked(longest + pause, f"{key}.events.longest_ms")
        return Events(most, above, pause, min(answer, MAX_FRAMES))
    beyond_ms = (entry.window_ms or entry.slice_ms) - timing.duration_ms(frames)
    rows = checked(1 + round(beyond_ms / step_ms), f"{key}.window_ms")
    if rows < 1:
        raise ConfigError(f"{key}.window_ms", "it must be at least slice_ms")
    step_rows = max(1, round(entry.step_ms / step_ms)) if entry.step_ms else (rows + 1) // 2
    if step_rows > rows:
        raise ConfigError(f"{key}.step_ms", f"it can be at most {rows * step_ms:.4g}")
    return Windows(rows, step_rows)


def _limits(key: str, entry: schema.Features, found: FeatureSet) -> list[Limit]:
    if entry.least_rms and len(entry.least_rms) != len(found.sources):
        raise ConfigError(f"{key}.least_rms", "it needs a number for each input in `from`")
    means = [n for n, pool in enumerate(entry.pools) if POOLS[pool].kind == MEAN]
    if not means:
        raise ConfigError(f"{key}.pools", 'it needs "mean", "start", "middle" or "end"')
    limits = []
    for first in (found.width * pool for pool in means):
        for number, source in enumerate(found.sources):
            shapes = first + (number + 1) * found.source_width - Shape.CELLS
            if entry.least_rms and entry.least_rms[number]:
                lowest = min(max(1, round(level_of(entry.least_rms[number], source))), _MOST_FIGURE)
                limits.append(Limit(shapes + Shape.RMS, lowest, _MOST_FIGURE))
            if entry.most_clipped < 1:
                limits.append(Limit(shapes + Shape.CLIPPED, 0, round(4096 * entry.most_clipped)))
    return limits
