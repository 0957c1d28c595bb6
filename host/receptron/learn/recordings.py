"""From recordings to a config, with an estimate of how well a board will do with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..compiler.limits import checked
from ..config import Config, parse
from ..config.editing import set_table
from ..config.expression import KEYWORDS
from ..config.schema import MAX_CLASSES
from ..errors import ConfigError, UserError
from ..quantise import MAX_BOXES, quantise
from ..readings.headers import identifiers, parse_header
from .arrays import Floats, Ints
from .choice import BLOCK_COUNT, DEFAULT_BOXES, Kind, Progress, fit_codes
from .export import classifier_text, inputs_text
from .fitted import Fitted, Voting
from .samples import Samples, describe_skipped, from_columns, from_config

_FEW_CODES = 8


@dataclass(frozen=True)
class Fit:
    text: str  # the whole config
    name: str
    kind: Kind
    box_count: int
    classes: list[str]
    used: dict[str, str]  # input -> the column that it came from
    ignored: dict[str, str]  # column -> why
    skipped: dict[str, int]  # why -> rows
    notes: list[str]
    confusion: Ints  # held-out rows by true class and by answer; the last answer is unknown

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def recalls(self) -> list[float]:
        return [float(row[label] / row.sum()) for label, row in enumerate(self.confusion)]


def fit_recordings(
    sources: Sequence[str | Path],
    label: str | None = None,
    *,
    config: Config | None = None,
    name: str | None = None,
    max_boxes: int = DEFAULT_BOXES,
    rules: bool = False,
    progress: Progress = lambda done, total: None,
) -> Fit:
    """Fit a classifier, as a new config or as part of `config`. Nothing is written to disk."""
    if not int(rules) <= max_boxes <= MAX_BOXES:
        raise UserError(f"the number of boxes is from {int(rules)} to {MAX_BOXES}, not {max_boxes}")
    name, samples, classes, labels = read_classes(sources, label, config, name)

    def config_of(model: Fitted, seen: Floats) -> Config:
        tables = classifier_text(name, classes, samples.features, model, seen)
        if config:
            return parse(set_table(config.text, ("classifiers", name), tables), config.file)
        return parse(f"{inputs_text(samples.features, model)}\n{tables}", "the fitted config")

    # Whatever is wrong with the rest of the config shows now, not after the wait.
    blank = Voting(np.zeros(len(classes), int), {}, [], np.zeros((0, len(classes)), int))
    checked(quantise(config_of(blank, samples.values)))
    choice = fit_codes(samples.codes, labels, max_boxes=max_boxes, rules=rules, progress=progress)
    result = config_of(choice.model, samples.values)
    try:
        checked(quantise(result))
    except ConfigError as error:
        error.problem += ". Nothing was written; a fit with fewer --boxes also costs less"
        raise
    confusion = np.zeros((len(classes), len(classes) + 1), np.int64)
    for trial in choice.trials:
        tried = config_of(trial.model, samples.values[~trial.held_out])
        answers = samples.playback.answers(tried, name)[samples.usable]
        np.add.at(confusion, (labels[trial.held_out], answers[trial.held_out]), 1)
    used = choice.model.inputs
    idle = {text: "does not help" for j, text in enumerate(samples.columns) if j not in used}
    return Fit(
        text=result.text,
        name=name,
        kind=choice.kind,
        box_count=len(choice.model.boxes),
        classes=classes,
        used={samples.features[j].name: samples.columns[j] for j in used},
        ignored=samples.ignored | idle,
        skipped=samples.skipped,
        notes=samples.notes + warnings_for(classes, samples, confusion),
        confusion=confusion,
    )


def read_classes(
    sources: Sequence[str | Path], label: str | None, config: Config | None, name: str | None
) -> tuple[str, Samples, list[str], Ints]:
    """The unit's name, the rows, the classes, and the number of each row's class."""
    name = name or _name_for(label or "label")
    samples = from_config(sources, label, config) if config else from_columns(sources, label)
    names, labels = np.unique(samples.labels, return_inverse=True)
    classes: list[str] = names.tolist()
    _check_classes(classes, labels, samples)
    _check_name(name, samples, config)
    return name, samples, classes, labels


def _name_for(label: str) -> str:
    if label.isidentifier() and label.lower() not in KEYWORDS:
        return label
    return identifiers([parse_header(label)])[0]


def _check_name(name: str, samples: Samples, config: Config | None) -> None:
    if not name.isidentifier():
        raise UserError(f"{name!r} cannot name a classifier; use letters, digits and _")
    if name in (config.inputs if config else [each.name for each in samples.features]):
        raise UserError(f"an input is called '{name}' too; name the classifier with --name")
    old = config.classifiers.get(name) if config else None
    if config and old and (old.teach or old.taught or old.buttons or old.inputs):
        problem = "it is taught on the board, which a fit would undo; choose another with --name"
        raise ConfigError(f"classifiers.{name}", problem, config.file)


def _check_classes(classes: list[str], labels: Ints, samples: Samples) -> None:
    skipped = f" (rows skipped: {describe_skipped(samples.skipped)})" if samples.skipped else ""
    if len(classes) == 1:
        raise UserError(
            f"every row has the label {classes[0]!r}{skipped}; record at least one other class"
        )
    if len(classes) > MAX_CLASSES:
        raise UserError(
            f"there are {len(classes):,} classes ({', '.join(map(repr, classes[:4]))}, ...), and "
            f"a board takes {MAX_CLASSES}; merge some, or check that --label names the right column"
        )
    if np.count_nonzero(np.bincount(labels) >= BLOCK_COUNT) < 2:
        raise UserError(
            f"too few rows: {len(labels)} in {len(classes)} classes{skipped}; "
            f"record at least {BLOCK_COUNT} of each class, and preferably 30"
        )


def warnings_for(classes: list[str], samples: Samples, confusion: Ints) -> list[str]:
    notes = [
        f"class {name!r} has only {count} row(s), too few to learn or to test; record more"
        for name, count in zip(classes, confusion.sum(axis=1), strict=True)
        if count < BLOCK_COUNT
    ]
    for j, feature in enumerate(samples.features):
        low, high = np.percentile(samples.codes[:, j], [5, 95])
        usual = (samples.codes[:, j] >= low) & (samples.codes[:, j] <= high)
        read = samples.playback.values.get(feature.name)
        if read is None or high - low >= _FEW_CODES:
            continue
        if len(np.unique(read[samples.usable][usual])) > 4 * _FEW_CODES:
            notes.append(
                f"most values of '{feature.name}' fall on {high - low + 1:.0f} of the 4,096 codes, "
                "which hides their detail; remove stray values, or narrow the range"
            )
    if confusion.trace() <= confusion.sum(axis=1).max():
        notes.append(
            "on held-out rows it does no better than always naming the commonest class; "
            "record more, or other sensors"
        )
    return notes
