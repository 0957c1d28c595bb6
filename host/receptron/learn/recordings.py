"""From recordings to a config, with an estimate of how well a board will do with it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..arguments import checks_types
from ..config import Config
from ..config.expression import KEYWORDS
from ..config.schema import MAX_CLASSES
from ..errors import ConfigError, UserError
from ..quantise import MAX_BOXES
from ..readings.headers import identifiers, parse_header
from .arrays import Ints, one_thread
from .dataset import Dataset, describe_skipped, from_columns, from_config
from .learner import BoxLearner, Learner, require_runnable
from .result import Fit
from .selection import BLOCK_COUNT, DEFAULT_BOXES, Progress, blocks, select
from .spiking.learner import NetworkLearner

_FEW_CODES = 8
_GOOD_ACCURACY = 0.95
_POOR_RECALL = 0.7
_LEAST_WAVE_ROWS = 100
_MOST_ROWS_PER_CROSSING = 100


@checks_types
@one_thread
def fit_recordings(
    sources: Sequence[str | Path],
    label: str | None = None,
    *,
    config: Config | None = None,
    name: str | None = None,
    max_boxes: int = DEFAULT_BOXES,
    rules: bool = False,
    spiking: bool = False,
    columns: Sequence[str] = (),
    progress: Progress = lambda done, total: None,
) -> Fit:
    """Fit a classifier or a network, as a new config or as part of `config`. It writes no file."""
    check_options(config, columns, max_boxes, rules)
    if spiking and (rules or max_boxes != DEFAULT_BOXES):
        raise UserError("a spiking network has no boxes or rules; remove --boxes and --rules")
    name = name or name_for(label or "label")
    data = (
        from_config(sources, label, config)
        if config
        else from_columns(sources, label, columns=columns)
    )
    _check_classes(data)
    check_name(name, [*config.inputs] if config else [f.name for f in data.features], config)
    learner: Learner
    if spiking:
        learner = NetworkLearner(data, name, config)
    else:
        learner = BoxLearner(data, name, config, max_boxes, rules)

    labels = np.searchsorted(data.classes, data.labels[learner.chosen])
    block, method = blocks(labels, data.files[learner.chosen])
    notes = [*data.notes]
    while True:
        selection = select(learner.trainers, learner.rows, labels, block, progress)
        try:
            require_runnable(result := learner.config_with(selection.model))
            break
        except ConfigError as error:
            if error.key not in ("", "rate_hz") or not learner.shrink():  # memory, or time
                raise
            notes[len(data.notes) :] = ["it was made smaller, to suit the board's time and memory"]
    confusion = np.zeros((len(data.classes), len(data.classes) + 1), np.int64)
    for trial in selection.trials:
        np.add.at(confusion, (labels[trial.held_out], learner.answers(trial)), 1)
    if name in result.classifiers and (own := result.classifiers[name].hysteresis):
        notes.append(
            f"the rules have less hysteresis on {', '.join(own)}, or one could not turn off"
        )
    unused = learner.unused(selection.model)
    spare = len(data.labels) - len(labels)
    return Fit(
        text=result.text,
        name=name,
        summary=learner.summary(selection),
        classes=data.classes,
        used={f.name: data.columns[j] for j, f in enumerate(data.features) if j not in unused},
        ignored=data.ignored | {data.columns[j]: why for j, why in unused.items()},
        skipped=data.skipped | ({"enough like them already chosen": spare} if spare else {}),
        notes=notes + _warnings(data, confusion),
        confusion=confusion,
        method=method,
    )


def check_options(
    config: Config | None, columns: Sequence[str], max_boxes: int, rules: bool
) -> None:
    if config and columns:
        raise UserError("with --config its inputs choose the columns; remove --columns")
    if not int(rules) <= max_boxes <= MAX_BOXES:
        raise UserError(f"the number of boxes is from {int(rules)} to {MAX_BOXES}, not {max_boxes}")


def name_for(label: str) -> str:
    if label.isidentifier() and label.lower() not in KEYWORDS:
        return label
    return identifiers([parse_header(label)])[0]


def check_name(name: str, inputs: Sequence[str], config: Config | None) -> None:
    if not name.isidentifier():
        raise UserError(f"{name!r} cannot name a classifier; use letters, digits and _")
    if name in inputs:
        raise UserError(f"an input is called '{name}' too; name the classifier with --name")
    old = config.classifiers.get(name) if config else None
    if config and old and (old.teach or old.taught or old.buttons or old.inputs):
        problem = "it is taught on the board, which a fit would undo; choose another with --name"
        raise ConfigError(f"classifiers.{name}", problem, config.file)


def check_class_count(classes: Sequence[str], noun: str, remark: str = "") -> None:
    if len(classes) == 1:
        raise UserError(
            f"every {noun} has the label {classes[0]!r}{remark}; record at least one other class, "
            "or add --normal to learn this one alone"
        )
    if len(classes) > MAX_CLASSES:
        advice = "check that --label names the right column"
        raise UserError(
            f"there are {len(classes):,} classes ({', '.join(map(repr, classes[:4]))}, ...), and "
            f"a board takes {MAX_CLASSES}; merge some, or "
            + (advice if noun == "row" else "name the files CLASS.ID.wav")
        )


def _check_classes(data: Dataset) -> None:
    classes, counts = data.classes, np.unique(data.labels, return_counts=True)[1]
    skipped = f" (rows skipped: {describe_skipped(data.skipped)})" if data.skipped else ""
    check_class_count(classes, "row", skipped)
    if np.count_nonzero(counts >= 2) < 2:
        raise UserError(
            f"too few rows: {counts.sum()} in {len(classes)} classes{skipped}; "
            f"record at least 2 of each class, and preferably 30"
        )


def _warnings(data: Dataset, confusion: Ints) -> list[str]:
    notes = [
        f"class {name!r} has only {count} row(s), too few to learn or to test; record more"
        for name, count in zip(data.classes, confusion.sum(axis=1), strict=True)
        if count < BLOCK_COUNT
    ]
    counts = confusion.sum(axis=1)
    recalls = zip(data.classes, confusion.diagonal() / np.maximum(counts, 1), counts, strict=True)
    poor = [
        f"{name!r} ({recall:.1%} of {n:,} rows)"
        for name, recall, n in recalls
        if recall < _POOR_RECALL and n
    ]
    if poor:
        notes.append(
            f"recall is poor for {', '.join(poor)}; record more, or a sensor that shows it"
        )
    for j, feature in enumerate(data.features):
        low, high = np.percentile(data.codes[:, j], [5, 95])
        usual = (data.codes[:, j] >= low) & (data.codes[:, j] <= high)
        read = data.playback.values.get(feature.name)
        if read is None or high - low >= _FEW_CODES:
            continue
        if len(np.unique(read[data.usable][usual])) > 4 * _FEW_CODES:
            notes.append(
                f"most values of '{feature.name}' fall on {high - low + 1:.0f} of the 4,096 codes, "
                "which hides their detail; remove stray values, or narrow the range"
            )
    if confusion.trace() < _GOOD_ACCURACY * confusion.sum() and _looks_like_samples(data):
        notes.append(
            "these rows look like the samples of a waveform, and one sample says little; add "
            "--window-ms 100 to learn from their spectra, or --events for knocks, words or gestures"
        )
    if confusion.trace() <= confusion.sum(axis=1).max():
        notes.append(
            "on held-out rows it does no better than always naming the commonest class; "
            "record more, or other sensors"
        )
    return notes


def _looks_like_samples(data: Dataset) -> bool:
    """Whether long runs have one label, and within them the readings swing to and fro."""
    runs = np.split(data.values, np.flatnonzero(data.labels[1:] != data.labels[:-1]) + 1)
    if data.has_windows or np.median([len(run) for run in runs]) < _LEAST_WAVE_ROWS:
        return False
    swings = np.concatenate([run - run.mean(axis=0) for run in runs])
    crossings = np.count_nonzero(np.diff(swings > 0, axis=0), axis=0)
    is_swinging = swings.var(axis=0) > data.values.var(axis=0) * 0.75
    return bool(np.mean(is_swinging & (crossings * _MOST_ROWS_PER_CROSSING > len(swings))) > 0.5)
