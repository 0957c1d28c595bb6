"""What all the pictures share: colours, labels and the legend."""

import textwrap
from collections.abc import Mapping
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..plan import Input

# Okabe and Ito's colours come first: they stay apart for colour-blind readers.
_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c564b"),
    *("#b2182b", "#999933", "#332288", "#44aa99", "#882255", "#117733", "#ee3377", "#004455"),
)
GREY = "#8a8f98"
UNKNOWN_GREY = "#d5d8dd"
INK = "#30343b"


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def plain(text: str) -> str:
    """A user's text, which matplotlib must not take for a formula."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text).replace("$", r"\$")


def axis_label(input_: Input) -> str:
    return plain(f"{input_.name} ({input_.unit})" if input_.unit else input_.name)


def new_figure(width_in: float, height_in: float, title: str, subtitle: str = "") -> Figure:
    figure = Figure((width_in, height_in), dpi=130, layout="constrained")
    lines = [line for text in (title, subtitle) for line in textwrap.wrap(text, int(12 * width_in))]
    figure.suptitle(plain("\n".join(lines)), fontsize=10, color=INK)
    return figure


def tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(labelsize=8, color=GREY)


def add_legend(figure: Figure, entries: Mapping[str, Artist | tuple[Artist, ...]]) -> None:
    if not entries:
        return
    entry_in = 0.6 + 0.075 * max(map(len, entries))
    handles: list[Any] = list(entries.values())  # a tuple is drawn one artist over another
    legend = figure.legend(
        handles,
        ["-"] * len(entries),
        loc="outside lower center",
        ncols=max(1, min(len(entries), int(figure.get_figwidth() / entry_in))),
        frameon=False,
        fontsize=9,
    )
    # Set afterwards, since some releases leave out a label that starts with an underscore.
    for text, label in zip(legend.get_texts(), entries, strict=True):
        text.set_text(plain(label))
