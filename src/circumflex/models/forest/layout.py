"""The arrays that a random forest is grown in.

Positions are unsigned, which spares numba's test for a negative index on each use.
"""

import functools
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.flags import FLAGS_AT_ONCE
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.compiled.lanes import aligned_zeros
from circumflex.errors import InputError
from circumflex.models.contract import MAX_SPLIT_LEVELS
from circumflex.models.forest.bags import Bag, plain_bag
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.sorting import STACK_SIZE, quicksort

MAX_NODES = 150_000_000
TABLED_TOTALS = 392  # Not a power of two, whose rows would share places in the cache.

Limits = tuple[int, int, int]
"""Of one tree: the columns tried at a node, the largest node that is not split, the most nodes."""


class Permutations(IntEnum):
    """Asking R for importance spends draws, and so changes every tree after the first."""

    NONE = 0
    SKIPPED = 1
    """Spend the draws but measure nothing: the same trees, sooner."""
    MEASURED = 2


class ForestOptions(NamedTuple):
    n_trees: int
    mtry: int
    node_size: int
    permutations: Permutations
    keep_trees: bool = False
    """And with them the out-of-bag error after each."""
    max_leaves: int | None = None

    def for_kernel(self, sample: "Sample") -> tuple[int, "Limits", int]:
        mtry = max(1, min(self.mtry, len(sample.x)))
        max_nodes = 2 * (self.max_leaves or len(sample.classes) + 1) - 1
        return self.n_trees, (mtry, self.node_size, max_nodes), int(self.permutations)


class Sample(NamedTuple):
    """One fold, with each column sorted once. Held-out rows follow the training rows in `x`."""

    x: Floats
    n_levels: Ints
    classes: Ints
    class_weights: Floats
    row_at: Ints
    """[column, rank]"""
    rank_of: Ints
    """[column, row]"""
    value_at: Floats
    """[column, rank]"""
    purity: Floats
    """With two classes and whole weights: (a * a + b * b) / (a + b) at the code of the totals a
    and b. Otherwise empty."""
    bag: Bag


class Trees(NamedTuple):
    """[tree, node]. A node's right child follows its left one."""

    column: Ints
    cut: Floats
    """A threshold, a bit mask of the levels that go left, or a leaf's class or value."""
    left: Ints
    """0 at a leaf."""


class Nodes(NamedTuple):
    """The tree being grown. Node i holds the distinct rows `rows[first[i]:stop[i]]`."""

    weights: Floats
    rows: Ints
    first: Ints
    stop: Ints
    totals: Floats
    """[node, class]"""
    columns_left: Ints
    codes: Ints
    """Of each row's weight, such that codes add up as totals do. See `code_of`."""


class Scan(NamedTuple):
    """Scratch for finding one node's split."""

    ranks: Ints
    """Two lists: the best column so far keeps one while the next column uses the other."""
    flags: Ints
    scores: Floats
    left: Floats
    right: Floats
    by_level: Floats
    shares: Floats
    level_order: Ints
    stack: Ints


class Tally(NamedTuple):
    """Votes of the trees so far, out of bag for training rows, and scratch for routing rows."""

    votes: Ints
    draws: Ints
    """The draws spent on breaking ties among a row's votes. In a regression: its trees."""
    out_of_bag: Ints
    reached: Ints
    descending: Ints
    used: Ints
    saved: Floats
    permuted: Floats
    touched: Ints
    rerouted: Ints
    first_splits: Ints


class Importance(NamedTuple):
    """Sums over trees, by column and then by class, with all classes together last."""

    drops: Floats
    squares: Floats
    gini: Floats
    counts: Ints

    def means_and_errors(self, n_trees: int) -> tuple[Floats, Floats]:
        means = self.drops / n_trees
        return means, np.sqrt(np.maximum(self.squares / n_trees - means**2, 0) / n_trees)

    def scaled(self, n_trees: int) -> Floats:
        """[column, class and then overall]: the mean loss over its standard error."""
        means, errors = self.means_and_errors(n_trees)
        return means / np.where(errors < 2.0**-52, 1.0, errors)


def _positions(*shape: int) -> Ints:
    return np.zeros(shape, np.uint32)


@kernel
def _sort_columns(sample: Sample, stack: Ints) -> None:
    for column in range(len(sample.x)):
        quicksort(sample.value_at[column], sample.row_at[column], stack)
        for rank in range(len(sample.classes)):
            sample.rank_of[column, sample.row_at[column, rank]] = rank


@inline
def code_of(first: float, second: float) -> Any:
    return np.uint32(first * TABLED_TOTALS + second)


@functools.cache
def purity_table() -> Floats:
    first, second = np.divmod(np.arange(TABLED_TOTALS**2), TABLED_TOTALS)
    return np.asarray((first**2 + second**2) / np.maximum(first + second, 1))


