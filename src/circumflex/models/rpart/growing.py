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
  the majority, and stay behind in the node if there is no majority or the controls say so.
"""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Bools, Floats, Ints
from circumflex.compiled.extended import extend, narrow
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.models.rpart.rules import Details, Rule, details_for, enter_rule
from circumflex.models.rpart.sorting import sort_column
from circumflex.models.rpart.splits import Scan, best_cut, best_grouping, list_known
from circumflex.models.rpart.surrogates import add_surrogates
from circumflex.models.rpart.tree import (
    THEN_MAJORITY,
    Controls,
    Tree,
    side_by_rule,
    side_by_surrogates,
)
from circumflex.rcompat.sorting import STACK_SIZE

NO_GAIN = 1e-10
"""A gain below this share of the largest so far is taken for rounding."""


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
    path: Ints
    priors: Floats
    """Each class's prior, divided by its share of the rows."""
    largest_gain: Floats
    """One number."""
    scan: Scan
    details: Details
    controls: Controls


def work_for(tree: Tree, n_columns: int, n_rows: int, has_gaps: bool, controls: Controls) -> Work:
    (n_nodes, n_sums), n_levels = tree.counts.shape, tree.sides.shape[2]
    scan = Scan(
        groups=np.zeros(n_rows, np.uint32),
        amounts=np.zeros(n_rows),
        case_weights=np.zeros(n_rows),
        weights=np.zeros(n_rows),
        factors=np.ones(n_sums),
        left=np.zeros(n_sums),
        right=np.zeros(n_sums),
        by_level=np.zeros((n_levels, n_sums + 2)),
        rates=np.zeros(n_levels),
        order=np.zeros(n_levels, np.int64),
        sides=np.zeros(n_levels, np.int8),
        known=np.zeros(n_rows if has_gaps else 0, np.uint32),
        min_bucket=max(controls.min_bucket, 1),
        by_information=controls.by_information,
    )
    return Work(
        y=np.zeros(n_rows),
        sorted_rows=np.zeros((n_columns, n_rows), np.uint32),
        row_sides=np.zeros(n_rows, np.int8),
        spare=np.zeros(n_rows, np.uint32),
        spare_values=np.zeros(n_rows),
        stack=np.zeros(STACK_SIZE, np.int64),
        spans=np.zeros((n_nodes, 2), np.int64),
        bound=np.zeros(n_nodes),
        leaf_risk=np.zeros(n_nodes),
        n_splits=np.zeros(n_nodes),
        path=np.zeros(controls.max_depth + 2, np.int64),
        priors=np.ones(n_sums),
        largest_gain=np.zeros(1),
        scan=scan,
        details=details_for(tree),
        controls=controls,
    )


@inline
def _describe_classes(tree: Tree, node: int, rows: Ints, work: Work) -> None:
    counts, weight, tree.risk[node] = tree.counts[node], 0.0, np.inf
    for group in range(len(counts)):
        counts[group] = 0.0
    for row in rows:
        counts[work.scan.groups[row]] += work.scan.case_weights[row]
        weight += work.scan.case_weights[row]
    work.details.weights[node] = weight
    for guess in range(len(counts)):
        loss = 0.0
        for group in range(len(counts)):
            loss += counts[group] * work.controls.losses[group, guess] * work.priors[group]
        if loss < tree.risk[node]:
            tree.risk[node], tree.fitted[node] = loss, guess


@inline
def _describe_values(tree: Tree, node: int, rows: Ints, work: Work) -> None:
    total = weight = squares = 0.0
    for row in rows:
        total += work.y[row] * work.scan.case_weights[row]
        weight += work.scan.case_weights[row]
    for row in rows:
        squares += (work.y[row] - total / weight) ** 2 * work.scan.case_weights[row]
    tree.counts[node, 0], tree.risk[node] = total / weight, squares
    tree.fitted[node], work.details.weights[node] = total / weight, weight


