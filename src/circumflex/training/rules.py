"""caret's rules for choosing a candidate. Each sees the candidates simplest first."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Floats
from circumflex.errors import FitError
from circumflex.inference.scoring import Scoring

TOLERATED_PERCENT = 1.5


def _best(merits: Floats, errors: Floats, sign: int) -> Bools:
    return np.equal(merits, np.nanmax(merits))


def _within_one_error(merits: Floats, errors: Floats, sign: int) -> Bools:
    best = np.nanargmax(merits)
    return merits >= float(merits[best] - errors[best])


def _within_tolerance(merits: Floats, errors: Floats, sign: int) -> Bools:
    best = np.nanmax(merits)
    with np.errstate(all="ignore"):
        return np.less((best - merits) / (sign * best) * 100, TOLERATED_PERCENT)


RULES: dict[str, Callable[[Floats, Floats, int], Bools]] = {
    "best": _best,
    "oneSE": _within_one_error,
    "tolerance": _within_tolerance,
}


def choose(table: pd.DataFrame, scoring: Scoring, rule: str, n_resamples: int) -> int:
    """The label of the first row of `table` that the rule accepts."""
    metric = scoring.metric
    merits = table[metric].to_numpy() * scoring.sign
    if np.isnan(merits).all() and metric == "Rsquared":
        raise FitError(
            "Rsquared is undefined in every resample: it needs three held-out rows or more, and "
            "predictions and outcomes that vary. Use fewer folds, or metric='RMSE'."
        )
    if np.isnan(merits).all():
        raise FitError(
            f"{metric} is undefined in every resample, as when each held-out fold lacks a class or "
            "has one row. Use fewer folds or, for two classes, leave-pair-out: method='lpocv'."
        )
    deviations = table[f"{metric}SD"].to_numpy() if f"{metric}SD" in table else 0 * merits
    facts = merits, deviations / math.sqrt(n_resamples), scoring.sign
    accepted = RULES[rule](*facts) | _best(*facts)
    return int(table.index[int(np.argmax(accepted))])
