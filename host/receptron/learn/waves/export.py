"""Writes a waveform fit into a config: its features, the inputs made of them, and a classifier."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from receptron_fw.spectra_layout import OCTAVE, Shape

from ...config import Config, parse
from ...config.editing import set_table
from ...config.writing import key, pairs, value
from ...errors import ConfigError, UserError
from ...stages.spectra.levels import level_of
from ...stages.spectra.pooling import Events
from ..arrays import Floats
from ..export import Feature, classifier_text, wrapped
from ..learner import require_runnable
from .clips import Clips, features_name
from .examples import Examples
from .models import Standard, WaveModel

Extra = TypeVar("Extra")

SHARES = (1, 0.7, 0.5, 0.35, 0.25)
"""Of the usual size, to try in turn."""

_DEAD_LEVELS = 4 * OCTAVE  # below the weakest recording: a quarter of its RMS
_LEAST_CLIPPED = 0.01


def _digits(numbers: Sequence[float] | Floats, count: int = 6) -> list[float]:
    return [float(f"{number:.{count}g}") for number in numbers]


def guard_keys(examples: Examples, least_level: float = 0) -> dict[str, Any]:
    """What is far quieter or clips far more than any recording is a fault."""
    features = examples.features
    means = examples.rows[:, : features.width * (3 if isinstance(features.stretch, Events) else 1)]
    clipped = means[:, features.shape_columns(Shape.CLIPPED)].max() / 4096
    keys: dict[str, Any] = {"most_clipped": min(1, *_digits([max(_LEAST_CLIPPED, 2 * clipped)], 2))}
    if not isinstance(features.stretch, Events):
        weakest = means[:, features.shape_columns(Shape.RMS)].min(axis=0)
        dead = zip(np.maximum(weakest - _DEAD_LEVELS, least_level), features.sources, strict=True)
        rms = [2 ** ((level - level_of(1, source)) / (2 * OCTAVE)) for level, source in dead]
        keys["least_rms"] = _digits(rms, 2)
    return keys


def standard_keys(examples: Examples, standard: Standard) -> dict[str, Any]:
    features = examples.features.features
    return {
        "centres": _digits([f.value(c) for f, c in zip(features, standard.centres, strict=True)]),
        "spreads": _digits(
            [s / f.per_unit for f, s in zip(features, standard.spreads, strict=True)], 5
        ),
    }


def _table(path: tuple[str, str], keys: Mapping[str, Any]) -> str:
    lines = [f"[{key(*path)}]"]
    for name, item in keys.items():
        is_list = isinstance(item, list)
        lines += wrapped(name, [*map(value, item)]) if is_list else pairs({name: item})
    return "\n".join([*lines, ""])


def input_name(classifier: str, stem: str) -> str:
    return ("" if classifier == "label" else f"{classifier}_") + stem.replace(".", "_")


def config_with(
    clips: Clips,
    name: str,
    keys: Mapping[str, Any],
    inputs: Mapping[str, Mapping[str, Any]],
    classifier: str,
) -> Config:
    config, section = clips.config, features_name(name)
    for taken in sorted({section, *inputs} & {*config.inputs, *config.receptrons, *config.outputs}):
        raise UserError(f"the fit needs the name '{taken}'; rename that, or choose another --name")
    tables = {("features", section): keys}
    tables |= {("inputs", own): {"from": section, **entry} for own, entry in inputs.items()}
    text = config.text
    for path, entry in tables.items():
        text = set_table(text, path, _table(path, entry))
    return parse(set_table(text, ("classifiers", name), classifier), config.file)


def first_that_runs(
    tries: Iterable[tuple[Config, Extra]], notes: list[str]
) -> tuple[Config, Extra]:
    """The tries are ever smaller."""
    for number, (config, extra) in enumerate(tries):
        try:
            require_runnable(config)
        except ConfigError as error:
            if error.key not in ("", "rate_hz"):  # neither memory nor time
                raise
            refusal = error
        else:
            smaller = (
                f'it was made smaller, to suit the time and memory of board = "{config.board}"'
            )
            notes += [smaller] * bool(number)
            return config, extra
    what = "slow" if refusal.key else "large"
    refusal.problem = (
        f"even the smallest fit is too {what} for the board; lower --rate-hz or rate_hz"
    )
    raise refusal


def model_config(clips: Clips, name: str, classes: Sequence[str], model: WaveModel) -> Config:
    examples, weights = model.inputs.examples, model.inputs.weights
    features = examples.features.features
    entries: list[tuple[str, dict[str, Any]]] = [
        (f"mix{number}", {"measure": "projection", "weights": column.tolist()})
        for number, column in enumerate(weights.T, 1)
    ]
    for own in (features[number] for number in model.inputs.plain):
        entries.append((own.name, {"measure": "feature", "feature": own.name, "unit": own.unit}))
    named = [
        Feature(input_name(name, stem), scale)
        for (stem, _), scale in zip(entries, model.scales, strict=True)
    ]
    used = model.voting.inputs or [0]
    inputs = {named[j].name: entries[j][1] | {"range": named[j].scale.limits} for j in used}

    known = {}
    if isinstance(events := examples.features.stretch, Events):
        # It is 0 between events, which leaves the classifier unknown there.
        step_ms = clips.plan.timing.duration_ms(examples.features.step_frames)
        shortest_ms = max(step_ms, features[-1].value(examples.rows[:, -1].min())) / 2
        (longest_ms,) = _digits([1.01 * step_ms * events.most_rows], 3)
        entry = {
            "measure": "feature",
            "feature": "duration",
            "unit": "ms",
            "range": (0, longest_ms),
        }
        inputs[input_name(name, "duration")] = entry
        known[input_name(name, "duration")] = [*_digits([shortest_ms], 3), np.inf]
    keys = examples.keys | guard_keys(examples)
    if min(used) < weights.shape[1]:
        keys |= standard_keys(examples, model.inputs.standard)
    classifier = classifier_text(name, classes, named, model.voting, model.seen, known)
    return config_with(clips, name, keys, inputs, classifier)
