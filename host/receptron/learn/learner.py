"""What `fit_recordings` needs from a learner, and the learner of box classifiers."""

from typing import Any, Protocol

import numpy as np

from ..compiler.fastest import plan_for
from ..compiler.limits import checked
from ..config import Config, parse
from ..config.editing import set_table
from ..errors import ConfigError
from ..quantise import quantise
from .arrays import Floats, Ints, Mask
from .curves import MAX_EDGES
from .dataset import Dataset
from .export import classifier_text, new_config
from .fitted import Fitted, Voting
from .selection import Selection, Trainers, Trial, box_trainers
from .waves.discriminants import best_features

_MOST_HALVINGS = 6
_LEAST_EDGES = 12


class Learner(Protocol):
    """Its constructor refuses a config that cannot take the result, before the long wait."""

    chosen: Mask  # the rows of the dataset that it learns from
    rows: Floats | Ints  # those rows, in the form that its trainers take
    trainers: Trainers

    def config_with(self, model: Any) -> Config: ...

    def shrink(self) -> bool:
        """Makes its trainers give models that cost a board less, unless it cannot."""

    def answers(self, trial: Trial) -> Ints:
        """What a board would answer on the held-out rows: a class's number, or -1."""

    def unused(self, model: Any) -> dict[int, str]:
        """The features that the model leaves out, and why."""

    def summary(self, selection: Selection) -> str: ...


class BoxLearner:
    """Voting boxes and weight functions, or an ordered list of rules."""

    def __init__(
        self, data: Dataset, name: str, config: Config | None, max_boxes: int, rules: bool
    ) -> None:
        self._data, self._name, self._config = data, name, config
        count = len(data.classes)
        self.chosen = np.ones(len(data.codes), bool)
        self.rows: Floats | Ints = data.codes
        blank = Voting(np.zeros(count, int), {}, [], np.zeros((0, count), int))
        require_runnable(self.config_with(blank))
        self._max_boxes, self._rules, self._halvings = max_boxes, rules, 0
        labels = np.searchsorted(data.classes, data.labels)
        self.trainers = box_trainers(data.codes, labels, max_boxes, rules)

    def shrink(self) -> bool:
        """Each time, it has half the boxes and half the edges, and from the third, fewer inputs."""
        self._halvings += 1
        data, max_boxes = self._data, max(self._rules, self._max_boxes >> self._halvings)
        labels = np.searchsorted(data.classes, data.labels)
        count = max(1, len(data.features) >> max(0, self._halvings - 2))
        scaled = (data.codes - data.codes.mean(axis=0)) / np.maximum(data.codes.std(axis=0), 1)
        kept = best_features(scaled, labels, count, np.arange(len(data.features)))
        self.rows = data.codes * np.isin(np.arange(len(data.features)), kept)
        edge_count = max(_LEAST_EDGES, MAX_EDGES >> self._halvings)
        self.trainers = box_trainers(self.rows, labels, max_boxes, self._rules, edge_count)
        return self._halvings <= _MOST_HALVINGS

    def config_with(self, model: Fitted, training: Mask | slice = slice(None)) -> Config:
        data, config = self._data, self._config
        arguments = self._name, data.classes, data.features, model, data.values[training]
        if config is None:
            return parse(new_config(*arguments), "the fitted config")
        path = ("classifiers", self._name)
        return parse(set_table(config.text, path, classifier_text(*arguments)), config.file)

    def answers(self, trial: Trial) -> Ints:
        config = self.config_with(trial.model, ~trial.held_out)
        return self._data.playback.answers(config, self._name)[self._data.usable][trial.held_out]

    def unused(self, model: Fitted) -> dict[int, str]:
        return {j: "does not help" for j in range(self.rows.shape[1]) if j not in model.inputs}

    def summary(self, selection: Selection) -> str:
        count = len(selection.model.boxes)
        words = {
            "linear": "a constant weight for each input, and no boxes",
            "voting": f"a weight function for each input, and {count} voting box(es)",
            "rules": f"an ordered list of {count} rule(s)",
        }
        return f"Classifier '{self._name}': {words[selection.kind]}"


def require_runnable(config: Config) -> None:
    """Windows and spikes were learned at the ADC's limit, so for them "max" cannot mean less."""
    if config.rate_hz != "max" or not (
        config.spiking or any(e.measure for e in config.inputs.values())
    ):
        checked(plan_for(config))
        return
    try:
        checked(quantise(config))
    except ConfigError as error:
        if error.key == "rate_hz":
            error.problem += '. With measures or networks, `fit` needs a number in place of "max"'
        raise
