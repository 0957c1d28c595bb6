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
            total = places.new_words(2)
            # A part of a sum never fires.
            above = signal.above if is_sampled == paces[-1] else signal.up_to
            cells = Cells(
                Weighted.write(
                    source=4 * source,
                    sum=4 * total,
                    target=4 * total + 4,
                    above=above,
                    up_to=signal.up_to,
                )
            )
            pace = FRAME if is_sampled else CHANGE
            terms = [
                Term.write(slot=places.code_slots[input_name]) + places.curve(curve, pace, key)
                for input_name, curve in signal.terms.items()
                if places.is_sampled([input_name]) == is_sampled
            ]
            cells.records(terms)
            records[is_sampled].append(cells)
            places.tally.add(pace, "threshold", key)
            places.tally.charge(4 * (Weighted.CELLS + Term.CELLS * len(terms)))
            source = total
        places.sum_words[name], places.signals[name] = source, [(source + 1, 1)]
        if signal.has_hysteresis:
            # The same sum against the outer thresholds. A gate keeps the state.
            target = places.new_words()
            cells = Cells(
                Weighted.write(
                    source=4 * source,
                    sum=4 * source,
                    target=4 * target,
                    above=signal.held_above,
                    up_to=signal.held_up_to,
                )
            )
            cells.records([])
            records[paces[-1]].append(cells)
            places.tally.add(FRAME if paces[-1] else CHANGE, "threshold", key)
            places.tally.charge(4 * (Weighted.CELLS + 1))
            places.near_thresholds[name] = [(target, 1)]
    return records
