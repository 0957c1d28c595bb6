"""The result of a fit, and what `fit` tells the user about it."""

from dataclasses import dataclass

from .arrays import Ints
from .confusion import as_text
from .dataset import describe_skipped


@dataclass(frozen=True)
class Fit:
    text: str  # the whole config
    name: str
    summary: str  # the model, in words
    classes: list[str]
    used: dict[str, str]  # input -> the column that it came from
    ignored: dict[str, str]  # column -> why
    skipped: dict[str, int]  # why -> rows
    notes: list[str]
    confusion: Ints  # held-out rows by true class and by answer; the last answer is unknown
    method: str  # of holding rows out
    counted: str = "Rows"

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def recalls(self) -> list[float]:
        return [float(row[label] / row.sum()) for label, row in enumerate(self.confusion)]

    def report(self) -> str:
        used = (name if name == text else f"{name} ({text})" for name, text in self.used.items())
        noun = "Columns" if self.counted == "Rows" else "Signals"
        lines = [f"{noun} used: {', '.join(used) or 'none'}"]
        if self.ignored:
            ignored = (f"{text or 'unnamed'} ({why})" for text, why in self.ignored.items())
            lines.append(f"Columns ignored: {', '.join(ignored)}")
        rows = (
            f"{self.counted}: {self.confusion.sum():,} used, {sum(self.skipped.values()):,} skipped"
        )
        lines.append(f"{rows} ({describe_skipped(self.skipped)})" if self.skipped else rows)
        method = f"{self.method}; unknown counts as wrong"
        lines += [self.summary, "", f"Held-out accuracy: {self.accuracy:.1%} ({method})", ""]
        answers = [*self.classes, "unknown"]
        return "\n".join(lines + as_text(self.classes, answers, self.confusion, self.recalls))
