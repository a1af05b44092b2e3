"""Random forest for regression (Breiman 2001): grow the trees, and predict as they are finished.

Habits of randomForest's that are kept: the outcome is centred; a node holds the bootstrap's rows
with their repeats, in the order drawn; and its mean is a running mean.
"""

from dataclasses import dataclass

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.models.forest import layout, voting
from circumflex.models.forest.bags import Bag, draw_bag
from circumflex.models.forest.layout import Importance, Permutations, Sample, Scan, Tally, Trees
from circumflex.models.forest.regression_splits import RegressionNodes, choose_split, divide
from circumflex.rcompat import twister
from circumflex.rcompat.summaries import mean


@dataclass(frozen=True)
class RegressionForest:
    trees: Trees
    """Its leaves hold values on the outcome's own scale."""
    predicted: Floats
    """Out of bag for the training rows, and then for the held-out rows."""
    sums: Importance
    errors: Floats
    """If trees are kept: the mean squared error, out of bag, of the trees up to each."""


def _nodes_for(sample: Sample, y: Floats) -> RegressionNodes:
    lists = np.zeros((5, len(y) + 1), np.uint32)
    spans = np.zeros((2, 2 * len(y) + 1), np.int64)
    order, columns_left = np.zeros(len(y), np.uint32), np.zeros(len(sample.x), np.uint32)
    means = np.zeros(2 * len(y) + 1)
    return RegressionNodes._make(
        [y, *lists, *np.zeros((2, len(y) + 4)), order, columns_left, *spans, means]
    )


@inline
def _open_node(nodes: RegressionNodes, node: int, first: int, stop: int) -> None:
    running = 0.0
    for i in range(stop - first):
        running = (i * running + nodes.y[nodes.drawn[nodes.picks[first + i]]]) / (i + 1)
    nodes.first[node], nodes.stop[node], nodes.means[node] = first, stop, running


@helper
def _grow_tree(
    sample: Sample,
    nodes: RegressionNodes,
    limits: layout.Limits,
    trees: Trees,
    scan: Scan,
    purity: Floats,
    state: twister.State,
) -> int:
    (mtry, node_size, max_nodes), node, n_nodes = limits, 0, 1
    _open_node(nodes, 0, 0, sample.bag.sizes[0])
    while node < n_nodes:
        first, stop, column = nodes.first[node], nodes.stop[node], -1
        trees.left[0, node], trees.cut[0, node] = 0, nodes.means[node]
        if n_nodes < max_nodes and (node == 0 or stop - first > node_size):
            column, cut, gain, last_tried = choose_split(sample, nodes, node, mtry, scan, state)
        if column >= 0:
            n_left, trees.cut[0, node] = divide(sample, nodes, node, column, cut, last_tried, scan)
            trees.column[0, node], trees.left[0, node] = column, n_nodes
            purity[column] += gain
            _open_node(nodes, n_nodes, first, first + n_left)
            _open_node(nodes, n_nodes + 1, first + n_left, stop)
            n_nodes += 2
        node += 1
    return n_nodes


@inline
def _bootstrap(
    bag: Bag, nodes: RegressionNodes, n_held: int, rows: Ints, state: twister.State
) -> int:
    """List the rows that are out of the bag, and then the held-out ones. Count the former."""
    n_train, n_out = len(nodes.y), 0
    for row in range(n_train):
        nodes.repeats[row] = 0
    for pick in range(draw_bag(bag, state, nodes.drawn)):
        nodes.picks[pick], nodes.repeats[nodes.drawn[pick]] = pick, 1
    for row in range(n_train):
        rows[n_out] = row
        n_out += nodes.repeats[row] == 0
    for row in range(n_held):
        rows[n_out + row] = n_train + row
    return n_out


@inline
def _squared_error(y: Floats, leaves: Floats, rows: Ints, reached: Ints) -> float:
    total = 0.0
    for row in rows:
        total += (leaves[reached[row]] - y[row]) ** 2
    return total


@inline
def _error_so_far(y: Floats, centre: float, totals: Floats, n_trees: Ints) -> float:
    total, count = 0.0, 0
    for row in range(len(y)):
        if n_trees[row]:
            total, count = total + (totals[row] / n_trees[row] - centre - y[row]) ** 2, count + 1
    return total / count


@helper
def _add_importance(
    sample: Sample,
    y: Floats,
    trees: Trees,
    rows: Ints,
    tally: Tally,
    importance: Importance,
    state: twister.State,
) -> None:
    before = _squared_error(y, trees.cut[0], rows, tally.reached)
    for column in range(len(sample.x)):
        if tally.used[column]:
            voting.route_permuted(sample, column, trees, 0, rows, tally, state)
            rise = (_squared_error(y, trees.cut[0], rows, tally.rerouted) - before) / len(rows)
            importance.drops[column, 0] += rise
            importance.squares[column, 0] += rise * rise


@kernel
def _grow(
    sample: Sample,
    options: tuple[int, layout.Limits, int],
    centre: float,
    kept: Trees,
    scratch: tuple[Trees, RegressionNodes, Scan, Tally],
    totals: Floats,
    errors: Floats,
    importance: Importance,
    state: twister.State,
) -> bool:
    """Return False as soon as a tree is too large to be kept."""
    (n_trees, limits, permutations), (trees, nodes, scan, tally) = options, scratch
    n_held, rows = len(totals) - len(nodes.y), tally.out_of_bag
    for tree in range(n_trees):
        n_out = _bootstrap(sample.bag, nodes, n_held, rows, state)
        n_nodes = _grow_tree(sample, nodes, limits, trees, scan, importance.gini, state)
        if not layout.keep_tree(trees, n_nodes, centre, kept, tree):
            return False
        voting.route(sample.x, sample.n_levels, trees, 0, rows[: n_out + n_held], tally)
        for row in rows[: n_out + n_held]:
            totals[row] += trees.cut[0, tally.reached[row]] + centre
            tally.draws[row] += 1
        if len(errors):
            errors[tree] = _error_so_far(nodes.y, centre, totals, tally.draws)
        n_used = voting.mark_used_columns(trees, 0, n_nodes, tally.used)
        if permutations == Permutations.SKIPPED.value:
            twister.skip(state, n_used * n_out)
        elif permutations == Permutations.MEASURED.value:
            _add_importance(sample, nodes.y, trees, rows[:n_out], tally, importance, state)
    return True


def grow_regression(
    sample: Sample, y: Floats, n_held: int, state: twister.State, options: layout.ForestOptions
) -> RegressionForest:
    centre, totals = mean(y), np.zeros(len(y) + n_held)
    growing, kept = layout.trees_for(sample, options)
    tally, sums = layout.tally_for(sample.x, 0), layout.importance_for(sample)
    scratch = growing, _nodes_for(sample, y - centre), layout.scan_for(sample), tally
    sizes, errors = options.for_kernel(sample), np.zeros(len(kept.left))
    layout.require_room(_grow(sample, sizes, centre, kept, scratch, totals, errors, sums, state))
    with np.errstate(invalid="ignore"):
        return RegressionForest(kept, totals / tally.draws[: len(totals)], sums, errors)


@kernel
def add_leaves(
    x: Floats, n_levels: Ints, trees: Trees, rows: Ints, tally: Tally, out: Floats
) -> None:
    for slot in range(len(trees.left)):
        voting.route(x, n_levels, trees, slot, rows, tally)
        for row in rows:
            out[row] += trees.cut[slot, tally.reached[row]]
