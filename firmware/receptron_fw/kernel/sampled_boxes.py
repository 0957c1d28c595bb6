# Decides each frame of a run, for a config that has sampled inputs only in boxes.
from ..viper import step
from .passes import decide_each


@step
def run(i: int) -> int:
    return decide_each(i, False)
