"""Extremely randomised trees (Geurts et al. 2006): each tried column offers one cut, by lot."""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline
from circumflex.models.contract import MAX_SPLIT_LEVELS
from circumflex.models.forest.layout import Nodes, Sample, Scan
from circumflex.models.ranger import stream
from circumflex.models.ranger.best_cuts import NO_CUT, score_of

_ALL_LEVELS = 2**MAX_SPLIT_LEVELS - 1


@inline
def goes_right(value: float, cut: float, is_factor: bool) -> bool:
    """A factor's cut is a bit mask of the levels that go left."""
    return (~int(cut) >> int(value) & 1) == 1 if is_factor else value > cut


@inline
def _random_threshold(values: Floats, rows: Ints, state: stream.State) -> float:
    low = high = values[rows[0]]
    for row in rows:
        low, high = min(low, values[row]), max(high, values[row])
    return float(high if low == high else stream.uniform(state) * (high - low) + low)


@helper
def _random_levels(values: Floats, rows: Ints, trained: int, state: stream.State) -> float:
    """One draw divides the node's levels, and another those that the node lacks.

    `trained` has a bit for each level in the training rows. ranger numbers only those as it draws,
    but all levels as it divides rows, so an absent level shifts the lots of the later ones.
    """
    seen = present = n_present = n_levels = right = 0
    for row in rows:
        seen |= 1 << int(values[row])
    while trained:
        present |= (seen & 1) << n_levels
        n_present, n_levels = n_present + (seen & 1), n_levels + (trained & 1)
        seen, trained = seen >> 1, trained >> 1
    n_absent = n_levels - n_present
    of_present = 1 + stream.pick(state, (1 << n_present) - 2) if n_present > 1 else 0
    of_absent = stream.pick(state, 1 << n_absent) if n_absent > 1 else 0
    for level in range(n_levels):
        if present >> level & 1:
            right, of_present = right | (of_present & 1) << level, of_present >> 1
        else:
            right, of_absent = right | (of_absent & 1) << level, of_absent >> 1
    return float(_ALL_LEVELS & ~right)


@inline
def random_cut(values: Floats, rows: Ints, trained_levels: int, state: stream.State) -> float:
    if trained_levels:
        return _random_levels(values, rows, trained_levels, state)
    return _random_threshold(values, rows, state)


@inline
def variance_score(
    values: Floats, cut: float, is_factor: bool, rows: Ints, y: Floats, total: float
) -> float:
    right, n_right = 0.0, 0
    for row in rows:
        is_right = goes_right(values[row], cut, is_factor)
        right, n_right = right + y[row] * is_right, n_right + is_right
    if n_right == 0 or n_right == len(rows):
        return NO_CUT
    return score_of(total - right, len(rows) - n_right, right, n_right)


@inline
def gini_score(
    sample: Sample, column: int, cut: float, rows: Ints, nodes: Nodes, totals: Floats, scan: Scan
) -> float:
    values, is_factor, right = sample.x[column], sample.n_levels[column] > 0, scan.right
    if len(totals) == 2:  # Two running sums are sooner than a table that each row adds to.
        both = second = 0.0
        for row in rows:
            weight = nodes.weights[row] * goes_right(values[row], cut, is_factor)
            both, second = both + weight, second + weight * np.float64(sample.classes[row])
        right[0], right[1] = both - second, second
    else:
        for level in range(len(totals)):
            right[level] = 0.0
        for row in rows:
            is_right = goes_right(values[row], cut, is_factor)
            right[sample.classes[row]] += nodes.weights[row] * is_right
    left_squares = right_squares = n_left = n_right = 0.0
    for level in range(len(totals)):
        left = totals[level] - right[level]
        left_squares, right_squares = left_squares + left * left, right_squares + right[level] ** 2
        n_left, n_right = n_left + left, n_right + right[level]
    return left_squares / n_left + right_squares / n_right if n_left and n_right else NO_CUT
