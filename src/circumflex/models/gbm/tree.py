"""One regression tree of gradient boosting (Friedman 2001), grown best first: the leaf that gains
most is split next.

Habits of gbm's that are kept: sums run in its order, because rounding decides between splits that
gain equally on paper; the first of equal splits wins; and a value equal to the cut goes right.
"""

import math
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline
from circumflex.models.contract import MAX_SPLIT_LEVELS

_RELATIVE_ERROR = 1e-9


class Trees(NamedTuple):
    """[tree, node]. A node's right child follows its left one."""

    column: Ints
    cut: Floats
    """A threshold, a bit mask of the levels that go left, or what a leaf adds to the fit."""
    left: Ints
    """0 at a leaf."""


class Split(NamedTuple):
    gain: float
    column: int
    cut: float
    n_left: int
    left_sum: float
    left_weight: float
    right_sum: float
    right_weight: float


class Workspace(NamedTuple):
    x: Floats
    n_levels: Ints
    smallest_leaf: int
    weights: Floats
    weighted_residuals: Floats
    """Each row's weight times its residual."""
    rows: Ints
    """[column, place]. A node's rows lie in one span of places, in each column's order."""
    spare: Ints
    goes_right: Ints
    spans: Ints
    sums: Floats
    """[node, (weighted residuals, weight, rows)], as the search of its parent counted them. The
    rows that it then gets can differ, if the cut rounded to a value or overflowed."""
    rounding_error: Floats
    """One number: how far rounding can move the square root of a gain in this tree."""
    splits: Floats
    """[node, field of Split]"""
    leaves: Ints
    by_level: Floats
    level_order: Ints
    gains: Floats
    is_weighted: bool
    centred: Floats
    factors: Floats
    gain_bounds: Floats
    """By column: no cut in the node being searched gains more."""


def workspace_for(
    x: Floats, n_levels: Ints, weights: Floats, n_splits: int, smallest: int
) -> Workspace:
    n_rows, n_nodes = len(weights), 2 * n_splits + 1
    return Workspace(
        x=x,
        n_levels=n_levels,
        smallest_leaf=smallest,
        weights=weights,
        weighted_residuals=np.zeros(n_rows),
        rows=np.zeros((len(x), n_rows + 1), np.uint32),
        spare=np.zeros(n_rows + 1, np.uint32),
        goes_right=np.zeros(n_rows, np.uint32),
        spans=np.zeros((n_nodes, 2), np.int64),
        sums=np.zeros((n_nodes, 3)),
        rounding_error=np.zeros(1),
        splits=np.zeros((n_nodes, len(Split._fields))),
        leaves=np.zeros(n_splits + 1, np.int64),
        by_level=np.zeros((4, MAX_SPLIT_LEVELS)),
        level_order=np.zeros(MAX_SPLIT_LEVELS, np.int64),
        gains=np.zeros(len(x)),
        is_weighted=bool((weights != 1).any()),
        centred=np.zeros(n_rows),
        factors=np.zeros(n_rows),
        gain_bounds=np.full(len(x), np.inf),
    )


@inline
def goes_right(value: float, cut: float, is_factor: bool) -> int:
    return ~int(cut) >> int(value) & 1 if is_factor else int(not value < cut)


@inline
def _gain(left_sum: float, left_weight: float, right_sum: float, right_weight: float) -> float:
    gap = left_sum / left_weight - right_sum / right_weight
    return left_weight * right_weight * gap * gap / (left_weight + right_weight)


@inline
def _less_rounding(work: Workspace, gain: float) -> float:
    """The least that a gain could be after rounding. Shortcuts compare with this, because gbm
    also splits where the whole gain is rounding error."""
    return float(max(math.sqrt(gain) - work.rounding_error[0], 0.0) ** 2)


@inline
def _leaves_enough(work: Workspace, node: int, n_left: int) -> bool:
    """Whether both sides have enough rows, by gbm's count.

    A node can get more rows than its parent counted. The count on the right then falls below 0,
    which gbm's unsigned integers take for a large number.
    """
    n_right = work.sums[node, 2] - n_left
    return n_left >= work.smallest_leaf and not 0 <= n_right < work.smallest_leaf


@inline
def _n_cuts(work: Workspace, node: int) -> int:
    """How many cuts to scan. Without weights, none gains once the count on the right is spent."""
    most = int(work.spans[node, 1] - work.spans[node, 0] - 1)
    return most if work.is_weighted else min(most, int(work.sums[node, 2]) - work.smallest_leaf)


