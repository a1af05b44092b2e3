"""Cost-complexity pruning (Breiman et al. 1984): a tree's nested subtrees, one for each cp."""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.models.rpart.tree import Tree


def kept_nodes(tree: Tree, cp: float) -> tuple[Ints, Ints]:
    """The nodes that remain at `cp`, breadth first, and where each one's left child now is."""
    is_split = ((tree.left > 0) & (tree.complexity * (1 / (tree.risk[0] or 1)) > cp)).tolist()
    children, kept, left = tree.left.tolist(), [0], []
    for node in kept:
        left.append(len(kept) if is_split[node] else 0)
        if is_split[node]:
            kept += [children[node], children[node] + 1]
    return np.array(kept), np.array(left)


def subtree(tree: Tree, kept: Ints, left: Ints) -> Tree:
    small = Tree._make(part[kept] for part in tree)._replace(left=left)
    small.columns[left == 0] = -1
    small.cuts[small.columns < 0] = small.sides[small.columns < 0] = 0
    return small


def pruned(tree: Tree, cp: float) -> Tree:
    return subtree(tree, *kept_nodes(tree, cp))


def complexities(tree: Tree) -> Floats:
    """For each node of a pruned tree, the cp at which it becomes a leaf, or leaves the tree."""
    capped = tree.complexity.tolist()
    for node, left in enumerate(tree.left.tolist()):
        for child in (left, left + 1) if left else ():
            capped[child] = min(capped[child], capped[node])
    return np.asarray(np.array(capped) * (1 / float(tree.risk[0] or 1)))


def complexity_table(tree: Tree, last_cp: float) -> Floats:
    """[subtree, (cp, splits, risk relative to the root's)], from the root to all of this tree."""
    splits, own = np.flatnonzero(tree.left), complexities(tree)
    if not len(splits):
        return np.array([[last_cp, 0, 1.0 if tree.risk[0] else np.nan]])
    left = tree.left[splits]
    saved = tree.risk[splits] - tree.risk[left] - tree.risk[left + 1]
    negated, step = np.unique(-own[splits], return_inverse=True)
    n_splits, all_saved = np.bincount(step).cumsum(), np.bincount(step, saved).cumsum()
    remaining = np.append(1, 1 - all_saved / tree.risk[0])
    remaining[-1] = tree.risk[tree.left == 0].sum() / tree.risk[0]
    return np.column_stack([np.append(-negated, last_cp), np.append(0, n_splits), remaining])
