# Puts a loaded config in control of the pins.
from . import loader, store
from .engine import load_30
from .layout import COUNTER_MASK, Button, Header, Kept, Word
from .program import NO_MEMORY, Refused
from .reader import store_32
from .viper import unload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .controller import Controller
    from .engine import Engine


def run(
    control: "Controller", engine: "Engine | None" = None, file: "store.File | None" = None
) -> None:
    # In place of whatever runs now: this engine, which is from this file, or else the stored
    # config. If it cannot, the reason is left in `problem`.
    if not _run(control, engine, file, True):
        control.log = None  # control matters more
        unload("events", "log_file", "log_reading", "log_setup")
        _run(control, None, None, False)


def _run(
    control: "Controller", engine: "Engine | None", file: "store.File | None", may_log: bool
) -> bool:
    # Returns whether there was the memory.
    hardware = control.hardware
    try:
        workshop, is_pushed = hardware.workshop(), bool(engine)
        file = file or control.stored().checked(store.TAUGHT)
        if not engine:
            engine = loader.load(file, False if hardware.has_spare_memory else None)
            workshop.check(engine)
        if is_pushed:
            workshop.get_ready(engine)  # before the log takes any memory
        if engine.sampling.header[Header.HAS_SETTINGS]:
            from . import settings

            engine.has_settings = True
            settings.apply(control, engine)
        # Now, so that the pins are safe for less long.
        attach_log = may_log and _log_setup(control)
        control.stop("")
        control.take_up(engine, checksum := file.parts[store.PROGRAM][1])
        workshop.hold_safe(engine)
        _resume(engine, hardware.kept_address, checksum)
        attach_log = attach_log or (may_log and _log_setup(control))
        if not (attach_log and attach_log(engine, is_pushed)):
            control.log = None
        try:
            workshop.start(engine, control.attended)
        except (OSError, ValueError) as error:
            control.stop("a DMA channel or a PIO state machine is not free (%s)" % error)
        start_sensors(control)
    except Refused as error:
        control.stop(error.args[0], error.code)
    except MemoryError:
        control.stop(NO_MEMORY, "no-memory")
        if engine:
            engine.memory.release()
        return False
    return True


def _log_setup(control: "Controller") -> "Any":
    # None if the config has no log, or there is no memory for one.
    try:
        note = store.File(control.hardware.read_store).first_note("log")
        if not note:
            return None
        from .log_setup import attach

        return lambda engine, is_pushed: attach(control, engine, note, is_pushed)
    except MemoryError:
        return None


def start_sensors(control: "Controller") -> None:
    # Afresh, if they are being read already.
    if old := control.services.pop("sensors", None):
        old.stop()
    if control.engine and control.engine.sensors:
        control.services["sensors"] = control.hardware.workshop().start_sensors(control.engine)


def check_pins(engine: "Engine", board: "Any") -> None:
    sampling, analog = engine.sampling, board["analog"]
    if not all(str(channel) in analog for channel in sampling.channels):
        raise Refused("the config uses an ADC channel that a %s lacks" % board["name"])
    pins = [analog[str(channel)] for channel in sampling.channels]
    pins = [pin for pin in pins if pin is not None] + list(engine.safe_levels)
    pins += [pin for pin, _ in sampling.digital + sampling.pulse]
    pins += [button[Button.GPIO] for button in engine.buttons]
    buses = {tuple(n["i2c"][1:3] if "i2c" in n else n.get("spi", [])[1:]) for n in engine.sensors}
    pins += [pin for bus in buses for pin in bus] + [n["cs"] for n in engine.sensors if "cs" in n]
    for pin in pins:
        if pin not in board["pins"] or pins.count(pin) > 1:
            raise Refused("GPIO %d is not free on a %s" % (pin, board["name"]))


def _resume(engine: "Engine", kept: int, identity: int) -> None:
    # Takes up this program's latches, and the pulses that any program has given on its pins.
    words = engine.words
    words[Word.IDENTITY] = identity = identity & COUNTER_MASK
    latched, pulsed_pins = load_30(kept, Kept.LATCHES), load_30(kept, Kept.PULSED)
    latched &= words[Word.LATCHES] if latched ^ load_30(kept, Kept.CHECK) == identity else 0
    spent = sum(1 << n for n, bit in enumerate(engine.pin_bits) if bit & pulsed_pins)
    words[Word.SPENT] = words[Word.PULSED] = spent = spent & words[Word.PULSES]
    words[Word.LATCHED], words[Word.KEPT] = latched, kept
    store_32(kept, Kept.LATCHES, latched)
    store_32(kept, Kept.CHECK, latched ^ identity)
    store_32(kept, Kept.PULSED, sum(b for n, b in enumerate(engine.pin_bits) if spent >> n & 1))
