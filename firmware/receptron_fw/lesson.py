# What one lesson has seen, and the box that it makes of that.
from . import live
from .layout import TOP_CODE
from .program import Refused
from .viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

LEAST_SAMPLES = const(5)
_LEAST_MARGIN_CODES = const(8)  # the RP2040's ADC has steps this wide
_MOST_WILD_CODES = const(3)  # at each end
_SAMPLES_FOR_A_WILD_ONE = const(25)


class _Trace:
    # What a lesson has seen of one input.
    def __init__(self, code: int) -> None:
        self._last, self._change, self._changes = code, 0, 0
        # How often it saw each of its few lowest codes, and each of its highest, which are negated.
        self._ends: tuple[dict[int, int], dict[int, int]] = {}, {}

    def add(self, code: int) -> None:
        self._change += abs(code - self._last)
        self._changes += code != self._last
        self._last = code
        for counts, key in zip(self._ends, (code, -code)):
            if key in counts or len(counts) <= _MOST_WILD_CODES or key < max(counts):
                counts[key] = counts.get(key, 0) + 1
                if len(counts) > _MOST_WILD_CODES + 1:
                    del counts[max(counts)]

    def extent(self, samples: int) -> "tuple[int, int, int]":
        # The least and the greatest code that is not wild, and a margin for noise. A wild one is
        # seldom seen, and is further from the usual ones than those are from each other.
        usual = []
        for counts in self._ends:
            spare = max(1, samples // _SAMPLES_FOR_A_WILD_ONE)
            for key in sorted(counts):
                spare -= counts[key]
                if spare < 0:
                    break
            usual.append(key)
        reach = -sum(usual) + 2 * _LEAST_MARGIN_CODES
        change, ends = self._change, []
        for counts, limit in zip(self._ends, usual):
            ends.append(end := min(key for key in counts if key >= limit - reach))
            change -= 2 * sum(end - key for key in counts if key < end)
        least, most = ends[0], -ends[1]
        # Noise is judged from one sample to the next, so that a slow sweep does not count as noise.
        noise = min(max(0, change) // max(1, self._changes), most - least >> 1)
        return least, most, _LEAST_MARGIN_CODES + noise


class Lesson:
    def __init__(self, classifier: "Any", label: str) -> None:
        self.classifier = classifier
        self.label = label
        self.elapsed_ms = 0
        self.looks = self.samples = 0  # frames seen, and those of them that had no fault
        self.faults: dict[str, int] = {}
        self.claimed: dict[str, int] = {}
        self._traces: dict[str, _Trace] = {}

    def observe(self, words: "Any") -> None:
        self.looks += 1
        codes = {}
        for name, slot, lowest, highest, *_ in self.classifier["inputs"]:
            codes[name] = code = live.code_in(words, slot)
            if not lowest <= code <= highest:
                self.faults[name] = self.faults.get(name, 0) + 1
                return
        self.samples += 1
        for name, code in codes.items():
            if name not in self._traces:
                self._traces[name] = _Trace(code)
            self._traces[name].add(code)
        for number, label in enumerate(self.classifier["classes"]):
            if words[self.classifier["answer"]] >> number & 1 and label != self.label:
                self.claimed[label] = self.claimed.get(label, 0) + 1

    def extents(self) -> "dict[str, tuple[int, int, int]]":
        return {name: trace.extent(self.samples) for name, trace in self._traces.items()}

    def box(self) -> "dict[str, list[int]]":
        if self.samples < LEAST_SAMPLES or sum(self.faults.values()) > self.samples:
            if self.faults:
                raise Refused("input %s has a fault or no value" % ", ".join(self.faults))
            raise Refused("the lesson was too short: it saw %d frames" % self.samples)
        if 2 * sum(self.claimed.values()) > self.samples:
            count, rival = max((count, label) for label, count in self.claimed.items())
            raise Refused(
                "'%s' was not taught: '%s' already claims %d%% of what was shown"
                % (self.label, rival, 100 * count // self.samples)
            )
        return {
            name: [max(0, least - margin), min(TOP_CODE, most + margin)]
            for name, (least, most, margin) in self.extents().items()
        }

    def report(self, others: "Iterable[Any]") -> "dict[str, Any]":
        # Separation is the gap to the nearest other class, in margins, along the best input.
        seen = self.extents()
        nearest = None
        for owner, label, windows in others:
            if owner == self.classifier["name"] and label != self.label:
                gaps = [
                    100 * max(low - seen[name][1], seen[name][0] - high) // seen[name][2]
                    for name, (low, high) in windows.items()
                    if name in seen
                ]
                gap = (max(gaps + [0]), label)
                nearest = min(nearest or gap, gap)
        return {
            "classifier": self.classifier["name"],
            "class": self.label,
            "samples": self.samples,
            "claimed": self.claimed,
            "nearest": nearest and nearest[1],
            "gap_percent_of_margin": nearest and nearest[0],
        }
