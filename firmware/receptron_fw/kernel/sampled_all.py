# Decides each frame of a run, for a config that votes on sampled inputs or weighs them.
from ..viper import step
from .passes import decide_each


@step
def run(i: int) -> int:
    return decide_each(i, True)
