# Settings. Those that have been set are in a file of their own, as JSON: billionths by name. It is
# small enough for littlefs to keep inside its folder's log, so most changes erase nothing.
import json

from .program import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .controller import Controller
    from .engine import Engine
    from .store import File

_FILE = "settings"


def saved(control: "Controller") -> "dict[str, int]":
    # A power cut can leave the first save empty.
    return dict(json.loads(control.hardware.workshop().read_saved(_FILE) or b"{}"))


def save(control: "Controller", values: "dict[str, int]") -> None:
    if values != saved(control):
        control.hardware.workshop().save(_FILE, json.dumps(values).encode())


def _allows(note: "Any", value: object) -> bool:
    return isinstance(value, int) and note["range"][0] <= value <= note["range"][1]


def apply(control: "Controller", engine: "Engine", file: "File") -> None:
    # They all land in the same frame.
    values, codes = saved(control), []
    for note in file.notes("setting"):
        value = values.get(note["name"])
        value = value if _allows(note, value) else note["default"]
        codes.append((note["slot"], (value - note["first"] + note["step"] // 2) // note["step"]))

    def store_all() -> None:
        for slot, code in codes:
            engine.set_slot(slot, code)

    control.hardware.atomically(store_all)


def change(control: "Controller", name: str, value: "int | None") -> None:
    # None is the config's default. If it cannot be saved, nothing changes.
    file, values = control.stored(), saved(control)
    notes = [note for note in file.notes("setting") if note["name"] == name]
    if not notes:
        raise Refused("'%s' is not a setting" % name)
    if value is None:
        values.pop(name, None)
    elif _allows(notes[0], value):
        values[name] = value
    else:
        raise Refused("that is outside the range of '%s'" % name)
    save(control, values)
    if control.engine:
        apply(control, control.engine, file)
