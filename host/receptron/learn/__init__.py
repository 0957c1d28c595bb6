"""Learns classifiers and spiking networks from labelled readings. See docs/learning.md.

`receptron.learn.estimator` loads scikit-learn, which is slow, so it is imported on its own.
"""

from .fitting import fit
from .recordings import fit_recordings
from .result import Fit
from .scoring import score
from .selection import fit_codes

__all__ = ["Fit", "fit", "fit_codes", "fit_recordings", "score"]
