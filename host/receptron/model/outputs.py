"""An output's behaviour in time: delays, pulse, latch, the safe state and rests."""

from itertools import pairwise

import numpy as np

from receptron_fw.layout import MAX_FRAMES

from ..plan import Output
from .runs import Flags, flip_flop, run_lengths


class Switch:
    def __init__(self, output: Output) -> None:
        self._output = output
        self.true_frames = self.false_frames = 0
        """How long `when` has been true, or false, without a break."""
        self.delayed = False
        self.pulse_frames_left = 0
        self.latched = False
        self.rests = Rests(output)

    def __call__(self, when: Flags, reset: Flags, valid: Flags, blocked: Flags) -> Flags:
        """It is `blocked` while an output that it is interlocked with is on."""
        output = self._output
        on = when & valid
        was_delayed = self.delayed
        if output.on_delay_frames or output.off_delay_frames:
            true_frames = run_lengths(on, self.true_frames)
            false_frames = run_lengths(~on, self.false_frames)
            self.true_frames = min(int(true_frames[-1]), MAX_FRAMES + 1)
            self.false_frames = min(int(false_frames[-1]), MAX_FRAMES + 1)
            stops = (false_frames > output.off_delay_frames) | ~valid
            on = flip_flop(true_frames > output.on_delay_frames, stops, self.delayed)
        self.delayed = bool(on[-1])
        is_waiting = when & ~on  # while the on-delay runs, the cause is there
        if output.pulse_frames:
            on = self._pulse(on & np.diff(on, prepend=was_delayed), valid)
        if output.latch:
            on = flip_flop(on, reset & valid & ~is_waiting, self.latched)
            self.latched = bool(on[-1])
        on = on | ~valid if output.safe else on & valid
        return self.rests(on, when, valid, blocked) if output.has_rest else on

    def _pulse(self, rises: Flags, valid: Flags) -> Flags:
        """A pulse runs its full length whatever `when` does, and only a fault cuts it short."""
        count = len(rises)
        faults = np.flatnonzero(~valid)
        starts = np.flatnonzero(rises)
        on = np.zeros(count, bool)
        start, length = 0, self.pulse_frames_left
        while True:
            end = start + length
            fault = np.searchsorted(faults, start)
            if fault < len(faults):
                end = min(end, int(faults[fault]))
            on[start:end] = True
            following = np.searchsorted(starts, end)
            if following == len(starts):
                self.pulse_frames_left = max(0, end - count)
                return on
            start, length = int(starts[following]), self._output.pulse_frames


class Rests:
    """The least and the longest times on and off. It starts as if it had just switched off."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self.is_on = self.is_resting = self.has_timed_out = False
        self.age_frames = 0
        """For which it has been on, or off."""
        self._run_frames = 0  # a fault does not start these afresh

    def __call__(self, *given: Flags) -> Flags:
        """Takes a row of flags for each argument of `_decide`."""
        on = np.empty(len(given[0]), bool)
        changes = np.flatnonzero(np.diff(given).any(axis=0)) + 1
        min_on, min_off, max_on = self._output.rests
        for at, end in pairwise([0, *changes.tolist(), len(on)]):
            state = [bool(flags[at]) for flags in given]
            while at < end:
                self._decide(*state)
                ahead = [min_on - self.age_frames, min_off - self.age_frames]
                ahead += [max_on - self._run_frames] * self.is_on
                count = min([end - at, *(frames for frames in ahead if frames > 0)])
                on[at : at + count] = self.is_on
                at, self.age_frames = at + count, self.age_frames + count
                self._run_frames += count * self.is_on
        return on

    def _decide(self, wanted: bool, when: bool, valid: bool, blocked: bool) -> None:
        min_on, min_off, max_on = self._output.rests
        self.is_resting, is_called_for = False, when or wanted
        if valid:  # a fault acts at once
            self.has_timed_out |= 0 < max_on <= self._run_frames
            self.has_timed_out &= is_called_for
            wanted &= not self.has_timed_out and (self.is_on or not blocked)
            is_early = self.age_frames < (min_on if self.is_on else min_off)
            self.is_resting = is_early and wanted != self.is_on
        if wanted != self.is_on and not self.is_resting:
            self.is_on, self.age_frames = wanted, 0
        if valid and not (is_called_for or self.is_on):
            self._run_frames = 0
