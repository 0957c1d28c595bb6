# A step of the sampling interrupt for slow frames, each of which is the mean of several scans.
from .layout import STEP_BYTES, Channel, Sampler, Word
from .viper import ptr16, ptr32, step


@step
def run(i: int) -> int:
    # It is given one scan. The engine gets a frame in its slots, or else the next scan is taken.
    r = ptr32(i)
    words = ptr32(r[Sampler.WORDS])
    slot = r[Sampler.WORDS] + 4 * Word.FRAME
    address = words[Word.FRAMES]
    words[Word.FRAMES] = slot
    count = r[Sampler.SCANS_PER_FRAME]
    left = r[Sampler.SCANS_LEFT] - 1
    r[Sampler.SCANS_LEFT] = left if left else count
    r = ptr32(r[Sampler.SUMS])
    while r[0]:
        i = ptr16(address)[0]
        r[Channel.SUM] += i
        # Averaged with good readings, a broken wire's would pass for a value.
        if (i - r[Channel.LOWEST] | r[Channel.HIGHEST] - i) >> 31:
            r[Channel.BAD_CODE] = i
        if not left:
            i = r[Channel.BAD_CODE]
            ptr16(slot)[0] = (r[Channel.SUM] + (count >> 1)) // count if i >> 31 else i
            r[Channel.SUM] = 0
            r[Channel.BAD_CODE] = -1
        address += 2
        slot += 2
        r = ptr32(r[0])
    return -STEP_BYTES if left else STEP_BYTES
