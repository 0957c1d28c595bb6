"""A board's settings on the host: changing them, keeping them across a push, and showing them."""

from collections.abc import Mapping

from receptron_fw.layout import BILLION

from ..compiler.notes import billionths
from ..config import Config, editing
from ..devices.client import Device
from ..errors import DeviceError, UserError, suggest
from ..plan import Plan

Saved = Mapping[str, int]
"""Those that have been set, in billionths."""


def values(config: Config, saved: Saved) -> dict[str, float]:
    """Of every setting, as a board that has saved these runs the config."""
    return {
        name: saved[name] / BILLION if _fits(config, name, saved.get(name)) else entry.default
        for name, entry in config.settings.items()
    }


def _fits(config: Config, name: str, saved: int | None) -> bool:
    low, high = map(billionths, config.settings[name].range)
    return saved is not None and low <= saved <= high


def in_words(config: Config, name: str, value: float) -> str:
    return f"{name} = {value:.12g} {config.settings[name].unit}".strip()


def change(device: Device, plan: Plan, name: str, value: float | None) -> float:
    """None is the config's default. Returns the value that decisions now use."""
    config = plan.config
    if name not in config.settings:
        hint = suggest(name, config.settings) if config.settings else "the board's config has none"
        raise UserError(f"'{name}' is not a setting; {hint}")
    low, high = config.settings[name].range
    if value is not None and not low <= value <= high:
        raise UserError(f"{name} goes from {low:g} to {high:g}, so it cannot be {value:.12g}")
    scale = plan.inputs[name].scale
    stepped = [] if value is None else [scale.digits(int(scale.code(value)))]
    words = [billionths(min(max(own, low), high)) for own in stepped]
    saved = device.request("set", name, *words, timeout_s=20 + 2 / plan.timing.rate_hz)
    return scale.digits(int(scale.code(values(config, saved)[name])))


def carry_over(saved: Saved, old: Config | None, new: Plan) -> dict[str, int]:
    """Those that a push keeps. Refuses to lose one."""
    before = (old or new.config).settings
    kept = {name: value for name, value in saved.items() if name in before}
    for name, value in kept.items():
        if not (entry := new.config.settings.get(name)):
            problem = "would be lost, since this config has no such setting"
        elif not _fits(new.config, name, value):
            problem = f"is outside its new range, [{entry.range[0]:g}, {entry.range[1]:g}]"
        elif entry.unit and before[name].unit not in ("", entry.unit):
            problem = f"was in {before[name].unit}"
        else:
            continue
        raise DeviceError(
            f"{name} has been set to {value / BILLION:.12g}, which {problem}. Nothing was changed. "
            "To push anyway and use the file's values, add --discard-settings"
        )
    return kept


def text_with_values(config: Config, text: str, saved: Saved) -> str:
    """The text, edited so that exactly the settings that have been set have a `value`."""
    for name, value in values(config, saved).items():
        path, stated = ("settings", name, "value"), config.settings[name].value
        if not _fits(config, name, saved.get(name)):
            text = text if stated is None else editing.remove_entry(text, path)
        elif stated is None or billionths(stated) != saved[name]:
            text = editing.set_value(text, path, int(value) if value.is_integer() else value)
    return text
