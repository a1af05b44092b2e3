"""Why a call stops or loses fits. A cause that is not listed here explains nothing."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from validation.matrix.findings import differences
from validation.matrix.methods import MORE


def _always(case, mine):
    return True


class Cause(NamedTuple):
    """
    in_r: a pattern for R's error or one of its warnings.
    here: a pattern for circumflex's error.
    holds: what must be true of the case and of circumflex's findings.
    """

    words: str
    in_r: str = ""
    here: str = ""
    holds: Callable = _always

    def fits(self, case, mine, theirs):
        said = "\n".join([theirs.stop or "", *theirs.remarks])
        is_said = re.search(self.in_r, said) and re.search(self.here, mine.stop or "")
        return bool(is_said) and self.holds(case, mine)


def _lists(departure):
    return lambda case, mine: departure in mine.remarks


def _uses(*methods_or_steps):
    return lambda case, mine: bool({case.method, *case.steps} & set(methods_or_steps))


def _lacks_a_deviation(case, mine):
    deviations = [values for name, values in mine.metrics.items() if name.endswith("SD")]
    return "oneSE" in case.r and np.isnan(deviations).any()


def _best_is_zero(case, mine):
    return "tolerance" in case.r and any(np.nanmax(each) == 0 for each in mine.metrics.values())


_GAUSSPR = Cause(
    "gausspr classifies no more rows than it was trained on",
    "logical subscript too long",
    holds=_uses("gaussprRadial"),
)
_CORR = Cause("corr is left with one column", "only one variable given", holds=_uses("corr"))
SHARED = [
    Cause("the metric is undefined in every resample", "Stopping", "undefined in every resample"),
    Cause("glmnet is left with one column", "2 or more columns", "at least two columns"),
    Cause("ranger's probability forest has no out-of-bag score", "Stopping", "forest out of bag"),
    Cause("ranger's mtry is above the columns", "Stopping|internal error", "mtry is above"),
    Cause(
        "knnImpute meets a row with no known value",
        "all predictors are missing",
        "needs one known number",
    ),
    Cause("too few rows for gbm's settings", "data set is too small", "too few training rows"),
    Cause("a column is constant within the classes", "constant within groups", "hardly varies"),
    Cause("a class's columns are collinear", "rank deficiency|too small for 'qda'", "collinear"),
]
IN_R = [
    Cause(
        "rpart2 cannot prune a tree without a split",
        "two non-NA values to interpolate",
        holds=_uses("rpart2"),
    ),
    Cause(
        "lmSBF cannot predict from a formula's matrix",
        "must be a data.frame, not a matrix",
        holds=lambda case, mine: case.analysis == "sbf lm" and bool(case.formula),
    ),
    Cause(
        "gbm of three classes meets a grid with uneven numbers of trees",
        "differing number of rows: 0,",
        holds=lambda case, mine: case.method == "gbm" and case.task == MORE,
    ),
    _GAUSSPR,
    _CORR,
    Cause(
        "an SVM of unscaled columns does not return",
        "R did not return",
        holds=lambda case, mine: (
            case.method.startswith("svm")
            and any(each.kind in ("constant", "rare") for each in case.table.predictors)
        ),
    ),
    Cause(
        "rfe ranks one column by its areas under the curve",
        r"dim\(X\) must have a positive",
        holds=lambda case, mine: "rerank" in case.r and mine.grid["Variables"][0] == 1,
    ),
    Cause(
        "a held-out row has a level that the training rows lack",
        "factor .* has new level",
        holds=_uses("glm", "lm", "multinom", "nnet", "pls"),
    ),
    Cause(
        "the tolerance rule divides by a best metric of 0",
        "final tuning parameters could not",
        holds=_best_is_zero,
    ),
    Cause(
        "pls is asked for more components than the steps leave",
        "subscript out of bounds|Invalid number of components",
        holds=lambda case, mine: (
            case.method == "pls" and bool({"pca", "corr", "nzv", "zv"} & set(case.steps))
        ),
    ),
    Cause("pls has no grid for one column", "wrong sign in 'by'", holds=_uses("pls")),
    Cause(
        "oneSE has no deviation to go by",
        "final tuning parameters could not",
        holds=_lacks_a_deviation,
    ),
    Cause(
        "LOOCV cannot join weights to a path's predictions",
        "numbers of columns of arguments do not match",
        holds=lambda case, mine: case.scheme == "LOOCV" and "case_weights" in case.r,
    ),
    Cause(
        "rfe ranks a forest of one column",
        "argument 1 is not a vector",
        holds=_lists("LAST_COLUMN"),
    ),
]
LOST_FITS = [
    Cause(
        "a bag holds only the first class",
        "number of rows of matrices must match",
        holds=_uses("treebag"),
    ),
    _GAUSSPR,
    _CORR,
]
REFUSALS = [
    Cause(
        "a list by class could be in either order for a 0/1 outcome",
        here="could mean either",
        holds=lambda case, mine: case.table.outcome.kind in ("logical", "integer"),
    ),
    Cause(
        "BoxCox is undefined for a new row", "newdata should have values > 0", "BoxCox takes only"
    ),
]


def _first(causes, *findings):
    return next((cause.words for cause in causes if cause.fits(*findings)), None)


def shared_cause(case, mine, theirs):
    return _first(SHARED, case, mine, theirs)


def cause_in_r(case, mine, theirs):
    return _first(IN_R, case, mine, theirs)


def cause_of_refusal(case, mine, theirs):
    return _first(REFUSALS, case, mine, theirs)


def _overflows(case, mine, theirs, limits):
    """Whether all probabilities agree but those that R's multinomial glmnet gives as NaN."""
    if (case.method, case.task) != ("glmnet", MORE):
        return False
    blanked, n_lost = {}, 0
    for stage in ("held_out_values", "final_values"):
        own, others = getattr(mine, stage), getattr(theirs, stage)
        if own and others and set(own) == set(others):
            blanked[stage] = {key: np.where(np.isnan(others[key]), np.nan, own[key]) for key in own}
            n_lost += sum(np.isnan(block).sum() for block in others.values())
    return n_lost > 0 and _only_metrics_differ(replace(mine, **blanked), theirs, limits)


def _only_metrics_differ(mine, theirs, limits):
    """The final models are compared if the choice is the same."""
    gaps = set(differences(mine, theirs, limits))
    excused = {"metrics", "winner_by_resample"}
    if "choice" in gaps:
        excused |= {"choice", "final_values", "final_classes", "stream"}
    return gaps <= excused


def cause_of_lost_fits(case, mine, theirs, limits):
    """Why R lacks held-out predictions that circumflex has, if all those that it has agree."""
    if _overflows(case, mine, theirs, limits):
        return "glmnet's probabilities overflow"
    shared = {}
    for stage in ("held_out_values", "held_out_classes"):
        own, others = getattr(mine, stage), getattr(theirs, stage)
        if own is not None and others is not None:
            shared[stage] = {key: block for key, block in own.items() if key in others}
    if all(len(blocks) == len(getattr(mine, stage)) for stage, blocks in shared.items()):
        return None
    if not _only_metrics_differ(replace(mine, **shared), theirs, limits):
        return None
    return _first(LOST_FITS, case, mine, theirs)
