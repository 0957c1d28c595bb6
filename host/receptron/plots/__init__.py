"""Pictures of a plan and its data. Each function returns a matplotlib Figure.

Nothing here uses pyplot, so no window opens and no display is needed.
"""

from importlib.util import find_spec

from ..errors import UserError

if find_spec("matplotlib") is None:
    raise UserError('plotting needs matplotlib; install it with: pip install "receptron[plot]"')

from .data import read_points, read_recordings
from .points import Points
from .regions import plot_regions
from .saving import check_path, save
from .shot import plot_shot
from .signals import plot_signals
from .solids import plot_regions_3d
from .spectra import plot_spectrogram, plot_spectrum
from .weights import plot_weights

__all__ = [
    "Points",
    "check_path",
    "plot_regions",
    "plot_regions_3d",
    "plot_shot",
    "plot_signals",
    "plot_spectrogram",
    "plot_spectrum",
    "plot_weights",
    "read_points",
    "read_recordings",
    "save",
]
