"""CART (Breiman, Friedman, Olshen and Stone 1984): grow a tree depth first, and find each node's
cost-complexity on the way back.

Habits of rpart's that are kept:

- Its pruning is not the optimal one. It asks only whether a node's two children would be pruned
  before the node, never their descendants.
- It stops growing wherever a bound, which depends on the sibling grown first, says that no subtree
  could be worth its splits.
- Rows are divided by comparing them with the cut, which is a midpoint. Between adjacent doubles
  that can equal the lower value, and between huge ones it is infinite. A child can then have fewer
  rows than the search allowed, or none.
- A column is scored on the rows that have a value in it. The others follow the surrogates, then
  the majority, and stay behind in the node if there is no majority.
"""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.extended import extend, narrow
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.models.rpart.sorting import sort_column
from circumflex.models.rpart.splits import Scan, best_cut, best_grouping, list_known
from circumflex.models.rpart.surrogates import add_surrogates, weights_by_side
from circumflex.models.rpart.tree import MOST_SURROGATES, Tree, side_by_rules
from circumflex.rcompat.sorting import STACK_SIZE

MIN_SPLIT = 20
MAX_DEPTH = 30
NO_GAIN = 1e-9


class Work(NamedTuple):
    y: Floats
    sorted_rows: Ints
    """[column, place]. A node's rows lie in one span of places, in each column's order."""
    row_sides: Ints
    """Where the node being divided sends each row: -1 left, +1 right, 0 nowhere."""
    spare: Ints
    spare_values: Floats
    stack: Ints
    spans: Ints
    """By node, as are the next three."""
    bound: Floats
    leaf_risk: Floats
    n_splits: Floats
    gains: Floats
    """[node, column]"""
    path: Ints
    priors: Floats
    scan: Scan


def work_for(tree: Tree, n_columns: int, n_rows: int, has_gaps: bool) -> Work:
    n_nodes, n_sums = tree.counts.shape
    width = max(tree.sides.shape[2], MOST_SURROGATES + 1)
    groups, spare = np.zeros((2, n_rows), np.uint32)
    known = np.zeros(n_rows if has_gaps else 0, np.uint32)
    by_level = np.zeros((width, n_sums + 2)), np.zeros(width), *np.zeros((2, width), np.int64)
    scan = Scan._make([groups, *np.zeros((3, n_rows)), *np.ones((3, n_sums)), *by_level, known])
    sorted_rows, stack = np.zeros((n_columns, n_rows), np.uint32), np.zeros(STACK_SIZE, np.int64)
    by_row = np.zeros(n_rows), sorted_rows, np.zeros(n_rows, np.int8), spare, np.zeros(n_rows)
    by_node = np.zeros((n_nodes, 2), np.int64), *np.zeros((3, n_nodes))
    gains, path = np.zeros((n_nodes, n_columns)), np.zeros(MAX_DEPTH + 2, np.int64)
    return Work._make([*by_row, stack, *by_node, gains, path, np.ones(n_sums), scan])


@helper
def _describe_classes(tree: Tree, node: int, rows: Ints, work: Work) -> None:
    counts, tree.risk[node] = tree.counts[node], np.inf
    for group in range(len(counts)):
        counts[group] = 0.0
    for row in rows:
        counts[work.scan.groups[row]] += work.scan.case_weights[row]
    for guess in range(len(counts)):
        wrong = 0.0
        for group in range(len(counts)):
            if group != guess:
                wrong += counts[group] * work.priors[group]
        tree.risk[node] = min(tree.risk[node], wrong)


@helper
def _describe_values(tree: Tree, node: int, rows: Ints, work: Work) -> None:
    total = weight = squares = 0.0
    for row in rows:
        total += work.y[row] * work.scan.case_weights[row]
        weight += work.scan.case_weights[row]
    for row in rows:
        squares += (work.y[row] - total / weight) ** 2 * work.scan.case_weights[row]
    tree.counts[node, 0], tree.risk[node] = total / weight, squares


@helper
def _open_node(tree: Tree, node: int, first: int, stop: int, work: Work) -> None:
    work.spans[node, 0], work.spans[node, 1] = first, stop
    tree.left[node], tree.sizes[node] = 0, stop - first
    if tree.counts.shape[1] > 1:
        _describe_classes(tree, node, work.sorted_rows[0, first:stop], work)
    else:
        _describe_values(tree, node, work.sorted_rows[0, first:stop], work)
    for rule in range(tree.columns.shape[1]):
        tree.columns[node, rule] = -1


