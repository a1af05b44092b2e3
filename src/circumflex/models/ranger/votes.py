"""What the trees of a ranger forest say of each row, and the class or value that follows."""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Bools, Floats, Ints
from circumflex.compiled.jit import helper, kernel
from circumflex.models.forest.layout import Tally, Trees
from circumflex.models.forest.voting import route
from circumflex.models.ranger import stream
from circumflex.models.ranger.hash_order import table_order


class Votes(NamedTuple):
    totals: Floats
    """[row, class]; a regression has one column."""
    n_trees: Ints
    first: Ints
    """[row, class]: how many trees had voted by the first vote for it."""

    def means(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.asarray(self.totals / self.n_trees[:, None])


def votes_for(n_rows: int, n_classes: int) -> Votes:
    shape = n_rows, n_classes or 1
    return Votes(np.zeros(shape), np.zeros(n_rows, np.int64), np.zeros(shape, np.int64))


@helper
def add_leaves(leaves: Floats, shares: Floats, rows: Ints, reached: Ints, votes: Votes) -> None:
    """`shares` is empty in a regression."""
    for row in rows:
        leaf = leaves[reached[row]]
        votes.n_trees[row] += 1
        if not len(shares):
            votes.totals[row, 0] += leaf
        elif leaf < shares.shape[1]:
            vote = np.uint32(leaf)
            votes.first[row, vote] += votes.n_trees[row] * (votes.totals[row, vote] == 0)
            votes.totals[row, vote] += 1.0
        else:
            for level in range(shares.shape[1]):
                votes.totals[row, level] += shares[np.uint32(leaf), level]


@kernel
def ask_trees(
    x: Floats, n_levels: Ints, trees: Trees, shares: Floats, rows: Ints, tally: Tally, votes: Votes
) -> None:
    for tree in range(len(trees.left)):
        route(x, n_levels, trees, tree, rows, tally)
        add_leaves(trees.cut[tree], shares, rows, tally.reached, votes)


def majority(votes: Votes, is_trained: Bools, seed: int) -> Floats:
    """Each row's class, or NaN if no tree voted. One draw settles all the ties of a prediction.

    It picks among the leaders in the order of ranger's hash table of votes, whose keys number the
    classes that the training rows had.
    """
    picks, keys = np.zeros(len(is_trained) + 1, np.int64), is_trained.cumsum().tolist()
    stream.fill_first_picks(stream.blank_state(), seed, picks)
    leads = votes.totals == votes.totals.max(axis=1, keepdims=True)
    winners = np.where(votes.n_trees > 0, leads.argmax(axis=1), np.nan)
    for row in np.flatnonzero((leads.sum(axis=1) > 1) & (votes.n_trees > 0)):
        voted = sorted(np.flatnonzero(votes.totals[row]), key=votes.first[row].__getitem__)
        class_of = {keys[level]: level for level in voted}
        leaders = [
            class_of[key] for key in table_order(list(class_of)) if leads[row, class_of[key]]
        ]
        winners[row] = leaders[picks[len(leaders)]]
    return winners