@inline
def _best_cut(work: Workspace, node: int, column: int, best: Split) -> Split:
    """A bound that needs no division rules out most cuts."""
    rows, values = work.rows[column, work.spans[node, 0] : work.spans[node, 1]], work.x[column]
    left_sum, left_weight, right_sum, right_weight = (
        0.0,
        0.0,
        work.sums[node, 0],
        work.sums[node, 1],
    )
    threshold = _less_rounding(work, best.gain) * right_weight
    for place in range(_n_cuts(work, node)):
        row = rows[place]
        left_sum, right_sum = (
            left_sum + work.weighted_residuals[row],
            right_sum - work.weighted_residuals[row],
        )
        left_weight, right_weight = (
            left_weight + work.weights[row],
            right_weight - work.weights[row],
        )
        cross = left_sum * right_weight - right_sum * left_weight
        if cross * cross < threshold * left_weight * right_weight:
            continue
        if not _leaves_enough(work, node, place + 1):
            continue
        gain = _gain(left_sum, left_weight, right_sum, right_weight)
        if gain > best.gain and values[row] != values[rows[place + 1]]:
            cut = 0.5 * (values[row] + values[rows[place + 1]])
            best = Split(
                gain, column, cut, place + 1, left_sum, left_weight, right_sum, right_weight
            )
            threshold = _less_rounding(work, gain) * work.sums[node, 1]
    return best


@helper
def _order_levels(work: Workspace, node: int, column: int) -> None:
    """By their mean residual, absent ones last, with ties as R's Shell sort leaves them."""
    n_levels, order, table = work.n_levels[column], work.level_order, work.by_level
    for level in range(n_levels):
        table[0, level] = table[1, level] = table[2, level] = 0.0
    for row in work.rows[column, work.spans[node, 0] : work.spans[node, 1]]:
        level = int(work.x[column, row])
        table[0, level] += work.weighted_residuals[row]
        table[1, level] += work.weights[row]
        table[2, level] += 1
    means, gap = table[3], 1
    for level in range(n_levels):
        order[level] = level
        means[level] = table[0, level] / table[1, level] if table[2, level] else np.inf
    while gap <= n_levels // 9:
        gap = 3 * gap + 1
    while gap:
        for entering in range(gap, n_levels):
            place, level = entering, order[entering]
            while place >= gap and means[order[place - gap]] > means[level]:
                order[place], place = order[place - gap], place - gap
            order[place] = level
        gap //= 3


@helper
def _best_grouping(work: Workspace, node: int, column: int, best: Split) -> Split:
    _order_levels(work, node, column)
    left_sum, left_weight, right_sum, right_weight = (
        0.0,
        0.0,
        work.sums[node, 0],
        work.sums[node, 1],
    )
    n_present = n_left = mask = 0
    for level in range(work.n_levels[column]):
        n_present += work.by_level[2, level] > 0
    for level in work.level_order[: max(n_present - 1, 0)]:
        residual_sum, weight = work.by_level[0, level], work.by_level[1, level]
        left_sum, right_sum = left_sum + residual_sum, right_sum - residual_sum
        left_weight, right_weight = left_weight + weight, right_weight - weight
        n_left, mask = n_left + int(work.by_level[2, level]), mask | 1 << level
        gain = _gain(left_sum, left_weight, right_sum, right_weight)
        if _leaves_enough(work, node, n_left) and gain > best.gain:
            cut = float(mask)
            best = Split(gain, column, cut, n_left, left_sum, left_weight, right_sum, right_weight)
    return best


@helper
def _fill_gain_bounds(work: Workspace, node: int) -> int:
    """Without weights, a quick scan that ignores ties. Return the most promising column."""
    first, stop, top = work.spans[node, 0], work.spans[node, 1], 0
    size, centred, factors = work.sums[node, 2], work.centred, work.factors[: _n_cuts(work, node)]
    for row in work.rows[0, first:stop]:
        centred[row] = work.weighted_residuals[row] - work.sums[node, 0] / size
    for place in range(len(factors)):
        is_allowed = place + 1 >= work.smallest_leaf
        factors[place] = size / ((place + 1) * (size - place - 1)) if is_allowed else 0.0
    for column in range(0, len(work.x), 2):  # Two at a time: the processor overlaps their sums.
        other = min(column + 1, len(work.x) - 1)
        rows, other_rows = work.rows[column, first:], work.rows[other, first:]
        left = other_left = most = other_most = 0.0
        for place in range(len(factors)):
            left, other_left = left + centred[rows[place]], other_left + centred[other_rows[place]]
            gain, other_gain = (
                left * left * factors[place],
                other_left * other_left * factors[place],
            )
            most = most if most > gain else gain
            other_most = other_most if other_most > other_gain else other_gain
        work.gain_bounds[column], work.gain_bounds[other] = most, other_most
    for column in range(len(work.x)):
        top = column if work.gain_bounds[column] > work.gain_bounds[top] else top
    return top


