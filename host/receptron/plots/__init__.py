"""Pictures of a plan and its data. Each function returns a matplotlib Figure.

Nothing here uses pyplot, so no window opens and no display is needed.
"""

from importlib.util import find_spec

from ..errors import UserError

if find_spec("matplotlib") is None:
    raise UserError('plotting needs matplotlib; install it with: pip install "receptron[plot]"')

from .data import read_points
from .points import Points
from .regions import plot_regions
from .saving import check_path, save
from .signals import plot_signals
from .solids import plot_regions_3d
from .weights import plot_weights

__all__ = [
    "Points",
    "check_path",
    "plot_regions",
    "plot_regions_3d",
    "plot_signals",
    "plot_weights",
    "read_points",
    "save",
]
