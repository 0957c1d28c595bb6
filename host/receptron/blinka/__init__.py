"""The firmware's own source on a Linux board, through Adafruit Blinka. See docs/linux.md.

descriptions   the board and converter files
wiring         which of the board's pins a config uses, and whether it may
pins           digital pins, which start and end at their safe levels
converters     Adafruit's drivers, read in a Pico's codes
sensors        where sensors' drivers run
pacer          when to read, and what a frame holds
hardware       all of those behind the firmware's seam
service        start-up, the link, signals and the way out
"""
