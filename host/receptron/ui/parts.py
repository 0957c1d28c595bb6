"""The few shapes that every tab is made of."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from inspect import isawaitable
from typing import Any, TypeVar

from nicegui import ui

from ..errors import UserError

_TOAST: dict[str, Any] = {"position": "bottom-right", "classes": "lines"}

Element = TypeVar("Element", bound=ui.element)


@contextmanager
def card(title: str, hint: str = "") -> Iterator[ui.element]:
    with ui.element("section").classes("card") as section:
        heading = ui.label(title).classes("title")
        heading.props.update({"role": "heading", "aria-level": "2"})
        if hint:
            ui.label(hint).classes("hint")
        yield section


def line() -> ui.element:
    """Its parts wrap in a narrow window."""
    return ui.element("div").classes("line")


def plot() -> ui.html:
    return ui.html("", sanitize=False).classes("plot")


def picture(url: str, description: str) -> None:
    ui.element("img").classes("picture").props.update(src=url, alt=description)


def named(element: Element, name: str) -> Element:
    """For screen readers. `props` with a string would parse a user's text."""
    element.props["aria-label"] = name
    return element


def field(element: Element, size: str = "medium") -> Element:
    return element.props("outlined dense").classes(size)


def reporting(action: Callable[[], Any]) -> Callable[[], Awaitable[None]]:
    """Shows the action's error, or the text that it returns."""

    async def run() -> None:
        client = ui.context.client  # the action may remove its own button
        try:
            result = action()
            while isinstance(result, Future) or isawaitable(result):
                result = await (
                    asyncio.wrap_future(result) if isinstance(result, Future) else result
                )
        except (UserError, OSError) as error:
            with client:
                ui.notify(
                    str(error), type="negative", close_button="Close", timeout=20_000, **_TOAST
                )
        else:
            with client:
                if isinstance(result, str) and result:
                    ui.notify(result, timeout=2000 + 50 * len(result), **_TOAST)

    return run


def button(text: str, action: Callable[[], Any], is_main: bool = False) -> ui.button:
    made = ui.button(text, on_click=reporting(action))
    return made.props("no-caps " + ("unelevated" if is_main else "outline"))


class Redrawn:
    """A container that is filled afresh whenever its key changes."""

    def __init__(self, key: Callable[[], object], fill: Callable[[], object]) -> None:
        self._key, self._fill, self._shown = key, fill, object()
        self.box = ui.element("div").classes("stack")

    def __call__(self) -> None:
        if (key := self._key()) != self._shown:
            self._shown = key
            with self.box.clear():
                self._fill()


async def agrees(title: str, lines: list[str], notes: list[str], verb: str) -> bool:
    with ui.context.client.content, ui.dialog() as dialog, card(title) as box:
        box.classes("dialog")
        for text in lines:
            ui.label(text)
        for text in notes:
            ui.label(text).classes("note")
        with line():
            button(verb, lambda: dialog.submit(True), is_main=True)
            button("Cancel", dialog.close).props("autofocus")
    answer = await dialog
    dialog.delete()
    return bool(answer)