@helper
def _choose_split(tree: Tree, node: int, x: Floats, n_levels: Ints, work: Work) -> bool:
    """A regression's gain is a share of the node's sum of squares."""
    best, scan, unit = NO_GAIN, work.scan, tree.risk[node] if len(work.priors) == 1 else 1.0
    for column in range(len(x)):
        rows, cut = work.sorted_rows[column, work.spans[node, 0] : work.spans[node, 1]], 0.0
        if len(scan.known):
            rows = scan.known[: list_known(x[column], rows, scan)]
        if not len(rows):
            gain = 0.0
        elif n_levels[column]:
            gain = best_grouping(x[column], work.y, rows, n_levels[column], scan)
        else:
            gain, cut, scan.sides[0] = best_cut(x[column], work.y, rows, scan)
        work.gains[node, column] = gain / unit
        if gain / unit > best:
            best, tree.columns[node, 0], tree.cuts[node, 0] = gain / unit, column, cut
            for level in range(tree.sides.shape[2]):
                tree.sides[node, 0, level] = scan.sides[level]
    return best > NO_GAIN


@helper
def _assign_sides(tree: Tree, node: int, x: Floats, n_levels: Ints, work: Work) -> bool:
    """Set `work.row_sides`, and return whether both sides get rows.

    If one gets none, rpart repeats the split down to its greatest depth, and then prunes it all.
    """
    first, stop, sides = work.spans[node, 0], work.spans[node, 1], work.row_sides
    rows, n_left, n_right = work.sorted_rows[0, first:stop], 0, 0
    for row in rows:
        sides[row] = side_by_rules(tree, node, x, n_levels, int(np.int64(row)))
        n_left, n_right = n_left + (sides[row] < 0), n_right + (sides[row] > 0)
    if not n_left or not n_right:
        return False
    if n_levels[tree.columns[node, 0]] or n_left + n_right < len(rows):
        add_surrogates(tree, node, x, n_levels, work.sorted_rows, (first, stop), sides, work.scan)
        left, right = weights_by_side(rows, sides, work.scan)
        for row in rows:
            if not sides[row]:
                by_surrogate = side_by_rules(tree, node, x, n_levels, int(np.int64(row)))
                sides[row] = by_surrogate or int(np.sign(right - left))
    return True


@helper
def _divide(tree: Tree, node: int, child: int, n_columns: int, work: Work) -> None:
    """In each column, put the left child's rows first and the right child's after them."""
    first, stop = work.spans[node, 0], work.spans[node, 1]
    for column in range(n_columns):
        rows, n_left, n_right = work.sorted_rows[column, first:stop], 0, 0
        for row in rows:
            side = work.row_sides[row]
            rows[n_left] = work.spare[n_right] = row
            n_left, n_right = n_left + (side < 0), n_right + (side > 0)
        for place in range(n_right):
            rows[n_left + place] = work.spare[place]
    _open_node(tree, child, first, first + n_left, work)
    _open_node(tree, child + 1, first + n_left, first + n_left + n_right, work)
    tree.left[node] = child


@inline
def _make_leaf(tree: Tree, node: int, alpha: float, work: Work) -> None:
    tree.left[node], tree.complexity[node] = 0, alpha
    work.leaf_risk[node], work.n_splits[node] = tree.risk[node], 0


@helper
def _set_complexity(tree: Tree, node: int, alpha: float, work: Work) -> None:
    """Set a node's complexity, counting as leaves the children that would be cut before it."""
    left, own = tree.left[node], tree.risk[node]
    remaining = work.leaf_risk[left] + work.leaf_risk[left + 1]
    n_splits = work.n_splits[left] + work.n_splits[left + 1] + 1
    weaker = left + (tree.complexity[left + 1] <= tree.complexity[left])
    for child in (weaker, 2 * left + 1 - weaker):
        if (own - remaining) / n_splits <= tree.complexity[child]:
            break
        work.leaf_risk[child] = tree.risk[child]
        remaining = work.leaf_risk[left] + work.leaf_risk[left + 1]  # Afresh, as rpart rounds it.
        n_splits -= work.n_splits[child]
    tree.complexity[node] = (own - remaining) / n_splits
    work.leaf_risk[node], work.n_splits[node] = remaining, n_splits
    if tree.complexity[node] <= alpha:
        _make_leaf(tree, node, alpha, work)


