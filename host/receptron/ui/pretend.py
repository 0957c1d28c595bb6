"""The side panel that stands in for a virtual board's sensors."""

from collections.abc import Callable
from typing import Any

from nicegui import ui

from ..devices.simulated.signals import Signals, span
from ..plan import Input, Plan
from .parts import Redrawn, card, field, named, reporting
from .workspace import Workspace

_STEPS = 200


def build(workspace: Workspace) -> Callable[[bool], None]:
    station, clips = workspace.station, workspace.project.clips

    def fill() -> None:
        if not (station.signals and station.program):
            return
        signals, plan = station.signals, station.program.plan
        with card("Virtual sensors", "Synthetic signals for its inputs."):
            for input_ in signals.inputs(plan):
                _level(signals, plan, input_)
            if any(plan.config.inputs[own.name].kind == "analog" for own in signals.inputs(plan)):
                _slider("Noise", 0, 0.2, 0.005).bind_value(signals, "noise_share")
                _slider("Tone's loudness", 0, 1, 0.01).bind_value(signals, "tone_share")
                most_hz = plan.timing.rate_hz / 2
                signals.tone_hz = min(signals.tone_hz, most_hz / 5)
                pitch = _slider("Tone's pitch, Hz", most_hz / 100, most_hz, most_hz / 100)
                pitch.bind_value(signals, "tone_hz")
            files = field(
                ui.select(["Nothing"], label="Play a recording", value="Nothing"), "whole"
            )

            def list_files() -> None:
                files.set_options(["Nothing", *(clip.name for clip in clips())])

            def play() -> Any:
                path = next((clip for clip in clips() if clip.name == files.value), None)
                return station.ask("", lambda _: signals.play(path))

            list_files()
            files.value = signals.path.name if signals.path else "Nothing"
            files.on("focus", list_files).on_value_change(reporting(play))

    panel = Redrawn(lambda: (station.signals, station.program and station.program.checksum), fill)
    panel.box.classes("side")

    def update(is_wanted: bool) -> None:
        panel()
        panel.box.visible = is_wanted and bool(station.signals and station.program)

    return update


def _slider(title: str, least: float, most: float, step: float) -> ui.slider:
    ui.label(title).classes("hint")
    return named(ui.slider(min=least, max=most, step=step).props("label dense"), title)


def _level(signals: Signals, plan: Plan, input_: Input) -> None:
    kind, level = plan.config.inputs[input_.name].kind, signals.level(plan, input_)
    control: Any
    if kind == "digital":
        control = ui.switch(f"{input_.name} is high", value=bool(level))
    else:
        least, most = (float(f"{end:.4g}") for end in span(plan, input_))
        unit = "pulses a second" if kind == "counter" else input_.unit
        step = float(f"{(most - least) / _STEPS:.1g}")
        control = _slider(", ".join(filter(None, [input_.name, unit])), least, most, step)
        control.value = float(f"{level:.4g}")
    control.on_value_change(
        lambda change: signals.levels.update({input_.name: float(change.value)})
    )
