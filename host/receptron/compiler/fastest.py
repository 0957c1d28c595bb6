"""What `rate_hz = "max"` means for a config: the fastest that its board can run it."""

import math
from bisect import bisect_left

from receptron_fw.pace import slower_hz

from ..config import Config
from ..errors import ConfigError
from ..plan import Plan
from ..quantise import at_rate, quantise
from ..quantise.inputs import analog_count
from ..quantise.timing import top_rate_hz
from . import compile_plan, limits

_USUAL_HZ = 1000


def plan_for(config: Config) -> Plan:
    """As `quantise`, but the plan's config has a number in place of "max"."""
    if config.rate_hz != "max":
        return quantise(config)
    # The ADC's own limit, and below it every rate of two digits.
    rates_hz = [top_rate_hz(analog_count(config))]
    while rates_hz[-1] > 1:
        rates_hz.append(slower_hz(math.ceil(rates_hz[-1])))

    def works(rate_hz: float) -> bool:
        try:
            program = compile_plan(at_rate(config, rate_hz))
            limits.require_memory(program, program.plan.board)
        except ConfigError:
            return False
        return program.cost.keeps_up

    # Some keys need a high rate and others a low one, so first find any that works.
    too_fast = -1
    for at, rate_hz in enumerate(rates_hz):
        if at and rate_hz > rates_hz[too_fast] / 2:
            continue
        if works(rate_hz):
            return at_rate(
                config, rates_hz[bisect_left(rates_hz, True, too_fast + 1, at, key=works)]
            )
        too_fast = at
    return at_rate(config, _USUAL_HZ)  # where whoever judges it will say what is wrong
