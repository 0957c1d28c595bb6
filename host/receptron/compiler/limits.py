"""Whether a board can run a program, judged on the PC by the compiler's cost model."""

from receptron_fw.pace import require
from receptron_fw.program import Refused

from ..errors import ConfigError
from ..plan import Plan
from ..plan.boards import Board
from . import Program, compile_plan
from .cost import SAMPLING_FIRMWARE_BYTES, room_bytes


def checked(plan: Plan) -> Program:
    """The plan's program, if the board that the config names can run it."""
    program = compile_plan(plan)
    require_pins(plan, plan.board)
    require_speed(program)
    require_memory(program, plan.board)
    return program


def require_pins(plan: Plan, board: Board) -> None:
    for output in plan.outputs:
        if output.pin is not None and output.pin not in (*board.pins, board.led_pin):
            problem = f"the LED of a {board.title} is wired to its radio; use a GPIO pin"
            raise ConfigError(f"outputs.{output.name}.pin", problem, plan.config.file)
    for input_ in plan.inputs.values():
        if input_.kind == "pulse" and input_.pull == "down" and "leaky_pads" in board.registers:
            raise ConfigError(
                f"inputs.{input_.name}.pull",
                f"a {board.title}'s own pull-down cannot bring a pulse input low again (erratum "
                'RP2350-E9). Write pull = "up" for a switch to GND, or pull = "none" for a sensor '
                "that drives both levels or has a resistor of 8.2 kOhm or less to GND",
                plan.config.file,
            )


def worst_frame_ns(program: Program) -> int:
    return program.cost.worst_cycles * 1000 // program.plan.board.clock_mhz


def require_speed(program: Program) -> None:
    plan, is_direct = program.plan, program.cost.is_direct
    try:
        require(worst_frame_ns(program), plan.timing.frame_ns, is_direct, plan.board.clock_mhz)
    except Refused as refusal:
        raise ConfigError("rate_hz", refusal.args[0], plan.config.file) from None


def require_memory(program: Program, board: Board) -> None:
    tally, room = program.tally, room_bytes(board)
    if (needed := tally.needed_bytes(program.cost)) > room:
        slower = "lower rate_hz, which allows smaller tables, or "
        raise ConfigError(
            "",
            f"too large: it needs {needed:,} bytes of a {board.title}'s memory, and the limit is "
            f"{room:,}; {slower * (tally.needed_bytes(tally.smallest) <= room)}use fewer inputs, "
            "boxes, classes or weight curves",
            program.plan.config.file,
        )


def may_run(program: Program, board: Board) -> bool:
    """Whether it is worth a board's trying, although `require_memory` refuses it."""
    return program.cost.table_bytes + SAMPLING_FIRMWARE_BYTES <= board.heap_bytes


def in_words(program: Program) -> list[str]:
    plan = program.plan
    needed, room = program.tally.needed_bytes(program.cost), room_bytes(plan.board)
    return [
        f"Time: at worst about {worst_frame_ns(program) / 1000:.3g} us of each frame's "
        f"{plan.timing.frame_ns / 1000:,.6g} us",
        f"Memory: about {program.cost.table_bytes:,} bytes to run, and {needed:,} while it is "
        f"verified, of the board's {room:,}; {len(program.file()):,} bytes stored",
    ]
