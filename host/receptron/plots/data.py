"""Reads data files for a picture, as a board would see them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from receptron_fw.layout import MISSING

from ..errors import UserError
from ..model import Model
from ..plan import Plan
from ..plan.scale import Floats
from ..playback.recording import Hold, Note, recording, wanted_inputs
from ..playback.results import results_of
from ..playback.takes import Take, load_for, table_takes, wave_takes
from ..readings import load_labelled
from ..readings.labels import USUAL_HEADERS, file_labels, find_label_column, label_in_name
from ..readings.table import open_table
from ..readings.waves import are_waves
from ..trace import Frames, Trace, concatenate
from .points import Points

_MOST_LABELS = 32


def read_points(
    plan: Plan,
    sources: Sequence[str | Path],
    label: str | None = None,
    hold_ms: Hold = 0,
    note: Note = lambda _: None,
) -> Points:
    """The inputs as a board would see them, derived ones included, and any labels."""
    if label and "-" in sources:
        raise UserError("labels cannot be read from standard input; save the data to a file")
    source, names = recording(plan, sources, hold_ms, note), list(plan.config.inputs)
    bare = replace(source.plan, signals={}, classifiers={}, networks={}, outputs=[])
    if are_waves(sources):
        return _wave_points(bare, wave_takes(bare, sources, label, lambda _: None, _classes(plan)))
    traces = source.traces(lambda: partial(Model(bare).run, columns=names), only_last=True)
    codes = concatenate([*traces], names)
    values = _values(plan, codes)
    if "-" in sources:
        return Points(values)
    return Points(values, _read_labels(plan, sources, label))


def _values(plan: Plan, codes: Trace) -> dict[str, Floats]:
    by_code = {n: np.append(plan.inputs[n].scale.value(np.arange(MISSING)), np.nan) for n in codes}
    return {name: by_code[name][own] for name, own in codes.items()}


def _classes(plan: Plan) -> list[str]:
    return [label for unit in plan.classifiers.values() for label in unit.classes]


def _wave_points(plan: Plan, takes: Sequence[Take]) -> Points:
    """A point for each window or event, where the config has any."""
    names, parts = list(plan.config.inputs), []
    stages = [i.stages[0] for i in plan.inputs.values() if i.has_windows]
    for take in takes:
        frames, rows = results_of(plan, stages, take.frames)
        trace = Model(plan).run(frames, names)
        parts.append({name: column[rows] for name, column in trace.items()})
    labels = np.repeat([take.label for take in takes], [len(part[names[0]]) for part in parts])
    return Points(_values(plan, concatenate(parts, names)), labels)


def read_recordings(
    plan: Plan, sources: Sequence[str | Path], label: str | None, note: Note
) -> dict[str, list[Frames]]:
    """By class, for spectra."""
    if are_waves(sources):
        takes = wave_takes(plan, sources, label, note, _classes(plan))
    else:
        takes = table_takes(plan, load_for(plan.config, sources, label, "unlabelled"), sources)
    found: dict[str, list[Frames]] = {}
    for take in sorted(takes, key=lambda take: take.label):
        found.setdefault(take.label, []).append(take.frames)
    return found


def _read_labels(
    plan: Plan, sources: Sequence[str | Path], label: str | None
) -> NDArray[np.str_] | None:
    """None if the files have none. `fit` names a classifier after its column of labels."""
    inputs = [replace(item, optional=True) for item in wanted_inputs(plan)]
    with open_table(sources[0], [item.column or item.name for item in inputs]) as table:
        names = [label] if label else [*plan.classifiers, *USUAL_HEADERS]
        label = next((n for n in names if find_label_column(table, n) is not None), label)
    if not (
        label or all(map(label_in_name, sources)) or {*file_labels(sources)} <= {*_classes(plan)}
    ):
        return None
    labels = load_labelled(sources, label, inputs).labels
    if len(np.unique(labels)) > _MOST_LABELS:
        problem = f"{sources[0]} has more than {_MOST_LABELS} labels"
        raise UserError(f"{problem}; name the column of classes with --label")
    return labels
