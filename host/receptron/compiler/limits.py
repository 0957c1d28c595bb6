"""Whether a board can run a program, judged on the PC by the compiler's cost model."""

from contextlib import suppress

from receptron_fw.pace import too_slow

from ..errors import ConfigError
from ..plan import Plan
from ..plan.boards import Board
from ..quantise import at_rate
from . import Program, compile_plan, event_log
from .blocks import scans_per_block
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
        if (
            input_.slot_kind == "pulse"
            and input_.pull == "down"
            and "leaky_pads" in board.registers
        ):
            raise ConfigError(
                f"inputs.{input_.name}.pull",
                f"a {board.title}'s own pull-down cannot bring a pulse input low again (erratum "
                'RP2350-E9). Write pull = "up" for a switch to GND, or pull = "none" for a sensor '
                "that drives both levels or has a resistor of 8.2 kOhm or less to GND",
                plan.config.file,
            )


def require_speed(program: Program) -> None:
    if program.cost.keeps_up:
        return
    # Delays and windows are fewer frames at a lower rate, so each piece of advice is tried.
    cost, rate_hz = program.cost, 0
    with suppress(ConfigError):  # some key needs a higher rate, and its own message will say so
        while not cost.keeps_up and rate_hz != 1:
            rate_hz = cost.load.advised_hz(cost.plan.timing.frame_ns)
            cost = compile_plan(at_rate(program.plan.config, rate_hz)).cost
    problem = f"{too_slow(program.cost.worst_frame_ns, rate_hz)}. {where_time_goes(program)}"
    raise ConfigError("rate_hz", problem, program.plan.config.file)


def where_time_goes(program: Program) -> str:
    cycles = program.cost.cycles_by_key()
    key = max(filter(None, cycles), key=cycles.__getitem__)
    share, outputs = cycles[key] / sum(cycles.values()), program.plan.outputs
    if key == "outputs" and len(outputs) == 1:
        key += f".{outputs[0].name}"
    return f"The largest part of the time, {share:.0%}, goes to {key}"


def require_memory(program: Program, board: Board) -> None:
    cost, room = program.cost, room_bytes(board)
    if cost.needed_bytes > room:
        slower = "lower rate_hz, which allows smaller tables, or "
        shorter = "shorten the spectra's windows, or " * bool(cost.tally.task_modules)
        shorter += "shorten [capture], or " * bool(program.plan.capture_frames)
        shorter += "write entries = 0 under [log], or " * cost.tally.has_log
        raise ConfigError(
            "",
            f"too large: it needs {cost.needed_bytes:,} bytes of a {board.title}'s memory, and the "
            f"limit is {room:,}; {slower * (cost.smallest.needed_bytes <= room)}{shorter}use fewer "
            "inputs, boxes, classes or weight curves",
            program.plan.config.file,
        )


def may_run(program: Program, board: Board) -> bool:
    """Whether it is worth a board's trying, although `require_memory` refuses it."""
    return program.cost.table_bytes + SAMPLING_FIRMWARE_BYTES <= board.heap_bytes


def in_words(program: Program) -> list[str]:
    plan, cost = program.plan, program.cost
    needed, room = cost.needed_bytes, room_bytes(plan.board)
    count = scans_per_block(cost)
    block = f", in blocks of {count} frames" * (count > 1)
    return [
        f"Time: at worst about {cost.worst_frame_ns / 1000:.3g} us of each frame's "
        f"{plan.timing.frame_ns / 1000:,.6g} us{block}. {where_time_goes(program)}",
        f"Memory: about {program.cost.table_bytes:,} bytes to run, and {needed:,} while it is "
        f"verified, of the board's {room:,}; {len(program.file()):,} bytes stored",
        *event_log.in_words(cost),
    ]
