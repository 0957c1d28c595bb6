"""Fits classifiers to waveforms: it chooses windows and features, and then a model over those."""
