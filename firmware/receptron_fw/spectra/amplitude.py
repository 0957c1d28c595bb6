# From a level to the amplitude that it stands for, from 16 up to 2 ** 18, or else 0.
from ..layout import STEP_BYTES
from ..spectra_layout import AMPLITUDE_OCTAVES, OCTAVE, Amplitude
from ..viper import ptr32, step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .loading import Job


@step
def run(i: int) -> int:
    r = ptr32(i)
    while r[0]:
        i = ptr32(r[Amplitude.LEVEL])[0] + r[Amplitude.OFFSET]
        if i >= 2 * OCTAVE * AMPLITUDE_OCTAVES:
            i = 2 * OCTAVE * AMPLITUDE_OCTAVES - 1
        if i < 0:
            i = 0
        else:
            octaves = i >> 9
            i &= 511
            i = 65536 + (i << 7) - ((512 - i) * i * (1246 + (i * 321 >> 9)) >> 14)
            i = i << octaves >> 12
        ptr32(r[Amplitude.FIGURE])[0] = i
        r = ptr32(r[0])
    return STEP_BYTES


def load(job: "Job") -> "list[int]":
    return job.reader.record(Amplitude.SPEC)
