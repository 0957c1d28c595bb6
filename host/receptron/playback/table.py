"""Writes traces as CSV."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from receptron_fw.layout import MISSING

from ..plan import Plan, Threshold
from ..trace import NO_VALUE, Trace

_FORMULA = re.compile(r"\s*[=@]|\s*[+-](?!\d*\.?\d+$)|[\t\r]")


def cell(text: str) -> str:
    """A user's text as one CSV cell, which a spreadsheet will not take for a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(["'" + text if _FORMULA.match(text) else text])
    return line.getvalue().removesuffix("\r\n")


class CsvFormat:
    """Inputs in their units, units as 0, 1, a class or `unknown`, and outputs as 0 or 1."""

    def __init__(self, plan: Plan, columns: Sequence[str]) -> None:
        self._plan, self._columns = plan, columns
        self._inputs: dict[str, dict[int, str]] = {name: {MISSING: ""} for name in plan.inputs}

    def header(self) -> str:
        inputs = self._plan.inputs
        names = [(inputs[n].column if n in inputs else None) or n for n in self._columns]
        return ",".join(map(cell, names)) + "\n"

    def texts(self, name: str, values: NDArray[np.integer]) -> list[str]:
        plan = self._plan
        if name in plan.decisions:
            words = np.array([*map(cell, plan.classes(name) or "01"), "unknown"], object)
            return list(words[values].tolist())
        distinct, at = np.unique(values, return_inverse=True)
        if name in plan.inputs:
            known = self._inputs[name]
            for code in set(distinct.tolist()) - known.keys():
                known[code] = f"{plan.inputs[name].scale.digits(code):.15g}"
            texts = [known[code] for code in distinct.tolist()]
        else:
            unit = plan.signals.get(name.removesuffix(".sum"))
            per_unit = unit.per_unit if isinstance(unit, Threshold) else 1
            texts = ["" if v == NO_VALUE else f"{v / per_unit:.7g}" for v in distinct.tolist()]
        return list(np.array(texts, object)[at].tolist())

    def lines(self, trace: Trace) -> Iterator[str]:
        columns = [self.texts(name, trace[name]) for name in self._columns]
        return map(",".join, zip(*columns, strict=True))

    def rows(self, trace: Trace) -> str:
        return "\n".join([*self.lines(trace), ""])
