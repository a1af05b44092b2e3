"""The cut of a numeric column that lowers the Gini index most (Breiman et al. 1984).

Habits of randomForest's that are kept: the order of its sums, and its draws for ties (see `ties`).
"""

import math

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.flags import FLAGS_AT_ONCE, take_flags
from circumflex.compiled.jit import inline
from circumflex.models.forest.layout import TABLED_TOTALS, Nodes, Sample, Scan, code_of
from circumflex.models.forest.ties import winner_after_ties
from circumflex.rcompat import twister


@inline
def _rank_by_flags(rows: Ints, rank_of: Ints, flags: Ints, ranks: Ints) -> None:
    for row in rows:
        flags[rank_of[row]] = 1
    count = 0
    for start in range(0, len(flags), FLAGS_AT_ONCE):
        count = take_flags(flags, start, ranks, count)


@inline
def _rank_by_counting(rows: Ints, rank_of: Ints, ranks: Ints) -> None:
    for row in rows:
        rank, place = rank_of[row], np.uint64(0)
        for other in rows:
            place += np.uint64(rank_of[other] < rank)
        ranks[place] = rank


@inline
def list_ranks(rows: Ints, rank_of: Ints, flags: Ints, ranks: Ints) -> None:
    """The ranks of a node's rows in one column, ascending. `ranks` needs 16 spare places."""
    if len(rows) * len(rows) < len(flags) // 4 - 32:
        _rank_by_counting(rows, rank_of, ranks)
    else:
        _rank_by_flags(rows, rank_of, flags, ranks)


@inline
def midpoint(lower: float, upper: float) -> float:
    """Where the sum overflows, randomForest's cut is infinite, and it then refuses to predict."""
    middle = (lower + upper) / 2
    return middle if math.isfinite(middle) else lower / 2 + upper / 2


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
    nodes: Nodes,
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
    is_tabled = len(sample.purity) > 0 and max(totals[0], totals[1]) < TABLED_TOTALS
    left_code = whole_code = np.uint32(0)
    left_squares = left_weight = right_squares = right_weight = 0.0
    if is_tabled:
        whole_code = code_of(totals[0], totals[1])
    else:
        right_squares, right_weight = sums_of(totals)
        for level in range(len(totals)):
            left[level], right[level] = 0.0, totals[level]
    scores, n_left, n_draws, n_before_last_win = scan.scores, 0, 0, 0
    for i in range(len(ranks) - 1):
        row = row_at[ranks[i]]
        if is_tabled:  # The sums below would be exact, so the score is the same.
            left_code = np.uint32(left_code + nodes.codes[row])
            score = sample.purity[left_code] + sample.purity[np.uint32(whole_code - left_code)]
        else:
            weight, level = nodes.weights[row], sample.classes[row]
            left_squares += weight * (2 * left[level] + weight)
            right_squares += weight * (weight - 2 * right[level])
            left_weight, right_weight = left_weight + weight, right_weight - weight
            left[level], right[level] = left[level] + weight, right[level] - weight
            score = left_squares / left_weight + right_squares / right_weight
        score = score if value_at[ranks[i]] < value_at[ranks[i + 1]] else -np.inf
        scores[i], n_draws = score, n_draws + (score >= best)
        wins = score > best
        best = max(best, score)
        n_left = i + 1 if wins else n_left
        n_before_last_win = n_draws if wins else n_before_last_win
    twister.skip(state, n_before_last_win)
    return best, winner_after_ties(scores, best, n_left, n_draws - n_before_last_win, state)
