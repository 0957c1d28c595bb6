"""A `[features]` section in words, for `check` and `fit`."""

from collections.abc import Iterator

from receptron_fw.spectra_layout import OCTAVE

from .features import FeatureSet, Limit
from .levels import level_of
from .pooling import Events


def summary(found: FeatureSet) -> str:
    ms, stretch = found.timing.duration_ms, found.stretch
    names = ", ".join(source.name for source in found.sources)
    start = f"{len(found.features)} from {len(found.edges) - 1} bands of {names}, over"
    if not isinstance(stretch, Events):
        return f"{start} {ms(found.span_frames):.4g} ms, every {ms(found.result_frames):.4g} ms"
    source, row_ms = found.sources[0], ms(found.step_frames)
    above = f"{2 ** ((stretch.above - level_of(1, source)) / (2 * OCTAVE)):.3g} {source.unit}"
    return (
        f"{start} each event of up to {row_ms * (stretch.most_rows - stretch.pause_rows):.4g} ms. "
        f"One starts above {above.strip()} RMS and ends after {row_ms * stretch.pause_rows:.4g} ms "
        f"of quiet, and its answer stands for {row_ms * stretch.answer_rows:.4g} ms"
    )


def in_words(found: FeatureSet) -> Iterator[str]:
    ms, bin_hz = found.timing.duration_ms, found.bin_hz(found.timing)
    resolution_hz = found.timing.rate_hz / found.slice_frames
    yield f"{found.name}: {summary(found)}"
    yield (
        f"  slices of {ms(found.slice_frames):.4g} ms (resolution {resolution_hz:.4g} Hz), "
        f"taking effect {ms(found.delay_frames):.4g} ms later"
    )
    yield f"  bands between {', '.join(f'{(edge - 0.5) * bin_hz:.5g}' for edge in found.edges)} Hz"
    yield from (f"  a fault if {limit_in_words(found, limit)}" for limit in found.limits)


def limit_in_words(found: FeatureSet, limit: Limit) -> str:
    feature = found.features[limit.feature]
    side, figure = ("under", limit.lowest) if limit.lowest else ("over", limit.highest)
    return f"{feature.meaning} is {side} {feature.value(figure):.3g} {feature.unit}"
