"""The features of recordings, worked out as a board would, in rows to learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...config import schema
from ...plan import Ints
from ...quantise.features import feature_set
from ...stages.spectra.features import FeatureSet
from ...stages.spectra.transform import Slices, transform
from ...trace import Frames
from .clips import Clips

_BATCH_SAMPLES = 1 << 16


@dataclass(frozen=True)
class Examples:
    keys: dict[str, Any]
    """Of the `[features]` section."""
    features: FeatureSet
    rows: Ints
    takes: Ints
    """The number of the recording that each row is from."""
    quietest: Ints | None = None
    """For each window and source, the level of its quietest slice."""


def build(clips: Clips, keys: dict[str, Any]) -> FeatureSet:
    return feature_set("", schema.Features.model_validate(keys), clips.sources, clips.plan.timing)


def milliseconds(clips: Clips, frames: float) -> float:
    return float(f"{1000 * frames / clips.plan.timing.rate_hz:.6g}")


def slice_keys(clips: Clips, frames: int, band_count: int, knee: float) -> dict[str, Any]:
    """Bands are of one width below the knee, a share of the spectrum, and grow above it."""
    size = transform(frames).size
    bins, rising = size // 2, np.linspace(0, 1, band_count + 1)
    edges = [1]
    for wanted in np.rint(knee * bins * ((1 + 1 / knee) ** rising - 1)).astype(int).tolist()[1:]:
        edges.append(max(wanted, edges[-1] + 1))
    bin_hz = clips.plan.timing.rate_hz / size
    return {
        "from": [source.name for source in clips.sources],
        "slice_ms": milliseconds(clips, frames),
        "edges_hz": [float(f"{(edge - 0.5) * bin_hz:.5g}") for edge in edges if edge <= bins],
    }


def slice_rows(features: FeatureSet, recordings: Sequence[Frames]) -> list[Ints]:
    """For each recording, a row of figures for each slice. Short ones are worked on together."""
    size, step = features.slice_frames, features.step_frames
    views = [
        sliding_window_view(frames, size, axis=0)[::step]
        for frames in recordings
        if len(frames) >= size
    ]
    parts = [np.zeros((0, features.width), np.int64)]
    for batch in _batches(views, max(1, _BATCH_SAMPLES // size)):
        slices = [Slices(batch[:, source]) for source in range(batch.shape[1])]
        parts.append(features.rows(slices))
    counts = [len(range(size, len(frames) + 1, step)) for frames in recordings]
    return np.split(np.concatenate(parts), np.cumsum(counts)[:-1])


def _batches(views: Sequence[Frames], size: int) -> Iterator[Frames]:
    waiting: list[Frames] = []
    for view in views:
        for at in range(0, len(view), size):
            waiting.append(view[at : at + size])
            if sum(map(len, waiting)) >= size:
                yield np.concatenate(waiting)
                waiting = []
    if waiting:
        yield np.concatenate(waiting)
