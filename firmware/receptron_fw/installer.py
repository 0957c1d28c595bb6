# Changes what a board stores. All that can be refused is done while the old config runs on, and
# only a new program interrupts it.
import json

from . import launcher, loader, store
from .program import Refused, refusal
from .reader import Reader
from .viper import unload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from .controller import Controller
    from .engine import Engine
    from .upload import Upload


def install(control: "Controller", upload: "Upload", values: bytes = b"") -> "dict[str, Any]":
    # `values` are the settings to save with it, as JSON, if they are to change.
    file = store.File(upload.read).checked(store.TEXT, store.TAUGHT, store.PROGRAM)
    try:
        control.live()
        old = control.stored().checked(store.TAUGHT)
    except Refused:  # it has stopped, or what it runs can no longer be read back
        old = None
    if not old or old.parts[store.PROGRAM] != file.parts[store.PROGRAM]:
        return {"changed": True, "worst_frame_ns": _replace_program(control, upload, file, values)}
    try:
        is_new = old.checked(store.TEXT).header != file.header
    except Refused:
        is_new = True
    if is_new:
        upload.move_to_flash()
        _adopt_draft(control, old)
    if values:
        _save_settings(control, values).apply(control, control.live())
    return {"changed": is_new or bool(values)}


def _save_settings(control: "Controller", values: bytes) -> "Any":
    from . import settings

    settings.save(control, dict(json.loads(values)))
    return settings


def drivers(control: "Controller", name: str, upload: "Upload | None") -> int:
    workshop = control.hardware.workshop()
    if upload:
        upload.finish()
        upload.move_to_flash()
        workshop.keep_draft(name)
        if control.engine and control.engine.sensors and control.engine.sensors[0]["file"] == name:
            launcher.start_sensors(control)

    def pieces() -> "Iterable[bytes]":
        offset = 0
        while piece := workshop.read_saved(name, offset, 2 * store.PIECE_BYTES):
            offset += len(piece)
            yield piece

    return store.measure(pieces())[1]


def _replace_program(
    control: "Controller", upload: "Upload", file: store.File, values: bytes
) -> int:
    workshop, was_running = control.hardware.workshop(), bool(control.engine)
    had_sensors, engine = "sensors" in control.services, None
    try:
        try:
            worst_ns, engine = _try(control, upload, file)
        except MemoryError:
            pass  # what it had taken is free only once this handler has ended
        if not engine:
            # There is no room beside the old one, so refuse all that can be before stopping that.
            workshop.check_estimate(loader.read_sampling(Reader(file)))
            upload.move_to_flash()
            control.stop("not started")
            _save_log(control)
            control.log = None  # for its memory too
            unload("events", "log_file", "log_reading", "log_setup")
            worst_ns, engine = _try(control, upload, file)
        _save_log(control)
        workshop.keep_draft()
    except BaseException:
        if engine:
            engine.memory.release()
        if was_running and not control.engine:
            control.start()
        raise
    try:
        if values:
            _save_settings(control, values)
    finally:
        launcher.run(control, engine, file)
    _require_running(control)
    if had_sensors or engine.sensors:
        workshop.drop_drivers(engine.sensors[0]["file"] if engine.sensors else "")
    return worst_ns


def _save_log(control: "Controller") -> None:
    # While the config that explains it is still stored.
    if control.log and control.log.file:
        control.log.file.save(True)


def _try(control: "Controller", upload: "Upload", file: store.File) -> "tuple[int, Engine]":
    # It is timed as if it had been taught, since that must not overload it later. Timing spoils
    # an engine, so it is loaded again.
    workshop, practice = control.hardware.workshop(), list(file.notes("practice"))
    compact = False if control.hardware.has_spare_memory else None
    taught = loader.read_taught(file, practice) if practice else None
    engine = loader.load(file, compact, taught, 0, control.engine)
    try:
        workshop.check(engine)
        worst_ns = workshop.check_speed(engine)
    finally:
        engine.memory.release()
    del taught
    upload.move_to_flash()
    file.checked(store.TEXT, store.TAUGHT, store.PROGRAM)
    return worst_ns, loader.load(file, compact, None, 0, control.engine)


def save_taught(control: "Controller", boxes: "Callable[[], Iterable[Any]]") -> None:
    from .taught import write

    workshop = control.hardware.workshop()
    old = control.stored().checked(store.TEXT, store.TAUGHT)
    try:
        with workshop.open_draft() as draft:
            write(draft, old, boxes)
        _adopt_draft(control, old)
    finally:
        workshop.drop_draft()


def _adopt_draft(control: "Controller", old: store.File) -> None:
    # The draft has the same program as the stored file.
    hardware, engine = control.hardware, control.engine
    new = store.File(lambda offset, size: hardware.read_store(offset, size, True))
    new.checked(store.TEXT, store.TAUGHT, store.PROGRAM)
    if not engine or new.parts[store.TAUGHT] == old.parts[store.TAUGHT]:
        hardware.workshop().keep_draft()
        return
    before, after = loader.read_taught(old), loader.read_taught(new)
    hardware.workshop().keep_draft()
    try:
        hardware.atomically(loader.reteach(engine, control.stored(), before, after))
    except (MemoryError, Refused):
        control.start()  # the boxes are saved, and loading afresh takes them up
        _require_running(control)


def _require_running(control: "Controller") -> None:
    if not control.engine:
        raise refusal(
            "saved-but-stopped", "that was saved, but the board has stopped: " + control.problem
        )
