# Whether a weighted sum lies between its two thresholds.
from ..layout import FOR_LOGIC, Threshold
from ..viper import micropython, ptr32

RECORD = Threshold.SPEC


@micropython.viper
def run(address: int) -> object:
    unit = ptr32(address)
    while unit[Threshold.NEXT]:
        total = ptr32(unit[Threshold.SUM])[0]
        fires = 1 if total > unit[Threshold.ABOVE] and total <= unit[Threshold.UP_TO] else 0
        if fires ^ ptr32(unit[Threshold.TARGET])[0]:
            ptr32(unit[Threshold.TARGET])[0] = fires
            ptr32(unit[Threshold.DIRTY])[0] |= FOR_LOGIC
        unit = ptr32(unit[Threshold.NEXT])
