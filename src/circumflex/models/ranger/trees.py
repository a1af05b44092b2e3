"""One tree of a ranger forest. Nodes are split breadth first.

With classes, a node holds distinct rows and their repeats, since counts add up exactly. In a
regression it holds every draw, in ranger's order, because that decides how near ties round.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import by_class, helper, inline
from circumflex.models.forest.layout import Nodes, Sample, Scan, Trees, code_of
from circumflex.models.forest.numeric_splits import sums_of
from circumflex.models.ranger import stream
from circumflex.models.ranger.best_cuts import NO_CUT, gini_cut, tabulate, variance_cut
from circumflex.models.ranger.layout import Plan, Responses, Rule, Scratch
from circumflex.models.ranger.random_cuts import gini_score, goes_right, random_cut, variance_score
from circumflex.models.ranger.rank_statistics import most_significant_split
from circumflex.models.ranger.sampling import draw_columns, skip_columns


class ClassTree(NamedTuple):
    """All that a tree is grown from, and in. A leaf holds the number of a row of `shares`."""

    sample: Sample
    responses: Responses
    nodes: Nodes
    scan: Scan
    scratch: Scratch
    shares: Floats
    """[leaf, class]. The first rows are the pure leaves, or the votes, of each class."""
    n_shares: Ints
    """How many of those are in use, as an array of one."""


class RegressionTree(NamedTuple):
    sample: Sample
    responses: Responses
    nodes: Nodes
    scan: Scan
    scratch: Scratch


@inline
def _class_root(tree: ClassTree, n_drawn: int) -> int:
    nodes, size = tree.nodes, 0
    for row in range(len(nodes.weights)):
        nodes.rows[size] = row
        size += nodes.weights[row] > 0
        second = nodes.weights[row] * (tree.sample.classes[row] == 1)
        nodes.codes[row] = code_of(nodes.weights[row] - second, second)
    return size


@inline
def _regression_root(tree: RegressionTree, n_drawn: int) -> int:
    return n_drawn


@inline
def _open_class_node(tree: ClassTree, rows: Ints) -> tuple[float, float, bool]:
    """(its size, its sum of squared counts, whether it is pure)"""
    totals = tree.nodes.totals[0]
    for level in range(len(totals)):
        totals[level] = 0.0
    for row in rows:
        totals[tree.sample.classes[row]] += tree.nodes.weights[row]
    squares, size = sums_of(totals)
    return size, squares, squares == size * size


@inline
def _open_regression_node(tree: RegressionTree, rows: Ints) -> tuple[float, float, bool]:
    """(its size, its sum, whether it is pure)"""
    y, total, is_pure = tree.responses.y, 0.0, True
    for row in rows:
        total, is_pure = total + y[row], is_pure & (y[row] == y[rows[0]])
    return float(len(rows)), total, is_pure


@inline
def _class_leaf(
    tree: ClassTree, plan: Plan, size: float, squares: float, state: stream.State
) -> float:
    totals, leaders, most, n_leaders = tree.nodes.totals[0], tree.scratch.firsts, 0.0, 0
    for level in tree.responses.class_order:
        if totals[level] > most:
            most, n_leaders = totals[level], 0
        leaders[n_leaders] = level
        n_leaders += totals[level] == most
    if plan.keeps_shares and most < size:
        for level in range(len(totals)):
            tree.shares[tree.n_shares[0], level] = totals[level] / size
        tree.n_shares[0] += 1
        return float(tree.n_shares[0] - 1)
    return float(leaders[stream.peek(state, n_leaders) if n_leaders > 1 else 0])


@inline
def _regression_leaf(
    tree: RegressionTree, plan: Plan, size: float, total: float, state: stream.State
) -> float:
    return total / size


@inline
def _class_split(
    tree: ClassTree, plan: Plan, rows: Ints, size: float, squares: float, state: stream.State
) -> tuple[int, float, float]:
    """(column or -1, cut, gain)"""
    sample, nodes, totals = tree.sample, tree.nodes, tree.nodes.totals[0]
    chosen, chosen_cut, best = -1, 0.0, NO_CUT
    for column in tree.scratch.tried[: plan.mtry]:
        if plan.rule == Rule.RANDOM_CUT.value:
            cut = random_cut(sample.x[column], rows, tree.responses.levels[column], state)
            score = gini_score(sample, column, cut, rows, nodes, totals, tree.scan)
        else:
            score, cut = gini_cut(sample, column, rows, nodes, totals, tree.scan)
        if score > best:
            chosen, chosen_cut, best = int(column), cut, score
    return chosen, chosen_cut, best - squares / size


@inline
def _regression_split(
    tree: RegressionTree, plan: Plan, rows: Ints, size: float, total: float, state: stream.State
) -> tuple[int, float, float]:
    sample, responses, scan, scratch = tree.sample, tree.responses, tree.scan, tree.scratch
    chosen, chosen_cut, best, tried = -1, 0.0, NO_CUT, scratch.tried[: plan.mtry]
    if plan.rule == Rule.RANK_STATISTIC.value:
        return most_significant_split(sample, responses, rows, tried, scan, scratch)
    for column in tried:
        if plan.rule == Rule.RANDOM_CUT.value:
            values, is_factor = sample.x[column], sample.n_levels[column] > 0
            cut = random_cut(values, rows, responses.levels[column], state)
            score = variance_score(values, cut, is_factor, rows, responses.y, total)
        else:
            n_steps = tabulate(rows, responses.step_of[column], responses.y, scan, scratch)
            steps = scan.ranks[0, :n_steps]
            score, cut = variance_cut(sample.value_at[column], steps, total, size, scratch)
        if score > best:
            chosen, chosen_cut, best = int(column), cut, score
    return chosen, chosen_cut, best - total * total / size


def _by_tree(for_classes: Callable[..., Any], for_values: Callable[..., Any]) -> Callable[..., Any]:
    return by_class({ClassTree: for_classes, RegressionTree: for_values})


_root = _by_tree(_class_root, _regression_root)
_open_node = _by_tree(_open_class_node, _open_regression_node)
_leaf = _by_tree(_class_leaf, _regression_leaf)
_split = _by_tree(_class_split, _regression_split)


@inline
def _divide(values: Floats, cut: float, is_factor: bool, rows: Ints) -> int:
    """Swap each row that goes right with the last undecided one. Return how many stay left."""
    n_left, last = np.uint64(0), np.uint64(len(rows) - 1)
    for _ in range(len(rows)):
        row, other = rows[n_left], rows[last]
        is_right = goes_right(values[row], cut, is_factor)
        rows[n_left], rows[last] = other if is_right else row, row if is_right else other
        n_left, last = n_left + np.uint64(not is_right), last - np.uint64(is_right)
    return int(np.int64(n_left))


@helper
def grow_tree(
    tree: ClassTree | RegressionTree,
    plan: Plan,
    n_drawn: int,
    grown: Trees,
    gains: Floats,
    state: stream.State,
) -> int:
    """Grow the one tree in `grown` on the rows just drawn, and return its number of nodes."""
    sample, nodes, depths, tried = tree.sample, tree.nodes, tree.scratch.depths, tree.scratch.tried
    nodes.first[0], nodes.stop[0], node, n_nodes = 0, _root(tree, n_drawn), 0, 1
    while node < n_nodes:
        first, stop, column = nodes.first[node], nodes.stop[node], -1
        rows = nodes.rows[first:stop]
        size, total, is_pure = _open_node(tree, rows)
        may_split = size > plan.min_node_size and depths[node] < plan.max_depth
        if may_split and not is_pure:
            draw_columns(plan.mtry, state, tried)
            column, cut, gain = _split(tree, plan, rows, size, total, state)
        else:
            skip_columns(plan.mtry, state, tried)
        if column >= 0:
            middle = first + _divide(sample.x[column], cut, sample.n_levels[column] > 0, rows)
            nodes.first[n_nodes], nodes.stop[n_nodes] = first, middle
            nodes.first[n_nodes + 1], nodes.stop[n_nodes + 1] = middle, stop
            depths[n_nodes] = depths[n_nodes + 1] = depths[node] + 1
            grown.column[0, node], grown.cut[0, node], grown.left[0, node] = column, cut, n_nodes
            gains[column], n_nodes = gains[column] + gain, n_nodes + 2
        elif may_split and is_pure:
            grown.cut[0, node], grown.left[0, node] = tree.responses.y[rows[0]], 0
        else:
            grown.cut[0, node], grown.left[0, node] = _leaf(tree, plan, size, total, state), 0
        node += 1
    return n_nodes
