"""Learns spiking networks from labelled readings. docs/spiking.md is the manual."""
