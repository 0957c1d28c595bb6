"""The receptron paper. Its Fig. 3 is a circuit diagram, with no data."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from matplotlib.figure import Figure

from receptron import Receptron, decide
from receptron.equations import algebraic_or
from receptron.plots import plot_regions_3d, plot_weights, style

from .exhibits import Exhibit, Table, example

TITLE = "Paroli et al.: the receptron"

_REGIONS = (
    ("fig5-formula", "Fig. 5, its formula", "open_domains", "formula", "(fx or fy) and fz"),
    ("fig5-text", "Fig. 5, as its text has it", "open_domains", "text", "(fx and fy) or fz"),
    ("fig6", "Fig. 6", "two_cubes", "network", "Two selective receptrons and an OR"),
    ("fig7", "Fig. 7", "two_cubes", "single", "The same from one receptron with six windows"),
)


def exhibits() -> Iterator[Exhibit]:
    cube = example("cube")
    caption = "The cubic domain of Eq. 4, from examples/cube.toml."
    yield Exhibit("receptron-fig1", "Fig. 1", caption, plot_regions_3d(cube, ["cube"]))
    yield Exhibit("receptron-table1", "Table 1", "Eq. 7: OR as a normalised sum.", _table_1())
    caption = "N from Eq. 11, against the integer model's answer at a point in each case."
    yield Exhibit("receptron-fig2", "Fig. 2", caption, _figure_2())
    caption = "The weights of Eq. 15 for the cube of side 2 at (5, 3, 10)."
    yield Exhibit("receptron-fig4", "Fig. 4", caption, plot_weights(cube))
    for name, title, file, unit, what in _REGIONS:
        figure = plot_regions_3d(example(file), [unit])
        yield Exhibit(f"receptron-{name}", title, f"{what}, from examples/{file}.toml.", figure)


def _table_1() -> Table:
    rows = [
        [i, j, i | j, i + j, i + j + (1 - i) * (1 - j), f"{algebraic_or([i, j]):g}"]
        for i, j in product((0, 1), repeat=2)
    ]
    return Table(["fi", "fj", "fi or fj", "fi + fj", "fi + fj + (1 - fi)(1 - fj)", "ratio"], rows)


def _figure_2() -> Figure:
    centre = np.array([5, 3, 10])
    points = centre + 3 * np.array(list(product((0, 1), repeat=3)))
    missed = Receptron.cube(centre, 2).sum(points)
    outside = 1 - decide(example("cube"), dict(zip("xyz", points.T, strict=True)))["cube"]
    figure = style.new_figure(5, 3.4, "Eq. 11 is the step function of Eq. 12")
    axes = figure.add_subplot()
    style.tidy(axes)
    [step] = axes.plot([-0.5, 0.5, 0.5, 3.5], [0, 0, 1, 1], color=style.colour(1))
    [squares] = axes.plot(missed, outside, "s", color=style.INK)
    axes.set(xlabel="N, the windows missed", ylabel="not Y", xticks=range(4), yticks=[0, 1])
    style.add_legend(figure, {"the receptron": squares, "h(N - t), t = 0.5": step})
    return figure
