"""The model or a board, as something that decides frames and can start afresh."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from ..compiler import compile_plan
from ..model import Model
from ..plan import Plan
from ..playback.recording import Decide
from .client import Device


@contextmanager
def deciders(
    plan: Plan, columns: Sequence[str], device: Device | None = None
) -> Iterator[Callable[[], Decide]]:
    """Gives what starts a new one, in place of the last. With no device, they are models."""
    if device is None:
        yield lambda: partial(Model(plan).run, columns=columns)
        return
    program = compile_plan(plan, any_input_can_fault=True)
    with ExitStack() as stack:

        def start() -> Decide:
            stack.close()
            return stack.enter_context(device.replay(program, columns, "fast")).run

        yield start
