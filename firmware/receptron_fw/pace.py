# Whether a board keeps up with a config. The board applies this to the times that it measures, and
# the host to the times that it estimates.
from .layout import MAX_RUN_FRAMES, Header
from .program import refusal
from .viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from .engine import Sampling

# What the sampling interrupt costs besides the engine's own steps.
_ENTRY_CYCLES = const(260)
_CHECKED_ENTRY_CYCLES = const(950)  # of one that is late
_READER_CYCLES = const(80)  # if there are digital or pulse pins to read
_PIN_CYCLES = const(70)
_CACHE_MISS_CYCLES = const(875)  # a window's end divides in flash, which timing finds cached
_MOST_PERCENT = const(95)  # for the worst case; the rest keeps the link and Ctrl-C alive
USUAL_PERCENT = const(85)  # for signals that change nothing, since they may go on for ever
LONG_BLOCK_NS = const(42_000)  # rounded up to whole frames, it is the longest
_LATE_NS = const(336_000)  # the frames that a late interrupt may take: under a quarter of a lap


class Load:
    # A config's work comes at four paces, and `times_ns` has the worst for each:
    #   a frame; a run of frames; a change of the steady inputs; the end of every window.
    def __init__(
        self,
        times_ns: "Sequence[float]",
        clock_mhz: int,
        is_single: bool,
        pin_counts: "tuple[int, int]",
        changes_hz: int,
        ends_hz: int,
        quiet_cycles: int,
        job_cycles: int,
        block_frames: int,
    ) -> None:
        # The pins are the digital ones and the pulse ones. A quiet frame changes nothing. Jobs are
        # never timed, since that would hold up the running config for milliseconds. The blocks of
        # a config with jobs may be longer than others, and 1 stands for the usual.
        self.job_ns, self._block_frames = 1000 * job_cycles / clock_mhz, block_frames
        self._times_ns, self._cycle_ns, self._is_single = times_ns, 1000 / clock_mhz, is_single
        self._has_digital = pin_counts[0] > 0
        self._pin_cycles = sum(_READER_CYCLES + _PIN_CYCLES * n for n in pin_counts if n)
        self._changes_hz, self._ends_hz, self._quiet_cycles = changes_hz, ends_hz, quiet_cycles

    def shares(self, period_ns: int) -> "list[float]":
        # How often each kind of work can come, for each frame.
        ends = min(1, self._ends_hz * period_ns / 1e9)
        if self._is_single:
            return [1, 1, 1, ends]
        blocks = 1 / min(MAX_RUN_FRAMES, _late_frames(period_ns))
        changes = self._changes_hz * period_ns / 1e9
        # A change cuts a run in three.
        return [1, min(1, blocks + 2 * changes), min(1, blocks * self._has_digital + changes), ends]

    def frame_ns(self, period_ns: int) -> int:
        # The engine's time for a frame, with its share of the rest.
        return int(sum(a * b for a, b in zip(self._times_ns, self.shares(period_ns))) + self.job_ns)

    def busy_share(self, period_ns: int) -> float:
        _, runs, _, ends = self.shares(period_ns)
        cycles = _CHECKED_ENTRY_CYCLES / _late_frames(period_ns)
        cycles += self._pin_cycles * runs + _CACHE_MISS_CYCLES * ends
        return (self.frame_ns(period_ns) + cycles * self._cycle_ns) / period_ns

    def usual_share(self, period_ns: int, block_frames: float) -> float:
        # Of quiet frames, with an interrupt for each block, and of the windows' ends. Not of jobs.
        _, run_ns, change_ns, end_ns = self._times_ns
        run_ns += self._pin_cycles * self._cycle_ns
        frame_ns = (self._quiet_cycles + _ENTRY_CYCLES / block_frames) * self._cycle_ns
        frame_ns += run_ns if self._is_single else run_ns / block_frames
        end_ns += 0 if self._is_single else 2 * run_ns + change_ns
        return (frame_ns + end_ns * self.shares(period_ns)[3]) / period_ns

    def keeps_up(self, period_ns: int) -> bool:
        usual_share = self.usual_share(
            period_ns, max(self._block_frames, LONG_BLOCK_NS / period_ns)
        )
        usual_share += self.job_ns / period_ns
        return (
            100 * self.busy_share(period_ns) <= _MOST_PERCENT and 100 * usual_share <= USUAL_PERCENT
        )

    def advised_hz(self, period_ns: int) -> int:
        # A lower rate that would work, with a little to spare.
        rate_hz = slower_hz(10**9 // period_ns)
        while rate_hz > 1 and not self.keeps_up(10**7 // rate_hz * 98):
            rate_hz = slower_hz(rate_hz)
        return rate_hz

    def require(self, period_ns: int) -> None:
        if not self.keeps_up(period_ns):
            raise refusal(
                "too-slow", too_slow(self.frame_ns(period_ns), self.advised_hz(period_ns))
            )


def too_slow(frame_ns: int, advised_hz: int) -> str:
    problem = "too slow: at worst it takes %.1f us a frame" % (frame_ns / 1000)
    return "%s; rate_hz = %d would work" % (problem, advised_hz)


def _late_frames(period_ns: int) -> float:
    return max(1, _LATE_NS / period_ns)


def slower_hz(rate_hz: int) -> int:
    # The next lower rate that has two digits.
    step_hz: int = 10 ** max(0, len(str(rate_hz - 1)) - 2)
    return (rate_hz - 1) // step_hz * step_hz


def load_of(
    sampling: "Sampling", clock_mhz: int, times_ns: "Sequence[float] | None" = None
) -> Load:
    # By the compiler's estimate, unless it has been timed.
    header = sampling.header
    cycles = header[Header.CYCLES : Header.CYCLES + 4]
    return Load(
        times_ns or [1000 * count / clock_mhz for count in cycles],
        clock_mhz,
        sampling.is_single,
        (len(sampling.digital), len(sampling.pulse)),
        header[Header.CHANGES_HZ],
        header[Header.ENDS_HZ],
        header[Header.QUIET_CYCLES],
        header[Header.JOB_CYCLES],
        sampling.scans_per_block if header[Header.JOB_CYCLES] else 1,
    )
