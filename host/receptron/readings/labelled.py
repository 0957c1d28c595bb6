"""Loads labelled recordings whole, for fitting."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..arguments import checks_types
from ..errors import UserError
from . import labels as labelling
from .cells import Floats
from .features import choose_features
from .headers import Header, identifiers
from .matching import Wanted, find_columns
from .streaming import chunks
from .table import open_table


@dataclass(frozen=True)
class Labelled:
    columns: tuple[str, ...]  # the features' headers, as the first file writes them
    names: tuple[str, ...]  # an identifier for each
    units: tuple[str, ...]
    values: Floats  # rows by features, NaN where a value is missing
    labels: NDArray[np.str_]  # "" where the label is missing
    file_index: NDArray[np.intp]  # each row's place in `sources`
    ignored: dict[str, str]  # header -> why it is not a feature
    periods_s: dict[str, float]  # by file, where it is known
    label_header: str = labelling.USUAL_HEADERS[0]

    @property
    def period_s(self) -> float | None:
        return float(np.median([*self.periods_s.values()])) if self.periods_s else None


@checks_types
def load_labelled(
    sources: Sequence[str | Path],
    label: str | None,
    wanted: Sequence[Wanted] | None = None,
    unlabelled: str = "",
    columns: Sequence[str] = (),
    classes: Sequence[str] = (),
) -> Labelled:
    """Reads the `wanted` inputs, or else these `columns`, or else the first file's readings.

    Labels come from the column `label` ("label" or "class" if None), or else from file names.
    A file with neither is refused, unless `unlabelled` is the label for it.
    Names that give only these `classes` are preferred.
    """
    finder, items = labelling.LabelFinder(sources, label, unlabelled, classes), wanted or []
    hints = [finder.header, *columns, *(item.column or item.name for item in items)]
    headers, ignored, periods_s = dict[int, Header](), dict[str, str](), dict[str, float]()
    blocks, labels, ends = list[Floats](), list[str](), list[int]()
    for number, source in enumerate(sources):
        with open_table(source, hints) as table:
            at = finder.column(table, number)
            if wanted is None and not number:
                items, ignored = choose_features(table, at, columns)
            chosen = find_columns(table, items, at, "choose with --columns" * (wanted is None))
            if at is not None and at in chosen:
                both = f"column {table.headers[at].text!r} cannot be both the label and an input"
                raise UserError(f"{table.source}: {both}")
            for c, header in enumerate(table.headers):
                if c in chosen:
                    headers.setdefault(chosen.index(c), header)
                elif c != at:
                    ignored.setdefault(header.text, "not an input" if wanted else "not chosen")
            for chunk in chunks(table, items, chosen, at):
                blocks.append(chunk.values)
                labels += finder.cleaned(number, chunk.labels, chunk.lines)
                periods_s |= {table.source: chunk.period_s} if chunk.period_s else {}
            ends.append(len(labels))
    found = [headers.get(i, Header("", "", "")) for i in range(len(items))]
    return Labelled(
        columns=tuple(header.text for header in found),
        names=tuple(identifiers(found) if wanted is None else (item.name for item in wanted)),
        units=tuple("" if "\ufffd" in header.unit else header.unit for header in found),
        values=np.concatenate(blocks),
        labels=np.array(labels, np.str_),
        file_index=np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0)),
        ignored=ignored,
        periods_s=periods_s,
        label_header=finder.header,
    )
