# Stands in for the `machine` module, with an ADC that refuses to be read while the classifier is
# sampling. There is one converter and its samples carry no channel number, so a reading of the
# user's own would be taken for one of the classifier's, and could switch a pin.
import machine as _machine
from machine import *  # noqa: F403

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ADC:
    CORE_TEMP = _machine.ADC.CORE_TEMP
    taken = False

    def __init__(self, source: object) -> None:
        self._adc = source if isinstance(source, _machine.ADC) else _machine.ADC(source)

    def read_u16(self) -> "Any":
        require_free()
        return self._adc.read_u16()


def require_free() -> None:
    if ADC.taken:
        raise OSError("the classifier has the ADC; make this an input, and use values()")
