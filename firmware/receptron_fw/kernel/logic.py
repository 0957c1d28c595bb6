# Ordered classifiers and gates, which run only when a bit that they read has changed.
from ..layout import FOR_LOGIC, FOR_OUTPUTS, UNKNOWN, Atom, Gate, RuleList
from ..viper import inline, ptr8, ptr32


@inline
def first_boxes(r: ptr32, changed: int) -> int:
    # Each list answers with the first of its boxes that holds the frame.
    while r[0]:
        answer = UNKNOWN
        i = 0
        while i ^ r[RuleList.BYTE_COUNT]:
            boxes = ptr8(r[RuleList.BOXES])[i]
            if boxes:
                answer = i << 3
                i = boxes
                i = ptr8(r[RuleList.LOWEST_BIT])[i] + answer
                answer = 1 << ptr8(r[RuleList.CLASSES])[i]
                break
            i += 1
        i = answer
        if ptr32(r[RuleList.TARGET])[0] ^ i:
            ptr32(r[RuleList.TARGET])[0] = i
            changed = FOR_LOGIC
        r = ptr32(r[0])
    return changed


@inline
def run_gates(i: int, changed: int) -> int:
    # Each gathers bits, and looks them up if it has a truth table.
    while i:
        r = ptr32(i)
        i = 0
        while r[0]:
            if ptr32(r[Atom.SOURCE])[0] & r[Atom.MASK]:
                i = r[Atom.BITS] | i
            r = ptr32(r[0])
        if r[Gate.HAS_MORE]:
            if r[Gate.TRUTH_TABLE]:
                i = ptr32(r[Gate.TRUTH_TABLE])[i]
            i = ptr32(r[Gate.SOURCE])[0] | i
        if ptr32(r[Gate.TARGET])[0] ^ i:
            ptr32(r[Gate.TARGET])[0] = i
            changed = FOR_OUTPUTS
        i = r[Gate.NEXT_GATE]
    return changed
