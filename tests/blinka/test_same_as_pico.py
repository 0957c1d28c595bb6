"""One config and one synthetic signal, on the emulated Pico and through each driver."""

import numpy as np

from blinka.rigs import WIRINGS
from receptron import loads
from receptron.control import deploy

CONFIG = """
rate_hz = 100
[inputs.x]
pin = 26
range = [0, 20]
hysteresis = 0.5
[inputs.y]
pin = 27
valid = [0.2, 3.1]
[receptrons.box]
boxes = [{ x = [4, 12], y = [1, 2] }]
[receptrons.sum]
weights = { x = 0.1, y = 1 }
threshold = 4
[outputs.relay]
pin = 15
when = "box or sum"
[outputs.slow]
pin = 14
when = "box"
on_delay_ms = 40
off_delay_ms = 20
"""
FRAME_MS = 10
ROW_FRAMES = 3
# A pin's delay varies by some microseconds from frame to frame. This is well past that, and well
# before the next frame's first conversion.
SETTLE_MS = 0.3
# Volts on pins 26 and 27, then `relay` at the row's end. Each edge is passed by 5 mV: a step of
# the 10-bit converters and half a step of the Pico's, rounded up.
ROWS = [
    (0.655, 1.5, 0),
    (0.665, 1.5, 1),
    (0.583, 1.5, 1),  # held by the hysteresis
    (0.572, 1.5, 0),
    (1.985, 1.005, 0),
    (1.975, 1.005, 1),
    (1.975, 0.995, 0),
    (1.0, 1.995, 1),
    (1.0, 1.995, 1),
    (1.0, 2.005, 0),
    (3.3, 1.995, 0),
    (3.3, 2.005, 1),
    (3.3, 3.095, 1),
    (3.3, 3.105, 0),  # a sensor fault
]


def play(apply, run_until_ms, levels, origin_ms):
    """Changes the signal as a frame starts, and reads the pins once it has been decided."""
    seen = []
    for frame, (*volts, _) in enumerate(np.repeat(ROWS, ROW_FRAMES, axis=0).tolist()):
        apply(volts)
        run_until_ms(origin_ms + (frame + 1) * FRAME_MS)
        seen.append(levels())
    return seen


def on_pico(pico):
    plan = loads(CONFIG)
    deploy.push(plan, pico.device, discard_taught=True)

    def apply(volts):
        pico.codes[:2] = [round(each / 3.3 * 4095) for each in volts]

    # A pin changes as a frame ends, which shows where the frames lie.
    changes = pico.watch(15)
    for volts, level in (((3.3, 3), 1), ((0, 1.5), 0)):
        apply(volts)
        assert pico.run_until(lambda level=level: pico.level(15) == level, 50, 0.05)
    origin_ms = changes[-1][0] / 1000 + SETTLE_MS
    return play(
        apply,
        lambda end_ms: pico.run(end_ms - pico.now_us / 1000),
        lambda: (pico.level(15), pico.level(14)),
        origin_ms,
    )


def through(board, names):
    board.world.volts.update({0: 0, 1: 1.5})
    board.start(CONFIG)

    def run_until_ms(_):
        frames = board.service.hardware.frame_count
        while board.service.hardware.frame_count == frames:
            board.service.turn(print)

    seen = play(
        lambda volts: board.world.volts.update(enumerate(volts)),
        run_until_ms,
        lambda: tuple(map(board.world.level, names)),
        0,
    )
    assert board.device.status()["lost"] == 0
    return seen


def test_every_frame_drives_the_same_pins(pico, rig):
    expected = on_pico(pico)
    assert [relay for relay, _ in expected[ROW_FRAMES - 1 :: ROW_FRAMES]] == [r[2] for r in ROWS]
    assert [n for n, (_, slow) in enumerate(expected) if slow] == [7, 8, 9, 10, 25, 26, 27, 28]
    for kind in WIRINGS:
        names = ("G0", "G3") if kind == "mcp2221" else ("D15", "D14")
        assert through(rig(kind), names) == expected, kind
