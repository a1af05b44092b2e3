"""One tree on a bag of rows, grown by always splitting the leaf that gains most.

Splits that gain equally on paper are told apart by rounding, so sums run in gbm's order.
"""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline
from circumflex.models.encoding import MAX_SPLIT_LEVELS

_MARGIN = 1 - 1e-6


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


class Growth(NamedTuple):
    x: Floats
    n_levels: Ints
    smallest_leaf: int
    weights: Floats
    pulls: Floats
    """Each row's weight times its residual."""
    rows: Ints
    """[column, place]. A node's rows lie in one span of places, in each column's order."""
    spare: Ints
    goes_right: Ints
    spans: Ints
    sums: Floats
    """[node, pull or weight]"""
    splits: Floats
    """[node, field of Split]"""
    leaves: Ints
    by_level: Floats
    level_order: Ints
    gains: Floats


def growth_for(x: Floats, n_levels: Ints, weights: Floats, n_splits: int, smallest: int) -> Growth:
    n_rows, n_nodes = len(weights), 2 * n_splits + 1
    return Growth(
        x=x,
        n_levels=n_levels,
        smallest_leaf=smallest,
        weights=weights,
        pulls=np.zeros(n_rows),
        rows=np.zeros((len(x), n_rows + 1), np.uint32),
        spare=np.zeros(n_rows + 1, np.uint32),
        goes_right=np.zeros(n_rows, np.uint32),
        spans=np.zeros((n_nodes, 2), np.int64),
        sums=np.zeros((n_nodes, 2)),
        splits=np.zeros((n_nodes, len(Split._fields))),
        leaves=np.zeros(n_splits + 1, np.int64),
        by_level=np.zeros((4, MAX_SPLIT_LEVELS)),
        level_order=np.zeros(MAX_SPLIT_LEVELS, np.int64),
        gains=np.zeros(len(x)),
    )


@inline
def goes_right(value: float, cut: float, is_factor: bool) -> int:
    return ~int(cut) >> int(value) & 1 if is_factor else int(not value < cut)


@inline
def _gain(left_sum: float, left_weight: float, right_sum: float, right_weight: float) -> float:
    gap = left_sum / left_weight - right_sum / right_weight
    return left_weight * right_weight * gap * gap / (left_weight + right_weight)


@inline
def _best_cut(g: Growth, node: int, column: int, best: Split) -> Split:
    """A bound that needs no division rules out most cuts."""
    rows, values = g.rows[column, g.spans[node, 0] : g.spans[node, 1]], g.x[column]
    left_sum, left_weight, right_sum, right_weight = 0.0, 0.0, g.sums[node, 0], g.sums[node, 1]
    bar = best.gain * _MARGIN * right_weight
    for place in range(len(rows) - g.smallest_leaf):
        row = rows[place]
        left_sum, right_sum = left_sum + g.pulls[row], right_sum - g.pulls[row]
        left_weight, right_weight = left_weight + g.weights[row], right_weight - g.weights[row]
        cross = left_sum * right_weight - right_sum * left_weight
        if cross * cross < bar * left_weight * right_weight or place + 1 < g.smallest_leaf:
            continue
        gain = _gain(left_sum, left_weight, right_sum, right_weight)
        if gain > best.gain and values[row] != values[rows[place + 1]]:
            cut = 0.5 * (values[row] + values[rows[place + 1]])
            best = Split(
                gain, column, cut, place + 1, left_sum, left_weight, right_sum, right_weight
            )
            bar = gain * _MARGIN * g.sums[node, 1]
    return best


