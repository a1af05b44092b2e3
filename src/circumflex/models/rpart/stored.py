"""A tree in a fitted model's named arrays."""

import numpy as np

from circumflex.arrays import Floats
from circumflex.models.contract import State
from circumflex.models.rpart.pruning import kept_nodes, subtree
from circumflex.models.rpart.rules import Details
from circumflex.models.rpart.tree import Controls, Tree


def state_of(tree: Tree, details: Details, cp: float, controls: Controls, n_columns: int) -> State:
    """The tree pruned at `cp`, with its details."""
    kept, left = kept_nodes(tree, cp)
    small, described = subtree(tree, kept, left), Details._make(part[kept] for part in details)
    for by_rule in (described.scores, described.adjusted, described.n_rows):
        by_rule[small.columns < 0] = 0
    return {
        **small._asdict(),
        **described._asdict(),
        "cp": np.array([cp]),
        "first_surrogate": np.array([controls.first_surrogate]),
        "importance": _gains_by_column(small, described, controls.first_surrogate, n_columns),
    }


def _gains_by_column(tree: Tree, details: Details, n_splits: int, n_columns: int) -> Floats:
    """caret's importance: what each column gained, or would have, as a split or its competitor."""
    columns, gains = tree.columns[:, :n_splits], details.scores[:, :n_splits]
    return np.bincount(columns[columns >= 0], gains[columns >= 0], n_columns).astype(np.float64)


def tree_of(state: State) -> Tree:
    """Formats 1 and 2 knew no priors or losses, so their nodes predict the largest class."""
    if "fitted" not in state:
        counts = state["counts"]
        fitted = counts.argmax(axis=1) if counts.shape[1] > 1 else counts[:, 0]
        state = state | {"fitted": fitted.astype(np.float64)}
    return Tree._make(state[name] for name in Tree._fields)


def first_surrogate(state: State) -> int:
    """Formats 1 and 2 kept no competing splits."""
    return int(state["first_surrogate"][0]) if "first_surrogate" in state else 1


def from_version_1(state: State) -> State:
    """That format knew only two classes, and no case weights."""
    return state | {"sizes": state["counts"].sum(axis=1), "risk": state["counts"].min(axis=1)}
