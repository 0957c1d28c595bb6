"""Lays out a voting classifier's scores, two classes to a word."""

from collections import defaultdict

import numpy as np

from receptron_fw import layout
from receptron_fw.layout import CODE_COUNT

from ..plan import Ints, Voter
from .allocation import Allocation, Atoms
from .lanes import StepTable
from .lookups import Lookups
from .tally import CHANGE, FRAME, Tradeoff, heap_bytes


def _packed(rows: Ints) -> Ints:
    rows = np.atleast_2d(rows)
    rows = np.pad(rows, ((0, 0), (0, rows.shape[1] % 2)))
    return rows[:, ::2] | rows[:, 1::2] << 16


def voter_inputs(places: Allocation, voter: Voter) -> list[str]:
    """One that reads none still needs a table for its bias."""
    return list({**voter.steps, **voter.known}) or list(places.code_slots)[:1]


def voter_records(
    places: Allocation, lookups: Lookups, name: str, voter: Voter, boxes: Atoms
) -> tuple[list[int], list[list[int]]]:
    """Its own, and those of its boxes' votes. `boxes` say where each box's bit is."""
    key, inputs = f"classifiers.{name}", voter_inputs(places, voter)
    pairs = -(-len(voter.classes) // 2)
    codes = np.arange(CODE_COUNT)
    # The inputs outside its known range are counted in the first score's spare bits if it has
    # enough, and otherwise in a word after the scores.
    shift = int(voter.most_votes[0]).bit_length()
    strays = 0 if shift + len(voter.known).bit_length() <= 16 else pairs
    shift *= not strays
    width = max(pairs, strays + 1)
    scores = places.new_words(width)

    by_input: dict[str, Ints] = defaultdict(lambda: np.zeros((CODE_COUNT, width), np.int64))
    for input_name, window in voter.known.items():
        by_input[input_name][:, strays] += ((codes < window.low) | (codes > window.high)) << shift
    for input_name, (edges, rows) in voter.steps.items():
        by_input[input_name][:, :pairs] += _packed(rows)[
            np.searchsorted(edges, codes, side="right")
        ]
    by_input[inputs[0]][:, :pairs] += _packed(voter.bias)
    by_word: dict[int, Ints] = defaultdict(lambda: np.zeros((32, width), np.int64))
    for (word, mask), (_, box_votes) in zip(boxes, voter.boxes, strict=True):
        by_word[word][mask.bit_length() - 1, :pairs] = _packed(box_votes)[0]

    lookups.sum(
        scores, [StepTable(places.code_slots[n], rows.T, key) for n, rows in by_input.items()]
    )
    votes = []
    for total, pair in enumerate(range(width), scores):
        for word, rows in by_word.items():
            if rows[:, pair].any():
                record = layout.Votes.write(scores=4 * total, boxes=4 * word)
                votes.append([*record, *rows[:, pair]])
    pace = FRAME if places.is_sampled(inputs) else CHANGE
    places.tally.add(pace, "voter", key)
    places.tally.add(pace, "class of a voter", key, len(voter.classes))
    places.tally.add(pace, "word of votes", key, len(votes))
    places.tally.charge(4 * (layout.Voter.CELLS + layout.Votes.CELLS * len(votes)))
    answer = places.answer_words[name]
    mask = 0xFFFF >> shift << shift
    return layout.Voter.write(
        scores=4 * scores,
        target=4 * answer,
        class_count=len(voter.classes),
        strays=4 * (scores + strays),
        strays_mask=mask,
    ), votes


def votes_tradeoff(name: str, is_sampled: bool) -> Tradeoff:
    """For one word of a classifier's votes."""
    work = {(FRAME if is_sampled else CHANGE, "compact votes", f"classifiers.{name}"): 1.0}
    return Tradeoff(4 * heap_bytes(1024), heap_bytes(128), work)