@helper
def _best_in_column(work: Workspace, node: int, column: int, best: Split) -> Split:
    if work.n_levels[column]:
        return _best_grouping(work, node, column, best)
    if work.gain_bounds[column] < _less_rounding(work, best.gain):
        return best
    return _best_cut(work, node, column, best)


@helper
def _search(work: Workspace, node: int) -> None:
    """Of equal gains the first column wins, so the most promising one only sets the threshold."""
    best = none = Split(0.0, 0, 0.0, 0, 0.0, 0.0, 0.0, 0.0)
    if _n_cuts(work, node) >= work.smallest_leaf:
        top = 0 if work.is_weighted else _fill_gain_bounds(work, node)
        promising = _best_in_column(work, node, top, none)
        best = Split(_less_rounding(work, promising.gain), 0, 0.0, 0, 0.0, 0.0, 0.0, 0.0)
        for column in range(len(work.x)):
            if column != top:
                best = _best_in_column(work, node, column, best)
            elif promising.gain > best.gain:
                best = promising
    kept = work.splits[node]
    kept[0], kept[1], kept[2], kept[3], kept[4], kept[5], kept[6], kept[7] = best


@helper
def _divide_rows(work: Workspace, node: int, child: int, column: int, cut: float) -> None:
    first, stop, sides, spare = (
        work.spans[node, 0],
        work.spans[node, 1],
        work.goes_right,
        work.spare,
    )
    for row in work.rows[0, first:stop]:
        sides[row] = goes_right(work.x[column, row], cut, work.n_levels[column] > 0)
    for each in range(len(work.x)):
        rows, n_left, n_right = work.rows[each, first:stop], np.uint64(0), np.uint64(0)
        for row in rows:
            rows[n_left] = spare[n_right] = row
            n_left, n_right = n_left + np.uint64(1 - sides[row]), n_right + np.uint64(sides[row])
        rest = rows[n_left:]
        for place in range(len(rest)):
            rest[place] = spare[place]
        work.spans[child, 1] = work.spans[child + 1, 0] = stop - len(rest)
    work.spans[child, 0], work.spans[child + 1, 1] = first, stop


@inline
def _open_children(work: Workspace, node: int, child: int) -> None:
    split = work.splits[node]
    work.sums[child, 2], work.sums[child + 1, 2] = split[3], work.sums[node, 2] - split[3]
    work.sums[child, 0], work.sums[child, 1] = split[4], split[5]
    work.sums[child + 1, 0], work.sums[child + 1, 1] = split[6], split[7]


@helper
def grow(work: Workspace, trees: Trees, slot: int) -> int:
    """Grow from a root whose rows and sums are set, and return the number of nodes."""
    work.leaves[0], trees.left[slot, 0], n_splits = 0, 0, 0
    size = 0.0
    for row in work.rows[0, : work.spans[0, 1]]:
        size += abs(work.weighted_residuals[row])
    work.rounding_error[0] = _RELATIVE_ERROR * size / math.sqrt(work.sums[0, 1])
    _search(work, 0)
    while n_splits + 1 < len(work.leaves):
        place = 0
        for other in range(n_splits + 1):
            place = (
                other
                if work.splits[work.leaves[other], 0] > work.splits[work.leaves[place], 0]
                else place
            )
        node, child = work.leaves[place], 2 * n_splits + 1
        gain, column, cut = work.splits[node, 0], int(work.splits[node, 1]), work.splits[node, 2]
        if not gain > 0:
            break
        trees.column[slot, node], trees.cut[slot, node], trees.left[slot, node] = column, cut, child
        trees.left[slot, child] = trees.left[slot, child + 1] = 0
        work.gains[column] += gain
        n_splits += 1
        work.leaves[place], work.leaves[n_splits] = child, child + 1
        _open_children(work, node, child)
        if n_splits + 1 < len(work.leaves):
            _divide_rows(work, node, child, column, cut)
            _search(work, child)
            _search(work, child + 1)
    return 2 * n_splits + 1


@helper
def find_leaves(trees: Trees, slot: int, x: Floats, n_levels: Ints, reached: Ints) -> None:
    """All rows pass each split in turn, which needs no branches."""
    for row in range(len(reached)):
        reached[row] = 0
    for node in range(trees.left.shape[1]):
        column, cut, left = trees.column[slot, node], trees.cut[slot, node], trees.left[slot, node]
        values, is_factor = x[column], n_levels[column] > 0
        if not left:
            continue
        for row in range(len(reached)):
            child = left + goes_right(values[row], cut, is_factor)
            reached[row] = child if reached[row] == node else reached[row]
