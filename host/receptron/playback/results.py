"""Where the results of a recording's windows or events come, once it has been played to its end."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..model import Model
from ..plan import Ints, Plan
from ..plan.stage import Stage
from ..stages.spectra.features import FeatureSet, FromFeatures
from ..stages.spectra.pooling import Events
from ..trace import Frames


def event_stage(stages: Sequence[Stage]) -> FromFeatures | None:
    own = (stage for stage in stages if isinstance(stage, FromFeatures))
    return next((stage for stage in own if isinstance(stage.analysis.stretch, Events)), None)


def in_quiet(frames: Frames, features: FeatureSet, shift_frames: int = 0) -> Frames:
    """With a steady signal before it, and after it until an event has ended and been answered."""
    size, stretch = features.slice_frames, features.stretch
    pause_rows = stretch.pause_rows if isinstance(stretch, Events) else 0
    first, last = (np.rint(end.mean(axis=0)) for end in (frames[:size], frames[-size:]))
    before = np.tile(first, (size + shift_frames, 1))
    after = np.tile(last, (2 * size + (pause_rows + 1) * features.step_frames, 1))
    return np.concatenate([before, frames, after], dtype=np.uint16, casting="unsafe")


def results_of(plan: Plan, stages: Sequence[Stage], frames: Frames) -> tuple[Frames, Ints]:
    """The frames to play, and those of them in which these measures have a new result."""
    if not stages:
        return frames, np.arange(len(frames))
    if stage := event_stage(stages):
        frames, column = in_quiet(frames, stage.analysis), f"{stage.analysis.name}.duration"
        inputs = replace(plan, signals={}, classifiers={}, networks={}, outputs=[])
        durations = Model(inputs).run(frames, [column])[column]
        return frames, np.flatnonzero(np.diff(durations, prepend=0) > 0)
    # The last frame is held until the last whole window has taken effect.
    slowest = max(stages, key=lambda stage: stage.settling_frames)
    frames = np.pad(frames, ((0, slowest.settling_frames - slowest.frames), (0, 0)), "edge")
    step = min(stage.step_frames for stage in stages)
    return frames, np.arange(slowest.settling_frames - 1, len(frames), step)
