# Looks up the steady inputs in boxes, after one of them has changed.
from ..viper import step
from .passes import classify_steady


@step
def run(i: int) -> int:
    return classify_steady(i, False)
