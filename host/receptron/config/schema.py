"""The shape of a config file. What its values mean together is checked by `quantise`."""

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
    ohms: Positive
    beta: Annotated[Number, Field(ge=500, le=10_000)]
    series_ohms: Positive


class Input(Section):
    kind: Literal["analog", "digital", "pulse", "counter"] = "analog"
    pin: int | Literal["temperature"] | None = None
    pull: Literal["up", "down", "none"] | None = None
    range: Span | None = None
    calibration: Annotated[list[Point], Field(min_length=2, max_length=256)] | None = None
    ntc: Ntc | None = None
    unit: str = ""
    column: str | None = None
    hysteresis: Amount = 0
    valid: Interval | None = None
    stuck_ms: Positive | None = None
    stuck_within: Amount | None = None
    stale_ms: Positive | None = None
    fault_delay_ms: Amount = 0
    debounce_ms: Amount = 0
    reset: str | None = None
    sensor: str | None = None
    formula: Annotated[str, AfterValidator(_checked_formula)] | None = None
    source: str | None = Field(None, alias="from")
    measure: str | None = None
    window_ms: Positive | None = None
    step_ms: Positive | None = None
    band_hz: Interval | None = None
    feature: str | None = None
    weights: Numbers | None = None
    rows: Annotated[list[Numbers], Field(min_length=1)] | None = None

    @property
    def is_supplied(self) -> bool:
        """Whether its values are fed, or come from a sensor's driver."""
        return self.pin is None and self.source is None and self.formula is None


class I2c(Section):
    sda: int
    scl: int
    frequency_hz: Annotated[int, Field(ge=10_000, le=1_000_000)] = 100_000


class Spi(Section):
    sck: int
    mosi: int
    miso: int
    cs: int


class Sensor(Section):
    driver: str
    i2c: I2c | None = None
    spi: Spi | None = None
    address: Annotated[int, Field(ge=0, le=127)] | None = None
    every_ms: Positive = 1000
    timeout_ms: Annotated[Number, Field(ge=1, le=5000)] = 1000
    options: dict[str, bool | int | Number | str] = {}
    attributes: dict[str, bool | int | Number | str] = {}


class Setting(Section):
    default: Number
    range: Span
    unit: str = ""
    value: Number | None = None


class Events(Section):
    above: Positive
    pause_ms: Positive = 100
    longest_ms: Positive = 1500
    answer_ms: Positive = 250


class Features(Section):
    sources: Annotated[list[str], Field(alias="from", min_length=1, max_length=MAX_SOURCES)]
    slice_ms: Positive
    edges_hz: Annotated[list[Amount], Field(min_length=2, max_length=129)]
    window_ms: Positive | None = None
    step_ms: Positive | None = None
    events: Events | None = None
    pools: list[Literal["mean", "start", "middle", "end", "deviation", "change"]] = ["mean"]
    least_rms: list[Amount] = []
    most_clipped: Annotated[Amount, Field(le=1)] = 0.01
    centres: list[Number] = []
    spreads: list[Positive] = []


class Capture(Section):
    before_ms: Amount
    after_ms: Amount


class Log(Section):
    keep: bool = False
    entries: Annotated[int, Field(ge=0, le=MAX_LOG_ENTRIES)] = 64


class Receptron(Section):
    boxes: Annotated[list[Windows], Field(min_length=1)] | None = None
    windows: Annotated[dict[str, Edges | Windows], Field(min_length=1)] | None = None
    inputs: list[str] | None = None
    logic: str | None = None
    truth_table: str | None = None
    weights: dict[str, Number | Annotated[list[Point], Field(min_length=1)]] | None = None
    thresholds: Interval | None = None
    threshold: Number | None = None
    hysteresis: Amount | dict[str, Amount] | None = None


class VotingBox(Section):
    votes: Votes
    where: Windows


class Steps(Section):
    edges: Annotated[list[Number], Field(max_length=128)]
    votes: list[Votes]


class Rule(Section):
    label: str = Field(alias="class")
    where: Windows


class TaughtBox(Section):
    label: str = Field(alias="class")
    where: Where
    lesson: str = ""


class Classifier(Section):
    classes: Annotated[list[str], Field(min_length=1, max_length=MAX_CLASSES)]
    labels: dict[str, str] = {}
    known: Where = {}
    near: dict[str, dict[str, Intervals]] = {}
    hysteresis: dict[str, Amount] = {}
    bias: Votes | None = None
    boxes: list[VotingBox] | None = None
    weights: dict[str, Steps] | None = None
    rules: list[Rule] | None = None
    teach: bool | None = None
    inputs: Annotated[list[str], Field(min_length=1)] | None = None
    buttons: dict[str, int] = {}
    taught: list[TaughtBox] = []


class ReceptiveField(Section):
    centre_hz: Positive
    width_hz: Positive


class Neuron(Section):
    tau_ms: Positive
    threshold: Positive = 1
    reset: Number = 0
    refractory_ms: Amount = 0


class Synapse(Section):
    source: str = Field(alias="from")
    target: str = Field(alias="to")
    weight: Number
    field: str | None = None


class Network(Section):
    inputs: Annotated[list[str], Field(min_length=1, max_length=16)]
    rates_hz: Annotated[tuple[Amount, Amount], BeforeValidator(_pair)] = (25, 51)
    logic: str | None = None
    truth_table: str | None = None
    window_ms: Positive | None = None
    winners: Annotated[list[str], Field(max_length=MAX_CLASSES)] = []
    fields: dict[str, ReceptiveField] = {}
    neurons: dict[str, Neuron] = {}
    synapses: Annotated[list[Synapse], Field(max_length=1024)] = []


class Output(Section):
    when: str
    pin: int | Literal["LED"] | None = None
    on_delay_ms: Amount = 0
    off_delay_ms: Amount = 0
    pulse_ms: Positive | None = None
    min_on_ms: Amount = 0
    min_off_ms: Amount = 0
    max_on_ms: Positive | None = None
    latch: bool = False
    reset: str | None = None
    reset_pin: int | None = None
    safe: Literal["off", "on"] | bool = "off"
    active_low: bool = False


class Config(Section):
    format: int = 1
    name: Annotated[str, Field(max_length=64)] = ""
    board: str = "pico"
    rate_hz: Positive | Literal["max"] = 1000
    sensors: dict[str, Sensor] = {}
    inputs: dict[str, Input] = {}
    settings: dict[str, Setting] = {}
    features: dict[str, Features] = {}
    receptrons: dict[str, Receptron] = {}
    classifiers: dict[str, Classifier] = {}
    spiking: dict[str, Network] = {}
    outputs: dict[str, Output] = {}
    capture: Capture | None = None
    log: Log = Field(default_factory=Log)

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
