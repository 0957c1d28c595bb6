# Changes what a board stores. All that can be refused is done while the old config runs on, and
# only a new program interrupts it.
from . import launcher, loader, store
from .program import Refused, refusal
from .reader import Reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from .controller import Controller
    from .engine import Engine
    from .upload import Upload


def install(control: "Controller", upload: "Upload") -> "dict[str, Any]":
    file = store.File(upload.read).checked(store.TEXT, store.TAUGHT, store.PROGRAM)
    try:
        control.live()
        old = control.stored().checked(store.TAUGHT)
    except Refused:  # it has stopped, or what it runs can no longer be read back
        old = None
    if not old or old.parts[store.PROGRAM] != file.parts[store.PROGRAM]:
        return {"changed": True, "worst_frame_ns": _replace_program(control, upload, file)}
    try:
        if old.checked(store.TEXT).header == file.header:
            return {"changed": False}
    except Refused:
        pass
    upload.move_to_flash()
    _adopt_draft(control, old)
    return {"changed": True}


def _replace_program(control: "Controller", upload: "Upload", file: store.File) -> int:
    workshop, was_running = control.hardware.workshop(), bool(control.engine)
    engine = None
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
            worst_ns, engine = _try(control, upload, file)
        workshop.keep_draft()
    except BaseException:
        if engine:
            engine.memory.release()
        if was_running and not control.engine:
            control.start()
        raise
    launcher.run(control, engine, file)
    _require_running(control)
    return worst_ns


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