@helper
def _open_node(tree: Tree, node: int, first: int, stop: int, work: Work) -> None:
    work.spans[node, 0], work.spans[node, 1] = first, stop
    tree.left[node], tree.sizes[node] = 0, stop - first
    work.details.majority[node] = 0
    if tree.counts.shape[1] > 1:
        _describe_classes(tree, node, work.sorted_rows[0, first:stop], work)
    else:
        _describe_values(tree, node, work.sorted_rows[0, first:stop], work)
    for rule in range(tree.columns.shape[1]):
        tree.columns[node, rule] = -1


@helper
def _choose_split(tree: Tree, node: int, x: Floats, n_levels: Ints, work: Work) -> bool:
    """A regression's gain is a share of the node's sum of squares."""
    scan, unit = work.scan, tree.risk[node] if len(work.priors) == 1 else 1.0
    n_kept, scores = work.controls.first_surrogate, work.details.scores
    for column in range(len(x)):
        rows, cut = work.sorted_rows[column, work.spans[node, 0] : work.spans[node, 1]], 0.0
        if len(scan.known):
            rows = scan.known[: list_known(x[column], rows, scan)]
        if not len(rows) or (not n_levels[column] and x[column, rows[0]] == x[column, rows[-1]]):
            continue
        if n_levels[column]:
            gain = best_grouping(x[column], work.y, rows, n_levels[column], scan)
        else:
            gain, cut, scan.sides[0] = best_cut(x[column], work.y, rows, scan)
        gain /= unit
        work.largest_gain[0] = max(work.largest_gain[0], gain)
        is_beaten = n_kept == 1 and tree.columns[node, 0] >= 0 and gain <= scores[node, 0]
        if not is_beaten and gain > NO_GAIN * work.largest_gain[0]:
            rule = Rule(column, cut, scan.sides, gain, 0.0, len(rows))
            enter_rule(tree, work.details, node, 0, n_kept, rule)
    return bool(tree.columns[node, 0] >= 0)


@helper
def _assign_sides(tree: Tree, node: int, x: Floats, n_levels: Ints, work: Work) -> bool:
    """Set `work.row_sides`, and return whether both sides get rows.

    If one gets none, rpart repeats the split down to its greatest depth, and then prunes it all.
    """
    span, sides = (work.spans[node, 0], work.spans[node, 1]), work.row_sides
    rows, n_left, n_right = work.sorted_rows[0, span[0] : span[1]], 0, 0
    controls, details = work.controls, work.details
    for row in rows:
        sides[row] = side_by_rule(tree, node, 0, x, n_levels, int(np.int64(row)))
        n_left, n_right = n_left + (sides[row] < 0), n_right + (sides[row] > 0)
    if not n_left or not n_right:
        return False
    if controls.n_surrogates and (controls.finds_all_surrogates or n_levels[tree.columns[node, 0]]):
        add_surrogates(
            tree, details, node, controls, x, n_levels, work.sorted_rows, span, sides, work.scan
        )
    if n_left + n_right == len(rows):
        return True
    for row in rows:
        if not sides[row]:
            side, rule = side_by_surrogates(tree, node, controls, x, n_levels, int(np.int64(row)))
            if side:
                details.n_rows[node, rule] += 1
            elif controls.use_surrogates == THEN_MAJORITY:
                side = details.majority[node]
            sides[row] = side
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
def _make_leaf(tree: Tree, node: int, work: Work) -> None:
    tree.left[node], work.leaf_risk[node], work.n_splits[node] = 0, tree.risk[node], 0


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
        _make_leaf(tree, node, work)


@inline
def _complexity_bound(tree: Tree, node: int, work: Work) -> float:
    """A bound on the node's complexity, once its left subtree is known."""
    left, own = tree.left[node], tree.risk[node]
    return float(
        max((own - work.leaf_risk[left]) / (work.n_splits[left] + 1), own - tree.risk[left])
    )


