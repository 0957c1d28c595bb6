"""Spectra and spectrograms of recordings, by class, with a config's bands marked."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.lib.stride_tricks import sliding_window_view

from receptron_fw.layout import MISSING, TOP_CODE
from receptron_fw.spectra_layout import MIN_SLICE_FRAMES

from ..errors import UserError, suggest
from ..plan import Input, Plan
from ..plan.scale import Floats
from ..playback.waves import wave_inputs
from ..stages.measures.feature import Feature
from ..stages.spectra.analysis import analyses
from ..stages.spectra.features import FeatureSet
from ..stages.spectra.spectrum import Spectral
from ..stages.spectra.transform import Bins
from ..trace import Frames
from .style import GREY, INK, add_legend, colour, new_figure, plain, tidy
from .timeline import stacked_panels

Recordings = Mapping[str, Sequence[Frames]]
"""By class."""

_USUAL_SLICE_FRAMES = 512
_MOST_SLICES = 2000  # of one recording, spread evenly over it
_MOST_CLASSES = 16
_SHOWN_DB = 70
_BAND = "#f3e3b5"


class _Bands(NamedTuple):
    slice_frames: int
    named: dict[str, tuple[float, float]]
    """Those that an input reads by themselves."""
    edges_hz: list[float]
    """Of those that features are made of."""


def _bands(plan: Plan, source: Input) -> _Bands:
    named, edges_hz, lengths = {}, [], []
    for readers in analyses(plan).values():
        for name, stage in readers.items():
            found = stage.analysis
            if source.name not in (own.name for own in found.sources):
                continue
            lengths.append(found.slice_frames)
            bins = stage.bins if isinstance(stage, Spectral) and stage.has_band else None
            if isinstance(found, FeatureSet):
                edges_hz = [(edge - 0.5) * found.bin_hz(plan.timing) for edge in found.edges]
                if isinstance(stage, Feature):
                    own, band = divmod(stage.number % found.width, found.source_width)
                    is_band = ".band" in found.features[stage.number].name
                    if is_band and found.sources[own].name == source.name:
                        bins = Bins(*found.edges[band : band + 2])
            if bins and bins != (1, found.transform.size // 2):
                named[name] = found.transform.edges_hz(bins, plan.timing.rate_hz)
    return _Bands(max(lengths, default=_USUAL_SLICE_FRAMES), named, edges_hz)


def _sources(plan: Plan, names: Sequence[str]) -> list[Input]:
    signals = {input_.name: input_ for input_ in wave_inputs(plan)}
    for name in names:
        if name not in signals:
            raise UserError(f"'{name}' is not an analog input; {suggest(name, signals)}")
    return [signals[name] for name in names or signals]


def _powers(plan: Plan, source: Input, frames: Frames, size: int) -> tuple[Floats, Floats]:
    """The times of some slices, and for each the mean square that a tone in each bin would have."""
    codes = frames[:, [input_.name for input_ in plan.frame_inputs].index(source.name)]
    if len(codes) < size:
        return np.zeros(0), np.zeros((0, size // 2))
    step = max(size // 4, math.ceil(len(codes) / _MOST_SLICES))
    slices = sliding_window_view(codes, size)[::step]
    values = np.where(slices < MISSING, source.scale.value(slices), np.nan)
    window = np.hanning(size + 2)[1:-1]
    spectra = np.fft.rfft((values - values.mean(axis=1, keepdims=True)) * window)[:, 1:]
    floor = (np.ptp(source.scale.limits) / TOP_CODE) ** 2 / 12 / size
    powers = np.maximum(2 * np.abs(spectra / window.sum()) ** 2, floor)
    return (np.arange(len(slices)) * step + size / 2) / plan.timing.rate_hz, powers


def _slice_frames(bands: _Bands, recordings: Recordings) -> int:
    if len(recordings) > _MOST_CLASSES:
        raise UserError(
            f"there are {len(recordings)} labels; give the files of up to {_MOST_CLASSES}"
        )
    shortest = min(max(map(len, own)) for own in recordings.values())
    if shortest < MIN_SLICE_FRAMES:
        raise UserError(f"a spectrum needs {MIN_SLICE_FRAMES} samples or more of each class")
    return min(bands.slice_frames, shortest)


def _level_label(source: Input) -> str:
    return plain(f"{source.name} (dB against 1 {source.unit + ' ' * bool(source.unit)}RMS)")


def plot_spectrum(plan: Plan, recordings: Recordings, inputs: Sequence[str] = ()) -> Figure:
    """Each class's mean spectrum, in a panel for each input."""
    sources, rate_hz = _sources(plan, inputs), plan.timing.rate_hz
    caption = (
        f"{sum(map(len, recordings.values())):,} recording(s) at {rate_hz:,.6g} samples a second"
    )
    figure, panels = stacked_panels([3.0] * len(sources), 1.5, "Mean spectrum", caption)
    legend: dict[str, Artist] = {}
    for axes, source in zip(panels, sources, strict=True):
        size = _slice_frames(bands := _bands(plan, source), recordings)
        frequencies_hz = np.fft.rfftfreq(size, 1 / rate_hz)[1:]
        for number, (label, own) in enumerate(recordings.items()):
            total, count = np.zeros(size // 2), 0
            for powers in (_powers(plan, source, frames, size)[1] for frames in own):
                whole = powers[~np.isnan(powers[:, 0])]
                total, count = total + whole.sum(axis=0), count + len(whole)
            if count:
                levels_db = 10 * np.log10(total / count)
                (line,) = axes.plot(frequencies_hz, levels_db, color=colour(number), linewidth=1)
                legend[label or "unlabelled"] = line
        for edge_hz in bands.edges_hz:
            legend["edge of a band"] = axes.axvline(edge_hz, color=GREY, linewidth=0.4, zorder=0)
        place: dict[str, Any] = {"transform": axes.get_xaxis_transform()}
        for number, (name, ends_hz) in enumerate(bands.named.items()):
            # Bands may overlap, so each has a bar at a height of its own.
            height = 0.97 - 0.055 * number
            axes.axvspan(*ends_hz, color=_BAND, alpha=0.5, linewidth=0, zorder=-1)
            axes.plot(ends_hz, [height] * 2, "|-", color=INK, linewidth=0.7, markersize=4, **place)
            is_left = sum(ends_hz) < rate_hz / 2
            side = {"ha": "left" if is_left else "right", "va": "top", **place}
            axes.text(ends_hz[not is_left], height - 0.008, f" {plain(name)} ", fontsize=7, **side)
            legend["band of an input"] = Patch(color=_BAND)
        axes.set_ylabel(_level_label(source), fontsize=9)
    panels[-1].set(xlim=(0, rate_hz / 2), xlabel="frequency (Hz)")
    add_legend(figure, legend)
    return figure


def plot_spectrogram(plan: Plan, recordings: Recordings, inputs: Sequence[str] = ()) -> Figure:
    """The longest recording of each class, in a panel of its own."""
    if len(inputs) > 1:
        raise UserError("a spectrogram is of one input; give one --input")
    source, rate_hz = _sources(plan, inputs)[0], plan.timing.rate_hz
    size = _slice_frames(bands := _bands(plan, source), recordings)
    found = {
        label: _powers(plan, source, max(own, key=len), size) for label, own in recordings.items()
    }
    top_db = 10 * math.log10(
        max(np.nan_to_num(powers, nan=1e-30).max() for _, powers in found.values())
    )
    columns = math.ceil(len(found) ** 0.5)
    rows = math.ceil(len(found) / columns)
    title = f"Spectrogram of {source.name}: the longest recording of each class"
    figure = new_figure(max(8, 3 * columns), 0.9 + max(4, 2.2 * rows), title)
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
    for axes, (label, (times_s, powers)) in zip(grid.flat, found.items(), strict=False):
        half_s = size / rate_hz / 8
        extent = times_s[0] - half_s, times_s[-1] + half_s, rate_hz / size / 2, rate_hz / 2
        levels = {"vmin": top_db - _SHOWN_DB, "vmax": top_db, "cmap": "magma"}
        image = axes.imshow(
            10 * np.log10(powers.T), origin="lower", aspect="auto", extent=extent, **levels
        )
        axes.set_title(plain(label), fontsize=9, color=INK)
        _mark_across(axes, bands)
        tidy(axes)
    for axes in grid.flat[len(found) :]:
        axes.remove()
    figure.supxlabel("time (s)", fontsize=9)
    figure.supylabel("frequency (Hz)", fontsize=9)
    figure.colorbar(image, ax=figure.axes, shrink=0.8).set_label(_level_label(source), fontsize=9)
    return figure


def _mark_across(axes: Axes, bands: _Bands) -> None:
    for edge_hz in bands.edges_hz:
        axes.axhline(edge_hz, xmax=0.03, color="white", linewidth=0.5)
    for name, ends_hz in bands.named.items():
        for edge_hz in ends_hz:
            axes.axhline(edge_hz, color="white", linewidth=0.5, linestyle="--")
        across = axes.get_yaxis_transform()
        axes.text(
            0.99,
            sum(ends_hz) / 2,
            plain(name),
            transform=across,
            color="white",
            fontsize=7,
            ha="right",
            va="center",
        )
