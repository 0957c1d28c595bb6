"""How a measure's figure becomes a code."""

from typing import NamedTuple, Self

import numpy as np

from receptron_fw.layout import MAX_SPAN, TOP_CODE

from ..errors import ConfigError
from ..plan import Ints
from ..plan.scale import Scale


class FigureScale(NamedTuple):
    origin: int
    shift: int
    span: int

    @classmethod
    def of(cls, key: str, scale: Scale, per_unit: float, zero: float = 0) -> Self:
        """The figure is 0 at the value `zero`, and rises by `per_unit` for 1 of its unit."""
        low, high = (limit - zero for limit in scale.limits)
        origin, span = round(low * per_unit), round((high - low) * per_unit)
        if span < 256:
            problem = "it is narrower than its source can resolve; widen it"
            raise ConfigError(f"{key}.range", problem)
        if max(abs(origin), span) > 1 << 29:
            problem = "it is far wider than its source can reach; narrow it"
            raise ConfigError(f"{key}.range", problem)
        shift = (span // MAX_SPAN).bit_length()
        return cls(origin, shift, span >> shift)

    def codes(self, figures: Ints) -> Ints:
        scaled = np.clip((figures - self.origin) >> self.shift, 0, self.span)
        return np.asarray((scaled * TOP_CODE + self.span // 2) // self.span)
