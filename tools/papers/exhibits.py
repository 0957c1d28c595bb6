"""What a paper's module yields."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from receptron import load
from receptron.plan import Plan


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def csv(self) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([self.header, *self.rows])
        return text.getvalue()

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


@dataclass(frozen=True)
class Exhibit:
    name: str
    """Its file's, with no suffix."""
    title: str
    caption: str
    body: Table | Figure


def example(name: str) -> Plan:
    return load(Path(__file__).parents[2] / "examples" / f"{name}.toml")
