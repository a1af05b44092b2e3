"""Random forest for classes (Breiman 2001): grow the trees, and vote as they are finished.

Habits of randomForest's that are kept: one random stream runs through all trees; after each tree it
breaks the ties among the out-of-bag votes, which spends draws; and so does permutation importance.
"""

from dataclasses import dataclass

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import kernel
from circumflex.models.contract import Failure
from circumflex.models.forest import layout, voting
from circumflex.models.forest.growing import grow_tree
from circumflex.models.forest.layout import (
    Importance,
    Nodes,
    Permutations,
    Sample,
    Scan,
    Tally,
    Trees,
)
from circumflex.rcompat import twister


@dataclass(frozen=True)
class Forest:
    trees: Trees
    votes: Ints
    """Out of bag for the training rows, and then for the held-out rows."""
    state_at_last_vote: twister.State
    """The random stream just before ties among the final out-of-bag votes were broken."""
    sums: Importance
    confusions: Ints
    """If trees are kept: [tree, class, predicted class], out of bag, by the trees so far."""


@kernel
def _grow(
    sample: Sample,
    n_held: int,
    options: tuple[int, layout.Limits, int],
    kept: Trees,
    scratch: tuple[Trees, Nodes, Scan, Tally],
    importance: Importance,
    confusions: Ints,
    state: twister.State,
    state_at_last_vote: twister.State,
) -> bool:
    """Return False as soon as a tree is too large to be kept."""
    (n_trees, limits, permutations), (trees, nodes, scan, tally) = options, scratch
    n_train, tie_draws = len(sample.classes), 0
    for tree in range(n_trees):
        n_nodes = 1
        while n_nodes == 1:  # A root that could not be split is drawn again.
            n_nodes = grow_tree(sample, limits, trees, nodes, scan, importance.gini, state)
        if not layout.keep_tree(trees, n_nodes, 0.0, kept, tree):
            return False
        n_out, rows = 0, tally.out_of_bag
        for row in range(n_train):
            rows[n_out] = row
            n_out += nodes.weights[row] == 0
        for row in range(n_held):
            rows[n_out + row] = n_train + row
        voting.add_votes(sample.x, sample.n_levels, trees, 0, rows[: n_out + n_held], tally)
        tie_draws += voting.recount_draws(rows[:n_out], tally)
        if tree + 1 == n_trees:
            for word in range(len(state)):
                state_at_last_vote[word] = state[word]
        if len(confusions):
            voting.cross_tabulate(sample.classes, tally, confusions[tree], state)
        else:
            twister.skip(state, tie_draws)
        n_used = voting.mark_used_columns(trees, 0, n_nodes, tally.used)
        if permutations == Permutations.SKIPPED.value:
            twister.skip(state, n_used * n_out)
        elif permutations == Permutations.MEASURED.value:
            voting.add_importance(sample, trees, 0, rows[:n_out], tally, importance, state)
    return True


def check_sample(sample: Sample) -> Failure:
    if not sample.class_weights.all():
        return Failure.ONE_CLASS
    if np.isnan(sample.x).any():
        return Failure.NOT_FINITE
    if len(sample.class_weights) and (sample.value_at[:, 0] == sample.value_at[:, -1]).all():
        return Failure.NO_VARIATION
    return Failure.NONE


def grow_forest(
    sample: Sample, n_held: int, state: twister.State, options: layout.ForestOptions
) -> Forest:
    """Grow a forest on a sample that passes `check_sample`."""
    growing, kept = layout.trees_for(sample, options)
    tally = layout.tally_for(sample.x, len(sample.class_weights))
    sums, state_at_last_vote = layout.importance_for(sample), state.copy()
    scratch = growing, layout.nodes_for(sample), layout.scan_for(sample), tally
    sizes, n_classes = options.for_kernel(sample), len(sample.class_weights)
    confusions = np.zeros((len(kept.left), n_classes, n_classes), np.int32)
    layout.require_room(
        _grow(
            sample, int(n_held), sizes, kept, scratch, sums, confusions, state, state_at_last_vote
        )
    )
    votes = tally.votes[: len(sample.classes) + n_held]
    return Forest(kept, votes, state_at_last_vote, sums, confusions)


def read_votes(votes: Ints, state: twister.State, predicted: Floats, shares: Floats) -> None:
    """Classes and probabilities. R's prediction reads the stream but does not move it on."""
    voting.majority_vote(votes, state.copy(), predicted)
    shares[: len(votes)] = votes / votes.sum(axis=1, keepdims=True)
