"""A CART tree (Breiman et al. 1984) as arrays, and how it predicts.

Habits of rpart's that are kept: a number equal to the cut goes with the higher values, and a rank
with the lower; a level that the node never saw counts as missing; and probabilities are rounded as
rpart rounds them, since that decides which of them tie.
"""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.extended import extend, narrow
from circumflex.compiled.jit import inline, kernel

RANKS = -1
"""In place of a column's number of levels: it holds the ranks of an ordered factor."""
NO_SURROGATES, THEN_STAY, THEN_MAJORITY = 0, 1, 2
"""rpart's `usesurrogate`: what becomes of a row that lacks the value on which a node splits."""


class Tree(NamedTuple):
    """By node. A right child follows its left one.

    A node's first rule is its split. Then come the splits that competed with it, and then the
    surrogates, which stand in for it when a row's value is missing.
    """

    counts: Floats
    """[node, class]: the weight of each class, or in a regression the mean alone."""
    fitted: Floats
    """The class code or the value that a leaf here predicts."""
    sizes: Floats
    """The number of rows."""
    risk: Floats
    """The loss from the rows that a leaf here would get wrong, or their sum of squares."""
    left: Ints
    """0 at a leaf."""
    complexity: Floats
    """The risk that the node's subtree saves for each of its splits."""
    columns: Ints
    """[node, rule], and -1 where there is no rule."""
    cuts: Floats
    sides: Ints
    """[node, rule, level]: -1 left, +1 right, 0 no say. For a number: of lower values."""


class Controls(NamedTuple):
    """rpart's `control` and `parms`."""

    min_split: int
    min_bucket: int
    max_depth: int
    first_surrogate: int
    """Its place among a node's rules."""
    n_surrogates: int
    use_surrogates: int
    ranks_surrogates_by_share: bool
    finds_all_surrogates: bool
    """Even where no training row needs them."""
    by_information: bool
    priors: Floats
    """By class. Empty if they are the classes' shares."""
    losses: Floats
    """[true class, predicted class]"""
    small_class_weighs_one: bool


def tree_for(n_rows: int, n_classes: int, n_levels: int, controls: Controls) -> Tree:
    """Room for any tree on these rows. A leaf can have a single row: see `growing`."""
    n_nodes, n_rules = 2 * n_rows + 1, controls.first_surrogate + controls.n_surrogates
    return Tree(
        counts=np.zeros((n_nodes, max(n_classes, 1))),
        fitted=np.zeros(n_nodes),
        sizes=np.zeros(n_nodes),
        risk=np.zeros(n_nodes),
        left=np.zeros(n_nodes, np.int64),
        complexity=np.zeros(n_nodes),
        columns=np.zeros((n_nodes, n_rules), np.int64),
        cuts=np.zeros((n_nodes, n_rules)),
        sides=np.zeros((n_nodes, n_rules, max(n_levels, 1)), np.int8),
    )


@inline
def side_by_rule(tree: Tree, node: int, rule: int, x: Floats, n_levels: Ints, row: int) -> int:
    """-1 for left, +1 for right, or 0 if the rule has no say on this row."""
    column = tree.columns[node, rule]
    value, cut = x[column, row], tree.cuts[node, rule]
    if np.isnan(value):
        return 0
    if n_levels[column] > 0:
        return int(tree.sides[node, rule, int(value)])
    is_lower = value < cut or (value == cut and n_levels[column] == RANKS)
    return int(tree.sides[node, rule, 0] if is_lower else -tree.sides[node, rule, 0])


@inline
def side_by_surrogates(
    tree: Tree, node: int, controls: Controls, x: Floats, n_levels: Ints, row: int
) -> tuple[int, int]:
    """The side by the first surrogate that has a say, and its place. Without one, 0 and 0."""
    if controls.use_surrogates != NO_SURROGATES:
        for rule in range(controls.first_surrogate, tree.columns.shape[1]):
            if tree.columns[node, rule] < 0:
                break
            side = side_by_rule(tree, node, rule, x, n_levels, row)
            if side:
                return side, rule
    return 0, 0


@inline
def _fill_probabilities(tree: Tree, node: int, controls: Controls, out: Floats) -> None:
    """Each class's weight in the node, times its prior, over its weight in the root."""
    all_classes, whole = extend(0.0), extend(0.0)
    for in_root in tree.counts[0]:
        all_classes = all_classes + in_root
    for group in range(len(out)):
        in_root = tree.counts[0, group]
        prior = controls.priors[group] if len(controls.priors) else in_root / narrow(all_classes)
        if in_root == 0 or (in_root < 1 and controls.small_class_weighs_one):
            in_root = 1.0
        out[group] = tree.counts[node, group] * (prior / in_root)
        whole = whole + out[group]
    for group in range(len(out)):
        out[group] /= narrow(whole)


@kernel
def node_probabilities(tree: Tree, controls: Controls, shares: Floats) -> None:
    """Fill in [node, class]."""
    for node in range(len(shares)):
        _fill_probabilities(tree, node, controls, shares[node])


@kernel
def predict_rows(
    tree: Tree,
    cp: float,
    controls: Controls,
    x: Floats,
    n_levels: Ints,
    rows: tuple[int, int],
    predicted: Floats,
    shares: Floats,
) -> None:
    """Predict a range of rows, with the subtrees whose complexity is at most `cp` cut off."""
    scale = 1 / tree.risk[0]
    for i in range(rows[1] - rows[0]):
        node, side, row = 0, 1, rows[0] + i
        while side and tree.left[node] and tree.complexity[node] * scale > cp:
            left, side = tree.left[node], side_by_rule(tree, node, 0, x, n_levels, row)
            if not side:
                side = side_by_surrogates(tree, node, controls, x, n_levels, row)[0]
            if not side and controls.use_surrogates == THEN_MAJORITY:
                side = int(np.sign(tree.sizes[left + 1] - tree.sizes[left]))
            if side:
                node = left if side < 0 else left + 1
        predicted[i] = tree.fitted[node]
        if shares.shape[1]:
            _fill_probabilities(tree, node, controls, shares[i])
