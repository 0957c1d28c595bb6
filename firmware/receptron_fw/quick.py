# The sampling interrupt's first step, for a config that is only boxes on analog pins and is given
# one frame at a time. If exactly that frame has come and all is well, it decides it on the spot,
# which spares the cost of going from step to step. It leaves everything else to usual.py.
from .capture import end_lap
from .kernel.passes import classify, end_frame
from .layout import STEP_BYTES, Adc, Sampler, Word
from .viper import ptr16, ptr32, step, uint


@step
def run(i: int) -> int:
    r = ptr32(i)
    i = ptr32(r[Sampler.CLOCK_US])[0]
    entered_us = i
    i = (r[Sampler.SEEN_US] - i + r[Sampler.LAP_US] >> 31) | ptr32(r[Sampler.ADC])[Adc.FCS]
    if i & Adc.OVER:  # which a missed lap sets too
        return STEP_BYTES
    i = r[Sampler.TAIL]
    frame = ptr16(i)
    i = r[Sampler.STRIDE] + i
    if not r[Sampler.QUICK_FRAMES]:
        # A lap's last frame is taken here too, unless more is due.
        if i ^ r[Sampler.RING_END] | r[Sampler.IS_CHECK_DUE] | r[Sampler.TAP_FRAMES]:
            return STEP_BYTES
        i = r[Sampler.RING]
        if uint(ptr32(r[Sampler.DMA_WRITE])[0] - i) >= uint(r[Sampler.STRIDE]):
            return STEP_BYTES
        end_lap(r, True)
        r[Sampler.QUICK_FRAMES] = 1 if r[Sampler.IS_CHECK_DUE] else r[Sampler.RING_SCANS]
    elif uint(ptr32(r[Sampler.DMA_WRITE])[0] - i) >= uint(r[Sampler.STRIDE]):
        return STEP_BYTES
    r[Sampler.TAIL] = i
    ptr32(r[Sampler.ADC])[Adc.INTF] = 0
    r[Sampler.SEEN_US] = entered_us
    r[Sampler.FRAMES] = r[Sampler.FRAMES] + 1
    r[Sampler.QUICK_FRAMES] = r[Sampler.QUICK_FRAMES] - 1

    r = ptr32(r[Sampler.WORDS])
    words = r
    changed = r[Word.DIRTY]
    r[Word.DIRTY] = 0
    wait = r[Word.WAIT]
    changed = classify(words, Word.SAMPLED, frame, changed, False)
    wait = end_frame(words, changed, wait, frame)
    words[Word.WAIT] = wait
    return 3 * STEP_BYTES  # past usual.py and the kernel
