import gc
from contextlib import ExitStack
from importlib.util import find_spec

import pytest

from blinka.chips import FakeClock, World
from blinka.rigs import WIRINGS, simulated
from receptron import loads
from receptron.devices.client import Device


class Rig:
    """A service on simulated chips and a simulated clock."""

    def __init__(self, kind, store, stack):
        from receptron.blinka.descriptions import describe

        self.board = describe(*WIRINGS[kind])
        self.world = World(FakeClock())
        self.chips = stack.enter_context(simulated(WIRINGS[kind][0], self.world))
        self.chip = getattr(self.chips, kind)
        self.relay = "G0" if kind == "mcp2221" else "D15"
        """The pin that a config calls 15."""
        self.store, self.said = store, []

    def start(self, text, discard_taught=False, **changes):
        """`changes` are to the board file."""
        from receptron.blinka.service import Service

        board = self.board.model_copy(update=changes)
        self.service = Service(loads(text), board, self.store, self.world.clock)
        self.service.start(discard_taught)
        self.device = Device(self.service)
        return self

    @property
    def now_ms(self):
        return self.world.clock.now_ns() / 1e6

    def run(self, duration_ms, retry_s=None):
        end_ms = self.now_ms + duration_ms
        while self.now_ms < end_ms:
            self.service.turn(self.said.append, retry_s)

    def pause(self, duration_ms):
        """Linux runs something else."""
        self.world.clock.sleep(duration_ms * 10**6)


@pytest.fixture(autouse=True)
def _quick_collections():
    """The firmware collects garbage at each load, which is slow with pytest's whole heap."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(autouse=True)
def _needs_blinka():
    if not find_spec("adafruit_blinka"):
        pytest.skip("receptron[blinka] is not installed")


@pytest.fixture
def rig(tmp_path):
    """Makes a `Rig` of a kind in WIRINGS, in place of the last one. They share one store."""
    with ExitStack() as stack:

        def make(kind):
            stack.close()
            return Rig(kind, tmp_path / "board.dat", stack)

        yield make
