# The sampling interrupt's usual first step. If the guards have nothing to report, it goes straight
# on to the engine, and otherwise to `check` in capture.py.
from .capture import hand_over
from .layout import STEP_BYTES, Adc, Sampler
from .viper import ptr32, step


@step
def run(r: ptr32) -> int:
    i = ptr32(r[Sampler.ADC])[Adc.INTF]
    if not i:  # `take` has asked for a rest
        return r[Sampler.STEPS_BYTES] + STEP_BYTES
    ptr32(r[Sampler.ADC])[Adc.INTF] = 0
    i = ptr32(r[Sampler.CLOCK_US])[0]
    entered_us = i
    i = r[Sampler.SEEN_US] - i + r[Sampler.LAP_US] >> 21 | r[Sampler.IS_CHECK_DUE]
    unusual = ptr32(r[Sampler.ADC])[Adc.FCS] & Adc.OVER | i
    # Last, since by now one more frame may have arrived, and need not wait for the next block.
    i = ptr32(r[Sampler.DMA_WRITE])[0]
    i -= r[Sampler.TAIL]
    if i >> 31:  # DMA has wrapped
        if i + r[Sampler.TAIL] - r[Sampler.RING] >= r[Sampler.STRIDE]:
            ptr32(r[Sampler.ADC])[Adc.INTF] = 1  # to come back for those at the ring's start
        i = r[Sampler.RING_END] - r[Sampler.TAIL]
    i = i * r[Sampler.PER_STRIDE] >> 16
    if i ^ r[Sampler.BLOCK_SCANS]:
        if not (i or unusual):
            return r[Sampler.STEPS_BYTES] + STEP_BYTES
        if r[Sampler.BLOCK_SCANS] - i >> 31:
            r[Sampler.LATE] = r[Sampler.LATE] + 1
            if not r[Sampler.LATE] & 3 or (r[Sampler.RING_SCANS] >> 4) - i >> 31:
                unusual = 1
    if unusual or not i + r[Sampler.FRAMES] - r[Sampler.TAP_AT] >> 31:
        return r[Sampler.STEPS_BYTES] + 2 * STEP_BYTES
    r[Sampler.SEEN_US] = entered_us
    r[Sampler.FRAMES] = r[Sampler.FRAMES] + i
    hand_over(r, i, True)
    if r[Sampler.HAS_QUICK]:
        i = (r[Sampler.RING_END] - r[Sampler.TAIL]) * r[Sampler.PER_STRIDE] >> 16
        if r[Sampler.TAP_AT] - r[Sampler.FRAMES] - i >> 31:
            i = r[Sampler.TAP_AT] - r[Sampler.FRAMES]
        r[Sampler.QUICK_FRAMES] = 0 if r[Sampler.IS_CHECK_DUE] else i - 1
    return STEP_BYTES
