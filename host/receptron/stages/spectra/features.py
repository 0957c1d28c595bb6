"""A `[features]` section: many figures of each slice, pooled over a window or an event."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple, cast

import numpy as np

from receptron_fw import spectra_layout as layout
from receptron_fw.layout import MISSING, TOP_CODE
from receptron_fw.spectra_layout import DURATION_PER_ROW, LEVEL_ZERO, MOST_STANDARD, OCTAVE, Shape

from ...plan import Input, Ints, Plan, Timing
from .analysis import Analysed, Analysis, News, Worker, analyses
from .job import Job
from .levels import LEVELS_PER_DB, level_of
from .pooling import POOLS, Events, Listener, Windows, pooled
from .transform import SHAPES, Bins, Slices

_ROUNDING_POWER = 1 / 12  # in codes squared: what lies below this is not the signal's
_POOL_CYCLES = {layout.MEAN: (150, 26), layout.DEVIATION: (260, 72), layout.CHANGE: (170, 78)}
"""For a column, and for each of its rows."""


class Feature(NamedTuple):
    name: str
    meaning: str
    unit: str
    per_unit: float
    zero: float
    """The value at which its figure is 0."""

    def value(self, figure: float) -> float:
        return figure / self.per_unit + self.zero


class Limit(NamedTuple):
    feature: int
    lowest: int
    highest: int


@dataclass(frozen=True, eq=False)
class FeatureSet(Analysis):
    timing: Timing
    edges: list[int]
    """The first bin of each band, and then the end of the last."""
    pools: Sequence[str]
    stretch: Windows | Events
    limits: Sequence[Limit] = ()
    centres: Sequence[int] = ()
    spreads: Sequence[int] = ()

    @property
    def span_frames(self) -> int:
        return self.slice_frames + (self.stretch.most_rows - 1) * self.step_frames

    @property
    def result_frames(self) -> int:
        return self.step_frames * (
            self.stretch.step_rows if isinstance(self.stretch, Windows) else 1
        )

    @property
    def source_width(self) -> int:
        return len(self.edges) - 1 + len(SHAPES)

    @property
    def width(self) -> int:
        """Of a slice's row of figures."""
        return self.source_width * len(self.sources)

    @cached_property
    def features(self) -> list[Feature]:
        found = []
        for pool, source in product(self.pools, self.sources):
            for own in self._features_of(source):
                if pool != "mean":
                    name, meaning = f"{own.name}.{pool}", f"{own.meaning} ({pool})"
                    zero = own.zero * (POOLS[pool].kind == layout.MEAN)
                    own = own._replace(name=name, meaning=meaning, zero=zero)
                found.append(own)
        if isinstance(self.stretch, Events):
            per_ms = DURATION_PER_ROW / self.timing.duration_ms(self.step_frames)
            found.append(Feature("duration", "the last event's length", "ms", per_ms, 0))
        return found

    def _features_of(self, source: Input) -> list[Feature]:
        (least, most), name = source.scale.limits, source.name
        level = "dB", LEVELS_PER_DB, -level_of(1, source) / LEVELS_PER_DB
        found = []
        for number, bins in enumerate(pairwise(self.edges), 1):
            low_hz, high_hz = self.transform.edges_hz(Bins(*bins), self.timing.rate_hz)
            meaning = f"{name} from {low_hz:.4g} to {high_hz:.4g} Hz"
            found.append(Feature(f"{name}.band{number}", meaning, *level))
        per_skew_db = LEVELS_PER_DB / 2
        shapes = (
            ("mean", source.unit, 16 * TOP_CODE / (most - least), least),
            ("level", *level),
            ("crest factor", "dB", LEVELS_PER_DB, 0),
            ("skew", "dB", per_skew_db, -16 * OCTAVE / per_skew_db),
            ("form factor", "dB", LEVELS_PER_DB, 0),
            ("clipped share", "%", 40.96, 0),
        )
        for shape, (words, unit, per_unit, zero) in zip(SHAPES, shapes, strict=True):
            found.append(Feature(f"{name}.{shape}", f"the {words} of {name}", unit, per_unit, zero))
        return found

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def shape_columns(self, shape: int) -> slice:
        """Where each source has this `Shape` in a row, or among the features."""
        return slice(len(self.edges) - 1 + shape, None, self.source_width)

    @cached_property
    def _floors(self) -> list[int]:
        shares = np.diff(self.edges) / (self.transform.size / 2)
        return [round(LEVEL_ZERO + OCTAVE * math.log2(_ROUNDING_POWER * share)) for share in shares]

    def rows(self, slices: Sequence[Slices]) -> Ints:
        """The figures of each slice."""
        floors = np.array(self._floors)[:, None]
        parts = [(np.maximum(own.band_levels(self.edges), floors), own.shapes) for own in slices]
        return np.asarray(np.concatenate([part for pair in parts for part in pair]).T)

    def loudness(self, rows: Ints) -> Ints:
        return np.asarray(rows[:, self.shape_columns(Shape.RMS)].max(axis=1))

    def of_event(self, rows: Ints) -> Ints:
        return np.append(pooled(rows, self.pools), DURATION_PER_ROW * len(rows))

    def standard(self, features: Ints) -> Ints:
        """Of as many as have a centre: how far they are from it, in 1/256 of their spreads."""
        offsets = features[:, : len(self.centres)] - np.array(self.centres, np.int64)
        spreads = np.array(self.spreads, np.int64)
        return np.asarray(
            ((offsets << layout.SPREAD_BITS) // spreads).clip(-MOST_STANDARD, MOST_STANDARD)
        )

    def is_faulty(self, features: Ints) -> Ints:
        faulty = np.zeros(len(features), bool)
        for number, lowest, highest in self.limits:
            faulty |= (features[:, number] < lowest) | (features[:, number] > highest)
        return np.asarray(faulty)

    def codes(self, readers: Sequence[Analysed], features: Ints) -> Ints:
        standard, measures = self.standard(features), cast(Sequence[FromFeatures], readers)
        codes = [m.figure_scale.codes(m.figures(features, standard)) for m in measures]
        return np.where(self.is_faulty(features)[:, None], MISSING, np.column_stack(codes))

    def worker(self, readers: Sequence[Analysed]) -> Worker:
        stretch = self.stretch
        if isinstance(stretch, Events):
            return self._event_worker(readers, Listener(stretch))
        kept = np.zeros((0, self.width), np.int64)

        def work(slices: Sequence[Slices]) -> News:
            nonlocal kept
            rows = np.concatenate([kept, self.rows(slices)])
            features = pooled(stretch.within(rows), self.pools)
            ends = stretch.most_rows - 1 + stretch.step_rows * np.arange(len(features))
            news = News(ends - len(kept), self.codes(readers, features), features)
            kept = rows[stretch.step_rows * len(features) :]
            return news

        return work

    def _event_worker(self, readers: Sequence[Analysed], listener: Listener) -> Worker:
        idle_codes = [reader.figure_scale.codes(np.zeros(1, np.int64))[0] for reader in readers]

        def work(slices: Sequence[Slices]) -> News:
            rows = self.rows(slices)
            changes = dict(listener(rows, self.loudness(rows)))
            features = np.zeros((len(changes), len(self.features)), np.int64)
            for row, event in zip(features, changes.values(), strict=True):
                if event is not None:
                    row[:] = self.of_event(event)
            codes = np.where(features[:, -1:], self.codes(readers, features), idle_codes)
            return News(np.array([*changes], np.int64), codes, features)

        return work

    def write(self, job: Job, readers: Mapping[str, Analysed]) -> tuple[list[int], int]:
        job.key, measures = self.key, cast(Mapping[str, FromFeatures], readers)
        row = self._write_rows(job)
        # An event clears every figure from the features on.
        counts = [
            len(self.features),
            len(self.centres),
            *(m.figure_count for m in measures.values()),
        ]
        first = job.figures(sum(counts))
        standard, *places = (first + 4 * np.cumsum(counts[:-1])).tolist()
        self._write_pools(job, row, first, sum(counts))
        for number, lowest, highest in self.limits:
            job.add(
                "limit", layout.Limit, figure=first + 4 * number, lowest=lowest, highest=highest
            )
        if count := len(self.centres):
            table = np.column_stack([self.centres, self.spreads]).ravel()
            job.add_vector("standard", first, count, standard, table)
        figures = []
        for (job.key, measure), own in zip(measures.items(), places, strict=True):
            figures.append(measure.write(job, first, standard, own))
        return figures, first

    def _write_rows(self, job: Job) -> int:
        row = job.figures(self.width)
        for number in range(len(self.sources)):
            own = row + 4 * number * self.source_width
            job.gather(number)
            job.outline(own + 4 * len(self._floors))
            job.spectrum()
            for band, bins in enumerate(pairwise(self.edges)):
                job.band("band", Bins(*bins), own + 4 * band, self._floors[band])
        return row

    def _write_pools(self, job: Job, row: int, first: int, figure_count: int) -> None:
        stretch, width = self.stretch, self.width
        shared = {"row": row, "width": width, "most_rows": stretch.most_rows}
        job.buffers_bytes.append(2 * width * stretch.most_rows)
        if isinstance(stretch, Windows):
            moved = width * (1 + stretch.most_rows - stretch.step_rows)
            job.add("windows", layout.Windows, moved, (), step_rows=stretch.step_rows, **shared)
        else:
            job.buffers_bytes.append(4 * stretch.most_rows)
            job.add(
                "events",
                layout.Events,
                width + max(figure_count, stretch.most_rows),
                (),
                source_width=self.source_width,
                above=stretch.above,
                pause_rows=stretch.pause_rows,
                answer_rows=stretch.answer_rows,
                duration=first + 4 * (len(self.features) - 1),
                cleared=first,
                cleared_count=figure_count,
                **shared,
            )
        for number, pool in enumerate(POOLS[name] for name in self.pools):
            column_cycles, row_cycles = _POOL_CYCLES[pool.kind]
            cycles = width * (
                column_cycles + row_cycles * math.ceil(stretch.most_rows / pool.parts)
            )
            figures = first + 4 * width * number
            job.add("pool", layout.Pool, cycles, (), figures=figures, **pool._asdict())


def feature_sets(plan: Plan) -> list[FeatureSet]:
    """Those that some input reads."""
    found = (next(iter(readers.values())).analysis for readers in analyses(plan).values())
    return [analysis for analysis in found if isinstance(analysis, FeatureSet)]


@dataclass(frozen=True)
class FromFeatures(Analysed):
    analysis: FeatureSet

    @property
    def figure_count(self) -> int:
        """The words that it needs of its own."""
        return 0

    @abstractmethod
    def figures(self, features: Ints, standard: Ints) -> Ints: ...

    @abstractmethod
    def write(self, job: Job, features: int, standard: int, own: int) -> int:
        """Given where the figures start, it adds its tasks and returns where its result is."""

    def why_missing(self, timing: Timing) -> str:
        return f"{super().why_missing(timing)}, or a sensor is dead or clipping"
