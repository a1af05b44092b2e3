"""Grow a tree depth first, settling each node's complexity on the way back.

rpart's pruning is not the optimal one of Breiman et al. It asks only whether a node's two children
would be cut before the node, never their descendants. And it stops growing wherever a bound, which
depends on the sibling grown first, says that no subtree could pay. Both are followed here.
"""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.models.rpart.splits import Scan, best_cut, best_grouping
from circumflex.models.rpart.surrogates import add_surrogates
from circumflex.models.rpart.tree import MOST_SURROGATES, Tree, errors, side_of
from circumflex.rcompat.sorting import STACK_SIZE, quicksort

SMALLEST_SPLIT = 20
DEEPEST = 30
NO_GAIN = 1e-9


class Work(NamedTuple):
    classes: Ints
    sorted_rows: Ints
    """[column, place]. A node's rows lie in one span of places, in each column's order."""
    goes_right: Ints
    spare: Ints
    spare_values: Floats
    stack: Ints
    spans: Ints
    """By node, as are the next three."""
    bound: Floats
    leaf_errors: Floats
    n_splits: Floats
    path: Ints
    scan: Scan


def work_for(tree: Tree, n_columns: int, n_rows: int) -> Work:
    n_nodes, n_classes = tree.counts.shape
    width = max(tree.sides.shape[2], MOST_SURROGATES + 1)
    scan = Scan._make(
        [
            *np.zeros((2, n_classes)),
            np.zeros((width, 2)),
            np.zeros(width),
            *np.zeros((2, width), np.int64),
        ]
    )
    classes, goes_right, spare = np.zeros((3, n_rows), np.uint32)
    sorting = (
        np.zeros((n_columns, n_rows), np.uint32),
        goes_right,
        spare,
        np.zeros(n_rows),
        np.zeros(STACK_SIZE, np.int64),
    )
    by_node = np.zeros((n_nodes, 2), np.int64), *np.zeros((3, n_nodes))
    return Work._make([classes, *sorting, *by_node, np.zeros(DEEPEST + 2, np.int64), scan])


@helper
def _open_node(tree: Tree, node: int, first: int, stop: int, work: Work) -> None:
    work.spans[node, 0], work.spans[node, 1], tree.left[node] = first, stop, 0
    for group in range(tree.counts.shape[1]):
        tree.counts[node, group] = 0.0
    for row in work.sorted_rows[0, first:stop]:
        tree.counts[node, work.classes[row]] += 1
    for rule in range(tree.columns.shape[1]):
        tree.columns[node, rule] = -1


@helper
def _choose_split(tree: Tree, node: int, x: Floats, n_levels: Ints, work: Work) -> bool:
    best, scan = NO_GAIN, work.scan
    for column in range(len(x)):
        rows, cut = work.sorted_rows[column, work.spans[node, 0] : work.spans[node, 1]], 0.0
        if n_levels[column]:
            gain = best_grouping(
                x[column], work.classes, rows, tree.counts[node], n_levels[column], scan
            )
        else:
            gain, cut, scan.sides[0] = best_cut(
                x[column], work.classes, rows, tree.counts[node], scan
            )
        if gain > best:
            best, tree.columns[node, 0], tree.cuts[node, 0] = gain, column, cut
            for level in range(tree.sides.shape[2]):
                tree.sides[node, 0, level] = scan.sides[level]
    return best > NO_GAIN


@helper
def _divide(tree: Tree, node: int, child: int, x: Floats, n_levels: Ints, work: Work) -> None:
    first, stop = work.spans[node, 0], work.spans[node, 1]
    for row in work.sorted_rows[0, first:stop]:
        work.goes_right[row] = side_of(tree, node, x, n_levels, int(np.int64(row))) > 0
    if n_levels[tree.columns[node, 0]]:
        add_surrogates(
            tree, node, x, n_levels, work.sorted_rows, (first, stop), work.goes_right, work.scan
        )
    for column in range(len(x)):
        rows, n_left, n_right = work.sorted_rows[column, first:stop], 0, 0
        for row in rows:
            rows[n_left] = work.spare[n_right] = row
            n_left, n_right = n_left + 1 - work.goes_right[row], n_right + work.goes_right[row]
        for place in range(n_right):
            rows[n_left + place] = work.spare[place]
    _open_node(tree, child, first, first + n_left, work)
    _open_node(tree, child + 1, first + n_left, stop, work)
    tree.left[node] = child


@inline
def _make_leaf(tree: Tree, node: int, least: float, work: Work) -> None:
    tree.left[node], tree.complexity[node] = 0, least
    work.leaf_errors[node], work.n_splits[node] = errors(tree, node), 0


@helper
def _settle(tree: Tree, node: int, least: float, work: Work) -> None:
    """Set a node's complexity, counting as leaves the children that would be cut before it."""
    left, own = tree.left[node], errors(tree, node)
    remaining = work.leaf_errors[left] + work.leaf_errors[left + 1]
    n_splits = work.n_splits[left] + work.n_splits[left + 1] + 1
    weaker = left + (tree.complexity[left + 1] <= tree.complexity[left])
    for child in (weaker, 2 * left + 1 - weaker):
        if (own - remaining) / n_splits <= tree.complexity[child]:
            break
        remaining += errors(tree, child) - work.leaf_errors[child]
        n_splits -= work.n_splits[child]
    tree.complexity[node], work.leaf_errors[node], work.n_splits[node] = (
        (own - remaining) / n_splits,
        remaining,
        n_splits,
    )
    if tree.complexity[node] <= least:
        _make_leaf(tree, node, least, work)


@inline
def _most_saved_beside(tree: Tree, node: int, work: Work) -> float:
    """A bound on the node's complexity, once its left subtree is known."""
    left, own = tree.left[node], errors(tree, node)
    return float(
        max((own - work.leaf_errors[left]) / (work.n_splits[left] + 1), own - errors(tree, left))
    )


@kernel
def grow(tree: Tree, x: Floats, y: Floats, n_levels: Ints, cp: float, work: Work) -> int:
    """Grow on the first `len(y)` rows, and return the number of nodes, cut ones included."""
    for row in range(len(y)):
        work.classes[row] = y[row]
    for column in range(len(x)):
        for row in range(len(y)):
            work.spare_values[row] = x[column, row]
        quicksort(work.spare_values[: len(y)], work.sorted_rows[column], work.stack)
    _open_node(tree, 0, 0, len(y), work)
    least, work.bound[0], work.path[0] = cp * errors(tree, 0), errors(tree, 0), 0
    depth, n_nodes, finished = 0, 1, -1
    while depth >= 0:
        node = work.path[depth]
        left, most = tree.left[node], min(errors(tree, node), work.bound[node])
        is_worth_it = work.spans[node, 1] - work.spans[node, 0] >= SMALLEST_SPLIT and most > least
        if (
            not left
            and is_worth_it
            and depth < DEEPEST
            and _choose_split(tree, node, x, n_levels, work)
        ):
            _divide(tree, node, n_nodes, x, n_levels, work)
            work.bound[n_nodes], work.path[depth + 1] = most - least, n_nodes
            depth, n_nodes = depth + 1, n_nodes + 2
        elif left and finished == left:
            work.bound[left + 1] = (
                min(_most_saved_beside(tree, node, work), work.bound[node]) - least
            )
            work.path[depth + 1], depth = left + 1, depth + 1
        else:
            if left:
                _settle(tree, node, least, work)
            else:
                _make_leaf(tree, node, least, work)
            depth, finished = depth - 1, node
    return n_nodes
