"""Writes the weighted receptrons."""

from receptron_fw.layout import Term, Weighted, Word

from ..plan import Plan, Threshold
from .allocation import Allocation, Cells
from .tally import CHANGE, FRAME, key_of


def weighted_records(plan: Plan, places: Allocation) -> dict[bool, list[Cells]]:
    """By whether they are for the sampled inputs. Those add to the sum of the steady ones."""
    records: dict[bool, list[Cells]] = {False: [], True: []}
    for name, signal in plan.signals.items():
        if not isinstance(signal, Threshold):
            continue
        key, source = key_of(plan, name), Word.ZERO
        paces = sorted({places.is_sampled([input_name]) for input_name in signal.terms})
        for is_sampled in paces:
            total, pace = places.new_words(2), FRAME if is_sampled else CHANGE
            # A part of a sum never fires.
            above = signal.above if is_sampled == paces[-1] else signal.up_to
            terms = [
                Term.write(slot=places.code_slots[input_name]) + places.curve(curve, pace, key)
                for input_name, curve in signal.terms.items()
                if places.is_sampled([input_name]) == is_sampled
            ]
            words = source, total, total + 1
            records[is_sampled].append(
                _record(places, pace, key, words, above, signal.up_to, terms)
            )
            source = total
        places.sum_words[name], places.signals[name] = source, [(source + 1, 1)]
        if signal.has_hysteresis:
            # The same sum against the outer thresholds. A gate keeps the state.
            words = source, source, places.new_words()
            held = signal.held_above, signal.held_up_to
            records[paces[-1]].append(_record(places, pace, key, words, *held, []))
            places.near_thresholds[name] = [(words[-1], 1)]
    return records


def _record(
    places: Allocation,
    pace: int,
    key: str,
    words: tuple[int, int, int],
    above: int,
    up_to: int,
    terms: list[list[int]],
) -> Cells:
    source, total, target = (4 * word for word in words)
    cells = Cells(Weighted.write(source=source, sum=total, target=target, above=above, up_to=up_to))
    cells.records(terms)
    places.tally.add(pace, "threshold", key)
    places.tally.charge(4 * (Weighted.CELLS + max(1, Term.CELLS * len(terms))))
    return cells
