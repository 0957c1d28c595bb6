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
from ..quantise.inputs import MAX_INPUTS, kind_of
from ..readings import Labelled, Wanted, load_labelled
from ..readings.headers import parse_headers
from .arrays import Floats, Ints, Mask
from .export import Feature, features_for
from .playback import Playback
from .ranges import scale_for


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

    @cached_property
    def classes(self) -> list[str]:
        return list(np.unique(self.labels).tolist())


def from_columns(sources: Sequence[str | Path], label: str | None) -> Dataset:
    """Every column of readings becomes an input with no pin."""
    data = load_labelled(sources, label)
    usable, skipped = _usable_rows(data, {"a missing value": np.isnan(data.values)}, data.columns)
    values = data.values[usable]
    varies = np.ptp(values, axis=0) > 0
    kept = np.flatnonzero(varies)
    if len(kept) > MAX_INPUTS:
        raise UserError(
            f"there are {len(kept)} columns of readings, and a board takes {MAX_INPUTS} inputs; "
            "remove some, or list those to use in a config and pass it with --config"
        )
    if not len(kept):
        raise UserError("no column of readings ever changes, so there is nothing to learn from")
    headers = parse_headers([*data.columns, *data.ignored, label or "label"])
    every = features_for(headers, data.names, [scale_for(column) for column in values.T])
    features = [replace(every[j], unit=data.units[j]) for j in kept]
    values = values[:, kept]
    constant = {data.columns[j]: "never changes" for j in np.flatnonzero(~varies)}
    return Dataset(
        features,
        [data.columns[j] for j in kept],
        values,
        np.column_stack([f.scale.code(v) for f, v in zip(features, values.T, strict=True)]),
        data.labels[usable],
        data.ignored | constant,
        skipped,
        [],
        Playback({f.name: data.values[:, j] for f, j in zip(features, kept, strict=True)}),
        usable,
    )


def from_config(sources: Sequence[str | Path], label: str | None, config: Config) -> Dataset:
    """The config's inputs, with their scales, fault checks and measures."""
    kinds = {name: kind_of(entry) for name, entry in config.inputs.items()}
    wanted = [
        Wanted(name, entry.column, optional=kinds[name] not in ("analog", "fed"))
        for name, entry in config.inputs.items()
    ]
    Playback({}).plan(config)  # refuses a bad config before a long read
    data = load_labelled(sources, label, wanted)
    recorded = {name: text for name, text in zip(data.names, data.columns, strict=True) if text}
    playback = Playback(
        {name: data.values[:, data.names.index(name)] for name in recorded},
        (np.flatnonzero(np.diff(data.file_index)) + 1).tolist(),
    )
    plan = playback.plan(config)

    def origin(name: str) -> str | None:
        entry = config.inputs[name]
        if name not in recorded and entry.source and origin(entry.source):
            return f"{entry.measure} of {entry.source}"
        return recorded.get(name)

    origins = {name: text for name in config.inputs if (text := origin(name))}
    if not origins:
        raise UserError(f"the data have no column for any input of {config.file}")
    codes = np.column_stack(list(playback.trace(plan, list(origins)).values()))

    read = np.isin(list(origins), list(recorded))
    missing = np.isnan(data.values[:, [data.names.index(name) for name in origins]]) & read
    faults = {
        "a missing value": missing,
        "a value that is out of range or stuck": (codes >= MISSING) & read,
        "no full window yet": codes >= MISSING,
    }
    usable, skipped = _usable_rows(data, faults, list(origins))
    features = [Feature(name, plan.inputs[name].scale) for name in origins]
    codes = codes[usable]
    return Dataset(
        features,
        list(origins.values()),
        np.column_stack([f.scale.value(c) for f, c in zip(features, codes.T, strict=True)]),
        codes,
        data.labels[usable],
        data.ignored,
        skipped,
        _warnings(data, plan, [name for name in config.inputs if name not in origins]),
        playback,
        usable,
    )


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
    windowed = any(source.kind == "derived" for source in plan.inputs.values())
    if windowed and data.period_s and abs(data.period_s * plan.timing.rate_hz - 1) > 0.1:
        notes.append(
            f"the data have {1 / data.period_s:.4g} rows a second, but rate_hz is "
            f"{plan.timing.rate_hz:.4g}; derived inputs take a row as a frame, so make them agree"
        )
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
