"""Putting a config on a board, and getting it back."""

from dataclasses import dataclass, replace

from . import config
from .compiler import Program, compile_plan
from .devices.client import Device
from .devices.link import Silence
from .errors import ConfigError, DeviceError
from .plan import Plan
from .quantise import quantise
from .stored import Stored
from .taught import carry_over, text_with_taught, with_taught


@dataclass(frozen=True)
class Pushed:
    changed: bool
    taught_count: int
    worst_frame_us: float
    """As the board timed it, or 0."""


def rebuild(stored: Stored) -> Program:
    """The program for a board's stored text, as this release compiles it."""
    return compile_plan(quantise(config.parse(stored.text, "the board's config")))


def push(plan: Plan, device: Device, discard_taught: bool = False) -> Pushed:
    """Store and run a config. If it is refused, the board goes on with its old one."""
    program = compile_plan(plan)
    taught = program.taught
    stored = None if discard_taught else device.stored()
    if stored and stored.has_taught:
        try:
            on_board, old = stored.taught, rebuild(stored)
        except DeviceError as error:
            raise DeviceError(
                f"{error}, so what was taught cannot be kept; to push anyway, add --discard-taught"
            ) from None
        taught = carry_over(old, on_board, program)
    try:
        reply = device.install(program.file(taught))
    except Silence:
        raise
    except DeviceError as error:
        key = "rate_hz" if str(error).startswith("too slow") else ""
        raise ConfigError(
            key, f"{error}. The board keeps its old config", plan.config.file
        ) from None
    return Pushed(reply["changed"], len(taught), reply.get("worst_frame_ns", 0) / 1000)


def _stored(device: Device) -> Stored:
    stored = device.stored()
    if stored is None:
        raise DeviceError(f"{device.name} has no config; use `receptron push`")
    return stored


def pull(device: Device) -> str:
    """The config as its author wrote it, followed by whatever the board was taught."""
    return pulled_text(_stored(device))


def pulled_text(stored: Stored) -> str:
    """A config that, when pushed, leaves a board with these same taught boxes."""
    if not stored.taught and "taught" not in stored.text:
        return stored.text
    return text_with_taught(rebuild(stored), stored.taught)


def running(device: Device) -> Program:
    """The program that a board is running, with what it was taught in its plan."""
    status = device.status()
    if status["problem"]:
        raise DeviceError(f"{device.name} is not running: {status['problem']}")
    stored = _stored(device)
    program = rebuild(stored)
    if program.checksum != status["checksum"]:
        raise DeviceError(
            f"the program on {device.name} was built by another release; run `receptron flash`"
        )
    return replace(program, plan=with_taught(program.plan, stored.taught))
