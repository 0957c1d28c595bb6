"""Putting a config on a board, and getting it back."""

from contextlib import suppress
from dataclasses import dataclass, replace

from receptron_fw.pace import slower_hz
from receptron_fw.sensors.sensor import UNREAD
from receptron_fw.store import PROGRAM

from .. import config
from ..compiler import Program, WordMap, compile_plan, limits, notes
from ..compiler.fastest import plan_for
from ..compiler.sensors import driver_modules, drivers_name
from ..compiler.stored import Stored
from ..devices.client import Device
from ..devices.link import Refusal
from ..errors import ConfigError, DeviceError
from ..image import drivers
from ..plan import Plan, boards
from ..quantise import at_rate, quantise
from . import history, settings
from .taught import carry_over, text_with_taught

_SENSOR_LOOKS = 40
_SLOWER_SHARE = 0.97
_SLOWER = 'this board is slower than the estimate, so "max" is below the rate that `check` gives'


@dataclass(frozen=True)
class Pushed:
    changed: bool
    taught_count: int
    worst_frame_us: float
    """As the board timed it, or 0."""
    notes: list[str]
    rate_hz: float
    settings: dict[str, float]
    """Those that had been set, and were kept."""


def stored_plan(stored: Stored) -> Plan:
    """At the rate that its program has, since another release may judge "max" otherwise."""
    parsed = config.parse(stored.text, "the board's config")
    if parsed.rate_hz != "max":
        return quantise(parsed)
    try:
        # Programs without the note ran at the ADC's limit, which is "max" to `quantise`.
        return at_rate(parsed, next(stored.program.notes("rate_hz"), "max"))
    except DeviceError:  # the program is damaged
        return plan_for(parsed)


def push(
    plan: Plan, device: Device, discard_taught: bool = False, discard_settings: bool = False
) -> Pushed:
    """Store and run a config. If it is refused, the board goes on with its old one."""
    return push_program(compile_plan(plan), device, discard_taught, discard_settings)


def push_program(
    program: Program, device: Device, discard_taught: bool = False, discard_settings: bool = False
) -> Pushed:
    plan, taught = program.plan, program.plan.taught
    status = device.status()
    remarks = _judge(program, board_name := status["board"])
    # Other boards import their drivers themselves.
    bundle = drivers.bundle(plan) if driver_modules(plan) and board_name in boards.names() else b""
    stored = device.stored() if not discard_taught and device.may_have_taught() else None
    if stored and stored.has_taught:
        try:
            on_board, old = stored.taught, stored_plan(stored)
        except DeviceError as error:
            raise DeviceError(
                f"{error}, so what was taught cannot be kept; to push anyway, add --discard-taught"
            ) from None
        taught = carry_over(old, on_board, plan)
    device.require_layout()
    may_have_settings = plan.config.settings or status.get("has_settings", True)
    saved = device.settings() if may_have_settings and not discard_settings else {}
    kept = settings.carry_over(saved, _old_config(device), plan) if saved else {}
    values = notes.stated_values(plan) | kept
    try:
        has_new_drivers = bool(bundle) and device.install_drivers(drivers_name(plan), bundle)
        reply = device.install(
            program.file(taught), values if discard_settings or values != saved else None
        )
    except Refusal as error:
        if error.code == "saved-but-stopped":
            raise
        key, problem = "", str(error)
        if error.code == "too-slow":
            if board_name in boards.names() and (slower := _a_little_slower(plan)):
                pushed = push_program(
                    compile_plan(slower), device, discard_taught, discard_settings
                )
                return replace(pushed, notes=list(dict.fromkeys([*pushed.notes, _SLOWER])))
            key, problem = "rate_hz", f"{error}. {limits.where_time_goes(program)}"
        raise ConfigError(
            key, f"{problem}. The board keeps its old config", plan.config.file
        ) from error
    if plan.config.log.keep:
        history.set_clock(device)
    worst_us = reply.get("worst_frame_ns", 0) / 1000
    now = {
        name: value for name, value in settings.values(plan.config, kept).items() if name in kept
    }
    changed = reply["changed"] or has_new_drivers
    return Pushed(changed, len(taught), worst_us, remarks, plan.timing.rate_hz, now)


