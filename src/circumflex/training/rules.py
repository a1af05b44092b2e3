"""caret's rules for choosing a candidate. Each sees the candidates simplest first."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Floats
from circumflex.errors import FitError
from circumflex.inference.metrics import find_metric

TOLERATED_PERCENT = 1.5


def _best(merits: Floats, deviations: Floats, n_resamples: int) -> Bools:
    return np.equal(merits, np.nanmax(merits))


def _within_one_error(merits: Floats, deviations: Floats, n_resamples: int) -> Bools:
    best = np.nanargmax(merits)
    return merits >= float(merits[best] - deviations[best] / math.sqrt(n_resamples))


def _within_tolerance(merits: Floats, deviations: Floats, n_resamples: int) -> Bools:
    best = np.nanmax(merits)
    with np.errstate(all="ignore"):
        return np.less((best - merits) / best * 100, TOLERATED_PERCENT)


RULES: dict[str, Callable[[Floats, Floats, int], Bools]] = {
    "best": _best,
    "oneSE": _within_one_error,
    "tolerance": _within_tolerance,
}


def choose(table: pd.DataFrame, metric: str, rule: str, n_resamples: int) -> int:
    """The label of the first row of `table` that the rule accepts."""
    merits = table[metric].to_numpy() * (1 if find_metric(metric)[0].maximize else -1)
    if np.isnan(merits).all():
        raise FitError(
            f"{metric} is undefined in every resample, as when each held-out fold lacks a class. "
            "Use fewer folds, or leave-pair-out: method='lpocv'."
        )
    deviations = table[f"{metric}SD"].to_numpy() if f"{metric}SD" in table else 0 * merits
    accepted = RULES[rule](merits, deviations, n_resamples) | _best(merits, deviations, n_resamples)
    return int(table.index[int(np.argmax(accepted))])
