"""A tree's arrays, and the way of a row through them."""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.extended import extend, narrow
from circumflex.compiled.jit import inline, kernel
from circumflex.models.classes import first_largest

MOST_SURROGATES = 5


class Tree(NamedTuple):
    """By node. A right child follows its left one. Rule 0 is the split; the others stand in for
    it when a row has a level that no training row in the node had."""

    counts: Floats
    """[node, class]: the weight of each class, or in a regression the mean alone."""
    sizes: Floats
    """The number of rows."""
    risk: Floats
    """The weight of the rows that a leaf here would get wrong, or their sum of squares."""
    left: Ints
    """0 at a leaf."""
    complexity: Floats
    """The risk that the node's subtree saves for each of its splits."""
    columns: Ints
    """[node, rule], and -1 after the last rule."""
    cuts: Floats
    sides: Ints
    """[node, rule, level]: -1 left, +1 right, 0 no say. For a number: of lower values."""


def tree_for(n_rows: int, n_classes: int, n_levels: int) -> Tree:
    n_nodes, n_rules = n_rows // 3 + 3, 1 + MOST_SURROGATES * (n_levels > 0)
    return Tree(
        counts=np.zeros((n_nodes, max(n_classes, 1))),
        sizes=np.zeros(n_nodes),
        risk=np.zeros(n_nodes),
        left=np.zeros(n_nodes, np.int64),
        complexity=np.zeros(n_nodes),
        columns=np.zeros((n_nodes, n_rules), np.int64),
        cuts=np.zeros((n_nodes, n_rules)),
        sides=np.zeros((n_nodes, n_rules, max(n_levels, 1)), np.int8),
    )


@inline
def side_of(tree: Tree, node: int, x: Floats, n_levels: Ints, row: int) -> int:
    """-1 for left and +1 for right. Failing all rules it is the larger child, or 0 if none is."""
    for rule in range(tree.columns.shape[1]):
        column, sides = tree.columns[node, rule], tree.sides[node, rule]
        if column < 0:
            break
        if not n_levels[column]:
            return int(sides[0] if x[column, row] < tree.cuts[node, rule] else -sides[0])
        if sides[int(x[column, row])]:
            return int(sides[int(x[column, row])])
    return int(np.sign(tree.sizes[tree.left[node] + 1] - tree.sizes[tree.left[node]]))


@kernel
def predict_rows(
    tree: Tree,
    cp: float,
    x: Floats,
    n_levels: Ints,
    rows: tuple[int, int],
    predicted: Floats,
    shares: Floats,
) -> None:
    """Predict a range of rows, with the subtrees whose complexity is at most `cp` cut off."""
    scale, n_train = 1 / tree.risk[0], 0.0
    for count in tree.counts[0]:
        n_train += count
    for i in range(rows[1] - rows[0]):
        node, side = 0, 1
        while side and tree.left[node] and tree.complexity[node] * scale > cp:
            side = side_of(tree, node, x, n_levels, rows[0] + i)
            node = tree.left[node] + (side > 0) if side else node
        counts, whole = tree.counts[node], extend(0.0)
        predicted[i] = first_largest(counts) if len(counts) > 1 else counts[0]
        for group in range(shares.shape[1]):
            in_all = tree.counts[0, group]  # Their ratio is 1 on paper; its rounding decides ties.
            shares[i, group] = counts[group] * (in_all / n_train * n_train / (in_all or 1))
            whole = whole + shares[i, group]
        for group in range(shares.shape[1]):
            shares[i, group] /= narrow(whole)
