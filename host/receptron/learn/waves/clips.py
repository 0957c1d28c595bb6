"""Reads the recordings of a waveform fit, and gives the config that the fit will add to."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from receptron_fw.layout import MISSING
from receptron_fw.spectra_layout import MAX_SOURCES

from ...config import FORMAT, Config, parse
from ...config.editing import remove_entry
from ...errors import ConfigError, UserError
from ...plan import Input, Plan
from ...playback.buffers import Buffers
from ...playback.takes import Take, load_for, other_rate, table_takes, wave_takes
from ...playback.waves import wave_inputs
from ...readings import load_labelled
from ...readings.waves import are_waves, read_wave, wave_facts
from ..dataset import varying_columns
from ..export import inputs_text
from ..playback import Playback

Note = Callable[[str], None]

_USUAL_HZ = 1000
_PINS = (26, 27, 28)
_MOST_SAMPLES_HZ = 64_000  # of all channels together; a board has time for their spectra


@dataclass(frozen=True)
class Clips:
    config: Config
    plan: Plan
    """Of its inputs alone."""
    sources: tuple[Input, ...]
    takes: list[Take]
    """Their frames have a column for each source, and no faults."""


def features_name(classifier: str) -> str:
    return "waveform" if classifier == "label" else f"{classifier}_waveform"


def load_clips(
    files: Sequence[str | Path],
    label: str | None,
    config: Config | None,
    name: str,
    rate_hz: float | None,
    note: Note,
    unlabelled: str = "",
    columns: Sequence[str] = (),
    buffers: Buffers | None = None,
) -> Clips:
    if config and rate_hz:
        raise UserError("with --config the rate is its rate_hz; remove --rate-hz")
    if config and config.rate_hz == "max":
        raise ConfigError("rate_hz", 'a waveform needs a number in place of "max"', config.file)
    config = config and _without_last_fit(config, name)
    if buffers:
        if not (config or rate_hz):
            note(f"rate_hz is {_USUAL_HZ}, since the files do not say; give theirs with --rate-hz")
        features = varying_columns(buffers.data)[1]
        config = config or parse(inputs_text(features, rate_hz or _USUAL_HZ), "the fitted config")
        takes = buffers.takes(plan := Playback({}).plan(config))
    elif are_waves(files):
        config = config or parse(_wave_config(files, rate_hz, note), "the fitted config")
        plan = Playback({}).plan(config)
        takes = wave_takes(plan, files, label, note)
    else:
        if config:
            data = load_for(config, files, label, unlabelled)
        else:
            data, features = varying_columns(load_labelled(files, label, None, unlabelled, columns))
            if not (rate_hz or data.period_s):
                problem = "the data have no timestamps with a known unit"
                raise UserError(f"{problem}; give their rate with --rate-hz")
            rate_hz = rate_hz or float(f"{1 / (data.period_s or 1):.4g}")
            config = parse(inputs_text(features, rate_hz), "the fitted config")
        plan = Playback({}).plan(config)
        if problem := other_rate(plan, data, 0.02):
            raise UserError(f"{problem}, or record WAV files")
        takes = table_takes(plan, data, files)
    sources = wave_inputs(plan)
    if len(sources) > MAX_SOURCES:
        raise UserError(
            f"there are {len(sources)} signals, and features are made of at most {MAX_SOURCES}; "
            "list those to use in a config, and pass it with --config"
        )
    slots = [plan.frame_inputs.index(source) for source in sources]
    clean = [part for take in takes if take.label for part in _without_faults(take, sources, slots)]
    if not clean:
        raise UserError("no recording has a label and valid samples")
    return Clips(config, plan, tuple(sources), clean)


def _without_last_fit(config: Config, name: str) -> Config:
    """Its features and their inputs go. The classifier keeps its place until it is replaced."""
    text, own = config.text, features_name(name)
    for input_name in (n for n, entry in config.inputs.items() if entry.source == own):
        if config.inputs[input_name].weights and (user := _user_of(config, input_name, name)):
            problem = f"it uses '{input_name}', which a new fit would give another meaning"
            raise ConfigError(user, f"{problem}; remove that use first", config.file)
        text = remove_entry(text, ("inputs", input_name))
    if own in config.features:
        text = remove_entry(text, ("features", own))
    return parse(text, config.file)


def _user_of(config: Config, input_name: str, classifier: str) -> str | None:
    """A section other than the classifier's that reads this input's value."""
    for section in ("inputs", "receptrons", "classifiers", "spiking"):
        for name, entry in getattr(config, section).items():
            uses = re.search(rf"\b{input_name}\b(?!\.fault)", entry.model_dump_json())
            if uses and name != classifier:
                return f"{section}.{name}"
    return None


def _wave_config(files: Sequence[str | Path], rate_hz: float | None, note: Note) -> str:
    facts = {file: wave_facts(file) for file in files}
    counts = {file: _distinct_channels(file, *own) for file, own in facts.items()}
    fewest = min(facts, key=lambda file: facts[file].channel_count)
    most = max(counts, key=counts.__getitem__)
    if (count := counts[most]) > facts[fewest].channel_count:
        problem = f"{most} has {count} channels and {fewest} has {facts[fewest].channel_count}"
        raise UserError(f"{problem}; convert them all to the same, or name the pins in a --config")
    if count > len(_PINS):
        raise UserError(f"{most} has {count} channels, and a Pico has {len(_PINS)} analog pins")
    if not rate_hz:
        rate_hz = min(own.rate_hz for own in facts.values())
        if (halvings := math.ceil(math.log2(rate_hz * count / _MOST_SAMPLES_HZ))) > 0:
            rate_hz /= 2**halvings
            note(f"a board has time for {count} such spectra at rate_hz = {rate_hz:g}")
    lines = [f"format = {FORMAT}", f"rate_hz = {rate_hz:.10g}"]
    for name, pin in zip(["signal"] if count == 1 else "xyz"[:count], _PINS, strict=False):
        lines += ["", f"[inputs.{name}]", f"pin = {pin}"]
    return "\n".join([*lines, ""])


def _distinct_channels(file: str | Path, rate_hz: int, channel_count: int) -> int:
    """A recorder with one microphone often saves it as both channels of a stereo file."""
    if channel_count == 2 and all((c[:, 0] == c[:, 1]).all() for c in read_wave(file, rate_hz)):
        return 1
    return channel_count


def _without_faults(take: Take, sources: Sequence[Input], slots: list[int]) -> list[Take]:
    codes = take.frames[:, slots]
    lowest, highest = np.array([source.valid for source in sources]).T
    valid = ((lowest <= codes) & (codes <= np.minimum(highest, MISSING - 1))).all(axis=1)
    columns = [source.linear_codes(own) for source, own in zip(sources, codes.T, strict=True)]
    frames = np.column_stack(columns).astype(np.uint16)
    bounds = [0, *(np.flatnonzero(np.diff(valid)) + 1).tolist(), len(valid)]
    return [replace(take, frames=frames[a:b]) for a, b in pairwise(bounds) if valid[a]]
