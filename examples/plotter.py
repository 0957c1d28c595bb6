# A program for the board: it runs the stored config in the background, and prints its inputs and
# decisions in a form that the Thonny and Arduino plotters draw.
#
#     receptron push cube.toml
#     mpremote run plotter.py
#
# Wiring: that of the stored config.
import time

import receptron_fw

with receptron_fw.start() as classifier:
    while True:
        fields = classifier.values()
        fields.update(classifier.decisions())
        # A fault is drawn as -1. Thonny misreads exponents, hence the fixed decimals.
        numbers = [(name, -1 if value is None else value) for name, value in fields.items()]
        print(",".join("%s:%.3f" % each for each in sorted(numbers) if type(each[1]) is not str))
        time.sleep_ms(50)
