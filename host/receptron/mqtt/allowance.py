"""A limit on a rate that lets a burst through."""

import time


class Allowance:
    def __init__(self, per_s: float, most: int) -> None:
        self._per_s, self._most = per_s, most
        self._left, self._counted_s = float(most), time.monotonic()

    def left(self) -> int:
        now_s = time.monotonic()
        self._left = min(self._most, self._left + (now_s - self._counted_s) * self._per_s)
        self._counted_s = now_s
        return int(self._left)

    def spend(self, count: int = 1) -> None:
        self._left -= count
