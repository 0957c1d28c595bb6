"""Traces as SVG. They hold only numbers, so no user's text becomes markup."""

import io
from base64 import b64encode
from collections.abc import Iterable
from typing import Any

import numpy as np

from receptron_fw.layout import MISSING

from ..plan import Input
from ..plan.scale import Floats

_WIDTH, _HEIGHT = 1000, 100
_MOST_POINTS = 1000


def heights(input_: Input, codes: Any) -> Floats:
    """As shares of its range. A fault is NaN."""
    (least, most), codes = input_.scale.limits, np.asarray(codes)
    return np.where(codes < MISSING, (input_.scale.value(codes) - least) / (most - least), np.nan)


def trace(xs: Floats, ys: Floats, lines: Iterable[tuple[float, str]] = ()) -> str:
    """All are shares of the picture, and NaN is a gap. Each line has a height and a CSS class."""
    if len(ys) > _MOST_POINTS:  # keep the extremes, or a waveform would look smaller than it is
        starts = np.linspace(0, len(ys), _MOST_POINTS // 2, endpoint=False).astype(int)
        ends = np.fmin.reduceat(ys, starts), np.fmax.reduceat(ys, starts)
        xs, ys = xs[starts].repeat(2), np.column_stack(ends).ravel()
    steps, verb = [], "M"
    for x, y in zip((_WIDTH * xs).tolist(), (_HEIGHT * (1 - ys.clip(0, 1))).tolist(), strict=True):
        steps.append(f"{verb}{x:.0f} {y:.1f}" * (y == y))
        verb = "L" if y == y else "M"
    marks = (f'<path class="{kind}" d="M0 {_HEIGHT * (1 - y):.1f}H{_WIDTH}"/>' for y, kind in lines)
    return (
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" preserveAspectRatio="none" aria-hidden="true">'
        f'{"".join(marks)}<path class="signal" d="{"".join(steps)}"/></svg>'
    )


def evenly(ys: Floats) -> str:
    return trace(np.linspace(0, 1, len(ys)), ys)


def picture_url(figure: Any) -> str:
    figure.savefig(picture := io.BytesIO(), format="png")
    return f"data:image/png;base64,{b64encode(picture.getvalue()).decode()}"
