"""What every open page shares: the project, the board and the training."""

from dataclasses import dataclass
from functools import lru_cache

from ..compiler import Program
from ..compiler.fastest import plan_for
from ..compiler.limits import checked
from ..config import parse
from ..config.edges import error_line
from ..control import deploy
from ..devices.client import Device
from ..devices.serial_port import attached_boards
from ..errors import ConfigError
from ..explain.describe import describe
from ..explain.no_effect import edges_at_saturation, keys_without_effect
from .project import Project
from .station import Station
from .training import Trainer


@dataclass(frozen=True)
class Checked:
    """What `check` says of a config."""

    program: Program | None
    account: str = ""
    notes: tuple[str, ...] = ()
    problem: str = ""
    line: int | None = None


@lru_cache(maxsize=4)
def check(text: str, file: str) -> Checked:
    try:
        program = checked(plan_for(parse(text, file)))
    except ConfigError as error:
        problem = ": ".join(filter(None, [error.key, error.problem]))
        return Checked(None, problem=problem, line=error_line(text, error))
    notes = *keys_without_effect(program.plan), *edges_at_saturation(program.plan)
    return Checked(program, "\n".join(describe(program)).removeprefix(f"{file}: "), notes)


@dataclass(frozen=True)
class Workspace:
    project: Project
    station: Station
    trainer: Trainer

    def checked(self) -> Checked:
        return check(self.project.text, str(self.project.path))

    def begin_with(self, device: str | None) -> None:
        """With two boards attached, nothing is guessed."""
        ports = [device] if device else attached_boards()
        if len(ports) == 1:
            self.choose(ports[0])

    def choose(self, name: str) -> None:
        self.station.choose(name)
        if name == "virtual":
            self.try_on_virtual()

    def try_on_virtual(self) -> None:
        """It drives no real pin, so it takes a new config unasked."""
        text, file = self.project.text, str(self.project.path)

        def push(device: Device) -> None:
            if self.station.name == "virtual" and text and (program := check(text, file).program):
                deploy.push_program(program, device, discard_taught=True, discard_settings=True)

        self.station.ask("Starting", push)

    @property
    def is_board_behind(self) -> bool:
        """Whether the board runs something other than what is in the editor."""
        program, text = self.station.program, self.project.text
        return bool(text) and not (program and program.plan.config.text == text)