@helper
def _set_priors(rows: Ints, tree: Tree, work: Work) -> None:
    """Each class's prior divided by its share of the rows, and the same once losses alter it.

    By default both are 1 on paper. But rpart sums in different precisions, and the rounding decides
    between splits that gain equally.
    """
    in_r, counts, given = extend(0.0), work.scan.left, work.controls.priors
    for group in range(len(counts)):
        own = extend(0.0)
        for row in rows:
            if work.scan.groups[row] == group:
                own = own + work.scan.case_weights[row]
        counts[group], in_r = narrow(own), in_r + narrow(own)
    factors, all_losses = work.scan.factors, 0.0
    for group in range(len(counts)):
        work.priors[group] = given[group] if len(given) else counts[group] / narrow(in_r)
        factors[group] = 0.0
        for loss in work.controls.losses[group]:
            factors[group] += loss * work.priors[group]
            all_losses += loss * work.priors[group]
    for group in range(len(counts)):
        share = tree.counts[0, group] / work.details.weights[0] or 1.0
        work.priors[group] /= share
        factors[group] /= all_losses * share


@helper
def _open_root(tree: Tree, x: Floats, n_levels: Ints, rows: Ints, work: Work) -> None:
    scan, n_rows = work.scan, len(rows)
    for place in range(n_rows):
        scan.groups[rows[place]] = work.y[rows[place]] if len(work.priors) > 1 else 0
        for column in range(len(x)):
            work.sorted_rows[column, place] = rows[place]
    _open_node(tree, 0, 0, n_rows, work)
    if len(work.priors) > 1:
        _set_priors(rows, tree, work)
        _open_node(tree, 0, 0, n_rows, work)
    for row in rows:
        scan.amounts[row] = scan.case_weights[row]
        scan.weights[row] = scan.factors[scan.groups[row]] * scan.case_weights[row]
    for column in range(len(x)):
        for place in range(n_rows):
            value = x[column, rows[place]]
            work.spare_values[place] = 0.0 if n_levels[column] or np.isnan(value) else value
        sort_column(work.spare_values[:n_rows], work.sorted_rows[column], work.stack)


@inline
def _leave_out(tree: Tree, is_left_out: Bools, work: Work) -> float:
    """Take rows out of the root, and return the share of its weight that remains."""
    whole, n_rows, n_kept = work.details.weights[0], work.spans[0, 1], 0
    for rows in work.sorted_rows:
        n_kept = 0
        for row in rows[:n_rows]:
            rows[n_kept] = row
            n_kept += not is_left_out[row]
    _open_node(tree, 0, 0, n_kept, work)
    return float(work.details.weights[0] / whole)


@kernel
def grow(
    tree: Tree, x: Floats, n_levels: Ints, rows: Ints, is_left_out: Bools, cp: float, work: Work
) -> int:
    """Grow on these rows, which may repeat, and return the number of nodes, pruned ones included.

    `work` must hold their outcomes and case weights. A subtree stays if it lowers the risk by more
    than alpha, cp times the root's risk, per split. `is_left_out` is empty, except in rpart's own
    cross-validation: those rows count towards the priors and alpha, and nothing else.
    """
    _open_root(tree, x, n_levels, rows, work)
    alpha, controls = cp * tree.risk[0], work.controls
    if len(is_left_out):
        alpha *= _leave_out(tree, is_left_out, work)
    work.bound[0], work.path[0], work.largest_gain[0] = tree.risk[0], 0, 0.0
    depth, n_nodes, finished = 0, 1, -1
    while depth >= 0:
        node = work.path[depth]
        left, most = tree.left[node], min(tree.risk[node], work.bound[node])
        may_split = tree.sizes[node] >= controls.min_split and most > alpha
        if (
            not left
            and may_split
            and depth < controls.max_depth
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
                tree.complexity[node] = alpha
                _make_leaf(tree, node, work)
            depth, finished = depth - 1, node
    return n_nodes
