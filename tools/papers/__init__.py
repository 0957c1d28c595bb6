"""Writes the tables and data figures of both papers from the running code."""
