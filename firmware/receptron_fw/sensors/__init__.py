# Sensors, which drivers written for CircuitPython read in the foreground. Their readings are fed to
# the engine, so no decision waits for one.
#
# poller.py says when each is read, sensor.py reads one, and watch.py stands between a driver and
# its bus. Those run on any board. The modules named `pico_` are a Pico's `SensorPort`.
