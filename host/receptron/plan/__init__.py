"""A config in integers. The host model and the compiler both start from this."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from receptron_fw.layout import MAX_FRAMES, TOP_CODE
from receptron_fw.layout import UNKNOWN_BIT as UNKNOWN_BIT

from ..config import Config
from ..config.expression import TruthTable
from ..errors import ConfigError
from .boards import Board
from .scale import Scale
from .sensors import Reading, Sensor
from .stage import Codes, Stage

ADC_CLOCK_HZ = 48_000_000

Ints = NDArray[np.int64]
TaughtBoxes = list[tuple[str, str, dict[str, tuple[int, int]]]]
"""As a board stores them, oldest first: classifier, class, and windows of codes."""


@dataclass(frozen=True)
class Timing:
    channel_count: int
    period_256: int
    """Of one conversion, in 1/256 cycles of the ADC's clock."""
    scans_per_frame: int

    @property
    def rate_hz(self) -> float:
        return ADC_CLOCK_HZ * 256 / (self.period_256 * self.channel_count * self.scans_per_frame)

    @property
    def scan_ns(self) -> int:
        """Rounded as the board rounds it."""
        return self.channel_count * self.period_256 * 125 // 1536

    @property
    def frame_ns(self) -> int:
        return self.scan_ns * self.scans_per_frame

    def frames(self, duration_ms: float) -> int:
        """Rounded up, but not for the last digits of a rate that the ADC only nearly achieves."""
        return int(np.ceil(duration_ms * self.rate_hz / 1000 * (1 - 1e-7)))

    def checked_frames(self, duration_ms: float | None, key: str, most: int = MAX_FRAMES) -> int:
        if (count := self.frames(duration_ms or 0)) > most:
            raise ConfigError(
                key,
                f"at {self.rate_hz:g} frames a second the longest is "
                f"{int(self.duration_ms(most))} ms; shorten it or lower rate_hz",
            )
        return count

    def duration_ms(self, frames: int) -> float:
        return 1000 * frames / self.rate_hz


@dataclass(frozen=True)
class Curve:
    """An integer function of a code, in straight segments."""

    first_codes: Ints
    values: Ints
    slopes_256: Ints

    def __call__(self, codes: NDArray[np.integer]) -> Ints:
        at = np.searchsorted(self.first_codes, codes, side="right") - 1
        return self.values[at] + ((codes - self.first_codes[at]) * self.slopes_256[at] >> 8)


Kind = Literal["analog", "digital", "pulse", "fed", "setting", "derived"]
"""In the order of their slots. A counter is a pulse input, and a sensor's input a fed one."""


@dataclass(frozen=True)
class Input:
    name: str
    kind: Kind
    scale: Scale
    unit: str = ""
    column: str | None = None
    pin: int | None = None
    channel: int | None = None
    pull: Literal["none", "up", "down"] = "none"
    valid: tuple[int, int] = (0, TOP_CODE)
    hysteresis: float = 0
    stages: tuple[Stage, ...] = ()
    """What the board works out, in order, to get its code."""
    linear: Curve | None = None
    """For a calibrated input: its codes, spread evenly over its values."""
    reading: Reading | None = None
    """What it takes from a sensor."""

    def __deepcopy__(self, memo: object) -> "Input":
        return self

    @property
    def slot_kind(self) -> Kind:
        """How its slot is filled. Debouncing needs a pin's level, and not only its edges."""
        is_debounced = self.kind == "pulse" and self.stages[0].test_signal == "bounces"
        return "digital" if is_debounced else self.kind

    @property
    def can_fault(self) -> bool:
        return bool(self.stages) or self.valid != (0, TOP_CODE)

    @property
    def is_measured(self) -> bool:
        """Whether it is worked out over windows, so that no one frame sets it."""
        return self.kind in ("pulse", "derived")

    @property
    def has_windows(self) -> bool:
        """Whether it is a measure of another input, and not a formula."""
        return self.kind == "derived" and self.stages[0].duration_key != "formula"

    @property
    def sources(self) -> "tuple[Input, ...]":
        """The inputs that it is derived from."""
        return self.stages[0].sources if self.stages else ()

    def linear_codes(self, codes: Codes) -> Ints:
        return self.linear(codes) if self.linear else codes.astype(np.int64) & TOP_CODE

    @property
    def hysteresis_codes(self) -> int:
        return min(TOP_CODE, round(self.hysteresis / self.scale.mean_step))


@dataclass(frozen=True)
class Window:
    """Codes, both ends included. Once inside its box, the value may roam over the held ones."""

    low: int
    high: int
    held_low: int
    held_high: int


Box = dict[str, Window]


@dataclass(frozen=True)
class Signal:
    depends_on: frozenset[str]
    """It is invalid while one of these inputs has a fault or networks has no winner."""


@dataclass(frozen=True)
class AnyBox(Signal):
    boxes: list[Box]


@dataclass(frozen=True)
class Gate(Signal):
    table: TruthTable


