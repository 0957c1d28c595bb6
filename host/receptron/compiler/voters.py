"""Lays out a voting classifier's scores, two classes to a word."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from receptron_fw import layout
from receptron_fw.layout import CODE_COUNT

from ..plan import Ints, Voter, most_near_votes
from .allocation import Allocation, Atoms
from .lanes import StepTable
from .lookups import Lookups
from .tally import CHANGE, FRAME, Tradeoff, heap_bytes

_FLAG = 1 << 14


def _packed(rows: Ints) -> Ints:
    rows = np.atleast_2d(rows)
    rows = np.pad(rows, ((0, 0), (0, rows.shape[1] % 2)))
    return rows[:, ::2] | rows[:, 1::2] << 16


def voter_inputs(places: Allocation, voter: Voter) -> list[str]:
    """One that reads none still needs a table for its bias."""
    return list({**voter.steps, **voter.known}) or list(places.code_slots)[:1]


class _Flag(NamedTuple):
    """How the board tells that there is an answer."""

    pair: int
    """The word of scores that shows it, or -1."""
    mask: int
    least_score: int = 0


def _knowing(voter: Voter, inputs: list[str], pairs: int) -> tuple[dict[str, Ints], _Flag]:
    """By input and code, words that count the inputs which allow each class."""
    codes, count, class_count = np.arange(CODE_COUNT), len(voter.known), len(voter.classes)
    allows = {name: voter.is_near(name, codes) for name in voter.known}
    allows = allows or {inputs[0]: np.zeros((CODE_COUNT, class_count), bool)}
    bonus = most_near_votes(count, class_count) + 1
    if voter.most_votes.max() >= bonus:
        # The scores have no room, so all classes are alike, and a word after them has the count.
        words = {name: np.pad(own[:, :1] * 1, ((0, 0), (pairs, 0))) for name, own in allows.items()}
        words[inputs[0]][:, pairs] += _FLAG - count
        return words, _Flag(pairs, _FLAG)
    # Each of those inputs outweighs all votes.
    words = {name: _packed(bonus * own) for name, own in allows.items()}
    if class_count > 2:
        return words, _Flag(-1, 1, count * bonus)
    words[inputs[0]] += _packed(np.full(class_count, _FLAG - count * bonus))
    return words, _Flag(0, _FLAG << 16 | _FLAG)


def voter_records(
    places: Allocation, lookups: Lookups, name: str, voter: Voter, boxes: Atoms
) -> tuple[list[int], list[list[int]]]:
    """Its own, and those of its boxes' votes. `boxes` say where each box's bit is."""
    key, inputs = f"classifiers.{name}", voter_inputs(places, voter)
    pairs = -(-len(voter.classes) // 2)
    codes = np.arange(CODE_COUNT)
    by_input, flag = _knowing(voter, inputs, pairs)
    width = by_input[inputs[0]].shape[1]
    scores = places.new_words(width)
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
    return layout.Voter.write(
        scores=4 * scores,
        target=4 * answer,
        class_count=len(voter.classes),
        known=4 * (scores + flag.pair if flag.pair >= 0 else layout.Word.ONES),
        known_mask=flag.mask,
        least_score=flag.least_score,
    ), votes


def votes_tradeoff(name: str, is_sampled: bool) -> Tradeoff:
    """For one word of a classifier's votes."""
    work = {(FRAME if is_sampled else CHANGE, "compact votes", f"classifiers.{name}"): 1.0}
    return Tradeoff(4 * heap_bytes(1024), heap_bytes(128), work)
