"""Boards that run on the PC: the virtual one, and the emulated Pico."""