@dataclass(frozen=True)
class Threshold(Signal):
    """Eq. 1 and 3: above < the sum of the terms <= up_to."""

    terms: dict[str, Curve]
    above: int
    up_to: int
    held_above: int
    held_up_to: int
    """Once it is on, it stays on between these."""
    per_unit: float
    """What the integer sum is when S is 1."""
    worst_error: float

    @property
    def has_hysteresis(self) -> bool:
        return (self.held_above, self.held_up_to) != (self.above, self.up_to)

    def fires(self, totals: Ints, held: bool = False) -> NDArray[np.bool_]:
        low, high = (self.held_above, self.held_up_to) if held else (self.above, self.up_to)
        return (low < totals) & (totals <= high)

    @property
    def reach(self) -> tuple[int, int]:
        """The least and the greatest sum."""
        terms = [curve(np.arange(TOP_CODE + 1)) for curve in self.terms.values()]
        return sum(int(t.min()) for t in terms), sum(int(t.max()) for t in terms)


@dataclass(frozen=True)
class Answer(Signal):
    """That a classifier or a network gives a certain answer: a class's number, or UNKNOWN_BIT."""

    owner: str
    bit: int


@dataclass(frozen=True)
class Invalid(Signal):
    """`INPUT.fault` and `NAME.unknown`, which are always valid themselves."""

    of: frozenset[str]


@dataclass(frozen=True)
class Spike(Signal):
    network: str
    node: int


@dataclass(frozen=True)
class Voter:
    """The class with the most votes wins, the first on a tie. No vote is negative."""

    classes: list[str]
    known: Box
    bias: Ints
    boxes: list[tuple[Box, Ints]]
    steps: dict[str, tuple[Ints, Ints]]
    """By input: the codes at which a new row starts, and the rows of votes."""
    near: dict[tuple[int, str], list[Window]] = field(default_factory=dict)
    """By class and input: the class can win only inside one of these."""

    def is_near(self, name: str, codes: Ints) -> NDArray[np.bool_]:
        """Whether each code of an input allows each class, which is the last axis."""
        found = np.zeros((*np.shape(codes), len(self.classes)), bool)
        for number in range(len(self.classes)):
            for window in self.near.get((number, name), [self.known[name]]):
                found[..., number] |= (window.low <= codes) & (codes <= window.high)
        return found

    @property
    def most_votes(self) -> Ints:
        """A bound on each class's total."""
        tops = [rows.max(axis=0) for _, rows in self.steps.values()]
        return np.asarray(self.bias + sum(votes for _, votes in self.boxes) + sum(tops))


def most_near_votes(input_count: int, class_count: int) -> int:
    """With `near`, each input that allows a class adds one more than this to its score."""
    return (1 << 14 + (class_count > 2)) // (max(1, input_count) + (class_count > 2)) - 1


@dataclass(frozen=True)
class Taught:
    label: str
    windows: dict[str, tuple[int, int]]


@dataclass(frozen=True)
class RuleList:
    """The first box that holds the frame wins. Taught boxes come after the rules."""

    classes: list[str]
    inputs: list[str]
    rules: list[tuple[Box, int]]
    teachable: bool
    buttons: dict[str, int]
    taught: list[Taught]


@dataclass(frozen=True)
class Synapse:
    target: int
    weight: int
    field: NDArray[np.uint8] | None
    """256 x Eq. 2, by the interval in frames. It is 0 at both ends."""


@dataclass(frozen=True)
class Node:
    name: str
    synapses: list[Synapse]
    silence_frames: int
    """After this long without a spike, its synapses let go of their currents."""


@dataclass(frozen=True)
class Train(Node):
    kind: Literal["level", "analog", "pulse"]
    slowest: int
    slope_256: int


@dataclass(frozen=True)
class Neuron(Node):
    leak: int
    threshold: int
    reset: int
    refractory_frames: int


@dataclass(frozen=True)
class Network:
    nodes: list[Node]
    """Trains, then neurons, each after all that feed it."""
    contestants: list[int]
    window_frames: int
    depends_on: frozenset[str]
    per_unit: float
    """The integer that stands for a weight or a threshold of 1."""

    @property
    def classes(self) -> list[str]:
        return [self.nodes[number].name for number in self.contestants]

    @property
    def is_boolean(self) -> bool:
        return self.classes == ["false", "true"]


@dataclass(frozen=True)
class Output:
    name: str
    pin: int | None
    when: TruthTable
    reset: TruthTable | None
    depends_on: frozenset[str]
    on_delay_frames: int
    off_delay_frames: int
    pulse_frames: int
    latch: bool
    safe: bool
    active_low: bool
    min_on_frames: int = 0
    min_off_frames: int = 0
    max_on_frames: int = 0
    level: int = 0
    """It is decided after the outputs of lower levels."""
    late_names: frozenset[str] = frozenset()
    """The outputs that it sees as they were in the last frame, since they name it in turn."""
    holds_itself: bool = False
    """Then it sees itself as off once `when` is false, even if a timer keeps it on."""
    interlocks: frozenset[str] = frozenset()
    """The outputs that must be off before it switches on."""

    @property
    def rests(self) -> tuple[int, int, int]:
        return self.min_on_frames, self.min_off_frames, self.max_on_frames

    @property
    def has_rest(self) -> bool:
        """Whether a time or an interlock can override its delays, its pulse and its latch."""
        return any(self.rests) or bool(self.interlocks)

    @property
    def names(self) -> tuple[str, ...]:
        return self.when.names + (self.reset.names if self.reset else ())


