"""The Edit tab: the config's text, with what `check` says of it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from nicegui import ui

from ..errors import UserError
from .parts import button, card, line, named, reporting
from .workspace import Workspace, check

_PAUSE_S = 0.3  # in the typing, before it is checked


def build(workspace: Workspace, _go_to: Callable[[str], object]) -> Callable[[], None]:
    project = workspace.project
    typed_s, checked_text = 0.0, None

    def typed() -> None:
        nonlocal typed_s
        project.text, typed_s = editor.value, time.monotonic()

    with ui.element("div").classes("card banner stack") as conflict:
        ui.label(
            "The file has changed on disk since you began editing. It will not be overwritten."
        )
        with line():
            button(
                "Save mine as a new file",
                lambda: project.save_as_new(project.text, project.path.stem),
            )
            button("Drop mine, and load the file", lambda: project.open(project.path.name))
    with ui.element("div").classes("halves"):
        with card("The config", "Ctrl-S saves. Escape and then Tab leaves the editor."):
            editor = ui.codemirror(
                project.text, language="TOML", theme="githubLight", line_wrapping=True
            )
            named(editor, "The config").classes("editor").on_value_change(typed)
            editor.map_key("Mod-s", reporting(project.save))
            save = button("Save", project.save)
        with card("What it will do"):
            problem = ui.label().classes("problem").props("role=alert")
            notes, account = ui.label().classes("note lines"), ui.label().classes("account")

    async def check_text() -> None:
        nonlocal checked_text
        if project.text == checked_text or time.monotonic() < typed_s + _PAUSE_S:
            return
        checked_text = text = project.text
        found = await asyncio.to_thread(check, text, str(project.path))
        if text != project.text:
            return
        place = f"Line {found.line}: " * bool(found.line)
        problem.text = place + found.problem if text else ""
        notes.text = "\n".join(found.notes)
        account.text = found.account if text else "Type or paste a config, or begin one on Start."
        problem.visible, notes.visible = bool(problem.text), bool(notes.text)
        editor.decorations = [{"kind": "line", "line": found.line, "class": "wrong"}] * bool(
            found.line
        )
        editor.line_tooltips = {found.line: found.problem} if found.line else {}

    ui.timer(0.1, check_text)

    def update() -> None:
        with suppress(UserError, OSError):  # the page's banner says what is wrong with the file
            conflict.visible = not project.is_saved and project.has_conflict()
        save.enabled = not project.is_saved
        if editor.value != project.text:
            editor.value = project.text

    return update
