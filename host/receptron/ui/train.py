"""The Train tab: fit a classifier to the recordings, or teach the board directly."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from nicegui import ui

from ..config import parse, writing
from ..control import lessons
from ..devices.client import Device
from ..errors import UserError
from ..plan import RuleList
from ..plan.boards import board
from .parts import Redrawn, agrees, button, card, field, line, named, picture
from .project import label_of
from .station import Station
from .training import Trained
from .workspace import Workspace, check

_NAME = "state"
_FEW = 30
_NO_OUTPUT = "No new output"
_KINDS: dict[str, dict[str, Any]] = {
    "States that last, such as idle and running": {},
    "Single events, such as knocks or words": {"events": True},
    "Only what is normal, to notice the rest": {"normal": True},
}


def build(workspace: Workspace, go_to: Callable[[str], object]) -> Callable[[], None]:
    project, trainer, station = workspace.project, workspace.trainer, workspace.station
    clips, listed_s = list[Path](), 0.0

    def train() -> None:
        options = {"name": _NAME, **_KINDS[kind.value]}
        trainer.start(project.text, project.path.name, clips, options)

    with card("Train from the recordings"):
        summary = ui.label()
        with line():
            kind = field(
                ui.select([*_KINDS], label="What they hold", value=next(iter(_KINDS))), "widest"
            )
            go = button("Train", train, is_main=True)
            cancel = button("Cancel", trainer.close)
            collect = button("Go to Collect", partial(go_to, "Collect"))
        bar = named(ui.linear_progress(show_value=False).props("indeterminate"), "Training")
        progress, problem = ui.label().classes("hint"), ui.label().classes("problem")
    result = Redrawn(lambda: id(trainer.result), lambda: _result(workspace, trainer.result))
    teaching = Redrawn(lambda: id(station.program), lambda: _teaching(station))

    def update() -> None:
        nonlocal clips, listed_s
        if time.monotonic() > listed_s + 0.5:
            clips, listed_s = project.clips(), time.monotonic()
        trainer.poll(clips)
        labels = ", ".join(dict.fromkeys(map(label_of, clips)))
        summary.text = (
            f"Recordings: {len(clips)}, of {labels}." if clips else "There are no recordings yet."
        )
        go.enabled, collect.visible = bool(clips) and not trainer.is_running, not clips
        cancel.visible = bar.visible = progress.visible = trainer.is_running
        progress.text, problem.text = trainer.progress, trainer.problem
        problem.visible = bool(trainer.problem)
        result()
        teaching()

    return update


def _result(workspace: Workspace, trained: Trained | None) -> None:
    if not trained:
        return
    fit: Any = trained.fit
    config, classes = parse(fit.text), getattr(fit, "classes", [])
    with card("The result"):
        if classes:
            ui.label(f"{fit.accuracy:.1%} right").classes("headline")
            ui.label(f"On data that it did not learn from: {fit.method}.").classes("hint")
            _confusion(classes, fit.confusion.tolist())
        else:
            ui.label(fit.report()).classes("lines")
        if classes and fit.confusion.sum(axis=1).min() < _FEW and fit.counted == "Rows":
            ui.label("A class has very few readings, so that figure says little.").classes("note")
        for note in fit.notes:
            ui.label(note).classes("note")
        if trained.regions_url:
            picture(trained.regions_url, "The regions of each class, with the recordings")
        causes = {f"{fit.name}.{writing.key(own)}": f"it is {own}" for own in classes}
        causes = causes or {fit.name: "it is unusual"}
        taken = {e.pin for e in config.outputs.values()} | {e.pin for e in config.inputs.values()}
        pins = {pin: f"GPIO {pin}" for pin in board(config.board).pins if pin not in taken}
        has_output = any(fit.name in entry.when for entry in config.outputs.values())
        with line():
            first = _NO_OUTPUT if has_output else [*causes][-1]
            choices = {**causes, _NO_OUTPUT: _NO_OUTPUT}
            cause = field(ui.select(choices, label="Switch a pin on while", value=first), "wide")
            pin = field(
                ui.select(pins, label="Pin", value=min(pins, key=lambda n: (n > 15, abs(n - 15))))
            )
            pin.bind_visibility_from(cause, "value", lambda value: value != _NO_OUTPUT)
            button("Use this model", lambda: _use(workspace, trained, cause.value, pin.value), True)


def _confusion(classes: list[str], counts: list[list[int]]) -> None:
    titles = ["It was", *(f"Called {name}" for name in classes), "Called unknown"]
    columns = [{"name": str(n), "field": str(n), "label": title} for n, title in enumerate(titles)]
    rows = [
        {"id": number, **{str(n): cell for n, cell in enumerate([name, *row])}}
        for number, (name, row) in enumerate(zip(classes, counts, strict=True))
    ]
    ui.table(columns=columns, rows=rows).props("dense flat bordered").classes("confusion")


def _use(workspace: Workspace, trained: Trained, cause: str, pin: int) -> str:
    project, text = workspace.project, trained.fit.text
    project.has_conflict()  # takes up any change on disk first
    if project.text != trained.base_text:
        if project.text.startswith(text):
            return "This model is in the config already"
        raise UserError("The config has changed since this was trained; train again")
    if cause != _NO_OUTPUT:
        text += "\n".join(
            ["", f"[outputs.gpio{pin}]", *writing.pairs({"pin": pin, "when": cause}), ""]
        )
    if problem := check(text, str(project.path)).problem:
        raise UserError(problem)
    project.text = text
    project.save()
    return f"Saved in {project.path.name}. Now push it."


def _teaching(station: Station) -> None:
    plan = station.program and station.program.plan
    units = plan.classifiers.items() if plan else ()
    teachable = {n: unit for n, unit in units if isinstance(unit, RuleList) and unit.teachable}

    def teach(name: str) -> object:
        return station.ask("Teaching", lambda device: str(lessons.teach(device, name)))

    async def forget(name: str) -> object:
        is_sure = await agrees(
            f"Forget every lesson of {name}?", ["That cannot be undone."], [], "Forget"
        )
        return is_sure and station.ask("Forgetting", lambda device: device.request("forget", name))

    def undo(device: Device) -> str:
        return f"Undid the last lesson of {device.request('undo')[1]}"

    with card("Or teach the board directly", "It watches for a second, with its outputs safe."):
        if not teachable:
            ui.label("This needs a classifier with teach = true, as in the colour sorter example.")
        for unit_name, unit in teachable.items():
            for label in unit.classes:
                name, count = f"{unit_name}.{label}", sum(box.label == label for box in unit.taught)
                with line().classes("spread"):
                    ui.label(label).classes("name")
                    ui.label(f"lessons: {count}").classes("hint")
                    named(button("Teach", partial(teach, name)), f"Teach {label}")
                    job = partial(forget, name)
                    named(button("Forget", job), f"Forget {label}").props("flat").enabled = (
                        count > 0
                    )
        if any(unit.taught for unit in teachable.values()):
            button("Undo the last lesson", partial(station.ask, "Undoing", undo))
