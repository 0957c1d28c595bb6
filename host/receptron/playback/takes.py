"""Labelled recordings as frames, in stretches that each have one label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..config import Config
from ..errors import UserError
from ..frames import Framer
from ..plan import Plan
from ..quantise.input_keys import kind_of
from ..quantise.inputs import unit_of
from ..readings import Labelled, Wanted, load_labelled
from ..readings.labels import Spellings, check_spelling, file_labels
from ..trace import Frames
from .waves import WavePlayer


@dataclass(frozen=True)
class Take:
    source: str
    label: str
    frames: Frames


def wave_takes(
    plan: Plan,
    sources: Sequence[str | Path],
    label: str | None,
    note: Callable[[str], None],
    classes: Sequence[str] = (),
) -> list[Take]:
    if label:
        raise UserError("WAV files are labelled by their names or folders; remove --label")
    player, labels = WavePlayer(plan, note), file_labels(sources, classes)
    spellings: Spellings = {}
    for own, source in zip(labels, sources, strict=True):
        check_spelling(own, str(source), spellings)
    return [
        Take(str(source), own, np.concatenate([*player.frames(source)]))
        for source, own in zip(sources, labels, strict=True)
    ]


def load_for(
    config: Config,
    sources: Sequence[str | Path],
    label: str | None,
    unlabelled: str = "",
    classes: Sequence[str] = (),
) -> Labelled:
    """The columns of this config's inputs. Only analog and fed ones must be there."""
    wanted = [
        Wanted(name, entry.column, kind_of(entry) not in ("analog", "fed"), unit_of(entry))
        for name, entry in config.inputs.items()
    ]
    return load_labelled(sources, label, wanted, unlabelled, classes=classes)


def other_rate(plan: Plan, data: Labelled, tolerance: float) -> str:
    """What is wrong, if some file's rows come at another rate than the plan's frames."""
    for source, period_s in data.periods_s.items():
        if abs(period_s * plan.timing.rate_hz - 1) > tolerance:
            return (
                f"{source} has {1 / period_s:,.5g} rows a second, but rate_hz is "
                f"{plan.timing.rate_hz:,.5g}; windows take a row as a frame, so make them agree"
            )
    return ""


def table_takes(plan: Plan, data: Labelled, sources: Sequence[str | Path]) -> list[Take]:
    """`data` has a column for each of the plan's inputs, by name."""
    frames = Framer(plan).frames(dict(zip(data.names, data.values.T, strict=True)))
    changes = np.flatnonzero(
        (np.diff(data.file_index) != 0) | (data.labels[1:] != data.labels[:-1])
    )
    return [
        Take(str(sources[data.file_index[first]]), str(data.labels[first]), frames[first:end])
        for first, end in pairwise([0, *(changes + 1).tolist(), len(frames)])
    ]


def as_table(plan: Plan, takes: Sequence[Take], played: Sequence[str]) -> Labelled:
    """As if the inputs that were `played` had been read from columns."""
    names, lengths = list(plan.config.inputs), [len(take.frames) for take in takes]
    values = np.full((sum(lengths), len(names)), np.nan)
    for slot, input_ in enumerate(plan.frame_inputs):
        if input_.name in played:
            codes = np.concatenate([take.frames[:, slot] for take in takes])
            values[:, names.index(input_.name)] = input_.scale.value(codes)
    return Labelled(
        columns=tuple(name * (name in played) for name in names),
        names=tuple(names),
        units=("",) * len(names),
        values=values,
        labels=np.repeat([take.label for take in takes], lengths),
        file_index=np.repeat(np.arange(len(takes)), lengths),
        ignored={},
        periods_s={},
    )
