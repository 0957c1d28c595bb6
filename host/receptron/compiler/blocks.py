"""How many scans come with each interrupt, and how many blocks the ADC's ring holds."""

import math

from ..stages import KINDS
from .cost import CYCLES, Cost
from .tally import CHANGE, END, FRAME, RUN

# What a frame costs even if nothing changes in it.
_LOOKUPS = {"look-up", "look-up of one input"}
_IN_EVERY_FRAME = {*_LOOKUPS, "pair", "pair of one input", "word of votes", "class of a voter"}
_IN_EVERY_FRAME |= {"voter", "curve", "threshold", "valid code"}
_IN_EVERY_FRAME |= {f"{kind.name()}, each frame" for kind in KINDS}
_LOOP_CYCLES = 40
_ENTRY_CYCLES = 260  # of the usual interrupt, besides the engine's steps
_QUICK_CYCLES = 270  # of one that quick.py takes, with the engine's

_USUAL_SHARE = 2 / 3  # blocks are as short as leaves the rest of the processor free
_SHORT_BLOCK_NS = 20_000  # but no longer than this
_LONG_BLOCK_NS = 42_000  # their length if only windows and fed inputs are decided on
_MOST_BLOCK_CODES = 32
_LEAST_LAP_NS = 1_500_000
_RING_BITS = range(6, 10)


def scans_per_block(cost: Cost) -> int:
    """Short blocks answer sooner, and long ones share out the cost of an interrupt."""
    plan, timing = cost.plan, cost.plan.timing
    has_digital = any(input_.kind == "digital" for input_ in plan.frame_inputs)
    is_urgent = cost.tally.has_sampled_units or has_digital
    longest_ns = _SHORT_BLOCK_NS if is_urgent else _LONG_BLOCK_NS
    most = max(1, min(longest_ns // timing.scan_ns, _MOST_BLOCK_CODES // timing.channel_count))
    if not is_urgent:
        return most
    usual = [(what, n) for (pace, what, _), n in cost.work.items() if pace == FRAME]
    usual = [(what, n) for what, n in usual if what in _IN_EVERY_FRAME]
    spare_cycles = _USUAL_SHARE * timing.scan_ns * plan.board.clock_mhz / 1000
    spare_cycles -= _LOOP_CYCLES + sum(CYCLES[what] * n for what, n in usual)
    is_plain = cost.cycles[RUN] == CYCLES["kernel"] and {what for what, _ in usual} <= _LOOKUPS
    if is_plain and not cost.load.pin_cycles and spare_cycles >= _QUICK_CYCLES:
        return 1
    block_cycles = _ENTRY_CYCLES + cost.load.pin_cycles + cost.cycles[RUN]
    return min(most, math.ceil(block_cycles / max(1, spare_cycles)))


def ring_bits(cost: Cost) -> int:
    """The ring outlasts masked interrupts, and a burst in which every input changes."""
    burst_cycles = len(cost.plan.inputs) * cost.cycles[CHANGE] + cost.cycles[END]
    lap_ns = max(_LEAST_LAP_NS, 2000 * burst_cycles // cost.plan.board.clock_mhz)
    block_ns = scans_per_block(cost) * cost.plan.timing.scan_ns
    return next((bits for bits in _RING_BITS if block_ns << bits >= lap_ns), _RING_BITS[-1])
