"""The split of a regression tree's node that lowers the sum of squares most (Breiman et al. 1984).

Habits of randomForest's that are kept: ties are broken at random among a column's cuts and again
among columns; a column that gains nothing inherits the previous column's cut; and a side that would
be empty is given one row.
"""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline
from circumflex.models.forest.layout import Sample, Scan
from circumflex.models.forest.numeric_splits import list_ranks, midpoint
from circumflex.rcompat import twister
from circumflex.rcompat.sorting import quicksort


class RegressionNodes(NamedTuple):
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
    columns_left: Ints
    first: Ints
    stop: Ints
    means: Floats


@helper
def _fill_level_means(
    sample: Sample, column: int, nodes: RegressionNodes, size: int, scan: Scan
) -> None:
    """Into `scan.shares`. An absent level has the mean 0."""
    counts = scan.level_order
    for level in range(sample.n_levels[column]):
        scan.shares[level], counts[level] = 0.0, 0
    for row in nodes.rows[:size]:
        scan.shares[int(sample.x[column, row])] += nodes.y[row]
        counts[int(sample.x[column, row])] += 1
    for level in range(sample.n_levels[column]):
        scan.shares[level] /= max(counts[level], 1)


@helper
def _fill_values(
    sample: Sample, column: int, nodes: RegressionNodes, size: int, scan: Scan
) -> None:
    """In the node's order, with a factor replaced by its levels' means."""
    for i in range(size):
        nodes.values[i] = sample.x[column, nodes.rows[i]]
    if sample.n_levels[column]:
        _fill_level_means(sample, column, nodes, size, scan)
        for i in range(size):
            nodes.values[i] = scan.shares[int(nodes.values[i])]


@helper
def _sort_as_r_does(
    sample: Sample, column: int, nodes: RegressionNodes, size: int, scan: Scan
) -> None:
    _fill_values(sample, column, nodes, size, scan)
    quicksort(nodes.values[:size], nodes.order, scan.stack)
    for i in range(size):
        nodes.responses[i] = nodes.y[nodes.rows[nodes.order[i]]]


@inline
def _sort_by_rank(
    sample: Sample, column: int, nodes: RegressionNodes, n_distinct: int, scan: Scan
) -> bool:
    """Return False if different rows tie, because their order then changes how sums round."""
    ranks, size, previous = scan.ranks[0, :n_distinct], 0, np.nan
    list_ranks(nodes.distinct[:n_distinct], sample.rank_of[column], scan.flags, scan.ranks[0])
    for rank in ranks:
        row, value = sample.row_at[column, rank], sample.value_at[column, rank]
        if value == previous:
            return False
        # Writing at least four copies gives the loop a length that the processor can predict.
        for place in range(size, size + max(4, nodes.repeats[row])):
            nodes.values[place], nodes.responses[place] = value, nodes.y[row]
        size, previous = size + nodes.repeats[row], value
    return True


@inline
def _break_tie(score: float, best: float, count: int, state: twister.State) -> tuple[bool, int]:
    """For a score that reaches the best: whether it takes over, and the new count."""
    if score > best:
        twister.skip(state, 1)
        return True, 2
    return twister.uniform(state) < 1 / (count + 1), count + 1


@inline
def _best_cut(
    nodes: RegressionNodes, size: int, total: float, cut: float, state: twister.State
) -> tuple[float, float]:
    """If no cut reaches a gain of 0, the one given, which is an earlier column's, stays."""
    best, count, left, right, before = 0.0, 1, 0.0, total, total * total / size
    for i in range(size - 1):
        left, right = left + nodes.responses[i], right - nodes.responses[i]
        score = left * left / (i + 1) + right * right / (size - i - 1) - before
        if (score >= best) & (nodes.values[i] < nodes.values[i + 1]):
            wins, count = _break_tie(score, best, count, state)
            best, cut = score, midpoint(nodes.values[i], nodes.values[i + 1]) if wins else cut
    return best, cut


@inline
def _list_rows(nodes: RegressionNodes, first: int, size: int) -> int:
    n_distinct = 0
    for i in range(size):
        nodes.rows[i] = nodes.drawn[nodes.picks[first + i]]
        nodes.repeats[nodes.rows[i]] = 0
    for row in nodes.rows[:size]:
        nodes.distinct[n_distinct] = row
        n_distinct += nodes.repeats[row] == 0
        nodes.repeats[row] += 1
    return n_distinct


@helper
def choose_split(
    sample: Sample, nodes: RegressionNodes, node: int, mtry: int, scan: Scan, state: twister.State
) -> tuple[int, float, float, int]:
    """The column or -1, its cut, the gain, and the column that was tried last."""
    size = nodes.stop[node] - nodes.first[node]
    n_distinct, columns_left = _list_rows(nodes, nodes.first[node], size), nodes.columns_left
    for column in range(len(columns_left)):
        columns_left[column] = column
    chosen, chosen_cut, best, count, cut, column = -1, 0.0, 0.0, 1, 0.0, 0
    for remaining in range(len(columns_left), len(columns_left) - mtry, -1):
        place = twister.pick(state, remaining)
        column, columns_left[place] = columns_left[place], columns_left[remaining - 1]
        if sample.n_levels[column] or not _sort_by_rank(sample, column, nodes, n_distinct, scan):
            _sort_as_r_does(sample, column, nodes, size, scan)
        if nodes.values[0] < nodes.values[size - 1]:
            score, cut = _best_cut(nodes, size, size * nodes.means[node], cut, state)
            if score >= best:
                wins, count = _break_tie(score, best, count, state)
                best = score
                if wins:
                    chosen, chosen_cut = column, cut
    return chosen, chosen_cut, best, column


@helper
def divide(
    sample: Sample,
    nodes: RegressionNodes,
    node: int,
    column: int,
    cut: float,
    last_tried: int,
    scan: Scan,
) -> tuple[int, float]:
    """Put the left entries first. Return how many they are, and the rule to route rows by."""
    size, picks, spare = (
        nodes.stop[node] - nodes.first[node],
        nodes.picks[nodes.first[node] :],
        scan.ranks[0],
    )
    _fill_values(sample, column, nodes, size, scan)
    n_left = n_right = mask = 0
    for level in range(sample.n_levels[column]):
        mask |= int(scan.shares[level] < cut) << level
    for i in range(size):
        picks[n_left] = spare[n_right] = picks[i]
        n_left, n_right = n_left + (nodes.values[i] <= cut), n_right + (nodes.values[i] > cut)
    if n_left == 0:  # randomForest then reads a leftover index of its last sort as the left row.
        _sort_as_r_does(sample, last_tried, nodes, size, scan)
        picks[0], n_left, n_right = nodes.first[node] + nodes.order[0], 1, n_right - 1
    for i in range(n_right):
        picks[n_left + i] = spare[i]
    return min(n_left, size - 1), float(mask) if sample.n_levels[column] else cut
