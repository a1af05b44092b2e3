"""Held-out rows that BoxCox leaves missing or infinite, as caret treats them under `as_in`."""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Bools
from circumflex.models.contract import Failure, Method, Predictions
from circumflex.preprocess.folds import Folds


class UndefinedRows(NamedTuple):
    """Each is [held-out row], one fold after another."""

    is_affected: Bools
    lacks_prediction: Bools
    is_refused: Bools

    def mark(self, out: Predictions, folds: Folds, method: Method) -> None:
        """Take back the predictions that R does not give."""
        is_lost = self.lacks_prediction
        if folds.n_classes and np.isfinite(out.probabilities).any():
            is_lost = is_lost | (self.is_affected & np.isnan(out.probabilities[0, :, 0]))
        out.predicted[:, is_lost] = out.probabilities[:, is_lost] = np.nan
        fails = self.is_refused | is_lost if "missing" in method.refuses else self.is_refused
        owners = np.repeat(np.arange(len(folds.x)), folds.n_held)
        has_failed = np.bincount(owners[fails], minlength=len(folds.x)) > 0
        out.fail_folds(folds.n_held, has_failed, Failure.NOT_FINITE)


def set_aside_undefined(folds: Folds, method: Method) -> UndefinedRows:
    """Put 0 in place of the held-out values that the method cannot be handed.

    Linear methods and trees compute with an infinite value. To the others it is as good as missing.
    """
    is_held = ~folds.in_training()
    is_held &= np.arange(folds.x.shape[2]) < (folds.n_train + folds.n_held)[:, None]
    cells = folds.in_use()[:, :, None] & is_held[:, None]

    def by_row(marked: Bools) -> Bools:
        return np.asarray(marked.any(axis=1))[is_held]

    is_infinite = np.isinf(folds.x) & cells
    refuses_infinite = "infinite" in method.refuses
    if refuses_infinite or (method.equation is None and method.coding != "splits"):
        folds.x[is_infinite] = np.nan
    is_missing = np.isnan(folds.x) & cells
    is_affected = by_row(is_missing | is_infinite)
    if method.takes_gaps:
        is_missing[:] = False
    folds.x[is_missing] = 0
    is_refused = by_row(is_infinite) & refuses_infinite
    return UndefinedRows(is_affected, by_row(is_missing), is_refused)
