"""The learner of spiking networks, as `fit_recordings` uses it."""

import math
from functools import partial

import numpy as np

from ...config import Config, parse
from ...errors import ConfigError, UserError
from ...explain.expansion import with_network
from ...quantise import MAX_NEURONS, quantise
from ..arrays import Ints, Mask
from ..dataset import Dataset
from ..export import inputs_text
from ..selection import Selection, Trainers, Trial
from .training import HOLD_STEPS, Entry, Task, answers, train

MOST_ROWS = 1200  # each is played to the network step by step, and more would add little


class NetworkLearner:
    def __init__(self, data: Dataset, name: str, config: Config | None) -> None:
        config = config or parse(inputs_text(data.features), "the fitted config")
        self._name, self._config, self._unusable = name, config, _unusable(data, config)
        used = [j for j in range(len(data.features)) if j not in self._unusable]
        inputs, classes = [data.features[j].name for j in used], data.classes
        _check_names(name, inputs, classes, config)

        # A network of output neurons alone shows what is wrong with the rest of the config.
        neurons = {label: {"tau_ms": 1e-3} for label in classes}
        blank = {"inputs": inputs, "rates_hz": [0, 0], "winners": classes, "neurons": neurons}
        plan = quantise(self.config_with(blank | {"synapses": []}))
        spiking = plan.config.spiking
        taken = sum(len(net.nodes) - len(spiking[k].inputs) for k, net in plan.networks.items())
        if MAX_NEURONS - taken < len(classes):
            raise ConfigError("spiking", "too few neurons are left to learn with", config.file)
        self._task = Task(inputs, classes, plan.timing.rate_hz, MAX_NEURONS - taken)
        self.trainers: Trainers = {"spiking": partial(train, self._task)}
        self.chosen = _evenly_chosen(data)
        # A train's rate is linear in its input's value, even when the codes are not.
        low, high = np.array([feature.scale.limits for feature in data.features]).T
        shares = ((data.values - low) / (high - low)).clip(0, 1)
        self.rows = shares[self.chosen][:, used]

    def config_with(self, model: Entry) -> Config:
        return parse(with_network(self._config.text, self._name, model), self._config.file)

    def shrink(self) -> bool:
        return False

    def answers(self, trial: Trial) -> Ints:
        return answers(self._task, trial.model, self.rows[trial.held_out])

    def unused(self, model: Entry) -> dict[int, str]:
        return self._unusable

    def summary(self, selection: Selection) -> str:
        neurons, synapses = len(selection.model["neurons"]), len(selection.model["synapses"])
        hold_ms = math.ceil(self._task.duration_ms(HOLD_STEPS))
        return (
            f"Network '{self._name}': {neurons} neurons and {synapses} synapses, learned by STDP\n"
            f"Hold each row for {hold_ms:,} ms: run it with --hold-ms {hold_ms} --last"
        )


def _unusable(data: Dataset, config: Config) -> dict[int, str]:
    reasons = {}
    for j, feature in enumerate(data.features):
        if config.inputs[feature.name].kind == "pulse":
            reasons[j] = "a network would use its edges, not its frequency"
        elif not np.ptp(data.codes[:, j]):
            reasons[j] = "never changes"
    if len(reasons) == len(data.features):
        raise UserError("--spiking needs an input that changes and is not a pulse input")
    return reasons


def _check_names(name: str, inputs: list[str], classes: list[str], config: Config) -> None:
    for label in classes:
        if label in inputs:
            raise UserError(f"{label!r} is both a class and an input; rename the class in the data")
    old = config.spiking.get(name)
    if name in config.classifiers or (old and not old.neurons):
        key = f"{'spiking' if old else 'classifiers'}.{name}"
        raise ConfigError(key, "the name is taken; remove it, or choose a --name", config.file)


def _evenly_chosen(data: Dataset) -> Mask:
    """About `MOST_ROWS`, spread over each class's recording. A rare class keeps more of its own."""
    labels, classes = data.labels, data.classes
    chosen = np.zeros(len(labels), bool)
    for label in classes:
        rows = np.flatnonzero(labels == label)
        count = max(MOST_ROWS * len(rows) // len(labels), MOST_ROWS // (4 * len(classes)))
        chosen[rows[np.arange(count) * len(rows) // count]] = True
    return chosen
