"""How well a config's classifier does on labelled recordings, through the integer model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..arguments import checks_types
from ..errors import UserError, suggest
from ..model import Model
from ..plan import Plan
from ..plan.dependencies import dependencies
from ..plan.stage import Stage
from ..playback.buffers import load_buffers
from ..playback.results import event_stage, results_of
from ..playback.takes import Take, load_for, other_rate, table_takes, wave_takes
from ..quantise import quantise
from ..readings.waves import are_waves
from . import confusion
from .arrays import Ints
from .normal import NORMAL_CLASSES


@dataclass(frozen=True)
class Score:
    name: str
    classes: list[str]
    counted: str
    """What an answer is for: "rows", "windows" or "files"."""
    labels: list[str]
    right_classes: list[int | None]
    """For each label. None if no class is."""
    confusion: Ints
    """By label and by answer. The last answer is unknown."""

    @property
    def _right(self) -> Ints:
        pairs = zip(self.confusion, self.right_classes, strict=True)
        return np.array([0 if right is None else row[right] for row, right in pairs])

    @property
    def accuracy(self) -> float:
        return float(self._right.sum() / self.confusion.sum())

    @property
    def recalls(self) -> dict[str, float]:
        shares = (self._right / self.confusion.sum(axis=1)).tolist()
        return dict(zip(self.labels, shares, strict=True))

    @property
    def alarms(self) -> dict[str, float]:
        """For `normal` and `unusual`: the share of each that was not called normal."""
        found = {}
        for number, name in enumerate(("false_alarms", "caught")):
            rows = self.confusion[np.equal(self.right_classes, number)]  # type: ignore[arg-type]
            if self.classes == NORMAL_CLASSES and len(rows):
                found[name] = float(1 - rows[:, 0].sum() / rows.sum())
        return found

    def facts(self) -> dict[str, Any]:
        answers = [*self.classes, "unknown"]
        rows = zip(self.labels, self.confusion.tolist(), strict=True)
        return {
            "classifier": self.name,
            "counted": self.counted,
            "count": int(self.confusion.sum()),
            "accuracy": self.accuracy,
            **self.alarms,
            "recall": self.recalls,
            "confusion": {label: dict(zip(answers, row, strict=True)) for label, row in rows},
        }

    def report(self) -> str:
        count = f"{self.confusion.sum():,} {self.counted}"
        lines = [
            f"Accuracy of '{self.name}': {self.accuracy:.1%} of {count}; unknown counts as wrong"
        ]
        words = {"false_alarms": f"False alarms: {{:.2%}} of normal {self.counted}"}
        words["caught"] = f"Caught, as unusual or unknown: {{:.1%}} of the other {self.counted}"
        lines += [words[name].format(share) for name, share in self.alarms.items()]
        answers, recalls = [*self.classes, "unknown"], [*self.recalls.values()]
        return "\n".join(
            [*lines, "", *confusion.as_text(self.labels, answers, self.confusion, recalls)]
        )


@checks_types
def score(
    plan: Plan,
    sources: Sequence[str | Path],
    label: str | None = None,
    name: str | None = None,
    note: Callable[[str], None] = lambda _: None,
    channels: int = 0,
) -> Score:
    """`name` is the classifier or network, if the config has several."""
    name = _chosen_unit(plan, name)
    classes = plan.classes(name) or []
    entry = plan.config.classifiers.get(name)
    right = {own: own for own in classes} | (entry.labels if entry else {})
    if are_waves(sources):
        takes = wave_takes(plan, sources, label, note, [*right])
    elif channels:
        takes = load_buffers(sources, label, channels).takes(plan)
    else:
        plan, takes = _from_tables(plan, sources, label, name)

    used = dependencies(plan, [name], with_sources=False) & plan.inputs.keys()
    stages = [plan.inputs[n].stages[0] for n in sorted(used) if plan.inputs[n].has_windows]
    counted = "files" if event_stage(stages) else "windows" if stages else "rows"
    answers = (
        [_of_results(plan, name, stages, t) for t in takes]
        if stages
        else _of_rows(plan, name, takes)
    )

    if short := [take.source for take, own in zip(takes, answers, strict=True) if not len(own)]:
        note(f"{len(short):,} recording(s) are shorter than a window, such as {short[0]}")
    kept = [
        (take.label, own)
        for take, own in zip(takes, answers, strict=True)
        if take.label and len(own)
    ]
    if not kept:
        raise UserError("there is nothing to score: no labelled recording is as long as a window")
    labels = sorted({own for own, _ in kept})
    if classes == NORMAL_CLASSES:
        right = dict.fromkeys(labels, "unusual") | right
    elif not right.keys() & set(labels):
        raise UserError(
            f"no label ({', '.join(labels[:5])}) is a class of '{name}' ({', '.join(classes)}); "
            "name the files or their folders after the classes, or choose a column with --label"
        )
    for other in sorted(set(labels) - right.keys()):
        note(f"'{other}' is not a class of '{name}', so all its {counted} count as wrong")
    true = np.concatenate([np.full(len(own), labels.index(text)) for text, own in kept])
    found = np.concatenate([own for _, own in kept])
    counts = confusion.count_answers(true, found, len(labels), len(classes))
    right_classes = [classes.index(right[own]) if own in right else None for own in labels]
    return Score(name, classes, counted, labels, right_classes, counts)


def _chosen_unit(plan: Plan, name: str | None) -> str:
    units = [unit for unit in plan.decisions if plan.classes(unit)]
    if not units:
        raise UserError(f"{plan.config.file} has no classifier to score; `receptron fit` makes one")
    if name is None and len(units) > 1:
        raise UserError(f"choose one of its classifiers with --name: {', '.join(units)}")
    if name is not None and name not in units:
        raise UserError(f"'{name}' is not a classifier; {suggest(name, units)}")
    return name or units[0]


def _from_tables(
    plan: Plan, sources: Sequence[str | Path], label: str | None, name: str
) -> tuple[Plan, list[Take]]:
    try:
        data = load_for(plan.config, sources, label, classes=plan.classes(name) or ())
    except UserError:
        if label or name == "label":
            raise
        data = load_for(plan.config, sources, name)  # `fit` names a classifier after that column
    recorded = (own for own, column in zip(data.names, data.columns, strict=True) if column)
    if given := [own for own in recorded if plan.inputs[own].is_measured]:
        plan = quantise(plan.config, given)
    if any(own.has_windows for own in plan.inputs.values()) and (
        problem := other_rate(plan, data, 0.1)
    ):
        raise UserError(problem)
    return plan, table_takes(plan, data, sources)


def _of_rows(plan: Plan, name: str, takes: Sequence[Take]) -> list[Ints]:
    """Within a file, the state carries on from one label to the next."""
    by_source: dict[str, list[Take]] = {}
    for take in takes:
        by_source.setdefault(take.source, []).append(take)
    answers: dict[int, Ints] = {}
    for own in by_source.values():
        column = Model(plan).run(np.concatenate([take.frames for take in own]), [name])[name]
        ends = np.cumsum([len(take.frames) for take in own])[:-1]
        answers |= dict(zip(map(id, own), np.split(column, ends), strict=True))
    return [answers[id(take)] for take in takes]


def _of_results(plan: Plan, name: str, stages: Sequence[Stage], take: Take) -> Ints:
    """One for each window. A file of events has one: none is unknown, and a wrong one wins."""
    frames, rows = results_of(plan, stages, take.frames)
    answers = Model(plan).run(frames, [name])[name][rows]
    if not event_stage(stages):
        return answers
    classes, heard = plan.classes(name) or [], answers[answers >= 0].tolist()
    return np.array([min(heard, key=lambda answer: classes[answer] == take.label, default=-1)])
