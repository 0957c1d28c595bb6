"""The one step from a config in physical units to a `Plan` in integers.

It refuses whatever a board could not run as written, naming the key and the fix.
"""

import re
from collections.abc import Collection

from receptron_fw.layout import CAPACITY

from ..config import Config
from ..config.expression import KEYWORDS
from ..errors import ConfigError
from ..plan import Plan, RuleList
from ..plan.boards import board
from .classifiers import classifier
from .inputs import analog_count, quantise_inputs, wait_for_slow_pulses
from .outputs import capture_frames, counter_resets, quantise_outputs
from .pins import Pins
from .sensors import quantise_sensors
from .signals import Signals
from .timing import timing

MAX_BOXES = 128
MAX_UNITS = 128
MAX_OUTPUTS = 16
MAX_NEURONS = 64


def quantise(config: Config, given: Collection[str] = ()) -> Plan:
    """`given` are derived or pulse inputs whose values come with each frame, from a recording."""
    try:
        return _quantise(config, given)
    except ConfigError as error:
        error.file = config.file
        raise


def at_rate(config: Config, rate_hz: float | str) -> Plan:
    return quantise(config.model_copy(update={"rate_hz": rate_hz}))


def _quantise(config: Config, given: Collection[str]) -> Plan:
    _check_names(config)
    _check_counts(config)
    if config.log.keep and not config.log.entries:
        raise ConfigError(
            "log.keep", "with entries = 0 there is no log to keep; remove one of them"
        )
    pins = Pins(board(config.board))
    pace = timing(config.rate_hz, analog_count(config))
    sensors = quantise_sensors(config, pace, pins)
    inputs = quantise_inputs(config, pace, pins, sensors, given)
    plan = Plan(config, board(config.board), pace, inputs, sensors=sensors)

    sources = {source for name in config.inputs for source in config.sources_of(name)}
    values = [n for n, entry in config.inputs.items() if entry.kind not in ("digital", "counter")]
    usual = [name for name in values if name not in sources]
    for name, entry in config.classifiers.items():
        plan.classifiers[name] = classifier(
            name, entry, plan.inputs, usual or [*config.inputs], pins
        )
    if any(entry.buttons for entry in config.classifiers.values()) and plan.board.led_pin:
        pins.led("the teach buttons' signal")
    signals = Signals(plan)
    for name in config.receptrons:
        signals.define(name, f"receptrons.{name}")
    for name in config.spiking:
        signals.define(name, f"spiking.{name}")
    plan.outputs = quantise_outputs(plan, pins, signals.resolve)
    plan.counter_resets = counter_resets(plan, signals.resolve)

    lists = [unit for unit in plan.classifiers.values() if isinstance(unit, RuleList)]
    room = CAPACITY * sum(unit.teachable for unit in lists)
    _check_limit("boxes, with the room kept for teaching,", _box_count(config) + room, MAX_BOXES)
    neurons = sum(
        len(n.nodes) - len(config.spiking[name].inputs) for name, n in plan.networks.items()
    )
    _check_limit("neurons", neurons, MAX_NEURONS, "spiking")
    wait_for_slow_pulses(plan)
    plan.capture_frames = capture_frames(plan)
    return plan


def _box_count(config: Config) -> int:
    count = sum(len(r.boxes or r.windows or ()) for r in config.receptrons.values())
    return count + sum(len(c.boxes or c.rules or ()) for c in config.classifiers.values())


def _check_counts(config: Config) -> None:
    """Before any real work, so that an enormous config is refused at once."""
    units = len(config.receptrons) + len(config.classifiers) + len(config.spiking)
    _check_limit("boxes and windows", _box_count(config), MAX_BOXES)
    _check_limit("units", units, MAX_UNITS)
    _check_limit("outputs", len(config.outputs), MAX_OUTPUTS, "outputs")
    neurons = sum(len(entry.neurons) for entry in config.spiking.values())
    _check_limit("neurons", neurons, MAX_NEURONS, "spiking")


def _check_limit(what: str, count: int, most: int, key: str = "receptrons") -> None:
    if count > most:
        raise ConfigError(
            key, f"too large: its {what} come to {count}, and the limit is {most}; remove some"
        )


def _check_names(config: Config) -> None:
    owners: dict[str, str] = {}
    sections = "inputs features receptrons classifiers spiking outputs settings sensors"
    for section in sections.split():
        for name in getattr(config, section):
            key = f"{section}.{name}"
            if not re.fullmatch(r"[^\W\d]\w{0,63}", name) or name.lower() in KEYWORDS:
                raise ConfigError(
                    key,
                    "a name is up to 64 letters, digits and _, starts with a letter, "
                    "and is not and, or or not; rename it",
                )
            if owners.setdefault(name, key) != key:
                raise ConfigError(key, f"{owners[name]} has the same name; rename one of them")
    for name, entry in config.receptrons.items():
        for window in entry.windows or ():
            if window in owners and window not in config.inputs and window != name:
                key = f"receptrons.{name}.windows.{window}"
                raise ConfigError(key, f"{owners[window]} has the same name; rename one of them")
