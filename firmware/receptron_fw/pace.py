# Whether a board keeps up with a config. The board applies this to the time that it measures, and
# the host to the time that it estimates.
from .program import refusal
from .viper import const

# What an interrupt costs besides the engine, and the share of time that may go to the worst case.
# The rest keeps the link and Ctrl-C alive.
_ENTRY_CYCLES = const(1500)
_STAGED_ENTRY_CYCLES = const(2125)
_GATHER_CYCLES = const(500)
_CACHE_MISS_CYCLES = const(875)  # calls between stages run code in flash, which timing finds cached
_MOST_PERCENT = const(95)
BLOCK_NS = const(42_000)  # long enough to share out an interrupt's cost, short enough to answer


def keeps_up(worst_ns: int, period_ns: int, direct: bool, clock_mhz: int) -> bool:
    entry_ns = (_ENTRY_CYCLES if direct else _STAGED_ENTRY_CYCLES) * 1000 // clock_mhz
    frame_ns = worst_ns + (
        0 if direct else (_GATHER_CYCLES + _CACHE_MISS_CYCLES) * 1000 // clock_mhz
    )
    # A handler that runs late takes several blocks at a time, unless they are long.
    block_frames = BLOCK_NS // period_ns
    share_ns = entry_ns // (8 * block_frames) if block_frames > 1 else entry_ns
    return (frame_ns + share_ns) * 100 <= period_ns * _MOST_PERCENT


def require(worst_ns: int, period_ns: int, direct: bool, clock_mhz: int) -> None:
    # Refuses with a rate that would work.
    if keeps_up(worst_ns, period_ns, direct, clock_mhz):
        return
    rate_hz = 10**9 // period_ns
    while True:
        step_hz = 10 ** max(0, len(str(rate_hz - 1)) - 2)
        rate_hz = (rate_hz - 1) // step_hz * step_hz
        # With a little to spare, and clear of the point where blocks get smaller.
        if rate_hz <= 1 or all(
            keeps_up(worst_ns, 10**7 // rate_hz * share, direct, clock_mhz) for share in (96, 101)
        ):
            raise refusal(
                "too-slow",
                "too slow: its worst frame takes %d.%d us; rate_hz = %d would work"
                % (worst_ns // 1000, worst_ns // 100 % 10, rate_hz),
            )
