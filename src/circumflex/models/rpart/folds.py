"""Grow a tree in each fold of a block, once, and prune it for each candidate."""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import kernel
from circumflex.models.contract import Failure, Predictions
from circumflex.models.rpart.growing import Work, grow
from circumflex.models.rpart.tree import Tree, predict_rows
from circumflex.preprocess.folds import Folds


@kernel
def load_fold(folds: Folds, fold: int, work: Work) -> Ints:
    """Give `work` the outcomes and weights, and return the rows to grow on.

    rpart drops a row that has no value in any column, unless there are case weights.
    """
    rows, n_rows, has_weights = np.empty(folds.n_train[fold], np.int64), 0, False
    for row in range(folds.n_train[fold]):
        work.y[row], work.scan.case_weights[row] = folds.y[fold, row], folds.weights[fold, row]
        has_weights |= folds.weights[fold, row] != 1
    for row in range(folds.n_train[fold]):
        for column in range(folds.n_columns[fold]):
            if has_weights or not np.isnan(folds.x[fold, column, row]):
                rows[n_rows], n_rows = row, n_rows + 1
                break
    return rows[:n_rows]


@kernel
def score_folds(
    folds: Folds,
    kinds: Ints,
    grown_at: float,
    cps: Floats,
    tree: Tree,
    work: Work,
    out: Predictions,
) -> None:
    """`kinds` is `folds.n_levels` with ranks marked. A cp of 0 leaves the tree as it was grown."""
    start, none_left_out = 0, np.empty(0, np.bool_)
    for fold in range(len(folds.x)):
        x, rows = folds.x[fold, : folds.n_columns[fold]], load_fold(folds, fold, work)
        failure, n_train = Failure.NONE.value, folds.n_train[fold]
        if not len(rows):
            failure = Failure.NOT_FINITE.value
        else:
            grow(tree, x, folds.n_levels[fold], rows, none_left_out, grown_at, work)
            if folds.n_classes and not tree.risk[0]:
                failure = Failure.ONE_CLASS.value
        for candidate in range(len(cps)):
            out.failures[candidate, fold] = failure
            if not failure:
                cp, held = cps[candidate], (n_train, n_train + folds.n_held[fold])
                predicted = out.predicted[candidate, start:]
                shares = out.probabilities[candidate, start:]
                predict_rows(tree, cp, work.controls, x, kinds[fold], held, predicted, shares)
        start += folds.n_held[fold]
