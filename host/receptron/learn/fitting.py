"""`fit`: tells waveforms from rows of readings, and gives each to its learner."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ..arguments import checks_types
from ..config import Config
from ..errors import UserError
from ..playback.buffers import load_buffers
from ..readings.waves import are_waves
from .arrays import one_thread
from .dataset import from_columns, from_config
from .normal import NormalFit, fit_normal_rows
from .recordings import check_class_count, check_name, check_options, fit_recordings, name_for
from .result import Fit
from .selection import DEFAULT_BOXES
from .waves.classes import fit_classes
from .waves.clips import features_name, load_clips
from .waves.normal import fit_normal

_NORMAL_SPANS = 4  # of a new input's range beyond the data, so that far values are not faults


@checks_types
@one_thread
def fit(
    sources: Sequence[str | Path],
    label: str | None = None,
    *,
    config: Config | None = None,
    name: str | None = None,
    max_boxes: int = DEFAULT_BOXES,
    rules: bool = False,
    spiking: bool = False,
    normal: bool = False,
    window_ms: float | None = None,
    events: bool = False,
    rate_hz: float | None = None,
    columns: Sequence[str] = (),
    channels: int = 0,
    progress: Callable[[str], None] = lambda _: None,
) -> Fit | NormalFit:
    """All that the command does, but it writes no file."""
    name, notes = name or name_for(label or "label"), list[str]()
    last = config.features.get(features_name(name)) if config else None
    is_waveform = events or window_ms is not None or rate_hz is not None or bool(last or channels)
    is_waveform |= are_waves(sources) and not (config and _has_own_measures(config))
    if events and (window_ms is not None or normal):
        raise UserError(
            f"--events does not go with {'--normal' if normal else '--window-ms'}; remove one"
        )
    if (normal or is_waveform) and (rules or spiking):
        option, other = "--rules" if rules else "--spiking", "--normal" if normal else "a waveform"
        advice = "remove it" + ", or give --config with measures of your own" * (not normal)
        raise UserError(f"{option} does not go with {other}; {advice}")
    check_options(config, columns, max_boxes, rules)
    if (columns or channels) and are_waves(sources):
        raise UserError("--columns and --channels are for tables; remove them for WAV files")
    if columns and channels:
        raise UserError("--columns does not go with --channels")

    unlabelled = "normal" * normal
    if is_waveform:
        buffers = load_buffers(sources, label, channels, unlabelled) if channels else None
        clips = load_clips(
            sources, label, config, name, rate_hz, notes.append, unlabelled, columns, buffers
        )
        if buffers and window_ms is None and not events:
            window_ms = clips.plan.timing.duration_ms(buffers.window_frames)
        check_name(name, [*clips.config.inputs], config)
        if normal:
            return fit_normal(clips, name, window_ms, notes)
        check_class_count(sorted({take.label for take in clips.takes}), "recording")
        events |= bool(last and last.events and window_ms is None)
        return fit_classes(clips, name, window_ms, events, max_boxes, notes, progress)
    if normal:
        if config:
            data = from_config(sources, label, config, unlabelled)
        else:
            data = from_columns(sources, label, unlabelled, _NORMAL_SPANS, columns)
        check_name(name, [*config.inputs] if config else [f.name for f in data.features], config)
        return fit_normal_rows(data, name, config, max_boxes)

    def count_fits(done: int, total: int) -> None:
        if done < total:
            what = "all the rows" if done == total - 1 else f"with block {done + 1} held out"
            progress(f"[{done + 1}/{total}] Fitting {what}")

    return fit_recordings(
        sources,
        label,
        config=config,
        name=name,
        max_boxes=max_boxes,
        rules=rules,
        spiking=spiking,
        columns=columns,
        progress=count_fits,
    )


def _has_own_measures(config: Config) -> bool:
    """Other than those that a fit of a waveform has written."""
    return any(e.measure and e.source not in config.features for e in config.inputs.values())
