"""Lays out a voting classifier's scores, two classes to a word."""

from collections import defaultdict

import numpy as np

from receptron_fw import layout
from receptron_fw.layout import CODE_COUNT

from ..plan import Ints, Voter
from .allocation import Allocation, Atoms
from .lanes import Lookups, StepTable


def _packed(rows: Ints) -> Ints:
    rows = np.atleast_2d(rows)
    rows = np.pad(rows, ((0, 0), (0, rows.shape[1] % 2)))
    return rows[:, ::2] | rows[:, 1::2] << 16


def voter_record(
    places: Allocation,
    lookups: Lookups,
    name: str,
    voter: Voter,
    boxes: Atoms,
    votes: list[list[int]],
) -> list[int]:
    """`boxes` say where each of its boxes' bits is. Their records are added to `votes`."""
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
    by_input[next(iter({**voter.steps, **places.code_slots}))][:, :pairs] += _packed(voter.bias)
    by_word: dict[int, Ints] = defaultdict(lambda: np.zeros((32, width), np.int64))
    for (word, mask), (_, box_votes) in zip(boxes, voter.boxes, strict=True):
        by_word[word][mask.bit_length() - 1, :pairs] = _packed(box_votes)[0]

    lookups.sum(scores, [StepTable(places.code_slots[n], rows.T) for n, rows in by_input.items()])
    for total, pair in enumerate(range(width), scores):
        for word, rows in by_word.items():
            if rows[:, pair].any():
                record = layout.Votes.write(source=4 * total, target=4 * total, boxes=4 * word)
                votes.append([*record, *rows[:, pair]])
    places.tally.work["voter"] += 1
    places.tally.work["class of a voter"] += len(voter.classes)
    answer = places.answer_words[name]
    mask = 0xFFFF >> shift << shift
    return layout.Voter.write(
        scores=4 * scores,
        target=4 * answer,
        class_count=len(voter.classes),
        strays=4 * (scores + strays),
        strays_mask=mask,
    )
