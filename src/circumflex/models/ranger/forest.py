"""Grow a ranger forest, and predict as its trees are finished. Each tree has its own stream."""

from dataclasses import dataclass

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.errors import InputError
from circumflex.models.contract import Failure, Options, UnfitError
from circumflex.models.forest import layout, voting
from circumflex.models.forest.layout import MAX_NODES, Sample, Tally, Trees
from circumflex.models.ranger import stream
from circumflex.models.ranger.layout import Plan, Responses, Rule, responses_of, scratch_for
from circumflex.models.ranger.sampling import Sampling, draw_rows, list_out_of_bag, sampling_for
from circumflex.models.ranger.trees import ClassTree, RegressionTree, grow_tree
from circumflex.models.ranger.votes import Votes, add_leaves, votes_for
from circumflex.preprocess.folds import Folds


@dataclass(frozen=True)
class Forest:
    trees: Trees
    shares: Floats
    """See `ClassTree`. Empty in a regression."""
    n_levels: Ints
    """[column]: 0 unless it is split as a factor."""
    votes: Votes
    """Of the rows that it was asked to predict."""
    gains: Floats
    losses: Floats
    """[column]: sums over the trees of the fall in impurity, and of the loss by permutation."""


@inline
def _error(y: Floats, leaves: Floats, shares: Floats, rows: Ints, reached: Ints) -> float:
    """One tree's mean squared error. That of a vote is 0 or 1."""
    total = 0.0
    for row in rows:
        leaf = leaves[reached[row]]
        total += (1 - shares[int(leaf), int(y[row])] if len(shares) else leaf - y[row]) ** 2
    return total / len(rows)


@helper
def _add_losses(
    sample: Sample,
    y: Floats,
    grown: Trees,
    shares: Floats,
    rows: Ints,
    tally: Tally,
    losses: Floats,
    state: stream.State,
) -> None:
    """Permute each used column among the out-of-bag rows, which have just been routed."""
    before, donors = 1 - _error(y, grown.cut[0], shares, rows, tally.reached), tally.touched
    for i in range(len(rows)):
        donors[i] = rows[i]
    tally.used[0] = 1  # ranger takes a leaf for a split on the first column.
    for column in range(len(sample.x)):
        if tally.used[column]:
            values = sample.x[column]
            stream.shuffle(state, donors[: len(rows)])
            for row in rows:
                tally.saved[row] = values[row]
            for i in range(len(rows)):
                values[rows[i]] = tally.saved[donors[i]]
            voting.route(sample.x, sample.n_levels, grown, 0, rows, tally)
            losses[column] += before - (1 - _error(y, grown.cut[0], shares, rows, tally.reached))
            for row in rows:
                values[row] = tally.saved[row]


@kernel
def _grow(
    tree: ClassTree | RegressionTree,
    plan: Plan,
    sampling: Sampling,
    room: tuple[Trees, Trees, Floats, Ints],
    tally: Tally,
    votes: Votes,
    held_out: Ints,
    sums: Floats,
    state: stream.State,
) -> bool:
    """Predict the held-out rows or, if there are none, the training rows out of bag.

    Return False as soon as a tree is too large to be kept.
    """
    sample, nodes, (grown, kept, shares, n_shares) = tree.sample, tree.nodes, room
    for number in range(plan.n_trees):
        if not len(kept.left):
            n_shares[0] = shares.shape[1]
        if plan.keeps_shares and n_shares[0] + len(nodes.weights) // 2 > len(shares):
            return False
        seed = (number + 1) * plan.seed & 0xFFFFFFFF
        n_drawn = draw_rows(sampling, seed, state, nodes.rows, nodes.weights)
        n_nodes = grow_tree(tree, plan, n_drawn, grown, sums[0], state)
        if not layout.keep_tree(grown, n_nodes, 0.0, kept, number):
            return False
        rows = held_out
        if not len(held_out):
            rows = tally.out_of_bag[: list_out_of_bag(sampling, nodes.weights, tally.out_of_bag)]
        voting.route(sample.x, sample.n_levels, grown, 0, rows, tally)
        add_leaves(grown.cut[0], shares, rows, tally.reached, votes)
        if plan.permutes:
            voting.mark_used_columns(grown, 0, n_nodes, tally.used)
            _add_losses(sample, tree.responses.y, grown, shares, rows, tally, sums[1], state)
    return True


@dataclass(frozen=True)
class SortedFold:
    """What all the forests of one fold share."""

    sample: Sample
    responses: Responses
    sampling: Sampling

    @classmethod
    def of(cls, fold: Folds, options: Options) -> "SortedFold":
        (x, y), weights = fold.training(), fold.weights[0, : fold.n_train[0]]
        if np.isnan(x).any():
            raise UnfitError(Failure.NOT_FINITE)
        sample = layout.sample_of(fold, 0)._replace(purity=layout.purity_table())
        return cls(sample, responses_of(sample, y), sampling_for(y, weights, options))

    def grow(self, plan: Plan, n_held: int = 0, keep_trees: bool = False) -> Forest:
        """The forest predicts `n_held` held-out rows or, with none, the training rows."""
        sample, n_rows = self.sample, len(self.sample.classes)
        if plan.rule != Rule.RANDOM_CUT:
            sample = sample._replace(n_levels=np.zeros_like(sample.n_levels))
        n_classes = len(sample.class_weights)
        options = layout.ForestOptions(plan.n_trees, 0, 0, layout.Permutations.NONE, keep_trees)
        grown, kept = layout.trees_for(sample, options)
        most_mixed = max(len(kept.left), 1) * (n_rows // 2) if plan.keeps_shares else 0
        shares = np.zeros((n_classes + min(most_mixed, MAX_NODES // (n_classes or 1)), n_classes))
        shares[:n_classes], n_shares = np.eye(n_classes), np.array([n_classes])
        nodes, scan = layout.nodes_for(sample), layout.scan_for(sample)
        nodes = nodes._replace(rows=np.zeros(n_rows + n_classes, np.uint32))  # Sizes can round up.
        parts = sample, self.responses, nodes, scan, scratch_for(sample)
        tree = ClassTree(*parts, shares, n_shares) if n_classes else RegressionTree(*parts)
        votes, sums = votes_for(n_rows + n_held, n_classes), np.zeros((2, len(sample.x)))
        held_out = np.arange(n_rows, n_rows + n_held, dtype=np.uint32)
        room, tally = (grown, kept, shares, n_shares), layout.tally_for(sample.x, 0)
        state = stream.blank_state()
        if not _grow(tree, plan, self.sampling, room, tally, votes, held_out, sums, state):
            raise InputError(
                f"The forest would pass the limit of {MAX_NODES:,} nodes. Lower num_trees, or "
                "raise min.node.size."
            )
        asked = slice(n_rows if n_held else 0, None)
        votes = Votes._make(part[asked] for part in votes)
        return Forest(kept, shares[: n_shares[0]], sample.n_levels, votes, sums[0], sums[1])
