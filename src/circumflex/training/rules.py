"""caret's rules for choosing a candidate. Each sees scores that are higher where better."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Floats
from circumflex.errors import FitError
from circumflex.inference.scoring import Scoring

TOLERATED_PERCENT = 1.5


def _best(scores: Floats, errors: Floats, sign: int) -> Bools:
    return np.equal(scores, np.nanmax(scores))


def _within_one_error(scores: Floats, errors: Floats, sign: int) -> Bools:
    best = np.nanargmax(scores)
    return scores >= float(scores[best] - errors[best])


def _within_tolerance(scores: Floats, errors: Floats, sign: int) -> Bools:
    best = np.nanmax(scores)
    with np.errstate(all="ignore"):
        return np.less((best - scores) / (sign * best) * 100, TOLERATED_PERCENT)


RULES: dict[str, Callable[[Floats, Floats, int], Bools]] = {
    "best": _best,
    "oneSE": _within_one_error,
    "tolerance": _within_tolerance,
}


def choose(table: pd.DataFrame, scoring: Scoring, rule: str, n_resamples: int) -> int:
    """The label of the first row of `table` that the rule accepts."""
    metric = scoring.metric
    scores = table[metric].to_numpy() * scoring.sign
    if np.isnan(scores).all() and metric == "Rsquared":
        raise FitError(
            "Rsquared is undefined in every resample: it needs three held-out rows or more, and "
            "predictions and outcomes that vary. Use fewer folds, or metric='RMSE'."
        )
    if np.isnan(scores).all():
        raise FitError(
            f"{metric} is undefined in every resample, as when each held-out fold lacks a class or "
            "has one row. Use fewer folds or, for two classes, leave-pair-out: method='lpocv'."
        )
    deviations = table[f"{metric}SD"].to_numpy() if f"{metric}SD" in table else 0 * scores
    facts = scores, deviations / math.sqrt(n_resamples), scoring.sign
    accepted = RULES[rule](*facts) | _best(*facts)
    return int(table.index[int(np.argmax(accepted))])


def rule_notes(table: pd.DataFrame, scoring: Scoring, rule: str) -> list[str]:
    if rule != "tolerance" or scoring.sign * (table[scoring.metric] * scoring.sign).max() > 0:
        return []
    return [f"The best {scoring.metric} is not above 0, so a percentage 'tolerance' means nothing."]
