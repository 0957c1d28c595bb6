"""The old way to call `model.stuck.output_states`, which one test still uses."""

from ..model.stuck import State, output_states
from ..plan import Plan


class Extremes:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def states(self, name: str, code: int) -> dict[str, State]:
        return output_states(self._plan, [(name, code)])[name, code]
