"""Prints Markdown tables, and each target beside what was measured."""


class Report:
    def __init__(self) -> None:
        self._targets: list[tuple[str, str, str, str]] = []

    def table(self, title: str, *columns: str) -> None:
        print(f"\n### {title}\n")
        self.row(*columns)
        print("|" + "---|" * len(columns))

    def row(self, *cells: object) -> None:
        texts = (number(cell) if isinstance(cell, float | int) else str(cell) for cell in cells)
        print(f"| {' | '.join(texts)} |", flush=True)

    def at_most(self, what: str, value: float, limit: float) -> None:
        self._note(what, value, f"at most {number(limit)}", value <= limit)

    def at_least(self, what: str, value: float, limit: float) -> None:
        self._note(what, value, f"at least {number(limit)}", value >= limit)

    def _note(self, what: str, value: float, target: str, met: bool) -> None:
        self._targets.append((what, target, number(value), "met" if met else "MISSED"))

    def summary(self) -> None:
        self.table("Targets", "what", "target", "measured", "")
        for target in self._targets:
            self.row(*target)


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or isinstance(value, int) else f"{value:.3g}"
