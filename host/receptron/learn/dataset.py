"""Turns recordings into the codes that a board's classifier would see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from receptron_fw.layout import MISSING

from ..config import Config
from ..errors import UserError
from ..frames import Framer
from ..plan import Plan
from ..plan.stage import Stage
from ..playback.takes import as_table, load_for, other_rate, wave_takes
from ..playback.waves import wave_inputs
from ..quantise.inputs import MAX_INPUTS
from ..readings import Labelled, load_labelled
from ..readings.headers import parse_headers
from ..readings.waves import are_waves
from .arrays import Floats, Ints, Mask
from .export import Feature, features_for
from .playback import Playback
from .ranges import scale_for
from .strays import strays

_LEAST_WINDOWS = 9  # of each class, or else every row is used


@dataclass(frozen=True)
class Dataset:
    """The rows that can be learned from, in their recorded order."""

    features: list[Feature]
    columns: list[str]  # where each feature came from, in the user's words
    values: Floats
    codes: Ints
    labels: NDArray[np.str_]
    ignored: dict[str, str]  # column -> why
    skipped: dict[str, int]  # why -> rows
    notes: list[str]
    playback: Playback  # with the skipped rows too
    usable: Mask  # which rows of the playback these are
    files: Ints  # the number of each row's file
    has_windows: bool = False

    @cached_property
    def classes(self) -> list[str]:
        return list(np.unique(self.labels).tolist())


def varying_columns(
    data: Labelled, usable: Mask | slice = slice(None), spans: float = 0.5
) -> tuple[Labelled, list[Feature]]:
    """The columns that change within the usable rows, and an input with no pin for each."""
    seen = [column[~np.isnan(column)] for column in data.values[usable].T]
    seen = [column if len(column) else np.zeros(1) for column in seen]
    kept = [j for j, column in enumerate(seen) if np.ptp(column)]
    if len(kept) > MAX_INPUTS:
        raise UserError(
            f"there are {len(kept)} columns of readings, and a board takes {MAX_INPUTS} inputs; "
            "choose with --columns, or add --channels if each row is a window of samples"
        )
    if not kept:
        raise UserError("no column of readings ever changes, so there is nothing to learn from")
    headers = parse_headers([*data.columns, *data.ignored, data.label_header])
    every = features_for(headers, data.names, [scale_for(column, spans) for column in seen])
    features = [replace(every[j], unit=data.units[j]) for j in kept]
    constant = {text: "never changes" for j, text in enumerate(data.columns) if j not in kept}
    narrowed = replace(
        data,
        columns=tuple(data.columns[j] for j in kept),
        names=tuple(feature.name for feature in features),
        units=tuple(feature.unit for feature in features),
        values=data.values[:, kept],
        ignored=data.ignored | constant,
    )
    return narrowed, features


def from_columns(
    sources: Sequence[str | Path],
    label: str | None,
    unlabelled: str = "",
    spans: float = 0.5,
    columns: Sequence[str] = (),
) -> Dataset:
    """Every column of readings becomes an input, whose range has `spans` to spare at each end."""
    if are_waves(sources):
        raise UserError("WAV files are waveforms, which `receptron.learn.fit` takes")
    data = load_labelled(sources, label, None, unlabelled, columns)
    is_stray = strays(data.values, data.labels)
    faults = {"a missing value": np.isnan(data.values), "a stray value": is_stray}
    usable, skipped = _usable_rows(data, faults, data.columns)
    notes = _stray_notes(data.values, is_stray, data.columns)
    data, features = varying_columns(data, usable, spans)
    values = data.values[usable]
    return Dataset(
        features,
        list(data.columns),
        values,
        np.column_stack([f.scale.code(v) for f, v in zip(features, values.T, strict=True)]),
        data.labels[usable],
        data.ignored,
        skipped,
        notes,
        Playback(dict(zip(data.names, data.values.T, strict=True))),
        usable,
        data.file_index[usable],
    )


def from_config(
    sources: Sequence[str | Path], label: str | None, config: Config, unlabelled: str = ""
) -> Dataset:
    """The config's inputs, with their scales, fault checks and measures."""
    plan, notes = Playback({}).plan(config), list[str]()  # a bad config is refused before the read
    if are_waves(sources):
        takes = wave_takes(plan, sources, label, notes.append)
        data = as_table(plan, takes, [input_.name for input_ in wave_inputs(plan)])
    else:
        data = load_for(config, sources, label, unlabelled)
    recorded = {name: text for name, text in zip(data.names, data.columns, strict=True) if text}
    playback = Playback(
        {name: data.values[:, data.names.index(name)] for name in recorded},
        (np.flatnonzero(np.diff(data.file_index)) + 1).tolist(),
    )
    plan = playback.plan(config)

    def origin(name: str) -> str | None:
        entry, sources = config.inputs[name], config.sources_of(name)
        if name not in recorded and sources and all(map(origin, sources)):
            return entry.formula or f"{entry.measure} of {entry.source}"
        return recorded.get(name)

    origins = {name: text for name in config.inputs if (text := origin(name))}
    absent = [name for name in config.inputs if name not in origins]
    # A raw sample changes from frame to frame, and the answer would flicker with it.
    raw = {
        source
        for name in origins
        if config.inputs[name].measure
        for source in config.sources_of(name)
    }
    raw = {name for name in raw & origins.keys() if not config.sources_of(name)}
    ignored = data.ignored | {origins.pop(name): "others derive from it" for name in sorted(raw)}
    if not origins:
        raise UserError(f"the data have no column for any input of {config.file}")
    codes = np.column_stack(list(playback.trace(plan, list(origins)).values()))

    read = np.isin(list(origins), list(recorded))
    values = data.values[:, [data.names.index(name) for name in origins]]
    is_stray = strays(np.where(codes < MISSING, values, np.nan), data.labels)
    notes += _stray_notes(values, is_stray, list(origins))
    faults = {
        "a missing value": np.isnan(values) & read,
        "a value that is out of range or stuck": (codes >= MISSING) & read,
        "a stray value": is_stray,
        "no full window yet": codes >= MISSING,
    }
    usable, skipped = _usable_rows(data, faults, list(origins))
    derived = [j for j, name in enumerate(origins) if config.inputs[name].measure]
    if derived:
        stages = [plan.inputs[name].stages[0] for name in origins if plan.inputs[name].has_windows]
        usable = _one_row_a_window(data, codes[:, derived], stages, usable)
    inputs = (plan.inputs[name] for name in origins)
    features = [Feature(i.name, i.scale, hysteresis=i.hysteresis, valid=i.valid) for i in inputs]
    codes = codes[usable]
    return Dataset(
        features,
        list(origins.values()),
        np.column_stack([f.scale.value(c) for f, c in zip(features, codes.T, strict=True)]),
        codes,
        data.labels[usable],
        ignored,
        skipped,
        notes + _warnings(data, plan, absent),
        playback,
        usable,
        data.file_index[usable],
        bool(derived),
    )


