"""From recordings to a config with a learned network, and how well a board will do with it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...compiler.limits import checked
from ...config import Config, parse
from ...errors import ConfigError, UserError
from ...explain.expansion import with_network
from ...quantise import MAX_NEURONS, quantise
from ..arrays import Floats, Ints, Mask
from ..choice import Progress, blocks
from ..export import inputs_text
from ..fitted import Steps, Voting
from ..recordings import Fit, read_classes, warnings_for
from ..report import report as classifier_report
from ..samples import Samples
from .training import HOLD_STEPS, Entry, Task, answers, train

MOST_ROWS = 1200  # each is played to the network step by step, and more would add little


@dataclass(frozen=True)
class SpikingFit:
    fit: Fit
    neuron_count: int
    synapse_count: int
    hold_ms: int
    """How long a row must last for the answer to be its own."""

    def report(self) -> str:
        network = (
            f"Network '{self.fit.name}': {self.neuron_count} neurons and {self.synapse_count} "
            f"synapses, learned by STDP\nHold each row for {self.hold_ms:,} ms: "
            f"run it with --hold-ms {self.hold_ms} --last"
        )
        heading = f"Classifier '{self.fit.name}':"
        lines = classifier_report(self.fit).split("\n")
        return "\n".join(network if line.startswith(heading) else line for line in lines)


def fit_network(
    sources: Sequence[str | Path],
    label: str | None = None,
    *,
    config: Config | None = None,
    name: str | None = None,
    progress: Progress = lambda done, total: None,
) -> SpikingFit:
    """Learn a network, as a new config or as part of `config`. Nothing is written to disk."""
    name, samples, classes, labels = read_classes(sources, label, config, name)
    config = config or parse(_inputs_text(samples), "the fitted config")
    unusable = _unusable(samples, config)
    used = [j for j in range(len(samples.features)) if j not in unusable]
    inputs = [samples.features[j].name for j in used]
    _check_room_for(name, inputs, classes, config)

    # Whatever is wrong with the rest of the config shows now, not after the wait.
    neurons = {each: {"tau_ms": 1e-3} for each in classes}
    blank = {"inputs": inputs, "rates_hz": [0, 0], "winners": classes, "neurons": neurons}
    plan = quantise(_with_network(config, name, blank | {"synapses": []}))
    taken = sum(len(n.nodes) - len(plan.config.spiking[k].inputs) for k, n in plan.networks.items())
    if MAX_NEURONS - taken < len(classes):
        raise ConfigError("spiking", "too few neurons are left to learn with", config.file)
    task = Task(inputs, classes, plan.timing.rate_hz, MAX_NEURONS - taken)

    rows = _evenly_chosen(labels)
    shares, chosen = _shares(samples)[rows][:, used], labels[rows]
    block = blocks(chosen)
    masks = [block == number for number in np.unique(block)]
    confusion = np.zeros((len(classes), len(classes) + 1), np.int64)
    for done, held_out in enumerate(masks):
        progress(done, len(masks) + 1)
        tried = train(task, shares[~held_out], chosen[~held_out])
        np.add.at(confusion, (chosen[held_out], answers(task, tried, shares[held_out])), 1)
    progress(len(masks), len(masks) + 1)
    entry = train(task, shares, chosen)
    result = _with_network(config, name, entry)
    checked(quantise(result))

    spare = {"enough like them already chosen": int(np.count_nonzero(~rows))}
    fit = Fit(
        text=result.text,
        name=name,
        kind="linear",
        box_count=0,
        classes=classes,
        used={samples.features[j].name: samples.columns[j] for j in used},
        ignored=samples.ignored | {samples.columns[j]: why for j, why in unusable.items()},
        skipped=samples.skipped | ({} if rows.all() else spare),
        notes=samples.notes + warnings_for(classes, samples, confusion),
        confusion=confusion,
    )
    hold_ms = math.ceil(task.duration_ms(HOLD_STEPS))
    return SpikingFit(fit, len(entry["neurons"]), len(entry["synapses"]), hold_ms)


def _inputs_text(samples: Samples) -> str:
    nothing = np.zeros(0, np.int64)
    every_input = dict.fromkeys(range(len(samples.features)), Steps(nothing, nothing))
    return inputs_text(samples.features, Voting(nothing, every_input, [], nothing))


def _unusable(samples: Samples, config: Config) -> dict[int, str]:
    reasons = {}
    for j, feature in enumerate(samples.features):
        if config.inputs[feature.name].kind == "pulse":
            reasons[j] = "a network would hear its edges, not its frequency"
        elif not np.ptp(samples.codes[:, j]):
            reasons[j] = "never changes"
    if len(reasons) == len(samples.features):
        raise UserError("--spiking needs an input that changes and is not a pulse input")
    return reasons


def _check_room_for(name: str, inputs: list[str], classes: list[str], config: Config) -> None:
    for each in classes:
        if each in inputs:
            raise UserError(f"{each!r} is both a class and an input; rename the class in the data")
    old = config.spiking.get(name)
    if name in config.classifiers or (old and not old.neurons):
        key = f"{'spiking' if old else 'classifiers'}.{name}"
        raise ConfigError(key, "it is in the way; remove it, or choose a --name", config.file)


def _shares(samples: Samples) -> Floats:
    """A train's rate is linear in its input's value, even when the codes are not."""
    low, high = np.array([feature.scale.limits for feature in samples.features]).T
    return np.asarray(((samples.values - low) / (high - low)).clip(0, 1))


def _evenly_chosen(labels: Ints) -> Mask:
    """About `MOST_ROWS`, spread over each class's recording. A rare class keeps more of its own."""
    chosen, classes = np.zeros(len(labels), bool), np.unique(labels)
    for label in classes:
        rows = np.flatnonzero(labels == label)
        count = max(MOST_ROWS * len(rows) // len(labels), MOST_ROWS // (4 * len(classes)))
        chosen[rows[np.arange(count) * len(rows) // count]] = True
    return chosen


def _with_network(config: Config, name: str, entry: Entry) -> Config:
    """The config with this network in place of any of that name, and its other lines kept."""
    return parse(with_network(config.text, name, entry), config.file)
