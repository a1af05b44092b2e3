"""A node's rules, kept in order of their scores, and what only a summary of the tree needs."""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper
from circumflex.models.rpart.tree import Tree


class Details(NamedTuple):
    weights: Floats
    """By node."""
    majority: Ints
    """By node: the side to which the split itself sends more weight, or 0."""
    scores: Floats
    """[node, rule]: a split's gain, or the share of rows on which a surrogate agrees with it."""
    adjusted: Floats
    """[node, rule]: the share of the majority's errors that a surrogate avoids."""
    n_rows: Ints
    """[node, rule]: those that a split was scored on, or that a surrogate has sent."""


def details_for(tree: Tree) -> Details:
    n_nodes, by_rule = len(tree.left), tree.columns.shape
    return Details(
        weights=np.zeros(n_nodes),
        majority=np.zeros(n_nodes, np.int64),
        scores=np.zeros(by_rule),
        adjusted=np.zeros(by_rule),
        n_rows=np.zeros(by_rule, np.int64),
    )


class Rule(NamedTuple):
    column: int
    cut: float
    sides: Ints
    score: float
    adjusted: float
    n_rows: int


@helper
def enter_rule(tree: Tree, details: Details, node: int, first: int, stop: int, new: Rule) -> None:
    """Put a rule among those from `first` up to `stop`, after any that score as well.

    A habit of rpart's is kept: if there is room for just two and both places are taken, a new best
    rule puts out both.
    """
    place = stop
    while place > first and (
        tree.columns[node, place - 1] < 0 or details.scores[node, place - 1] < new.score
    ):
        place -= 1
    if stop - first == 2 and place == first and tree.columns[node, first + 1] >= 0:
        tree.columns[node, first] = -1
    for rule in range(stop - 1, place - 1, -1):
        moved = new
        if rule > place:
            moved = Rule(
                tree.columns[node, rule - 1],
                tree.cuts[node, rule - 1],
                tree.sides[node, rule - 1],
                details.scores[node, rule - 1],
                details.adjusted[node, rule - 1],
                details.n_rows[node, rule - 1],
            )
        tree.columns[node, rule], tree.cuts[node, rule] = moved.column, moved.cut
        details.scores[node, rule], details.adjusted[node, rule] = moved.score, moved.adjusted
        details.n_rows[node, rule] = moved.n_rows
        for level in range(tree.sides.shape[2]):
            tree.sides[node, rule, level] = moved.sides[level]
