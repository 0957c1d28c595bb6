"""The edges that a config's text gives as numbers, and where its errors are."""

import math
import re
from dataclasses import dataclass

from ..errors import ConfigError
from . import Config, editing
from .scanning import Item, KeyPath, scan


@dataclass(frozen=True)
class Edge:
    unit: str
    input: str
    path: KeyPath
    """Its last step is 0 for a window's low edge, and 1 for its high one."""
    value: float
    other: float | str
    """The window's other edge."""

    def moved(self, text: str, value: float) -> str:
        """The config's text with this edge moved, but not past the other."""
        if not isinstance(self.other, str):
            value = max(value, self.other) if self.path[-1] else min(value, self.other)
        return editing.set_value(text, self.path, int(value) if value == int(value) else value)


def receptron_edges(config: Config) -> list[Edge]:
    found = []
    for unit, entry in config.receptrons.items():
        boxes = {("boxes", number): box for number, box in enumerate(entry.boxes or ())}
        windows: dict[KeyPath, object] = {}
        for name, where in (entry.windows or {}).items():
            own = where if isinstance(where, dict) else {}
            windows |= {("windows", name, input_): pair for input_, pair in own.items()}
            windows |= {} if own else {("windows", name): where}
        windows |= {(*at, n): pair for at, box in boxes.items() for n, pair in box.items()}
        for at, pair in windows.items():
            assert isinstance(pair, tuple)
            found += [
                Edge(unit, str(at[-1]), ("receptrons", unit, *at, side), value, pair[1 - side])
                for side, value in enumerate(pair)
                if not isinstance(value, str) and math.isfinite(value)
            ]
    return found


def error_line(text: str, error: ConfigError) -> int | None:
    """Counted from 1: that of its key, or else of the nearest table that would hold it."""
    if not error.key:
        stated = re.search(r"\bline (\d+)", error.problem)
        at_end = "end of document" in error.problem
        return int(stated[1]) if stated else text.count("\n") + 1 if at_end else None
    steps = re.findall(r"[^.\[\]]+", error.key)
    items, best, most = scan(text), None, 0
    while items:
        item: Item = items.pop(0)
        items += item.members
        shared = next((n for n, s in enumerate(item.path) if [str(s)] != steps[n : n + 1]), None)
        if (depth := len(item.path) if shared is None else shared) > most:
            best, most = item, depth
    return text.count("\n", 0, best.start) + 1 if best else None
