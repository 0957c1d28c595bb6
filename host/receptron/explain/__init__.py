"""Puts a config, or one frame, into words."""
