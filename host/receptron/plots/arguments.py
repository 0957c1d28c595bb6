"""Checks what a caller gives the plot functions."""

from collections.abc import Sequence

from ..api import loads
from ..equations import Receptron
from ..errors import check_type, wrong_argument
from ..plan import Plan
from ..plan.dependencies import check_names


def checked_plan(
    plan: Plan | Receptron, units: Sequence[str] = (), inputs: Sequence[str] = ()
) -> Plan:
    """A `Receptron` is drawn as a board would hold it."""
    check_type("plan", plan, Plan | Receptron, "a Receptron, or a plan from `load`")
    if isinstance(plan, Receptron):
        plan = loads(plan.to_config())
    for what, names in (("units", units), ("inputs", inputs)):
        if not isinstance(names, list | tuple) or not all(isinstance(n, str) for n in names):
            raise wrong_argument(what, names, "a list of names")
    check_names(plan, units, inputs)
    return plan
