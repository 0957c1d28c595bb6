"""The Collect tab: labelled recordings, which are ordinary files in the project's folder."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path

import numpy as np
from nicegui import ui
from nicegui.events import UploadEventArguments

from ..config.schema import MAX_CLASSES
from ..control import deploy
from ..devices.client import Device
from ..errors import UserError
from ..observe import record
from ..observe.clips import record_waves
from ..observe.following import Follower
from ..observe.rows import RecordingFile
from ..plan import Plan
from ..playback.recording import recording
from ..readings.labelled import load_labelled
from ..readings.labels import file_labels
from ..readings.waves import is_wave, wave_facts
from . import drawing
from .parts import Redrawn, button, card, field, line, named, plot, reporting
from .project import KINDS, RECORDINGS, label_of
from .station import has_wave
from .workspace import Workspace

_MOST_SECONDS = 60
_MOST_UPLOAD_MB = 200
_WAVE_FROM_HZ = 2000
_PREVIEW_PARTS = 16
_LABELLED = "labelled"  # the name of files that have a column of labels
_LIST_S = 0.3


def build(workspace: Workspace, go_to: Callable[[str], object]) -> Callable[[], None]:
    project, station = workspace.project, workspace.station
    clips, listed_s, deleted = list[Path](), 0.0, ""

    def start_recording() -> object:
        if not (seconds.value and 0 < seconds.value <= _MOST_SECONDS):
            raise UserError(f"A clip lasts up to {_MOST_SECONDS} seconds")
        plan = station.program and station.program.plan
        as_wave = plan and has_wave(plan) and plan.timing.rate_hz >= _WAVE_FROM_HZ
        path = project.new_clip(name := label.value or "", ".wav" if as_wave else ".csv")
        # The files of one fit all have a column of labels, or none has.
        column = name if any(label_of(clip) == _LABELLED for clip in clips) else None
        return station.ask(f"Recording {name}", partial(_record, path, seconds.value, column))

    async def add(upload: UploadEventArguments) -> None:
        async def save() -> str:
            name = Path(upload.file.name)
            if (suffix := name.suffix.lower()) not in KINDS:
                raise UserError(f"{name} is not a CSV or WAV file")
            path = project.new_clip(dropped_label.value or file_labels([name])[0], suffix)
            path.touch()  # so that the next file of this drop gets another number
            try:
                await upload.file.save(path)
                labels = await asyncio.to_thread(_labels, path)
            except UserError as error:
                path.unlink()
                raise UserError(str(error).replace(str(path), name.name)) from None
            if labels != [label_of(path)]:
                path = path.rename(project.new_clip(_LABELLED, suffix))
            return f"Added {name} as {path.name}, with {', '.join(labels[:MAX_CLASSES])}"

        await reporting(save)()

    with card(
        "Record a class", "Put the sensor in one state, name it, and record. Then do the next."
    ):
        with line():
            label = field(ui.input("Class", placeholder="idle"), "wide")
            seconds = field(ui.number("Seconds", value=2), "small")
            go = button("Record", start_recording, is_main=True)
        waiting = ui.label("To record, push a config to a board first.").classes("hint")
    with card("Or add files"):
        dropped_label = field(ui.input("Their class, if their names do not say it"), "widest")
        drop = ui.upload(
            label="Drop CSV or WAV files here",
            multiple=True,
            auto_upload=True,
            max_file_size=_MOST_UPLOAD_MB << 20,
            on_upload=add,
            on_rejected=lambda: ui.notify(f"Only CSV and WAV files, of up to {_MOST_UPLOAD_MB} MB"),
        )
        drop.props(f"flat bordered color=white text-color=dark accept={','.join(KINDS)}")
        drop.classes("drop").on("finish", drop.reset)

    def fill() -> None:
        if not clips:
            ui.label("There are none yet. Record at least two classes, a few times each.")
        for name, own in groupby(clips, label_of):
            ui.label(name).classes("name")
            for clip in own:
                with line().classes("spread clip"):
                    ui.label(clip.name).classes("grow")
                    look = button("Look", partial(_look, workspace, clip))
                    named(look, f"Look at {clip.name}").props("flat dense")
                    delete = button("Delete", partial(project.delete, clip))
                    named(delete, f"Delete {clip.name}").props("flat dense")
        with line():
            if clips:
                button("Next: train", partial(go_to, "Train"), is_main=True)
            if project.last_deleted:
                button(f"Undo deleting {project.last_deleted}", project.undo_delete)

    with card("Recordings", f"They are in the folder {RECORDINGS}, beside the config."):
        listing = Redrawn(lambda: (clips, project.last_deleted), fill)

    def update() -> None:
        nonlocal clips, listed_s, deleted
        if time.monotonic() > listed_s + _LIST_S or deleted != project.last_deleted:
            clips, listed_s, deleted = project.clips(), time.monotonic(), project.last_deleted
        go.enabled, waiting.visible = station.view.state == "live", not station.program
        listing()

    return update


def _labels(clip: Path) -> list[str]:
    """Refuses a file that cannot be read."""
    if is_wave(clip):
        wave_facts(clip)
        return [label_of(clip)]
    return sorted({*map(str, load_labelled([clip], None).labels)})


def _record(path: Path, seconds: float, label: str | None, device: Device) -> str:
    if path.suffix == ".wav":
        names: list[str] = []
        program = deploy.running(device)
        record_waves(
            device, program, path, seconds, lambda: False, lambda p, _: names.append(p.name)
        )
        return f"Recorded {', '.join(names)}"
    follower = Follower(lambda: device, record.recorded_columns, duration_s=seconds, wait_s=0)
    tally, notes = record.RowTally(), list[str]()
    record.record(follower, RecordingFile(path, "new"), label, tally, notes.append)
    notes += [f"{name} had a fault in {count:,} rows" for name, count in tally.faults.items()]
    return "\n".join([f"Recorded {path.name}", *notes])


def _pictures(plan: Plan, clip: Path) -> dict[str, str]:
    source = recording(plan, [clip])
    frames = np.vstack([*islice(chain.from_iterable(source.files), _PREVIEW_PARTS)])
    seconds = source.plan.timing.duration_ms(len(frames)) / 1000
    pictures = {}
    for input_, codes in zip(source.plan.frame_inputs, frames.T, strict=True):
        if input_.name in plan.config.inputs:
            least, most = input_.scale.limits
            span = f"{least:.4g} to {most:.4g} {input_.unit}".strip()
            title = f"{input_.name}, from {span}, for {seconds:.3g} s"
            pictures[title] = drawing.evenly(drawing.heights(input_, codes))
    return pictures


async def _look(workspace: Workspace, clip: Path) -> None:
    client, program = ui.context.client, (await asyncio.to_thread(workspace.checked)).program
    if not program:
        raise UserError("A recording is shown as the config reads it, so begin or mend one first")
    pictures = await asyncio.to_thread(_pictures, program.plan, clip)
    with client.content, ui.dialog() as dialog, card(clip.name) as box:
        box.classes("dialog")
        for title, content in pictures.items():
            ui.label(title).classes("hint")
            plot().content = content
        button("Close", dialog.close)
    await dialog
    dialog.delete()
