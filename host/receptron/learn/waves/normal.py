"""Learns a healthy waveform's features, and how far from them it may stray."""

import math
from dataclasses import replace

import numpy as np

from receptron_fw.spectra_layout import LEVEL_ZERO, OCTAVE, Shape

from ...config import Config
from ...errors import UserError
from ...stages.measures.distance import MOST_ROW_WEIGHT
from ...stages.spectra.features import FeatureSet
from ...stages.spectra.levels import LEVELS_PER_DB
from ...stages.spectra.wording import summary
from .. import normal
from ..arrays import Floats, Ints, Mask
from ..folds import folds
from .clips import Clips
from .discriminants import whitener
from .examples import Examples
from .export import SHARES, config_with, first_that_runs, guard_keys, input_name, standard_keys
from .models import Standard
from .windows import WindowFeatures, window_choices

_SHRINKAGE = 0.1
_LEAST_SPREAD = 16  # a fifth of a decibel, or one code
_ENOUGH_WINDOWS = 200
_LONGEST_FRAMES = 4096
_FAINT_DB = 20
_MOST_FAINT_SHARE = 0.25
_MOST_THRESHOLD_MEDIANS = 3
_MOST_CLIPPED = 0.025 * 4096
_RANGE_THRESHOLDS = 8


def _weights(standard: Standard, rows: Ints, usable: Mask) -> Floats:
    weights = np.zeros((np.count_nonzero(usable), len(usable)))
    weights[:, usable] = whitener(standard(rows)[:, usable], _SHRINKAGE, 1.0)
    return np.asarray(weights / max(1, np.abs(weights).sum(axis=1).max() / (MOST_ROW_WEIGHT - 1)))


def _flat_level(features: FeatureSet) -> float:
    """A sixth of a code RMS, or a little above what a constant reads if that is more."""
    return LEVEL_ZERO - OCTAVE * min(5, math.log2(features.slice_frames) - 1)


def _drop_outs(examples: Examples) -> Mask:
    """For each source, the windows that have a silence in them, and those next to such a one."""
    levels, takes = examples.quietest, examples.takes[:, None]
    assert levels is not None
    is_faint = levels < np.median(levels, axis=0) - _FAINT_DB * LEVELS_PER_DB
    is_faint &= is_faint.mean(axis=0) < _MOST_FAINT_SHARE  # or that is how the machine runs
    found, is_joined = is_faint | (levels < _flat_level(examples.features)), takes[1:] == takes[:-1]
    for _ in range(2):  # slices overlap by half, so two more can hold a silence's edge
        found[1:] |= found[:-1] & is_joined
        found[:-1] |= found[1:] & is_joined
    return np.asarray(found)


def _of_working_sensors(examples: Examples, notes: list[str]) -> Examples:
    features, rows = examples.features, examples.rows
    faults = {
        "falls silent, as a dead sensor does": _drop_outs(examples),
        "clips": rows[:, features.shape_columns(Shape.CLIPPED)] > _MOST_CLIPPED,
    }
    kept = np.ones(len(rows), bool)
    for what, flags in faults.items():
        for source, own in zip(features.sources, flags.T, strict=True):
            if own.mean() > 0.5:
                problem = f"{source.name} {what}, in {own.mean():.0%} of the windows"
                raise UserError(
                    f"{problem}, and that is never normal; check its wires and its gain"
                )
            if own.any():
                notes.append(
                    f"{own.sum():,} window(s) were left out, in which {source.name} {what}"
                )
            kept &= ~own
    return replace(examples, rows=rows[kept], takes=examples.takes[kept])


def fit_normal(
    clips: Clips, name: str, window_ms: float | None, notes: list[str]
) -> normal.NormalFit:
    labels = normal.healthy(sorted({take.label for take in clips.takes}), notes.append)
    takes = [replace(take, label="normal") for take in clips.takes if take.label in labels]
    clips = replace(clips, takes=takes)
    # A longer window is steadier, so a smaller change stands out. It needs more recordings.
    lengths, total = window_choices(clips, window_ms), sum(len(take.frames) for take in takes)
    fitting = [n for n in lengths if n <= min(_LONGEST_FRAMES, 2 * total / _ENOUGH_WINDOWS)]
    windows, frames = WindowFeatures(clips), max(fitting, default=lengths[0])
    tries = (_fit(clips, name, labels, windows.usual(frames, share), [*notes]) for share in SHARES)
    smaller: list[str] = []
    found = first_that_runs(tries, smaller)[1]
    return replace(found, notes=found.notes + smaller)


def _fit(
    clips: Clips, name: str, labels: list[str], examples: Examples, notes: list[str]
) -> tuple[Config, normal.NormalFit]:
    examples = _of_working_sensors(examples, notes)
    rows = examples.rows
    if len(rows) < normal.LEAST_COUNT:
        raise UserError(
            f"the recordings make only {len(rows)} windows; record enough for "
            f"{normal.LEAST_COUNT} or preferably {_ENOUGH_WINDOWS}, or shorten --window-ms"
        )
    usable = np.ones(rows.shape[1], bool)
    usable[examples.features.shape_columns(Shape.CLIPPED)] = False

    def distances(held_out: Mask) -> Floats:
        standard = Standard.of(rows[~held_out], _LEAST_SPREAD)
        sums = standard(rows[held_out]) @ _weights(standard, rows[~held_out], usable).T
        return np.asarray(np.sqrt((sums**2).mean(axis=1)))

    blocks, method = folds(np.zeros(len(rows), int), examples.takes, normal.BLOCK_COUNT)
    scores = normal.held_out_scores(blocks, distances)
    threshold = normal.threshold(scores, least=1)
    if threshold.value > _MOST_THRESHOLD_MEDIANS * max(1.0, float(np.median(scores))):
        worst = examples.takes[np.argsort(blocks, kind="stable")[scores.argmax()]]
        notes.append(
            f"some windows, most of all in {clips.takes[worst].source}, are far from the rest, so "
            "only a large change will be unusual; cut them out if they are not normal"
        )
    limit, standard = float(f"{threshold.value:.3g}"), Standard.of(rows, _LEAST_SPREAD)
    triangle = [
        np.trim_zeros(row, "b").tolist() for row in _weights(standard, rows, usable).round(3)
    ]
    distance = input_name(name, "distance")
    entry = {"measure": "distance", "range": (0, _RANGE_THRESHOLDS * limit), "rows": triangle}
    keys = examples.keys | guard_keys(examples, _flat_level(examples.features))
    keys |= standard_keys(examples, standard)
    classifier = normal.classifier_text(name, labels, [{distance: [-np.inf, limit]}])
    config = config_with(clips, name, keys, {distance: entry}, classifier)
    return config, normal.NormalFit(
        config.text,
        name,
        f"Features: {summary(examples.features)}\n"
        f"Classifier '{name}': normal while `{distance}` is at most {limit:g}, and unusual above",
        f"Windows: {len(rows):,} from {len(clips.takes):,} recording(s)",
        f"of windows, holding out {method}",
        threshold.false_alarms,
        notes,
    )
