"""Reads data files for a picture, as a board would see them."""

import gc
from collections.abc import Iterator, Sequence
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
from ..playback.recording import Note, recording
from ..playback.results import results_of
from ..playback.takes import Take, load_for, table_takes, wave_takes
from ..readings.clock import label_in_name
from ..readings.labels import USUAL_HEADERS, clean_label, find_label_column
from ..readings.table import open_table
from ..readings.waves import are_waves
from ..trace import Frames, Trace, concatenate
from .points import Points

_MOST_LABELS = 32


def read_points(
    plan: Plan,
    sources: Sequence[str | Path],
    label: str | None = None,
    hold_ms: float = 0,
    note: Note = lambda _: None,
) -> Points:
    """The inputs as a board would see them, derived ones included, and any labels."""
    if label and "-" in sources:
        raise UserError("labels cannot be read from standard input; save the data to a file")
    source, names = recording(plan, sources, hold_ms, note), list(plan.config.inputs)
    bare = replace(source.plan, signals={}, classifiers={}, networks={}, outputs=[])
    if are_waves(sources):
        return _wave_points(bare, wave_takes(bare, sources, label, lambda _: None, _classes(plan)))
    last = slice(source.hold_frames - 1, None, source.hold_frames)
    traces = source.traces(lambda: partial(Model(bare).run, columns=names))
    codes = concatenate([{n: trace[n][last].copy() for n in names} for trace in traces], names)
    values = _values(plan, codes)
    if "-" in sources:
        return Points(values)
    # The reader makes a list a row, and looking for cycles among them would double the wait.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return Points(values, _read_labels(plan, sources, label))
    finally:
        if collecting:
            gc.enable()


def _values(plan: Plan, codes: Trace) -> dict[str, Floats]:
    by_code = {n: np.append(plan.inputs[n].scale.value(np.arange(MISSING)), np.nan) for n in codes}
    return {name: by_code[name][own] for name, own in codes.items()}


def _classes(plan: Plan) -> list[str]:
    return [label for unit in plan.classifiers.values() for label in unit.classes]


def _wave_points(plan: Plan, takes: Sequence[Take]) -> Points:
    """A point for each window or event, where the config has any."""
    names, parts = list(plan.config.inputs), []
    stages = [i.stages[0] for i in plan.inputs.values() if i.kind == "derived"]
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
    numbers: dict[str, int] = {}
    parts: list[NDArray[np.uint8]] = []
    for source in sources:
        count = len(parts)
        for cells in _label_cells(plan, source, label):
            for text in set(cells) - numbers.keys():
                numbers[text] = len(numbers)
            if len(numbers) > _MOST_LABELS:
                raise UserError(
                    f"{source} has more than {_MOST_LABELS} labels; "
                    "name the column of classes with --label"
                )
            parts.append(np.fromiter(map(numbers.__getitem__, cells), np.uint8, len(cells)))
        if len(parts) == count:
            return None
    return np.array([clean_label(text) for text in numbers])[np.concatenate(parts)]


def _label_cells(plan: Plan, source: str | Path, label: str | None) -> Iterator[Sequence[str]]:
    """Nothing, if the file has no labels. `fit` names a classifier after its column of labels."""
    hints = [input_.column or name for name, input_ in plan.config.inputs.items()]
    with open_table(source, [label or USUAL_HEADERS[0], *hints]) as table:
        columns = []
        for name in [label] if label else [*plan.classifiers, None]:
            try:
                columns.append(find_label_column(table, name))
            except UserError:
                if label:
                    raise
        if not columns:
            return
        at = next((column for column in columns if column is not None), None)
        for lines in table.batches([] if at is None else [at]):
            named = [label_in_name(table.source) or ""] * len(lines.texts)
            yield named if at is None else table.cells(lines)[at]
