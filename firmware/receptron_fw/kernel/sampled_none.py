# Decides a run of frames, for a config that has only steady inputs in its units.
from ..viper import step
from .passes import decide_run


@step
def run(i: int) -> int:
    return decide_run(i)
