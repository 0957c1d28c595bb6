"""The frame of the page: the board's state, the tabs, and the clock that keeps them true."""

from pathlib import Path

from nicegui import ui

from ..errors import UserError
from . import collect, edit, pretend, pushing, start, train, watch
from .parts import button
from .workspace import Workspace

_TICK_S = 0.05
_STYLE = Path(__file__).with_name("style.css")
_TABS = {"Start": start, "Watch": watch, "Collect": collect, "Train": train, "Edit": edit}


def build(workspace: Workspace) -> None:
    project, station = workspace.project, workspace.station
    ui.add_css(_STYLE.read_text("utf-8"))
    ui.colors(primary="#1f6a70", negative="#b3261e")
    with ui.element("header").classes("top"):
        ui.label("receptron").classes("brand")
        file = ui.label().classes("hint file")
        state = ui.label().props("role=status")
        push = button("Push…", lambda: pushing.confirm(workspace), is_main=True)
        with ui.tabs().props("dense no-caps align=left active-color=primary") as tabs:
            for name in _TABS:
                ui.tab(name)
    banner = ui.label().classes("banner").props("role=alert")
    updates = {}
    with ui.element("div").classes("columns"):
        first = "Watch" if project.text and station.name else "Start"
        with ui.tab_panels(tabs, value=first, animated=False):
            for name, module in _TABS.items():
                with ui.tab_panel(name).classes("stack"):
                    updates[name] = module.build(workspace, tabs.set_value)
        update_signals = pretend.build(workspace)

    disk_problem = ""

    def follow_disk() -> None:
        nonlocal disk_problem
        try:
            project.has_conflict()
            disk_problem = ""
        except (UserError, OSError) as error:
            disk_problem = str(error)

    def tick() -> None:
        view, board = station.view, station.title
        is_stopped = view.state == "stopped" and view.words != ""
        file.text = project.path.name * bool(project.text) + " (not saved)" * (not project.is_saved)
        state.text = {
            "none": "No board",
            "away": "Not connected",
            "stopped": "Stopped" if is_stopped else "No config on the board",
            "busy": f"{view.words}…",
            "live": f"Live on {board}",
        }[view.state]
        _set_classes(state, "state " + view.state * (is_stopped or view.state != "stopped"))
        banner.text = {
            "away": view.words,
            "stopped": f"Nothing runs on {board}: {view.words}." * is_stopped,
        }.get(view.state, "")
        banner.text = banner.text or disk_problem
        banner.visible = bool(banner.text)
        push.enabled = bool(project.text) and view.state in ("live", "stopped")
        push.text = "Push changes…" if workspace.is_board_behind and station.program else "Push…"
        updates[tabs.value]()
        update_signals(tabs.value not in ("Start", "Edit"))

    ui.timer(_TICK_S, tick)
    ui.timer(1, follow_disk)


def _set_classes(element: ui.element, classes: str) -> None:
    if list(element.classes) != classes.split():
        element.classes(replace=classes)
