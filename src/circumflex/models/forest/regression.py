"""Grow a regression forest, predicting the held-out and out-of-bag rows as it goes."""

from dataclasses import dataclass

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.models.forest import layout, voting
from circumflex.models.forest.layout import Importance, Sample, Scan, Shuffles, Tally, Trees
from circumflex.models.forest.regression_splits import Entries, choose_split, divide
from circumflex.rcompat import twister
from circumflex.rcompat.summaries import mean


@dataclass(frozen=True)
class RegressionForest:
    trees: Trees
    """Its leaves hold values on the outcome's own scale."""
    predicted: Floats
    """Out of bag for the training rows, and then for the held-out rows."""
    sums: Importance


def _entries_for(sample: Sample, y: Floats) -> Entries:
    lists = np.zeros((5, len(y) + 1), np.uint32)
    spans = np.zeros((2, 2 * len(y) + 1), np.int64)
    order, pool = np.zeros(len(y), np.uint32), np.zeros(len(sample.x), np.uint32)
    means = np.zeros(2 * len(y) + 1)
    return Entries._make([y, *lists, *np.zeros((2, len(y) + 4)), order, pool, *spans, means])


@inline
def _open_node(e: Entries, node: int, first: int, stop: int) -> None:
    running = 0.0
    for i in range(stop - first):
        running = (i * running + e.y[e.drawn[e.picks[first + i]]]) / (i + 1)
    e.first[node], e.stop[node], e.means[node] = first, stop, running


@helper
def _grow_tree(
    sample: Sample,
    e: Entries,
    sizes: tuple[int, int],
    trees: Trees,
    slot: int,
    scan: Scan,
    purity: Floats,
    state: twister.State,
) -> int:
    (mtry, node_size), node, n_nodes = sizes, 0, 1
    _open_node(e, 0, 0, len(e.y))
    while node < n_nodes:
        first, stop, column = e.first[node], e.stop[node], -1
        trees.left[slot, node], trees.cut[slot, node] = 0, e.means[node]
        if node == 0 or stop - first > node_size:
            column, cut, gain, last_tried = choose_split(sample, e, node, mtry, scan, state)
        if column >= 0:
            n_left, trees.cut[slot, node] = divide(sample, e, node, column, cut, last_tried, scan)
            trees.column[slot, node], trees.left[slot, node] = column, n_nodes
            purity[column] += gain
            _open_node(e, n_nodes, first, first + n_left)
            _open_node(e, n_nodes + 1, first + n_left, stop)
            n_nodes += 2
        node += 1
    return n_nodes


@inline
def _bootstrap(e: Entries, n_held: int, rows: Ints, state: twister.State) -> int:
    """List the rows that are out of the bag, and then the held-out ones. Count the former."""
    n_train, n_out = len(e.y), 0
    for row in range(n_train):
        e.repeats[row] = 0
    for pick in range(n_train):
        e.picks[pick], e.drawn[pick] = pick, twister.pick(state, n_train)
        e.repeats[e.drawn[pick]] = 1
    for row in range(n_train):
        rows[n_out] = row
        n_out += e.repeats[row] == 0
    for row in range(n_held):
        rows[n_out + row] = n_train + row
    return n_out


@inline
def _squared_error(y: Floats, leaves: Floats, rows: Ints, reached: Ints) -> float:
    total = 0.0
    for row in rows:
        total += (leaves[reached[row]] - y[row]) ** 2
    return total


@helper
def _add_importance(
    sample: Sample,
    y: Floats,
    trees: Trees,
    slot: int,
    rows: Ints,
    tally: Tally,
    importance: Importance,
    state: twister.State,
) -> None:
    before = _squared_error(y, trees.cut[slot], rows, tally.reached)
    for column in range(len(sample.x)):
        if tally.used[column]:
            voting.route_shuffled(sample, column, trees, slot, rows, tally, state)
            rise = (_squared_error(y, trees.cut[slot], rows, tally.rerouted) - before) / len(rows)
            importance.drops[column, 0] += rise
            importance.squares[column, 0] += rise * rise


@kernel
def _grow(
    sample: Sample,
    options: tuple[int, int, int, int],
    centre: float,
    trees: Trees,
    scratch: tuple[Entries, Scan, Tally],
    totals: Floats,
    importance: Importance,
    state: twister.State,
) -> None:
    (n_trees, mtry, node_size, shuffles), (e, scan, tally) = options, scratch
    n_held, rows = len(totals) - len(e.y), tally.out_of_bag
    for tree in range(n_trees):
        slot, n_out = tree % len(trees.left), _bootstrap(e, n_held, rows, state)
        n_nodes = _grow_tree(
            sample, e, (mtry, node_size), trees, slot, scan, importance.gini, state
        )
        voting.route(sample.x, sample.n_levels, trees, slot, rows[: n_out + n_held], tally)
        for row in rows[: n_out + n_held]:
            totals[row] += trees.cut[slot, tally.reached[row]] + centre
            tally.draws[row] += 1
        n_used = voting.mark_used_columns(trees, slot, n_nodes, tally.used)
        if shuffles == Shuffles.SKIPPED.value:
            twister.skip(state, n_used * n_out)
        elif shuffles == Shuffles.MEASURED.value:
            _add_importance(sample, e.y, trees, slot, rows[:n_out], tally, importance, state)


def grow_regression(
    sample: Sample, y: Floats, n_held: int, state: twister.State, plan: layout.Planting
) -> RegressionForest:
    centre, totals = mean(y), np.zeros(len(y) + n_held)
    trees = layout.trees_for(sample, plan.n_trees if plan.keep_trees else 1)
    tally, sums = layout.tally_for(sample.x, 0), layout.importance_for(sample)
    scratch = _entries_for(sample, y - centre), layout.scan_for(sample), tally
    _grow(sample, plan.options(sample), centre, trees, scratch, totals, sums, state)
    trees.cut[trees.left == 0] += centre
    with np.errstate(invalid="ignore"):
        return RegressionForest(trees, totals / tally.draws[: len(totals)], sums)


@kernel
def add_leaves(
    x: Floats, n_levels: Ints, trees: Trees, rows: Ints, tally: Tally, out: Floats
) -> None:
    for slot in range(len(trees.left)):
        voting.route(x, n_levels, trees, slot, rows, tally)
        for row in rows:
            out[row] += trees.cut[slot, tally.reached[row]]