@inline
def _complexity_bound(tree: Tree, node: int, work: Work) -> float:
    """A bound on the node's complexity, once its left subtree is known."""
    left, own = tree.left[node], tree.risk[node]
    return float(
        max((own - work.leaf_risk[left]) / (work.n_splits[left] + 1), own - tree.risk[left])
    )


@helper
def _set_priors(n_rows: int, tree: Tree, work: Work) -> None:
    """Each class's prior divided by its share of the rows.

    That is 1 on paper. But rpart sums the two in different precisions, and the rounding decides
    between splits that gain equally.
    """
    total, in_r, counts = 0.0, extend(0.0), work.scan.left
    for row in range(n_rows):
        total += work.scan.case_weights[row]
    for group in range(len(counts)):
        own = extend(0.0)
        for row in range(n_rows):
            if work.scan.groups[row] == group:
                own = own + work.scan.case_weights[row]
        counts[group], in_r = narrow(own), in_r + narrow(own)
    factors, all_losses = work.scan.factors, 0.0
    for group in range(len(counts)):
        work.priors[group], factors[group] = counts[group] / narrow(in_r), 0.0
        for _ in range(len(counts) - 1):
            factors[group] += work.priors[group]
            all_losses += work.priors[group]
    for group in range(len(counts)):
        share = tree.counts[0, group] / total or 1.0
        work.priors[group] /= share
        factors[group] /= all_losses * share


@helper
def _open_root(tree: Tree, x: Floats, n_levels: Ints, n_rows: int, work: Work) -> None:
    scan = work.scan
    for row in range(n_rows):
        scan.groups[row] = work.y[row] if len(work.priors) > 1 else 0
        for column in range(len(x)):
            work.sorted_rows[column, row] = row
    _open_node(tree, 0, 0, n_rows, work)
    if len(work.priors) > 1:
        _set_priors(n_rows, tree, work)
        _open_node(tree, 0, 0, n_rows, work)
    for row in range(n_rows):
        scan.amounts[row] = scan.case_weights[row]
        scan.weights[row] = scan.factors[scan.groups[row]] * scan.case_weights[row]
    for column in range(len(x)):
        for row in range(n_rows):
            is_number = not n_levels[column] and not np.isnan(x[column, row])
            work.spare_values[row] = x[column, row] if is_number else 0.0
        sort_column(work.spare_values[:n_rows], work.sorted_rows[column], work.stack)


@kernel
def grow(
    tree: Tree, x: Floats, y: Floats, weights: Floats, n_levels: Ints, cp: float, work: Work
) -> int:
    """Grow on the first `len(y)` rows, and return the number of nodes, pruned ones included.

    A subtree stays if it lowers the risk by more than alpha, cp times the root's risk, per split.
    """
    for row in range(len(y)):
        work.y[row], work.scan.case_weights[row] = y[row], weights[row]
    _open_root(tree, x, n_levels, len(y), work)
    alpha, work.bound[0], work.path[0] = cp * tree.risk[0], tree.risk[0], 0
    depth, n_nodes, finished = 0, 1, -1
    while depth >= 0:
        node = work.path[depth]
        left, most = tree.left[node], min(tree.risk[node], work.bound[node])
        may_split = work.spans[node, 1] - work.spans[node, 0] >= MIN_SPLIT and most > alpha
        if (
            not left
            and may_split
            and depth < MAX_DEPTH
            and _choose_split(tree, node, x, n_levels, work)
            and _assign_sides(tree, node, x, n_levels, work)
        ):
            _divide(tree, node, n_nodes, len(x), work)
            work.bound[n_nodes], work.path[depth + 1] = most - alpha, n_nodes
            depth, n_nodes = depth + 1, n_nodes + 2
        elif left and finished == left:
            work.bound[left + 1] = (
                min(_complexity_bound(tree, node, work), work.bound[node]) - alpha
            )
            work.path[depth + 1], depth = left + 1, depth + 1
        else:
            if left:
                _set_complexity(tree, node, alpha, work)
            else:
                _make_leaf(tree, node, alpha, work)
            depth, finished = depth - 1, node
    return n_nodes
