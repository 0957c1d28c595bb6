# The receptron firmware. It runs on MicroPython, and under CPython as the virtual board.
