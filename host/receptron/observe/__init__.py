"""Watching a board: following its frames, recording them, and explaining its decisions."""