@dataclass(frozen=True)
class CounterReset:
    table: TruthTable
    depends_on: frozenset[str]


@dataclass
class Plan:
    config: Config
    board: Board
    timing: Timing
    inputs: dict[str, Input]
    """A frame's inputs in slot order, then derived ones, each after its source."""
    signals: dict[str, Signal] = field(default_factory=dict)
    """Each after all that it uses."""
    classifiers: dict[str, Voter | RuleList] = field(default_factory=dict)
    networks: dict[str, Network] = field(default_factory=dict)
    outputs: list[Output] = field(default_factory=list)
    capture_frames: tuple[int, int] | None = None
    """What the board keeps of its last trip: before it, and from it on."""
    sensors: dict[str, Sensor] = field(default_factory=dict)
    counter_resets: dict[str, CounterReset] = field(default_factory=dict)

    def setting_code(self, name: str) -> int:
        """Of the value that the config gives it."""
        entry = self.config.settings[name]
        value = entry.default if entry.value is None else entry.value
        return int(self.inputs[name].scale.code(value))

    def with_settings(self, values: Mapping[str, float]) -> "Plan":
        """As a board that has been set to these runs it."""
        settings = {
            name: entry.model_copy(update={"value": values[name]}) if name in values else entry
            for name, entry in self.config.settings.items()
        }
        return replace(self, config=self.config.model_copy(update={"settings": settings}))

    @property
    def is_sequenced(self) -> bool:
        """Whether its outputs rest, or are named in expressions."""
        named = {name for output in self.outputs for name in output.names}
        named |= {name for reset in self.counter_resets.values() for name in reset.table.names}
        return any(output.name in named or any(output.rests) for output in self.outputs)

    @property
    def frame_inputs(self) -> list[Input]:
        """The columns of a frame."""
        return [input_ for input_ in self.inputs.values() if input_.kind != "derived"]

    @property
    def decisions(self) -> list[str]:
        """The units and then the outputs, by name."""
        networks = [name for name in self.config.spiking if self.networks[name].contestants]
        return [*self.config.receptrons, *self.classifiers, *networks, *self.config.outputs]

    def classes(self, name: str) -> list[str] | None:
        """The answers of a unit that gives a class, rather than true or false."""
        if name in self.classifiers:
            return self.classifiers[name].classes
        network = self.networks.get(name)
        return network.classes if network and not network.is_boolean else None

    def without_timers(self) -> "Plan":
        """With outputs that follow `when` at once."""
        outputs = [
            replace(
                output,
                on_delay_frames=0,
                off_delay_frames=0,
                pulse_frames=0,
                latch=False,
                min_on_frames=0,
                min_off_frames=0,
                max_on_frames=0,
            )
            for output in self.outputs
        ]
        return replace(self, outputs=outputs)

    @property
    def taught(self) -> TaughtBoxes:
        return [
            (name, box.label, box.windows)
            for name, classifier in self.classifiers.items()
            if isinstance(classifier, RuleList)
            for box in classifier.taught
        ]

    def with_taught(self, boxes: TaughtBoxes) -> "Plan":
        """As a board that has learned these boxes runs it."""
        classifiers = {
            name: replace(unit, taught=[Taught(c, w) for owner, c, w in boxes if owner == name])
            if isinstance(unit, RuleList)
            else unit
            for name, unit in self.classifiers.items()
        }
        return replace(self, classifiers=classifiers)

    def taught_box(self, classifier: RuleList, taught: Taught) -> Box:
        box = {}
        for name in classifier.inputs:
            lowest, highest = self.inputs[name].valid
            low, high = taught.windows.get(name, (lowest, highest))
            slack = self.inputs[name].hysteresis_codes
            box[name] = Window(
                max(lowest, low),
                min(highest, high),
                # Hysteresis does not hold it on at an end that it leaves out.
                max(lowest + (low > lowest), low - slack),
                min(highest - (high < highest), high + slack),
            )
        return box

    def ordered_boxes(self, classifier: RuleList) -> list[tuple[Box, int]]:
        return classifier.rules + [
            (self.taught_box(classifier, taught), classifier.classes.index(taught.label))
            for taught in classifier.taught
        ]

    def boxes(self) -> list[tuple[str, Box]]:
        """Every box, with the name of the signal or classifier that has it."""
        found = [
            (name, box)
            for name, signal in self.signals.items()
            if isinstance(signal, AnyBox)
            for box in signal.boxes
        ]
        for name, classifier in self.classifiers.items():
            if isinstance(classifier, Voter):
                found += [(name, box) for box, _ in classifier.boxes] + [(name, classifier.known)]
                near = classifier.near.items()
                found += [(name, {key[1]: window}) for key, own in near for window in own]
            else:
                found += [(name, box) for box, _ in self.ordered_boxes(classifier)]
        return found
