"""The shape of a config file. What its values mean together is checked by `quantise`.

The docstrings of the sections and their keys are for users: `make reference` copies them into the
manual and the JSON Schema. It reads them from this source, so that they cost a command no time.
"""

import math
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr

from receptron_fw.layout import MAX_LOG_ENTRIES
from receptron_fw.spectra_layout import MAX_SOURCES

from .formula import parse_formula

MAX_CLASSES = 16


def _pair(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("write two numbers in brackets, such as [1.5, 2]")
    return tuple(value)


def _listed(value: Any) -> Any:
    """One pair stands for a list of one."""
    return value if isinstance(value, list) and value and isinstance(value[0], list) else [value]


def _ordered(pair: tuple[float, float]) -> tuple[float, float]:
    low, high = pair
    if math.isnan(low) or math.isnan(high):
        raise ValueError("nan is not a limit; use inf or -inf to leave a side open")
    if low > high:
        raise ValueError(f"[{low:g}, {high:g}] is reversed; write [{high:g}, {low:g}]")
    return pair


def _ordered_edges(pair: tuple[float | str, float | str]) -> tuple[float | str, float | str]:
    _ordered(fixed_edges(pair))
    return pair


def _checked_formula(text: str) -> str:
    parse_formula(text)
    return text


def fixed_edges(pair: tuple[float | str, float | str]) -> tuple[float, float]:
    """A window, left open where its edge is a setting."""
    low, high = pair
    return -math.inf if isinstance(low, str) else low, math.inf if isinstance(high, str) else high


Number = Annotated[float, Field(allow_inf_nan=False, ge=-1e15, le=1e15)]
Positive = Annotated[Number, Field(gt=0)]
Amount = Annotated[Number, Field(ge=0)]
Point = Annotated[tuple[Number, Number], BeforeValidator(_pair)]
Span = Annotated[Point, AfterValidator(_ordered)]
Interval = Annotated[tuple[float, float], BeforeValidator(_pair), AfterValidator(_ordered)]
Where = dict[str, Interval]
Edges = Annotated[
    tuple[float | str, float | str], BeforeValidator(_pair), AfterValidator(_ordered_edges)
]
"""Each is a number, or a setting's name."""
Windows = dict[str, Edges]
Intervals = Annotated[list[Interval], BeforeValidator(_listed), Field(min_length=1, max_length=8)]
Numbers = Annotated[list[Number], Field(min_length=1)]
Votes = list[Annotated[int, Field(ge=-1_000_000, le=1_000_000)]]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


class Ntc(Section):
    """A thermistor from the pin to GND, with a resistor from the pin to 3V3."""

    ohms: Positive
    """The thermistor's resistance at 25 °C."""
    beta: Annotated[Number, Field(ge=500, le=10_000)]
    """Its B value, for the beta equation."""
    series_ohms: Positive
    """The resistor from the pin to 3V3."""


class Input(Section):
    """One value that the board reads or works out in each frame."""

    kind: Literal["analog", "digital", "pulse", "counter"] = "analog"
    """Digital is 0 or 1, pulse is the frequency of rising edges, and counter is their count."""
    pin: int | Literal["temperature"] | None = None
    """A GPIO number, which is 26, 27 or 28 for an analog input, or the chip's own temperature."""
    pull: Literal["up", "down", "none"] | None = None
    """The chip's resistor on a digital, pulse or counter pin. Default: down."""
    range: Span | None = None
    """The lowest and highest value. On an analog pin, what 0 V and 3.3 V mean; the default is
    volts."""
    calibration: Annotated[list[Point], Field(min_length=2, max_length=256)] | None = None
    """`[volts, value]` points joined by straight lines. The values all rise or all fall."""
    ntc: Ntc | None = None
    """Read a thermistor, in °C."""
    unit: str = ""
    """For messages and plots. Data files in another unit are converted."""
    column: str | None = None
    """Its exact header in data files, if its name would not find it."""
    hysteresis: Amount = 0
    """Once inside a box, the value must leave it by more than this."""
    valid: Interval | None = None
    """A reading outside is a fault."""
    stuck_ms: Positive | None = None
    """A fault once the value has stayed within `stuck_within` for this long, until it moves."""
    stuck_within: Amount | None = None
    """How little movement counts as stuck. Default: 3 codes for an analog pin, and otherwise 0."""
    stale_ms: Positive | None = None
    """A fed value, or a sensor's, is a fault after this long. Default for a fed one: 1,000."""
    fault_delay_ms: Amount = 0
    """The last good value stands in for a fault for this long."""
    debounce_ms: Amount = 0
    """For a digital, pulse or counter input: a new level counts once it has lasted this long. The
    first level counts at once."""
    reset: str | None = None
    """For a counter: an expression that clears it."""
    sensor: str | None = None
    """What to read from a sensor's driver, such as `"air.temperature"`."""
    formula: Annotated[str, AfterValidator(_checked_formula)] | None = None
    """Arithmetic on other inputs and settings, such as `"volts * amps"`."""
    source: str | None = Field(None, alias="from")
    """The input, or the features section, to take a measure of."""
    measure: str | None = None
    """What to work out from the source, such as `"rms"` or `"band"`."""
    window_ms: Positive | None = None
    """The time that a measure, or a pulse input's frequency, is taken over."""
    step_ms: Positive | None = None
    """For a measure of a spectrum: from one window to the next. Default: `window_ms`."""
    band_hz: Interval | None = None
    """The frequencies that a measure of a spectrum looks at."""
    feature: str | None = None
    """For the measure `feature`: which one, such as `"signal.band3"`."""
    weights: Numbers | None = None
    """For the measure `projection`: a weight for each feature."""
    rows: Annotated[list[Numbers], Field(min_length=1)] | None = None
    """For the measure `distance`: rows of weights, with one for each feature."""

    @property
    def is_supplied(self) -> bool:
        """Whether its values are fed, or come from a sensor's driver."""
        return self.pin is None and self.source is None and self.formula is None


class I2c(Section):
    """The pins of one of the chip's I2C controllers."""

    sda: int
    """The GPIO for data."""
    scl: int
    """The GPIO for the clock."""
    frequency_hz: Annotated[int, Field(ge=10_000, le=1_000_000)] = 100_000
    """The speed of the bus."""


class Spi(Section):
    """The pins of one of the chip's SPI controllers."""

    sck: int
    """The GPIO for the clock."""
    mosi: int
    """The GPIO for data to the sensor."""
    miso: int
    """The GPIO for data from the sensor."""
    cs: int
    """The GPIO that selects this sensor."""


class Sensor(Section):
    """A chip that is read through a CircuitPython driver."""

    driver: str
    """The driver, as `"module.Class"`."""
    i2c: I2c | None = None
    """Its bus, if it is on I2C."""
    spi: Spi | None = None
    """Its bus, if it is on SPI."""
    address: Annotated[int, Field(ge=0, le=127)] | None = None
    """Given to the driver as `address`. Default: the driver's own."""
    every_ms: Positive = 1000
    """From one reading to the next; at least a frame."""
    timeout_ms: Annotated[Number, Field(ge=1, le=5000)] = 1000
    """A reading that takes longer is a fault. Opening gets 1,000 more."""
    options: dict[str, bool | int | Number | str] = {}
    """More arguments for the class, such as `{ data_rate = 860 }`."""
    attributes: dict[str, bool | int | Number | str] = {}
    """Set after each opening, such as `{ accelerometer_range = 2 }`."""


class Setting(Section):
    """A number that lives on the board, and that `receptron set` changes."""

    default: Number
    """Its value until it is set."""
    range: Span
    """The values that it may be set to."""
    unit: str = ""
    """For messages. It must suit the inputs that it is used with."""
    value: Number | None = None
    """Written by `pull`: what it was set to."""


class Events(Section):
    """How to find each knock, word or gesture."""

    above: Positive
    """The least RMS that starts an event, in the first source's unit."""
    pause_ms: Positive = 100
    """An event ends after this much quiet."""
    longest_ms: Positive = 1500
    """A longer event gets no answer."""
    answer_ms: Positive = 250
    """How long each answer lasts."""


class Features(Section):
    """Figures of a waveform, for measures to use. `fit` writes this section."""

    sources: Annotated[list[str], Field(alias="from", min_length=1, max_length=MAX_SOURCES)]
    """The inputs that carry the waveform."""
    slice_ms: Positive
    """The length of a slice: from 16 to 4,096 frames."""
    edges_hz: Annotated[list[Amount], Field(min_length=2, max_length=129)]
    """The edges of the bands."""
    window_ms: Positive | None = None
    """The time that slices are pooled over. Default: one slice."""
    step_ms: Positive | None = None
    """From one window to the next. Default: half a window."""
    events: Events | None = None
    """Pool over each event, in place of a window."""
    pools: list[Literal["mean", "start", "middle", "end", "deviation", "change"]] = ["mean"]
    """How to pool slices: their mean, the mean of each third, the deviation from the mean, or the
    change from slice to slice."""
    least_rms: list[Amount] = []
    """A fault below this RMS; one for each source."""
    most_clipped: Annotated[Amount, Field(le=1)] = 0.01
    """A fault above this share of samples within 16 codes of a rail."""
    centres: list[Number] = []
    """The usual value of each feature, in order, for the weights to work on."""
    spreads: list[Positive] = []
    """The usual spread of each feature, in order."""


class Capture(Section):
    """Keep the samples around the last time that a latch was set."""

    before_ms: Amount
    """How much to keep from before it."""
    after_ms: Amount
    """How much to keep from after it."""


class Log(Section):
    """The board's list of what has happened."""

    keep: bool = False
    """Save it to flash, so that it outlasts a power cut."""
    entries: Annotated[int, Field(ge=0, le=MAX_LOG_ENTRIES)] = 64
    """How many to hold in memory; 0 for no log."""


class Receptron(Section):
    """A unit that is on or off, depending on its inputs."""

    boxes: Annotated[list[Windows], Field(min_length=1)] | None = None
    """It is on inside any of these, such as `[{ x = [4, 6], y = [2, inf] }]`. An edge may be a
    setting's name."""
    windows: Annotated[dict[str, Edges | Windows], Field(min_length=1)] | None = None
    """Ranges for `logic` or `truth_table` to combine. Each takes its input's name, or one of its
    own: `hot = { x = [15, inf] }`."""
    inputs: list[str] | None = None
    """The other units that its `truth_table` is about."""
    logic: str | None = None
    """An expression over its windows, or over other units."""
    truth_table: str | None = None
    """A string of 0 and 1, from the row where all are false. The first name is the highest bit."""
    weights: dict[str, Number | Annotated[list[Point], Field(min_length=1)]] | None = None
    """For each input, a number, or `[x, w]` points joined by lines and level beyond the ends."""
    thresholds: Interval | None = None
    """It is on while the weighted sum S has `low < S <= high`."""
    threshold: Number | None = None
    """It is on while the weighted sum is above this."""
    hysteresis: Amount | dict[str, Amount] | None = None
    """In place of the inputs' own: one number, or one for each input, as in `{ x = 0.5 }`."""


class VotingBox(Section):
    """A box that adds to each class's total while it holds the frame."""

    votes: Votes
    """One for each class."""
    where: Windows
    """A window for each input that matters."""


class Steps(Section):
    """Votes that depend on one input."""

    edges: Annotated[list[Number], Field(max_length=128)]
    """The values at which the votes change, rising."""
    votes: list[Votes]
    """A row for below the first edge, and one from each edge on, with a vote for each class."""


class Rule(Section):
    """A box that gives a class. The first that holds the frame wins."""

    label: str = Field(alias="class")
    """The class that it gives."""
    where: Windows
    """A window for each input that matters."""


class TaughtBox(Section):
    """A box that the board was taught."""

    label: str = Field(alias="class")
    """The class that it gives."""
    where: Where
    """A window for each input."""
    lesson: str = ""
    """Marks the lesson that it came from. Leave it in place when you edit the box."""


class Classifier(Section):
    """A unit whose answer is one of several classes, or `unknown`."""

    classes: Annotated[list[str], Field(min_length=1, max_length=MAX_CLASSES)]
    """The names of the classes."""
    labels: dict[str, str] = {}
    """For `score`: the class that a label in the data counts as, such as `{ walking = "normal"
    }`."""
    known: Where = {}
    """Outside this box there is no answer."""
    near: dict[str, dict[str, Intervals]] = {}
    """A class can be the answer only inside its own windows. With votes, an input may have up to
    eight."""
    hysteresis: dict[str, Amount] = {}
    """For rules: by input, in place of the input's own."""
    bias: Votes | None = None
    """The votes that each class starts with."""
    boxes: list[VotingBox] | None = None
    """Boxes that vote."""
    weights: dict[str, Steps] | None = None
    """Votes by input."""
    rules: list[Rule] | None = None
    """Boxes that are tried in order, before any taught one."""
    teach: bool | None = None
    """Makes a classifier teachable that has only `rules`. A last rule with no windows leaves
    nothing free."""
    inputs: Annotated[list[str], Field(min_length=1)] | None = None
    """What to teach on. Default: the inputs that its `rules` use; with no rules, all but the
    digital ones and those that others are derived from."""
    buttons: dict[str, int] = {}
    """For each class, the pin of a button to GND that teaches it."""
    taught: list[TaughtBox] = []
    """Written by `pull`: what the board was taught."""


class ReceptiveField(Section):
    """How strongly a synapse passes each rate: k = exp(-((centre - rate) / width)²)."""

    centre_hz: Positive
    """The rate that passes in full."""
    width_hz: Positive
    """How far from the centre k falls to 1/e."""


class Neuron(Section):
    """A leaky integrate-and-fire neuron."""

    tau_ms: Positive
    """Its time constant; at most 1,024 frames."""
    threshold: Positive = 1
    """It spikes at or above this potential."""
    reset: Number = 0
    """Its potential after a spike."""
    refractory_ms: Amount = 0
    """It ignores its input for this long after a spike."""


class Synapse(Section):
    """A connection to a neuron. Synapses must form no cycle."""

    source: str = Field(alias="from")
    """The input or neuron whose spikes it carries."""
    target: str = Field(alias="to")
    """The neuron that gets them."""
    weight: Number
    """The kick of each spike or, with a field, the most current."""
    field: str | None = None
    """The name of its receptive field, if it has one."""


class Network(Section):
    """A spiking network."""

    inputs: Annotated[list[str], Field(min_length=1, max_length=16)]
    """The names that become spike trains."""
    rates_hz: Annotated[tuple[Amount, Amount], BeforeValidator(_pair)] = (25, 51)
    """The trains' rates for false and true, or for the two ends of a range."""
    logic: str | None = None
    """A function of up to four inputs. It stands for `winners`, `fields`, `neurons` and `synapses`;
    `receptron check --expand` writes them out."""
    truth_table: str | None = None
    """In place of `logic`: the function as a string of 0 and 1."""
    window_ms: Positive | None = None
    """How often a winner is chosen. Default: a beat for `logic`, and otherwise 100."""
    winners: Annotated[list[str], Field(max_length=MAX_CLASSES)] = []
    """The neurons that compete to be the answer."""
    fields: dict[str, ReceptiveField] = {}
    """Its receptive fields, by name."""
    neurons: dict[str, Neuron] = {}
    """Its neurons, by name."""
    synapses: Annotated[list[Synapse], Field(max_length=1024)] = []
    """Its connections."""


class Output(Section):
    """Something that the board switches."""

    when: str
    """An expression that switches it on, such as `"cold and not door_open"`."""
    pin: int | Literal["LED"] | None = None
    """GPIO 0-22 or 26-28, or `"LED"` on a board without a radio. With no pin, it is only
    reported."""
    on_delay_ms: Amount = 0
    """`when` must stay true for this long."""
    off_delay_ms: Amount = 0
    """`when` must stay false for this long."""
    pulse_ms: Positive | None = None
    """Each switch-on becomes a pulse of this length. One that comes during a pulse is ignored."""
    min_on_ms: Amount = 0
    """Once on, it stays on for this long."""
    min_off_ms: Amount = 0
    """Once off, it stays off for this long."""
    max_on_ms: Positive | None = None
    """After this long on, it is off until `when` has been false."""
    latch: bool = False
    """It stays on until it is reset while its cause is gone. `receptron reset` does that."""
    reset: str | None = None
    """An expression that resets the latch."""
    reset_pin: int | None = None
    """A button from this pin to GND resets the latch."""
    safe: Literal["off", "on"] | bool = "off"
    """Its state while `when` or `reset` is invalid, as in a sensor fault."""
    active_low: bool = False
    """The pin is low when the output is on."""


class Config(Section):
    """A receptron config file."""

    format: int = 1
    """The version of the config format."""
    name: Annotated[str, Field(max_length=64)] = ""
    """What Home Assistant calls the board."""
    board: str = "pico"
    """`"pico"`, `"pico_w"`, `"pico2"` or `"pico2_w"`."""
    rate_hz: Positive | Literal["max"] = 1000
    """Frames a second. `"max"` is the fastest that this config can run."""
    sensors: dict[str, Sensor] = {}
    """Chips on I2C or SPI, by name."""
    inputs: dict[str, Input] = {}
    """What the board reads, by name."""
    settings: dict[str, Setting] = {}
    """Numbers that can be changed while it runs, by name."""
    features: dict[str, Features] = {}
    """Figures of waveforms, by name."""
    receptrons: dict[str, Receptron] = {}
    """Units that are on or off, by name."""
    classifiers: dict[str, Classifier] = {}
    """Units that choose a class, by name."""
    spiking: dict[str, Network] = {}
    """Spiking networks, by name."""
    outputs: dict[str, Output] = {}
    """What the board switches, by name."""
    capture: Capture | None = None
    """Keep the samples around the last trip."""
    log: Log = Field(default_factory=Log)
    """The event log."""

    _text: str = PrivateAttr("")
    _file: str = PrivateAttr("")

    def sources_of(self, name: str) -> list[str]:
        """The inputs that this input is derived from, straight or through features."""
        source, formula = self.inputs[name].source, self.inputs[name].formula
        if formula is not None:
            return [used for used in parse_formula(formula).names if used in self.inputs]
        if source in self.features:
            return self.features[source].sources
        return [] if source is None else [source]

    @property
    def text(self) -> str:
        """As the user wrote it."""
        return self._text

    @property
    def file(self) -> str:
        """What to call it in messages."""
        return self._file
