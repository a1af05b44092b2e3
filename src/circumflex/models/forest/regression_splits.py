"""The split of one node of a regression tree, with randomForest's lotteries and its slips."""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline
from circumflex.models.forest.layout import Sample, Scan
from circumflex.models.forest.numeric_splits import list_ranks
from circumflex.rcompat import twister
from circumflex.rcompat.sorting import quicksort


class Entries(NamedTuple):
    """The tree being grown. A node holds a span of `picks`, which are positions in `drawn`."""

    y: Floats
    """By row, centred."""
    drawn: Ints
    """The rows of the bootstrap sample, as they were picked."""
    picks: Ints
    rows: Ints
    """The rows of the node being split, then the distinct ones; `repeats` counts each."""
    distinct: Ints
    repeats: Ints
    values: Floats
    responses: Floats
    order: Ints
    pool: Ints
    first: Ints
    stop: Ints
    means: Floats


@helper
def _fill_level_means(sample: Sample, column: int, e: Entries, size: int, scan: Scan) -> None:
    """Into `scan.shares`. An absent level has the mean 0."""
    counts = scan.level_order
    for level in range(sample.n_levels[column]):
        scan.shares[level], counts[level] = 0.0, 0
    for row in e.rows[:size]:
        scan.shares[int(sample.x[column, row])] += e.y[row]
        counts[int(sample.x[column, row])] += 1
    for level in range(sample.n_levels[column]):
        scan.shares[level] /= max(counts[level], 1)


@helper
def _fill_values(sample: Sample, column: int, e: Entries, size: int, scan: Scan) -> None:
    """In the node's order, with a factor replaced by its levels' means."""
    for i in range(size):
        e.values[i] = sample.x[column, e.rows[i]]
    if sample.n_levels[column]:
        _fill_level_means(sample, column, e, size, scan)
        for i in range(size):
            e.values[i] = scan.shares[int(e.values[i])]


@helper
def _sort_as_r_does(sample: Sample, column: int, e: Entries, size: int, scan: Scan) -> None:
    _fill_values(sample, column, e, size, scan)
    quicksort(e.values[:size], e.order, scan.stack)
    for i in range(size):
        e.responses[i] = e.y[e.rows[e.order[i]]]


@inline
def _sort_by_rank(sample: Sample, column: int, e: Entries, n_distinct: int, scan: Scan) -> bool:
    """Return False if different rows tie, because their order then changes how sums round."""
    ranks, size, previous = scan.ranks[0, :n_distinct], 0, np.nan
    list_ranks(e.distinct[:n_distinct], sample.rank_of[column], scan.flags, ranks)
    for rank in ranks:
        row, value = sample.row_at[column, rank], sample.value_at[column, rank]
        if value == previous:
            return False
        for place in range(size, size + max(4, e.repeats[row])):  # Mostly 4, so well predicted.
            e.values[place], e.responses[place] = value, e.y[row]
        size, previous = size + e.repeats[row], value
    return True


@inline
def _lottery(score: float, best: float, count: int, state: twister.State) -> tuple[bool, int]:
    """For a score that reaches the best: whether it takes over, and the new count."""
    if score > best:
        twister.skip(state, 1)
        return True, 2
    return twister.uniform(state) < 1 / (count + 1), count + 1


@inline
def _best_cut(
    e: Entries, size: int, total: float, cut: float, state: twister.State
) -> tuple[float, float]:
    """If no cut reaches a gain of 0, the one given, which is an earlier column's, stays."""
    best, count, left, right, before = 0.0, 1, 0.0, total, total * total / size
    for i in range(size - 1):
        left, right = left + e.responses[i], right - e.responses[i]
        score = left * left / (i + 1) + right * right / (size - i - 1) - before
        if (score >= best) & (e.values[i] < e.values[i + 1]):
            wins, count = _lottery(score, best, count, state)
            best, cut = score, (e.values[i] + e.values[i + 1]) / 2 if wins else cut
    return best, cut


@inline
def _list_rows(e: Entries, first: int, size: int) -> int:
    n_distinct = 0
    for i in range(size):
        e.rows[i] = e.drawn[e.picks[first + i]]
        e.repeats[e.rows[i]] = 0
    for row in e.rows[:size]:
        e.distinct[n_distinct] = row
        n_distinct += e.repeats[row] == 0
        e.repeats[row] += 1
    return n_distinct


@helper
def choose_split(
    sample: Sample, e: Entries, node: int, mtry: int, scan: Scan, state: twister.State
) -> tuple[int, float, float, int]:
    """The column or -1, its cut, the gain, and the column that was tried last."""
    size = e.stop[node] - e.first[node]
    n_distinct, pool = _list_rows(e, e.first[node], size), e.pool
    for column in range(len(pool)):
        pool[column] = column
    chosen, chosen_cut, best, count, cut, column = -1, 0.0, 0.0, 1, 0.0, 0
    for remaining in range(len(pool), len(pool) - mtry, -1):
        place = twister.pick(state, remaining)
        column, pool[place] = pool[place], pool[remaining - 1]
        if sample.n_levels[column] or not _sort_by_rank(sample, column, e, n_distinct, scan):
            _sort_as_r_does(sample, column, e, size, scan)
        if e.values[0] < e.values[size - 1]:
            score, cut = _best_cut(e, size, size * e.means[node], cut, state)
            if score >= best:
                wins, count = _lottery(score, best, count, state)
                best, chosen, chosen_cut = (
                    score,
                    column if wins else chosen,
                    cut if wins else chosen_cut,
                )
    return chosen, chosen_cut, best, column


@helper
def divide(
    sample: Sample, e: Entries, node: int, column: int, cut: float, last_tried: int, scan: Scan
) -> tuple[int, float]:
    """Put the left entries first. Return how many they are, and the rule to route rows by."""
    size, picks, spare = e.stop[node] - e.first[node], e.picks[e.first[node] :], scan.ranks[0]
    _fill_values(sample, column, e, size, scan)
    n_left = n_right = mask = 0
    for level in range(sample.n_levels[column]):
        mask |= int(scan.shares[level] < cut) << level
    for i in range(size):
        picks[n_left] = spare[n_right] = picks[i]
        n_left, n_right = n_left + (e.values[i] <= cut), n_right + (e.values[i] > cut)
    if n_left == 0:  # randomForest then takes what its last sort left behind for a pick.
        _sort_as_r_does(sample, last_tried, e, size, scan)
        picks[0], n_left, n_right = e.first[node] + e.order[0], 1, n_right - 1
    for i in range(n_right):
        picks[n_left + i] = spare[i]
    return min(n_left, size - 1), float(mask) if sample.n_levels[column] else cut
