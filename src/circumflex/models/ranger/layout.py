"""What a ranger forest is asked for, and the arrays that its trees are grown in."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.models.forest.layout import Sample


class Rule(IntEnum):
    """How a node is split."""

    BEST_CUT = 0
    """gini or variance."""
    RANDOM_CUT = 1
    RANK_STATISTIC = 2


class Plan(NamedTuple):
    n_trees: int
    mtry: int
    min_node_size: int
    max_depth: int
    rule: int
    seed: int
    keeps_shares: bool
    """It is a probability forest: a leaf gives the shares of the classes, and not a vote."""
    permutes: bool


class Responses(NamedTuple):
    y: Floats
    """By row: the value, or the class."""
    class_order: Ints
    """The classes as they first appear in the rows, which is how a leaf lists those that tie."""
    step_of: Ints
    """In a regression, [column and then y, row]: the lowest rank among the rows of equal value."""
    levels: Ints
    """[column]: for a factor, a bit for each level in the training rows. Otherwise 0."""


class Scratch(NamedTuple):
    """Beside the nodes and the scan that all forests share."""

    depths: Ints
    tried: Ints
    """The columns drawn for a node."""
    sums: Floats
    counts: Floats
    """By step; see `Responses.step_of`. Both are left at 0 after each use."""
    firsts: Ints
    scores: Floats
    """By row: the rank of its response within the node."""
    p_values: Floats


def responses_of(sample: Sample, y: Floats) -> Responses:
    levels = np.zeros(len(sample.x), np.int64)
    for column in np.flatnonzero(sample.n_levels):
        levels[column] = np.bitwise_or.reduce(1 << sample.value_at[column].astype(np.int64))
    if len(sample.class_weights):
        present, firsts = np.unique(sample.classes, return_index=True)
        return Responses(y, present[firsts.argsort()], np.zeros((0, 0), np.uint32), levels)
    order = y.argsort()
    values, rank_of = np.vstack([sample.value_at, y[order]]), [*sample.rank_of, order.argsort()]
    steps = [each.searchsorted(each)[ranks] for each, ranks in zip(values, rank_of, strict=True)]
    return Responses(y, np.zeros(0, np.uint32), np.array(steps, np.uint32), levels)


def scratch_for(sample: Sample) -> Scratch:
    n_columns, n_rows = sample.rank_of.shape
    sums, counts, scores = np.zeros((3, n_rows))
    return Scratch(
        depths=np.zeros(2 * n_rows + 1, np.int64),
        tried=np.zeros(n_columns, np.uint32),
        sums=sums,
        counts=counts,
        firsts=np.zeros(n_rows + 1, np.uint32),
        scores=scores,
        p_values=np.zeros(n_columns),
    )
