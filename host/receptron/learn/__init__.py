"""Learns classifiers from labelled readings. docs/learning.md is the manual.

`receptron.learn.estimator` needs scikit-learn, so it is imported on its own.
"""

from .choice import Choice, fit_codes
from .recordings import Fit, fit_recordings

__all__ = ["Choice", "Fit", "fit_codes", "fit_recordings"]
