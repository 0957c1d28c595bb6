"""Plays data files through the model or a board, and writes the result as CSV."""
