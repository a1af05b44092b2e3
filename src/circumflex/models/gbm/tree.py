"""One tree on a bag of rows, grown by always splitting the leaf that gains most.

Splits that gain equally on paper are told apart by rounding, so sums run in gbm's order.
"""

import math
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline
from circumflex.models.encoding import MAX_SPLIT_LEVELS

_NOISE = 1e-9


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
    """[node, pull or weight or rows]. They are its parent's scan's, and the rows that it then
    gets differ if the cut lay between adjacent doubles."""
    noise: Floats
    """One number: how far rounding can move the root of a gain in this tree."""
    splits: Floats
    """[node, field of Split]"""
    leaves: Ints
    by_level: Floats
    level_order: Ints
    gains: Floats
    is_weighted: bool
    centred: Floats
    factors: Floats
    ceilings: Floats
    """By column: no cut in the node being searched gains more."""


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
        sums=np.zeros((n_nodes, 3)),
        noise=np.zeros(1),
        splits=np.zeros((n_nodes, len(Split._fields))),
        leaves=np.zeros(n_splits + 1, np.int64),
        by_level=np.zeros((4, MAX_SPLIT_LEVELS)),
        level_order=np.zeros(MAX_SPLIT_LEVELS, np.int64),
        gains=np.zeros(len(x)),
        is_weighted=bool((weights != 1).any()),
        centred=np.zeros(n_rows),
        factors=np.zeros(n_rows),
        ceilings=np.full(len(x), np.inf),
    )


@inline
def goes_right(value: float, cut: float, is_factor: bool) -> int:
    return ~int(cut) >> int(value) & 1 if is_factor else int(not value < cut)


@inline
def _gain(left_sum: float, left_weight: float, right_sum: float, right_weight: float) -> float:
    gap = left_sum / left_weight - right_sum / right_weight
    return left_weight * right_weight * gap * gap / (left_weight + right_weight)


@inline
def _less_noise(g: Growth, gain: float) -> float:
    """gbm also splits where all the gain is rounding, so no shortcut may rule that out."""
    return float(max(math.sqrt(gain) - g.noise[0], 0.0) ** 2)


@inline
def _n_cuts(g: Growth, node: int) -> int:
    return int(min(g.spans[node, 1] - g.spans[node, 0] - 1, int(g.sums[node, 2]) - g.smallest_leaf))


@inline
def _best_cut(g: Growth, node: int, column: int, best: Split) -> Split:
    """A bound that needs no division rules out most cuts."""
    rows, values = g.rows[column, g.spans[node, 0] : g.spans[node, 1]], g.x[column]
    left_sum, left_weight, right_sum, right_weight = 0.0, 0.0, g.sums[node, 0], g.sums[node, 1]
    bar = _less_noise(g, best.gain) * right_weight
    for place in range(_n_cuts(g, node)):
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
            bar = _less_noise(g, gain) * g.sums[node, 1]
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
    size, n_left, mask = g.sums[node, 2], 0, 0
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
def _fill_ceilings(g: Growth, node: int) -> int:
    """Without weights, a quick scan that ignores ties. Return the most promising column."""
    first, stop, top = g.spans[node, 0], g.spans[node, 1], 0
    size, centred, factors = g.sums[node, 2], g.centred, g.factors[: _n_cuts(g, node)]
    for row in g.rows[0, first:stop]:
        centred[row] = g.pulls[row] - g.sums[node, 0] / size
    for place in range(len(factors)):
        factors[place] = (place + 1 >= g.smallest_leaf) * size / ((place + 1) * (size - place - 1))
    for column in range(0, len(g.x), 2):  # Two at a time, so that neither sum waits.
        other = min(column + 1, len(g.x) - 1)
        rows, other_rows = g.rows[column, first:], g.rows[other, first:]
        left = other_left = most = other_most = 0.0
        for place in range(len(factors)):
            left, other_left = left + centred[rows[place]], other_left + centred[other_rows[place]]
            gain, other_gain = (
                left * left * factors[place],
                other_left * other_left * factors[place],
            )
            most = most if most > gain else gain
            other_most = other_most if other_most > other_gain else other_gain
        g.ceilings[column], g.ceilings[other] = most, other_most
    for column in range(len(g.x)):
        top = column if g.ceilings[column] > g.ceilings[top] else top
    return top


@helper
def _best_in_column(g: Growth, node: int, column: int, best: Split) -> Split:
    if g.n_levels[column]:
        return _best_grouping(g, node, column, best)
    if g.ceilings[column] < _less_noise(g, best.gain):
        return best
    return _best_cut(g, node, column, best)


@helper
def _search(g: Growth, node: int) -> None:
    """Of equal gains the first column wins, so the most promising one only sets the bar."""
    best = none = Split(0.0, 0, 0.0, 0, 0.0, 0.0, 0.0, 0.0)
    if _n_cuts(g, node) >= g.smallest_leaf:
        top = 0 if g.is_weighted else _fill_ceilings(g, node)
        promising = _best_in_column(g, node, top, none)
        best = Split(_less_noise(g, promising.gain), 0, 0.0, 0, 0.0, 0.0, 0.0, 0.0)
        for column in range(len(g.x)):
            if column != top:
                best = _best_in_column(g, node, column, best)
            elif promising.gain > best.gain:
                best = promising
    kept = g.splits[node]
    kept[0], kept[1], kept[2], kept[3], kept[4], kept[5], kept[6], kept[7] = best


@helper
def _divide_rows(g: Growth, node: int, child: int, column: int, cut: float) -> None:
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
        g.spans[child, 1] = g.spans[child + 1, 0] = stop - len(rest)
    g.spans[child, 0], g.spans[child + 1, 1] = first, stop


@inline
def _open_children(g: Growth, node: int, child: int) -> None:
    split = g.splits[node]
    g.sums[child, 2], g.sums[child + 1, 2] = split[3], g.sums[node, 2] - split[3]
    g.sums[child, 0], g.sums[child, 1] = split[4], split[5]
    g.sums[child + 1, 0], g.sums[child + 1, 1] = split[6], split[7]


@helper
def grow(g: Growth, trees: Trees, slot: int) -> int:
    """Grow from a root whose rows and sums are set, and return the number of nodes."""
    g.leaves[0], trees.left[slot, 0], n_splits = 0, 0, 0
    size = 0.0
    for row in g.rows[0, : g.spans[0, 1]]:
        size += abs(g.pulls[row])
    g.noise[0] = _NOISE * size / math.sqrt(g.sums[0, 1])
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
            _divide_rows(g, node, child, column, cut)
            _search(g, child)
            _search(g, child + 1)
    return 2 * n_splits + 1


@helper
def find_leaves(trees: Trees, slot: int, x: Floats, n_levels: Ints, reached: Ints) -> None:
    """All rows pass each split in turn, which needs no branches."""
    for row in range(len(reached)):
        reached[row] = 0
    for node in range(trees.left.shape[1]):
        column, cut, left = trees.column[slot, node], trees.cut[slot, node], trees.left[slot, node]
        values, is_factor = x[column], n_levels[column] > 0
        for row in range(len(reached) if left else 0):
            child = left + goes_right(values[row], cut, is_factor)
            reached[row] = child if reached[row] == node else reached[row]
