"""How many scans come with each interrupt, and how many blocks the ADC's ring holds."""

from receptron_fw.pace import LONG_BLOCK_NS, USUAL_PERCENT

from .cost import Cost
from .tally import CHANGE, END

_QUICK_CYCLES = 270  # of an interrupt that quick.py takes, besides the frame's own
# Blocks are as short as leaves a third of the processor free. Beyond 20 us, less has to do.
_AMPLE_SHARE = 2 / 3
_SHORT_BLOCK_NS = 20_000
_MOST_BLOCK_CODES = 32
_LEAST_LAP_NS = 1_500_000
_RING_BITS = range(6, 10)


def scans_per_block(cost: Cost) -> int:
    """Short blocks answer sooner, and long ones share out the cost of an interrupt."""
    plan, scan_ns = cost.plan, cost.plan.timing.scan_ns
    most = min(-(-LONG_BLOCK_NS // scan_ns), _MOST_BLOCK_CODES // plan.timing.channel_count)
    kinds = {input_.kind for input_ in plan.inputs.values()}
    is_urgent = cost.is_urgent
    if cost.sliced_block_frames > most:
        return cost.sliced_block_frames
    fewest = 1 if is_urgent else max(1, most - bool(LONG_BLOCK_NS % scan_ns))
    more = "voter", "threshold", "call of a stage", "sequence"
    has_more = any(what in more for _, what, _ in cost.work)
    is_plain = is_urgent and kinds == {"analog"} and not (has_more or cost.is_single)
    quick_ns = (_QUICK_CYCLES + cost.quiet_cycles) * 1000 / plan.board.clock_mhz
    if is_plain and quick_ns <= _AMPLE_SHARE * scan_ns:
        return 1
    for count in range(fewest, most):
        is_long = (count + 1) * scan_ns > _SHORT_BLOCK_NS
        share = cost.load.usual_share(scan_ns, count)
        has_time = share + cost.load.job_ns / scan_ns <= USUAL_PERCENT / 100
        if has_time and (is_long or share <= _AMPLE_SHARE):
            return count
    return most


def ring_bits(cost: Cost) -> int:
    """The ring outlasts masked interrupts, and a burst in which every input changes."""
    burst_cycles = len(cost.plan.inputs) * cost.cycles[CHANGE] + cost.cycles[END]
    lap_ns = max(_LEAST_LAP_NS, 2000 * burst_cycles // cost.plan.board.clock_mhz)
    block_ns = scans_per_block(cost) * cost.plan.timing.scan_ns
    return next((bits for bits in _RING_BITS if block_ns << bits >= lap_ns), _RING_BITS[-1])
