"""Grow a whole forest, voting on the held-out rows as it goes."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import kernel
from circumflex.models.contract import Failure
from circumflex.models.forest import layout, voting
from circumflex.models.forest.growing import grow_tree
from circumflex.models.forest.layout import Importance, Nodes, Sample, Scan, Tally, Trees
from circumflex.rcompat import twister


class Shuffles(IntEnum):
    """Asking R for importance spends draws, and so changes every tree after the first."""

    NONE = 0
    SKIPPED = 1
    """Spend the draws but measure nothing: the same trees, sooner."""
    MEASURED = 2


@dataclass(frozen=True)
class Forest:
    n_trees: int
    trees: Trees
    held_votes: Ints
    sums: Importance

    def scaled_importance(self) -> Floats:
        """[column, class and then overall]: the mean drop in accuracy over its standard error."""
        means = self.sums.drops / self.n_trees
        errors = np.sqrt(np.maximum(self.sums.squares / self.n_trees - means**2, 0) / self.n_trees)
        return means / np.where(errors < 2.0**-52, 1.0, errors)


@kernel
def _grow(
    sample: Sample,
    n_held: int,
    options: tuple[int, int, int, int],
    trees: Trees,
    scratch: tuple[Nodes, Scan, Tally],
    importance: Importance,
    state: twister.State,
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
    if (sample.value_at[:, 0] == sample.value_at[:, -1]).all():
        return Failure.NO_VARIATION
    return Failure.NONE


def grow_forest(
    sample: Sample,
    n_held: int,
    state: twister.State,
    *,
    n_trees: int,
    mtry: int,
    node_size: int,
    shuffles: Shuffles,
    keep_trees: bool = False,
) -> Forest:
    """Grow a forest on a sample that has no `obstacle`."""
    n_train = len(sample.classes)
    trees = layout.trees_for(sample, n_trees if keep_trees else 1)
    tally = layout.tally_for(sample.x, len(sample.class_weights))
    sums = layout.importance_for(sample)
    options = n_trees, max(1, min(mtry, len(sample.x))), node_size, int(shuffles)
    scratch = layout.nodes_for(sample), layout.scan_for(sample), tally
    _grow(sample, int(n_held), options, trees, scratch, sums, state)
    return Forest(n_trees, trees, tally.votes[n_train : n_train + n_held], sums)


def read_votes(votes: Ints, state: twister.State, predicted: Floats, shares: Floats) -> None:
    """Classes and probabilities. R's prediction reads the stream but does not move it on."""
    voting.elect(votes, state.copy(), predicted)
    shares[: len(votes)] = votes / votes.sum(axis=1, keepdims=True)
