"""Spectra and features: the host's mirror of firmware/receptron_fw/spectra, and its records."""
