"""A CART tree (Breiman et al. 1984) as arrays: how it is pruned, and how it predicts.

Habits of rpart's that are kept: a value equal to the cut goes with the higher values; a level that
the node never saw follows the surrogates and then the majority; and probabilities are rounded as
rpart rounds them, since that decides which of them tie.
"""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.extended import extend, narrow
from circumflex.compiled.jit import inline, kernel
from circumflex.models.classes import first_largest

MOST_SURROGATES = 5


class Tree(NamedTuple):
    """By node. A right child follows its left one. Rule 0 is the split; the others stand in for
    it when a row's value is missing, or is a level that no training row in the node had."""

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


def tree_for(n_rows: int, n_classes: int, n_levels: int, has_gaps: bool) -> Tree:
    """Room for any tree on these rows. A leaf can have a single row: see `growing`."""
    n_nodes, n_rules = 2 * n_rows + 1, 1 + MOST_SURROGATES if n_levels or has_gaps else 1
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


def split_nodes(tree: Tree, cp: float) -> list[int]:
    """The nodes that are still split after pruning at `cp`, breadth first."""
    found, reached = [], [0]
    for node in reached:
        if tree.left[node] and tree.complexity[node] * (1 / tree.risk[0]) > cp:
            found.append(node)
            reached += [tree.left[node], tree.left[node] + 1]
    return found


def pruned(tree: Tree, cp: float) -> Tree:
    """Only the nodes that remain at `cp`, numbered breadth first."""
    splits = np.array(split_nodes(tree, cp), np.int64)
    kept = np.append(0, tree.left[splits, None] + np.arange(2))
    small, is_split = Tree._make(part[kept] for part in tree), np.isin(kept, splits)
    small.left[is_split] = 1 + 2 * np.arange(len(splits))
    small.left[~is_split], small.columns[~is_split] = 0, -1
    small.cuts[~is_split] = small.sides[~is_split] = 0
    return small


@inline
def side_by_rules(tree: Tree, node: int, x: Floats, n_levels: Ints, row: int) -> int:
    """-1 for left and +1 for right, by the first rule that applies to the row, or else 0."""
    for rule in range(tree.columns.shape[1]):
        column, sides = tree.columns[node, rule], tree.sides[node, rule]
        if column < 0:
            break
        if np.isnan(x[column, row]):
            continue
        if not n_levels[column]:
            return int(sides[0] if x[column, row] < tree.cuts[node, rule] else -sides[0])
        if sides[int(x[column, row])]:
            return int(sides[int(x[column, row])])
    return 0


@inline
def _fill_probabilities(tree: Tree, node: int, small_class_weighs_one: bool, out: Floats) -> None:
    """Each class's weight in the node, times its prior, over its weight in the root."""
    all_classes, whole = extend(0.0), extend(0.0)
    for in_root in tree.counts[0]:
        all_classes = all_classes + in_root
    for group in range(len(out)):
        in_root = tree.counts[0, group]
        prior = in_root / narrow(all_classes)
        if in_root == 0 or (in_root < 1 and small_class_weighs_one):
            in_root = 1.0
        out[group] = tree.counts[node, group] * (prior / in_root)
        whole = whole + out[group]
    for group in range(len(out)):
        out[group] /= narrow(whole)


@kernel
def predict_rows(
    tree: Tree,
    cp: float,
    small_class_weighs_one: bool,
    x: Floats,
    n_levels: Ints,
    rows: tuple[int, int],
    predicted: Floats,
    shares: Floats,
) -> None:
    """Predict a range of rows, with the subtrees whose complexity is at most `cp` cut off."""
    scale = 1 / tree.risk[0]
    for i in range(rows[1] - rows[0]):
        node, side = 0, 1
        while side and tree.left[node] and tree.complexity[node] * scale > cp:
            left, side = tree.left[node], side_by_rules(tree, node, x, n_levels, rows[0] + i)
            if not side:  # It goes to the larger child, and stays here if they are equal.
                side = int(np.sign(tree.sizes[left + 1] - tree.sizes[left]))
            if side:
                node = left if side < 0 else left + 1
        counts = tree.counts[node]
        predicted[i] = first_largest(counts) if len(counts) > 1 else counts[0]
        _fill_probabilities(tree, node, small_class_weighs_one, shares[i])