def _one_row_a_window(data: Labelled, codes: Ints, stages: Sequence[Stage], usable: Mask) -> Mask:
    """The first row of each new result, unless its window reaches back to another label.

    `stages` are those that are worked out here. A recorded measure's windows show as its changes.
    """
    rows = np.arange(len(codes))
    changes = np.append(True, np.diff(codes, axis=0).any(axis=1) | (np.diff(data.file_index) != 0))
    relabelled = np.append(
        True, (data.labels[1:] != data.labels[:-1]) | (np.diff(data.file_index) != 0)
    )
    since_change, since_label = (
        rows - np.maximum.accumulate(rows * starts) for starts in (changes | relabelled, relabelled)
    )
    if not stages:
        return usable & (since_change == 0) if _has_enough(data, since_change == 0) else usable
    is_new = since_change % min(stage.step_frames for stage in stages) == 0
    kept = usable & is_new & (since_label >= max(stage.settling_frames for stage in stages) - 1)
    if not kept.any():
        raise UserError(
            "no label lasts for a whole window; record for longer, or shorten window_ms"
        )
    return np.asarray(kept)


def _stray_notes(values: Floats, is_stray: Mask, names: Sequence[str]) -> list[str]:
    return [
        f"{flags.sum():,} value(s) of {name!r}, such as {own[flags][0]:g}, lie far from all the "
        "others, so their rows were left out"
        for name, own, flags in zip(names, values.T, is_stray.T, strict=True)
        if flags.any()
    ]


def _has_enough(data: Labelled, rows: Mask) -> bool:
    return bool(np.unique(data.labels[rows], return_counts=True)[1].min() >= _LEAST_WINDOWS)


def _warnings(data: Labelled, plan: Plan, absent: list[str]) -> list[str]:
    notes = [f"input '{name}' is not in the data, so it is not used" for name in absent]
    framer = Framer(plan)
    for name, values in zip(data.names, data.values.T, strict=True):
        framer.codes(plan.inputs[name], values)
        if outside := framer.saturated[name]:
            low, high = plan.inputs[name].scale.limits
            notes.append(
                f"{outside:,} value(s) of '{name}' lie outside its range, [{low:g}, {high:g}], "
                "and were taken as its ends; check the range and the data's unit"
            )
    if any(source.has_windows for source in plan.inputs.values()):
        notes += filter(None, [other_rate(plan, data, 0.1)])
    return notes


def _usable_rows(
    data: Labelled, faults: dict[str, Mask], names: Sequence[str]
) -> tuple[Mask, dict[str, int]]:
    """The rows with a label and no fault, and a count of the others by their first fault."""
    usable = data.labels != ""
    skipped = {"no label": int(np.count_nonzero(~usable))}
    for reason, cells in faults.items():
        hit = cells & usable[:, None]
        culprits = ", ".join(repr(names[j]) for j in np.flatnonzero(hit.any(axis=0)).tolist())
        skipped[f"{reason} in {culprits}"] = int(np.count_nonzero(hit.any(axis=1)))
        usable &= ~hit.any(axis=1)
    skipped = {reason: count for reason, count in skipped.items() if count}
    if not usable.any():
        raise UserError(f"no row can be learned from: {describe_skipped(skipped)}")
    return usable, skipped


def describe_skipped(skipped: dict[str, int]) -> str:
    return "; ".join(f"{count:,} with {reason}" for reason, count in skipped.items())
