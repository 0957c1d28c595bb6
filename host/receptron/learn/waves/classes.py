"""Chooses features and a model for labelled waveforms, by how they do on held-out recordings."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ...errors import UserError
from ...quantise.inputs import MAX_INPUTS
from ...stages.spectra.wording import summary
from ..arrays import Ints
from ..confusion import count_answers
from ..folds import folds
from ..result import Fit
from .clips import Clips
from .discriminants import Discriminant
from .events import EventFeatures
from .examples import Examples
from .export import SHARES, first_that_runs, model_config
from .models import Recipe, WaveModel
from .windows import WindowFeatures, window_choices

_FOLD_COUNT = 4
_LEAST_EXAMPLES = 4
_MOST_TRIAL_ROWS = 6000
_MOST_BOX_TRIAL_ROWS = 1500
_OVERLAP = 2  # rows that say no more than one would
_GOOD_ENOUGH = 0.005  # a share of errors that nothing is tried to beat

_FOR_WINDOWS = [
    Recipe(Discriminant(0.5, 10)),
    Recipe(None, True),
    Recipe(Discriminant(0.5, 10), True),
]
_FOR_EVENTS = [
    Recipe(Discriminant(0.9, 30, True)),
    Recipe(Discriminant(0.9, 30)),
    Recipe(None, True),
]


@dataclass(frozen=True)
class _Trial:
    examples: Examples
    recipe: Recipe
    labels: Ints
    answers: Ints
    """Of the models that had not seen each row."""
    method: str

    @property
    def error(self) -> float:
        return float(np.mean(self.answers != self.labels))


class _Search:
    def __init__(self, clips: Clips, classes: list[str], has_events: bool, max_boxes: int) -> None:
        self._labels = np.searchsorted(classes, [take.label for take in clips.takes])
        self._classes, self._max_boxes = classes, max_boxes
        self._most_inputs = MAX_INPUTS - len(clips.plan.config.inputs) - has_events
        self._most_inputs -= len({o.reset_pin for o in clips.config.outputs.values()} - {None})
        if self._most_inputs < 1:
            raise UserError(
                f"the config leaves no room for features among a board's {MAX_INPUTS} inputs"
            )

    def counts(self, examples: Examples) -> Ints:
        return np.bincount(self._labels[examples.takes], minlength=len(self._classes))

    def fit(
        self, examples: Examples, recipe: Recipe, rows: Ints | slice = slice(None)
    ) -> WaveModel:
        labels, count = self._labels[examples.takes][rows], len(self._classes)
        return recipe.fit(
            examples, examples.rows[rows], labels, count, self._most_inputs, self._max_boxes
        )

    def trial(self, examples: Examples, recipe: Recipe) -> _Trial:
        labels = self._labels[examples.takes]
        numbers, method = folds(labels, examples.takes, _FOLD_COUNT)
        answers = np.full(len(labels), -1)
        most_rows = _MOST_BOX_TRIAL_ROWS if recipe.has_boxes else _MOST_TRIAL_ROWS
        for held_out in (numbers == number for number in np.unique(numbers)):
            rows = np.flatnonzero(~held_out)
            rows = rows[:: math.ceil(max(1, len(rows)) / most_rows)]
            if len(np.unique(labels[rows])) > 1:
                answers[held_out] = self.fit(examples, recipe, rows).answers(
                    examples.rows[held_out]
                )
        return _Trial(examples, recipe, labels, answers, method)


def _better(first: _Trial, others: Iterable[_Trial], most_share: float) -> _Trial:
    """The first, unless another leaves at most this share of its errors, and clearly fewer."""
    best, rest = first, iter(others)
    while best.error > _GOOD_ENOUGH and (other := next(rest, None)):
        chance = math.sqrt(best.error * (1 - best.error) * _OVERLAP / len(best.labels))
        if other.error <= min(most_share * best.error, best.error - max(chance, _GOOD_ENOUGH)):
            best = other
    return best


def fit_classes(
    clips: Clips,
    name: str,
    window_ms: float | None,
    has_events: bool,
    max_boxes: int,
    notes: list[str],
    progress: Callable[[str], None],
) -> Fit:
    classes = sorted({take.label for take in clips.takes})
    search = _Search(clips, classes, has_events, max_boxes)
    first, *recipes = _FOR_EVENTS if has_events else _FOR_WINDOWS
    noun = "event" if has_events else "window"
    for label, count in Counter(take.label for take in clips.takes).items():
        if has_events and count < 2:
            raise UserError(
                f"'{label}' has only one recording, and --events takes one event from each; "
                "save each knock, word or gesture as a file of its own, ten or more to a class"
            )

    def tried(examples: Examples) -> _Trial:
        if not (counts := search.counts(examples)).all():
            raise UserError(f"no {noun} was found in any recording of '{classes[counts.argmin()]}'")
        return search.trial(examples, first)

    progress("Working out features")
    if has_events:
        events = EventFeatures(clips)
        usual, others = tried(events.usual()), events.others()
    else:
        windows, lengths = WindowFeatures(clips), window_choices(clips, window_ms)
        choices = (windows.usual(frames) for frames in lengths[1:])
        enough = (own for own in choices if search.counts(own).min() >= 4 * _LEAST_EXAMPLES)
        usual = _better(tried(windows.usual(lengths[0])), map(tried, enough), 0.85)
        others = windows.others(usual.examples.features.span_frames)
    best = _better(usual, map(tried, others), 0.6)
    progress("Trying models")
    best = _better(best, (search.trial(best.examples, recipe) for recipe in recipes), 0.85)

    progress("Fitting all the recordings")
    span_frames = usual.examples.features.span_frames
    smaller = (
        search.trial(
            events.usual(share) if has_events else windows.usual(span_frames, share),
            replace(first, share=share),
        )
        for share in SHARES
    )
    models = ((trial, search.fit(trial.examples, trial.recipe)) for trial in chain([best], smaller))
    tries = ((model_config(clips, name, classes, own[1]), own) for own in models)
    config, (trial, model) = first_that_runs(tries, notes)
    return _result(clips, name, classes, trial, model, config.text, notes)


def _result(
    clips: Clips,
    name: str,
    classes: list[str],
    trial: _Trial,
    model: WaveModel,
    text: str,
    notes: list[str],
) -> Fit:
    examples, features = trial.examples, trial.examples.features
    has_events = "events" in examples.keys
    # An event is learned at several places among the slices, but counts once.
    rows = np.unique(examples.takes, return_index=True)[1] if has_events else slice(None)
    confusion = count_answers(trial.labels[rows], trial.answers[rows], len(classes), len(classes))
    if unused := sorted(set(range(len(clips.takes))) - set(examples.takes.tolist())):
        why = "have no event in them" if has_events else "are shorter than a window"
        notes.append(f"{len(unused):,} recording(s) {why}, such as {clips.takes[unused[0]].source}")
    for label, count in zip(classes, confusion.sum(axis=1), strict=True):
        if count < _LEAST_EXAMPLES:
            notes.append(
                f"class {label!r} has only {count} example(s), too few to test; record more"
            )
    used = model.voting.inputs
    sums = sum(number < model.inputs.weights.shape[1] for number in used)
    parts = {"weighted sum(s) of them": sums, "of them as they are": len(used) - sums}
    parts["voting box(es)"] = len(model.voting.boxes)
    words = ", ".join(f"{count} {what}" for what, count in parts.items() if count)
    return Fit(
        text=text,
        name=name,
        summary=f"Features: {summary(features)}\nClassifier '{name}': {words}",
        classes=classes,
        used={source.name: source.name for source in clips.sources},
        ignored={},
        skipped={},
        notes=notes,
        confusion=confusion,
        counted="Events" if has_events else "Windows",
        method=f"{trial.method}, which also chose the model",
    )