def sample_of(
    folds: Folds, fold: int, priors: Sequence[float] | None = None, bag: Bag | None = None
) -> Sample:
    n_rows, n_columns = folds.n_train[fold], folds.n_columns[fold]
    x = folds.x[fold, :n_columns]
    classes = folds.y[fold, :n_rows].astype(np.uint32) if folds.n_classes else _positions(n_rows)
    sizes = np.bincount(classes, minlength=folds.n_classes)[: folds.n_classes]
    # Without priors, 1 on paper. But randomForest's rounding can leave it a step off.
    shares = sizes / n_rows if priors is None else np.array(priors) / np.cumsum(priors)[-1]
    weights = np.where(sizes > 0, shares * n_rows / np.maximum(sizes, 1), 0.0)
    row_at, rank_of = _positions(2, n_columns, n_rows)
    n_levels = folds.n_levels[fold, :n_columns]
    purity = purity_table() if weights.tolist() == [1, 1] else np.empty(0)
    values, bag = x[:, :n_rows].copy(), bag or plain_bag(int(n_rows))
    sample = Sample(x, n_levels, classes, weights, row_at, rank_of, values, purity, bag)
    _sort_columns(sample, np.empty(STACK_SIZE, np.int64))
    return sample


def trees_for(sample: Sample, options: ForestOptions) -> tuple[Trees, Trees]:
    """Room for the tree being grown, and for all finished ones if they are to be kept."""
    most_nodes = 2 * len(sample.classes) + 1
    shape = (
        options.n_trees if options.keep_trees else 0,
        min(most_nodes, MAX_NODES // options.n_trees),
    )
    growing, kept = (
        Trees(_positions(*each), np.zeros(each), _positions(*each))
        for each in ((1, most_nodes), shape)
    )
    return growing, kept


@helper
def keep_tree(growing: Trees, n_nodes: int, centre: float, kept: Trees, tree: int) -> bool:
    """Copy a tree if trees are kept, with `centre` added to its leaves. Return whether it fits."""
    if n_nodes > kept.left.shape[1]:
        return False
    if len(kept.left):
        for node in range(n_nodes):
            kept.left[tree, node], kept.cut[tree, node] = (
                growing.left[0, node],
                growing.cut[0, node],
            )
            if growing.left[0, node]:
                kept.column[tree, node] = growing.column[0, node]
            else:
                kept.cut[tree, node] += centre
    return True


def require_room(trees_fit: bool) -> None:
    if not trees_fit:
        raise InputError(
            f"The forest would pass the limit of {MAX_NODES:,} nodes. Lower ntree, or raise "
            "nodesize."
        )


def nodes_for(sample: Sample) -> Nodes:
    n_rows = len(sample.classes)
    first, stop = np.zeros((2, 2 * n_rows + 1), np.int64)
    totals = np.zeros((len(first), len(sample.class_weights)))
    rows, codes = _positions(2, n_rows)
    return Nodes(np.zeros(n_rows), rows, first, stop, totals, _positions(len(sample.x)), codes)


def scan_for(sample: Sample) -> Scan:
    n_rows, n_classes = len(sample.classes), len(sample.class_weights)
    return Scan(
        ranks=_positions(2, n_rows + FLAGS_AT_ONCE),
        flags=aligned_zeros(-(-n_rows // FLAGS_AT_ONCE) * FLAGS_AT_ONCE, dtype=np.uint8),
        scores=np.zeros(n_rows),
        left=np.zeros(n_classes),
        right=np.zeros(n_classes),
        by_level=np.zeros((MAX_SPLIT_LEVELS, n_classes)),
        shares=np.zeros(MAX_SPLIT_LEVELS),
        level_order=_positions(MAX_SPLIT_LEVELS),
        stack=np.empty(STACK_SIZE, np.int64),
    )


def tally_for(x: Floats, n_classes: int) -> Tally:
    n_columns, n_rows = x.shape
    return Tally(
        votes=np.zeros((n_rows, n_classes), np.int32),
        draws=np.zeros(n_rows, np.int64),
        out_of_bag=_positions(n_rows + 1),
        reached=_positions(n_rows),
        descending=_positions(n_rows),
        used=_positions(n_columns),
        saved=np.zeros(n_rows),
        permuted=np.zeros(n_rows),
        touched=_positions(n_rows + 1),
        rerouted=_positions(n_rows),
        first_splits=_positions(2 * n_rows + 3),
    )


def importance_for(sample: Sample) -> Importance:
    n_columns, n_groups = len(sample.x), len(sample.class_weights) + 1
    drops, squares = np.zeros((2, n_columns, n_groups))
    return Importance(drops, squares, np.zeros(n_columns), np.zeros((2, n_groups), np.int64))
