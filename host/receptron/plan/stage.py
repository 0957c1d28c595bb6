"""What each kind of stage answers for itself. The kinds are in the folder `stages`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from . import Input, Timing

Codes = NDArray[np.uint16]
Simulator = Callable[..., Codes]
"""A stage in the host model, which is given each source's codes.

Its state carries on from one call to the next. It is an object, so that the model can copy it.
"""


@dataclass(frozen=True)
class StagePlaces:
    """Where a stage is on the board."""

    code_slot: int
    value_slot: int
    """Of the same code, spread evenly over its unit."""
    result_slot: int
    fault_bit: int
    """To set while the result is missing, or 0."""
    watch_offset: int
    """Into the words, in bytes, of the `Watch` on a measure's source."""
    figure_offset: int = 0
    """The same, of the figure that a job leaves for it."""
    own_offsets: tuple[int, int] = (0, 0)
    """The same, of a counter's count and of its reset."""


class Cycles(NamedTuple):
    """What a stage takes at worst, from tests/cost_samples.py."""

    frame: int
    run: int
    end: int = 0
    """Of a window."""


@dataclass(frozen=True)
class Stage(ABC):
    """One step from a slot of the frame, or from another input, to an input's code."""

    frames: int
    """Its duration: a window, or a time limit."""

    duration_key: ClassVar[str]
    keys: ClassVar[frozenset[str]]
    """Of an input's section."""
    meaning_keys: ClassVar[frozenset[str]] = frozenset()
    """Those that change what the codes mean, and so make a taught box stale."""
    cycles: ClassVar[Cycles]
    test_signal: ClassVar[Literal["waves", "sounds", "steady", "silence", "gaps", "bounces", ""]]
    """What the test vectors give it, for longer than its duration."""
    only_checks: ClassVar[bool] = False
    """Whether it passes each code on as it is, unless it finds a fault."""

    def __deepcopy__(self, memo: object) -> "Stage":
        return self

    @classmethod
    def name(cls) -> str:
        """Of its module, here and in the firmware."""
        return cls.__module__.rpartition(".")[2]

    @property
    def sources(self) -> "tuple[Input, ...]":
        """The other inputs that it reads, if it does not read its own input's codes so far."""
        return ()

    @property
    def settling_frames(self) -> int:
        """The longest that a steady signal can take to give it a first value."""
        return 0

    @property
    def step_frames(self) -> int:
        """Of a measure: from one result to the next."""
        return self.frames

    def changes_hz(self, timing: "Timing") -> float:
        """How often at most it can begin a new run."""
        return timing.rate_hz / self.frames

    def settled(self, code: int, owner: "Input") -> int:
        """What it gives once this code has come for long enough."""
        return code

    @abstractmethod
    def simulator(self) -> Simulator: ...

    @abstractmethod
    def record(self, places: StagePlaces) -> list[int]:
        """Its cells in the program."""

    @abstractmethod
    def in_words(self, owner: "Input", timing: "Timing") -> str:
        """For `check`."""

    @abstractmethod
    def why_missing(self, timing: "Timing") -> str:
        """For `explain`: how it can leave its input without a value."""
