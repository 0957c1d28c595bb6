"""Learns spiking networks from labelled readings. docs/spiking.md is the manual."""

from .recordings import SpikingFit, fit_network
from .training import HOLD_STEPS, Task, answers, train

__all__ = ["HOLD_STEPS", "SpikingFit", "Task", "answers", "fit_network", "train"]
