"""What `fit` tells the user about its result."""

from collections.abc import Sequence

from .choice import BLOCK_COUNT
from .recordings import Fit
from .samples import describe_skipped


def report(fit: Fit) -> str:
    used = (name if name == text else f"{name} ({text})" for name, text in fit.used.items())
    lines = [f"Columns used: {', '.join(used) or 'none'}"]
    if fit.ignored:
        ignored = (f"{text or 'unnamed'} ({why})" for text, why in fit.ignored.items())
        lines.append(f"Columns ignored: {', '.join(ignored)}")
    rows = f"Rows: {fit.confusion.sum():,} used, {sum(fit.skipped.values()):,} skipped"
    lines.append(f"{rows} ({describe_skipped(fit.skipped)})" if fit.skipped else rows)
    model = {
        "linear": "a constant weight for each input, and no boxes",
        "voting": f"a weight function for each input, and {fit.box_count} voting box(es)",
        "rules": f"an ordered list of {fit.box_count} rule(s)",
    }[fit.kind]
    table = [["true \\ answer", *fit.classes, "unknown", "recall"]]
    for name, counts, recall in zip(fit.classes, fit.confusion, fit.recalls, strict=True):
        table.append([name, *map(str, counts), f"{recall:.1%}"])
    lines += [
        f"Classifier '{fit.name}': {model}",
        "",
        f"Held-out accuracy: {fit.accuracy:.1%} "
        f"({BLOCK_COUNT} contiguous blocks of each class in turn; unknown counts as wrong)",
        "",
        *_aligned(table),
    ]
    return "\n".join(lines)


def _aligned(table: Sequence[Sequence[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return [
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table
    ]