@helper
def _order_levels(g: Growth, node: int, column: int) -> None:
    """By their mean residual, absent ones last, with ties as R's Shell sort leaves them."""
    n_levels, order, table = g.n_levels[column], g.level_order, g.by_level
    for level in range(n_levels):
        table[0, level] = table[1, level] = table[2, level] = 0.0
    for row in g.rows[column, g.spans[node, 0] : g.spans[node, 1]]:
        level = int(g.x[column, row])
        table[0, level] += g.pulls[row]
        table[1, level] += g.weights[row]
        table[2, level] += 1
    means, gap = table[3], 1
    for level in range(n_levels):
        order[level], means[level] = (
            level,
            table[0, level] / table[1, level] if table[2, level] else np.inf,
        )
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
def _best_grouping(g: Growth, node: int, column: int, best: Split) -> Split:
    _order_levels(g, node, column)
    left_sum, left_weight, right_sum, right_weight = 0.0, 0.0, g.sums[node, 0], g.sums[node, 1]
    size, n_left, mask = g.spans[node, 1] - g.spans[node, 0], 0, 0
    for level in g.level_order[: g.n_levels[column]]:
        pull, weight = g.by_level[0, level], g.by_level[1, level]
        left_sum, right_sum = left_sum + pull, right_sum - pull
        left_weight, right_weight = left_weight + weight, right_weight - weight
        n_left, mask = n_left + int(g.by_level[2, level]), mask | 1 << level
        gain = _gain(left_sum, left_weight, right_sum, right_weight)
        if min(n_left, size - n_left) >= g.smallest_leaf and gain > best.gain:
            cut = float(mask)
            best = Split(gain, column, cut, n_left, left_sum, left_weight, right_sum, right_weight)
    return best


@helper
def _search(g: Growth, node: int) -> None:
    best = Split(0.0, 0, 0.0, 0, 0.0, 0.0, 0.0, 0.0)
    for column in range(len(g.x) * (g.spans[node, 1] - g.spans[node, 0] >= 2 * g.smallest_leaf)):
        if g.n_levels[column]:
            best = _best_grouping(g, node, column, best)
        else:
            best = _best_cut(g, node, column, best)
    kept = g.splits[node]
    kept[0], kept[1], kept[2], kept[3], kept[4], kept[5], kept[6], kept[7] = best


@helper
def _divide_rows(g: Growth, node: int, column: int, cut: float) -> None:
    first, stop, sides, spare = g.spans[node, 0], g.spans[node, 1], g.goes_right, g.spare
    for row in g.rows[0, first:stop]:
        sides[row] = goes_right(g.x[column, row], cut, g.n_levels[column] > 0)
    for each in range(len(g.x)):
        rows, n_left, n_right = g.rows[each, first:stop], np.uint64(0), np.uint64(0)
        for row in rows:
            rows[n_left] = spare[n_right] = row
            n_left, n_right = n_left + np.uint64(1 - sides[row]), n_right + np.uint64(sides[row])
        rest = rows[n_left:]
        for place in range(len(rest)):
            rest[place] = spare[place]


@inline
def _open_children(g: Growth, node: int, child: int) -> None:
    split, middle = g.splits[node], g.spans[node, 0] + int(g.splits[node, 3])
    g.spans[child, 0], g.spans[child, 1] = g.spans[node, 0], middle
    g.spans[child + 1, 0], g.spans[child + 1, 1] = middle, g.spans[node, 1]
    g.sums[child, 0], g.sums[child, 1] = split[4], split[5]
    g.sums[child + 1, 0], g.sums[child + 1, 1] = split[6], split[7]


@helper
def grow(g: Growth, trees: Trees, slot: int) -> int:
    """Grow from a root whose rows and sums are set, and return the number of nodes."""
    g.leaves[0], trees.left[slot, 0], n_splits = 0, 0, 0
    _search(g, 0)
    while n_splits + 1 < len(g.leaves):
        place = 0
        for other in range(n_splits + 1):
            place = other if g.splits[g.leaves[other], 0] > g.splits[g.leaves[place], 0] else place
        node, child = g.leaves[place], 2 * n_splits + 1
        gain, column, cut = g.splits[node, 0], int(g.splits[node, 1]), g.splits[node, 2]
        if not gain > 0:
            break
        trees.column[slot, node], trees.cut[slot, node], trees.left[slot, node] = column, cut, child
        trees.left[slot, child] = trees.left[slot, child + 1] = 0
        g.gains[column] += gain
        n_splits += 1
        g.leaves[place], g.leaves[n_splits] = child, child + 1
        _open_children(g, node, child)
        if n_splits + 1 < len(g.leaves):
            _divide_rows(g, node, column, cut)
            _search(g, child)
            _search(g, child + 1)
    return 2 * n_splits + 1


@inline
def leaf_of(trees: Trees, slot: int, x: Floats, n_levels: Ints, row: int) -> int:
    node = 0
    while trees.left[slot, node]:
        column = trees.column[slot, node]
        side = goes_right(x[column, row], trees.cut[slot, node], n_levels[column] > 0)
        node = trees.left[slot, node] + side
    return node
