"""The best cut of a numeric column in one node."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import inline
from circumflex.models.forest.layout import Sample, Scan
from circumflex.models.forest.lottery import wins_tie
from circumflex.rcompat import twister

_ONE = np.uint64(1)


@inline
def _rank_by_bits(rows: Ints, rank_of: Ints, bits: Ints, ranks: Ints) -> None:
    for row in rows:
        rank = np.uint64(rank_of[row])
        bits[rank >> np.uint64(6)] |= _ONE << (rank & np.uint64(63))
    count = np.uint64(0)
    for word in range(len(bits)):
        remaining, bits[word] = bits[word], 0
        while remaining:
            ranks[count] = 64 * word + np.int64(trailing_zeros(remaining))
            remaining, count = remaining & (remaining - _ONE), count + _ONE


@inline
def _rank_by_counting(rows: Ints, rank_of: Ints, ranks: Ints) -> None:
    for row in rows:
        rank, place = rank_of[row], np.uint64(0)
        for other in rows:
            place += np.uint64(rank_of[other] < rank)
        ranks[place] = rank


@inline
def list_ranks(rows: Ints, rank_of: Ints, bits: Ints, ranks: Ints) -> None:
    """The ranks of a node's rows in one column, ascending."""
    if len(rows) * len(rows) <= 8 * len(bits):
        _rank_by_counting(rows, rank_of, ranks)
    else:
        _rank_by_bits(rows, rank_of, bits, ranks)


@inline
def sums_of(totals: Floats) -> tuple[float, float]:
    """The sum of the squared class totals, and their sum. A split raises their ratio."""
    squares = weight = 0.0
    for level in range(len(totals)):
        squares, weight = squares + totals[level] * totals[level], weight + totals[level]
    return squares, weight


@inline
def best_cut(
    sample: Sample,
    column: int,
    ranks: Ints,
    weights: Floats,
    totals: Floats,
    best: float,
    scan: Scan,
    state: twister.State,
) -> tuple[float, int]:
    """The best score so far, and how many rows go left if this column now holds it, or else 0.

    Scores that are equal on paper can differ in the last bit, which decides the draws, so the
    arithmetic is in randomForest's order.
    """
    row_at, value_at, left, right = (
        sample.row_at[column],
        sample.value_at[column],
        scan.left,
        scan.right,
    )
    for level in range(len(totals)):
        left[level], right[level] = 0.0, totals[level]
    (right_squares, right_weight), left_squares, left_weight = sums_of(totals), 0.0, 0.0
    n_left, count, idle_draws = 0, 1, 0
    for i in range(len(ranks) - 1):
        row = row_at[ranks[i]]
        weight, level = weights[row], sample.classes[row]
        left_squares += weight * (2 * left[level] + weight)
        right_squares += weight * (weight - 2 * right[level])
        left_weight, right_weight = left_weight + weight, right_weight - weight
        left[level], right[level] = left[level] + weight, right[level] - weight
        score = left_squares / left_weight + right_squares / right_weight
        score = score if value_at[ranks[i]] < value_at[ranks[i + 1]] else -np.inf
        if score == best:
            twister.skip(state, idle_draws)
            count, idle_draws = count + 1, 0
            n_left = i + 1 if wins_tie(state, count, True) else n_left
        wins = score > best
        best, n_left = max(best, score), i + 1 if wins else n_left
        count, idle_draws = 2 if wins else count, idle_draws + wins
    twister.skip(state, idle_draws)
    return best, n_left
