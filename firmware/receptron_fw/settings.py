# Settings. Those that have been set are in a file of their own, as JSON: billionths by name. It is
# small enough for littlefs to keep inside its folder's log, so most changes erase nothing.
import json

from .layout import SETTING
from .live import code_in
from .program import Refused, refusal
from .store import File

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .controller import Controller
    from .engine import Engine

_FILE = "settings"


def saved(control: "Controller") -> "dict[str, int]":
    try:
        # A power cut can leave the first save empty.
        return dict(json.loads(control.hardware.workshop().read_saved(_FILE) or b"{}"))
    except (ValueError, TypeError):
        pass
    raise refusal("damaged", "the saved settings are damaged; push with --discard-settings")


def save(control: "Controller", values: "dict[str, int]") -> None:
    control.hardware.workshop().save(_FILE, json.dumps(values).encode())


def _allows(note: "Any", value: object) -> bool:
    return isinstance(value, int) and note["range"][0] <= value <= note["range"][1]


def apply(control: "Controller", engine: "Engine") -> None:
    # They all land in the same frame. Those of a running engine that change are logged.
    values, codes = saved(control), []
    for note in File(control.hardware.read_store).notes("setting"):
        value = values.get(note["name"])
        value = value if _allows(note, value) else note["default"]
        codes.append((note["slot"], (value - note["first"] + note["step"] // 2) // note["step"]))

    def store_all() -> None:
        for slot, code in codes:
            engine.set_slot(slot, code)

    log = control.log if engine is control.engine and "log" in control.services else None
    if log:
        log.tick()  # so that what it causes comes after it
    time_us = control.hardware.uptime_us()
    changed = [slot for slot, code in codes if code != code_in(engine.words, slot)]
    control.hardware.atomically(store_all)
    if log:
        for slot in changed:
            log.add(SETTING, slot, log.now(0, log.on), time_us)


def change(control: "Controller", name: str, value: "int | None") -> None:
    # None is the config's default. If it cannot be saved, nothing changes.
    file, values = control.stored(), saved(control)
    notes = [note for note in file.notes("setting") if note["name"] == name]
    if not notes:
        raise Refused("'%s' is not a setting" % name)
    before = dict(values)
    if value is None:
        values.pop(name, None)
    elif _allows(notes[0], value):
        values[name] = value
    else:
        raise Refused("that is outside the range of '%s'" % name)
    if values != before:
        save(control, values)
    if control.engine:
        apply(control, control.engine)
