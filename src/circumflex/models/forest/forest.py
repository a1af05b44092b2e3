"""Grow a classification forest, voting on the held-out rows as it goes."""

from dataclasses import dataclass

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import kernel
from circumflex.models.contract import Failure
from circumflex.models.forest import layout, voting
from circumflex.models.forest.growing import grow_tree
from circumflex.models.forest.layout import Importance, Nodes, Sample, Scan, Shuffles, Tally, Trees
from circumflex.rcompat import twister


@dataclass(frozen=True)
class Forest:
    trees: Trees
    votes: Ints
    """Out of bag for the training rows, and then for the held-out rows."""
    last_tally: twister.State
    """The stream as the last lottery over the out-of-bag votes found it."""
    sums: Importance


@kernel
def _grow(
    sample: Sample,
    n_held: int,
    options: tuple[int, int, int, int],
    trees: Trees,
    scratch: tuple[Nodes, Scan, Tally],
    importance: Importance,
    state: twister.State,
    last_tally: twister.State,
) -> None:
    (n_trees, mtry, node_size, shuffles), (nodes, scan, tally) = options, scratch
    n_train, lottery_draws = len(sample.classes), 0
    for tree in range(n_trees):
        slot, n_nodes = tree % len(trees.left), 1
        while n_nodes == 1:
            n_nodes = grow_tree(
                sample, mtry, node_size, trees, slot, nodes, scan, importance.gini, state
            )
        n_out, rows = 0, tally.out_of_bag
        for row in range(n_train):
            rows[n_out] = row
            n_out += nodes.weights[row] == 0
        for row in range(n_held):
            rows[n_out + row] = n_train + row
        voting.add_votes(sample.x, sample.n_levels, trees, slot, rows[: n_out + n_held], tally)
        lottery_draws += voting.recount_draws(rows[:n_out], tally)
        for word in range(len(state) * (tree + 1 == n_trees)):
            last_tally[word] = state[word]
        twister.skip(state, lottery_draws)
        n_used = voting.mark_used_columns(trees, slot, n_nodes, tally.used)
        if shuffles == Shuffles.SKIPPED.value:
            twister.skip(state, n_used * n_out)
        elif shuffles == Shuffles.MEASURED.value:
            voting.add_importance(sample, trees, slot, rows[:n_out], tally, importance, state)


def obstacle(sample: Sample) -> Failure:
    if not sample.class_weights.all():
        return Failure.ONE_CLASS
    if np.isnan(sample.x).any():
        return Failure.NOT_FINITE
    if len(sample.class_weights) and (sample.value_at[:, 0] == sample.value_at[:, -1]).all():
        return Failure.NO_VARIATION
    return Failure.NONE


def grow_forest(sample: Sample, n_held: int, state: twister.State, plan: layout.Planting) -> Forest:
    """Grow a forest on a sample that has no `obstacle`."""
    trees = layout.trees_for(sample, plan.n_trees if plan.keep_trees else 1)
    tally = layout.tally_for(sample.x, len(sample.class_weights))
    sums, last_tally = layout.importance_for(sample), state.copy()
    scratch = layout.nodes_for(sample), layout.scan_for(sample), tally
    _grow(sample, int(n_held), plan.options(sample), trees, scratch, sums, state, last_tally)
    return Forest(trees, tally.votes[: len(sample.classes) + n_held], last_tally, sums)


def read_votes(votes: Ints, state: twister.State, predicted: Floats, shares: Floats) -> None:
    """Classes and probabilities. R's prediction reads the stream but does not move it on."""
    voting.elect(votes, state.copy(), predicted)
    shares[: len(votes)] = votes / votes.sum(axis=1, keepdims=True)
