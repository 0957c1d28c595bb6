"""Which features lie behind a distance, a projection or their fault."""

import numpy as np

from receptron_fw.layout import MISSING
from receptron_fw.spectra_layout import SPREAD_BITS

from ..plan import Ints
from ..stages.measures.distance import Distance
from ..stages.measures.projection import Projection
from ..stages.spectra.features import FeatureSet, FromFeatures
from ..stages.spectra.pooling import Events
from ..stages.spectra.wording import limit_in_words
from .moment import Moment

_MOST_UNUSUAL = 5
_MOST_TERMS = 3
_UNUSUAL_SPREADS = 3


def _figures(moment: Moment, found: FeatureSet) -> Ints | None:
    """None until a window or an event has given any."""
    figures = [moment.values.get(f"{found.name}.{name}", 0) for name in found.feature_names]
    return np.array(figures) if any(figures) else None


def broken_limit(moment: Moment, name: str) -> str:
    """Empty unless the input's features show a dead or a clipping sensor."""
    for stage in moment.plan.inputs[name].stages:
        if (
            isinstance(stage, FromFeatures)
            and (figures := _figures(moment, stage.analysis)) is not None
        ):
            for limit in stage.analysis.limits:
                if not limit.lowest <= figures[limit.feature] <= limit.highest:
                    cause = "dead" if limit.lowest else "clipping"
                    return f"{limit_in_words(stage.analysis, limit)}, so the sensor may be {cause}"
    return ""


def behind(moment: Moment, name: str) -> list[str]:
    stage = next(iter(moment.plan.inputs[name].stages), None)
    if not isinstance(stage, FromFeatures) or moment.values[name] == MISSING:
        return []
    found, figures = stage.analysis, _figures(moment, stage.analysis)
    if figures is None:
        is_gate = isinstance(found.stretch, Events) and not isinstance(stage, Projection | Distance)
        return ["no event has just ended"] * is_gate
    spreads = found.standard(figures[None])[0] / (1 << SPREAD_BITS)

    def in_words(number: int) -> str:
        feature, side = found.features[number], "above" if spreads[number] > 0 else "below"
        now, usual = (f"{feature.value(f):.4g}" for f in (figures[number], found.centres[number]))
        return f"{feature.meaning} is {now} {feature.unit}".strip() + (
            f", {abs(spreads[number]):.1f} spreads {side} the usual {usual}"
        )

    if isinstance(stage, Projection):
        largest = np.argsort(-np.abs(spreads * stage.weights), kind="stable")[:_MOST_TERMS]
        return [f"mostly from {'; '.join(found.features[n].meaning for n in largest)}"]
    if isinstance(stage, Distance):
        sizes = np.abs(spreads) * stage.weights.any(axis=0)
        unusual = [n for n in np.argsort(-sizes, kind="stable") if sizes[n] >= _UNUSUAL_SPREADS]
        lines = [f"unusual: {in_words(number)}" for number in unusual[:_MOST_UNUSUAL]]
        lines += [f"and {len(unusual) - _MOST_UNUSUAL} more"] * (len(unusual) > _MOST_UNUSUAL)
        return lines or [
            f"no one feature is unusual; the furthest: {in_words(int(sizes.argmax()))}"
        ]
    return []
