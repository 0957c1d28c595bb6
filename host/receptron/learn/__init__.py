"""Learns classifiers and spiking networks from labelled readings. See docs/learning.md.

`receptron.learn.estimator` needs scikit-learn, so it is imported on its own.
"""

from .recordings import fit_recordings
from .result import Fit
from .selection import fit_codes

__all__ = ["Fit", "fit_codes", "fit_recordings"]
