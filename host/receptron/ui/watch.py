"""The Watch tab: what the board sees, what it decides, and why."""

import time
from collections.abc import Callable
from functools import partial

from nicegui import ui

from receptron_fw.layout import MISSING

from ..compiler import WordMap
from ..config.edges import receptron_edges
from ..control import latches, settings
from ..devices.client import Device
from ..errors import UserError
from ..explain.causes import answer, fault, pin_level
from ..explain.wording import reading
from ..observe.log_text import what_happened, when
from . import traces, waves
from .parts import Redrawn, button, card, field, line, named, reporting
from .station import TRACE_S, Station, View, has_wave
from .workspace import Workspace

_DRAW_S = 0.15
_NO_VALUE = "\N{EN DASH}"

Update = Callable[[View], None]


def build(workspace: Workspace, go_to: Callable[[str], object]) -> Callable[[], None]:
    station, updates = workspace.station, list[Update]()

    def fill() -> None:
        updates.clear()
        program = station.program
        if not program:
            with card("Nothing to watch yet"):
                if station.name and workspace.project.text:
                    ui.label("Press Push, at the top, to send your config to the board.")
                else:
                    ui.label("Choose a board and begin a config, and its signals will show here.")
                    button("Go to Start", partial(go_to, "Start"), is_main=True)
            return
        plan = program.plan
        updates.append(_inputs(workspace, program))
        if has_wave(plan):
            draw_waves = waves.live_waves(station, plan)
            updates.append(lambda _: draw_waves())
        updates.append(_decisions(station, program))
        if plan.config.settings:
            updates.append(_settings(station, program))
        if plan.config.log.entries:
            updates.append(_events(station))
        if plan.capture_frames:
            show_capture = waves.last_capture(station, program)
            updates.append(lambda _: show_capture())

    def key() -> object:
        program = station.program
        return program.checksum if program else (station.name, bool(workspace.project.text))

    content = Redrawn(key, fill)

    def update() -> None:
        content()
        view, program = station.view, station.program
        if not (view.moment and program and view.moment.plan is program.plan):
            view = View(view.state)
        if ("stale" in content.box.classes) != (not view.moment):
            content.box.classes(toggle="stale")
        for own in updates:
            own(view)

    return update


def _chip(label: ui.label, text: str, kind: str) -> None:
    if label.text != text:
        label.text = text
        label.classes(replace=f"chip {kind}")


def _inputs(workspace: Workspace, program: WordMap) -> Update:
    plan, station = program.plan, workspace.station
    rows, drawn_s, edges_text = {}, 0.0, ""
    advice = " Drag a handle to move that edge, then push." * bool(receptron_edges(plan.config))
    with card("Inputs", f"The last {TRACE_S} seconds.{advice}"):
        for name, entry in plan.config.inputs.items():
            with line().classes("spread"):
                ui.label(name).classes("name")
                why = ui.label().classes("problem")
                if entry.kind == "counter":
                    named(_reset_button(station, program, name), f"Reset {name}")
                value = named(ui.label().classes("value").props("role=group"), f"{name} now")
            rows[name] = value, why, traces.LiveTrace(workspace, plan, plan.inputs[name])

    def update(view: View) -> None:
        nonlocal drawn_s, edges_text
        for name, (value, why, _) in rows.items():
            code = view.moment.values[name] if view.moment else None
            why.text = fault(view.moment, name) if view.moment and code == MISSING else ""
            if code is None or code == MISSING:
                value.text = "fault" if code else _NO_VALUE
            else:
                value.text = str(view.counts.get(name, reading(plan.inputs[name], code)))
        if edges_text != (edges_text := workspace.project.text):
            edges = traces.draft_edges(workspace)
            for _, _, trace in rows.values():
                trace.take_edges(edges)
        if time.monotonic() > drawn_s + _DRAW_S:
            drawn_s = time.monotonic()
            for _, _, trace in rows.values():
                trace.draw(view)

    return update


def _reset_button(station: Station, program: WordMap, name: str) -> ui.button:
    def reset(device: Device) -> None:
        if kept := latches.reset(device, [name])[1]:
            raise UserError(kept[0])

    return button("Reset", lambda: station.ask("", reset)).props("dense").classes("padded")


def _decisions(station: Station, program: WordMap) -> Update:
    plan, rows = program.plan, {}
    outputs = {output.name: output for output in plan.outputs}
    with card("Decisions"):
        if not plan.decisions:
            ui.label("It decides nothing yet. Record some classes on Collect, and then train it.")
        for name in sorted(plan.decisions, key=lambda name: name not in outputs):
            with ui.element("div").classes("decision"):
                with line().classes("spread"):
                    ui.label(name).classes("name")
                    pin, reset = ui.label().classes("hint"), None
                    if name in outputs and outputs[name].latch:
                        reset = named(_reset_button(station, program, name), f"Reset {name}")
                    state = named(ui.label().props("role=group"), f"{name} now")
                rows[name] = state, pin, reset, ui.label().classes("hint lines")

    def update(view: View) -> None:
        for name, (state, pin, reset, why) in rows.items():
            moment = view.moment
            word = answer(moment, name) if moment else _NO_VALUE
            _chip(state, word, "off" if word in ("off", "unknown", _NO_VALUE) else "on")
            pin.text = pin_level(moment, outputs[name]) if moment and name in outputs else ""
            why.text = "\n".join(view.reasons.get(name, ())).split(": ", 1)[-1].replace("`", "")
            if reset:
                reset.visible = bool(moment and moment.timers[name].latched)

    return update


def _settings(station: Station, program: WordMap) -> Update:
    plan, rows = program.plan, {}

    def change(name: str, box: ui.number) -> object:
        if (value := box.value) is None:
            raise UserError("Type a number first")
        return station.ask("", lambda device: settings.change(device, plan, name, value))

    with card("Settings", "A change takes effect at once, and the board keeps it."):
        for name, entry in plan.config.settings.items():
            with line().classes("spread"):
                ui.label(name).classes("name")
                box = field(ui.number(f"{entry.range[0]:g} to {entry.range[1]:g}"), "medium")
                named(box, f"New {name}").on("keydown.enter", reporting(partial(change, name, box)))
                named(button("Set", partial(change, name, box)), f"Set {name}")
                rows[name] = named(ui.label().classes("value").props("role=group"), f"{name} now")

    def update(view: View) -> None:
        for name, value in rows.items():
            value.text = (
                reading(plan.inputs[name], view.moment.values[name]) if view.moment else _NO_VALUE
            )

    return update


def _events(station: Station) -> Update:
    titles = {"time": "When", "what": "What", "values": "Inputs"}
    columns = [{"name": n, "field": n, "label": t, "align": "left"} for n, t in titles.items()]
    with card(
        "Event log", "The latest first. The command receptron log prints all that the board has."
    ):
        table = ui.table(columns=columns, rows=[]).props("dense flat wrap-cells hide-bottom")
        table.classes("events")
    shown, drawn_s = None, 0.0

    def update(_view: View) -> None:
        nonlocal shown, drawn_s
        events = list(station.events)
        if events and events[-1] is not shown and time.monotonic() > drawn_s + 2 * _DRAW_S:
            shown, drawn_s = events[-1], time.monotonic()
            table.rows = [
                {
                    "id": number,
                    "time": when(event),
                    "what": what_happened(event).replace("`", ""),
                    "values": ", ".join(f"{n} {text}" for n, text in event.value_words.items()),
                }
                for number, event in enumerate(reversed(events[-50:]))
            ]

    return update
