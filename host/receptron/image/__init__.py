"""What goes into a board's flash: the compiled firmware, and UF2 files."""