def _old_config(device: Device) -> config.Config | None:
    try:
        return config.parse(_stored(device).text)
    except DeviceError:  # it is damaged, which must not stop the push that replaces it
        return None


def sensor_problems(device: Device, plan: Plan) -> dict[str, str]:
    """By sensor, once each has been tried."""
    for _ in range(_SENSOR_LOOKS):
        found = device.status().get("sensors", {}) if plan.sensors else {}
        if UNREAD not in found.values():
            break
        device.wait(0.05)
    return {name: problem for name, problem in found.items() if problem}


def _a_little_slower(plan: Plan) -> Plan | None:
    """If its rate is "max", on which the board's own timing has the last word."""
    if plan.config.text and config.parse(plan.config.text).rate_hz == "max":
        with suppress(ConfigError):  # some key needs the higher rate
            return at_rate(plan.config, slower_hz(int(_SLOWER_SHARE * plan.timing.rate_hz)))
    return None


def _judge(program: Program, board_name: str) -> list[str]:
    """By the board that answered, whichever the config names. The board itself judges the time."""
    if board_name == "virtual":
        limits.require_pins(program.plan, program.plan.board)
        limits.require_memory(program, program.plan.board)
    elif board_name in boards.names():
        board = boards.board(board_name)
        limits.require_pins(program.plan, board)
        try:
            limits.require_memory(program, board)
        except ConfigError:
            if not limits.may_run(program, board):
                raise
            return [
                f"it leaves a {board.title} little memory, so `verify` and `teach` may be refused"
            ]
    return []


def _stored(device: Device) -> Stored:
    stored = device.stored()
    if stored is None:
        raise Refusal(f"[no-config] {device.name} has no config; use `receptron push`")
    return stored


def pull(device: Device) -> str:
    """The config as its author wrote it, with whatever the board was taught or set to."""
    text = pulled_text(stored := _stored(device))
    if "settings" in text and (parsed := config.parse(stored.text)).settings:
        return settings.text_with_values(parsed, text, device.settings())
    return text


def board_plan(device: Device) -> Plan:
    """Of its stored config, whether or not that runs."""
    return stored_plan(_stored(device))


def pulled_text(stored: Stored) -> str:
    """A config that, when pushed, leaves a board with these same taught boxes."""
    if not stored.taught and "taught" not in stored.text:
        return stored.text
    return text_with_taught(stored_plan(stored), stored.taught)


def running(device: Device) -> WordMap:
    """What a board is running, as its program describes itself, with what it was taught."""
    status = device.status()
    if status["problem"]:
        code = status.get("problem_code", "not-running")
        raise Refusal(f"[{code}] {device.name} is not running: {status['problem']}")
    stored = _stored(device)
    plan, file = stored_plan(stored).with_taught(stored.taught), stored.program
    if plan.config.settings:
        plan = plan.with_settings(settings.values(plan.config, device.settings()))
    if file.parts[PROGRAM][1] != status["checksum"]:
        raise DeviceError(f"the config on {device.name} has just changed; try again")
    # Another release may have compiled it. That does no harm if its codes mean the same.
    described = {note["name"]: note for note in file.notes("input")}
    columns = notes.read_columns(file)
    if not {*plan.signals, *plan.decisions} <= columns.keys() or any(
        not notes.input_note(plan, input_).items() <= described.get(name, {}).items()
        for name, input_ in plan.inputs.items()
    ):
        raise DeviceError(
            f"the program on {device.name} was built by another release; run `receptron flash`"
        )
    return WordMap(plan, status["checksum"], columns)
