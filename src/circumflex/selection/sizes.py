"""caret's rules for the number of variables that rfe keeps."""

import math
import numbers

import numpy as np
import pandas as pd

from circumflex.errors import InputError, one_of

USUAL_TOLERANCE = 1.5


def read_tolerance(tol: object) -> float:
    if isinstance(tol, numbers.Real) and not isinstance(tol, bool) and 0 <= float(tol) < math.inf:
        return float(tol)
    raise InputError(f"tol is a percentage of the best score, of at least 0, not {tol!r}.")


def pick_size_best(results: pd.DataFrame, metric: str, *, maximize: bool) -> int:
    """The number of variables with the best score, and the smallest of those that tie.

    Parameters
    ----------
    results : pandas.DataFrame
        The `results` of an rfe: the column `Variables`, and one for the metric.
    metric : str
        The name of that column.
    maximize : bool
        Whether higher is better.

    Returns
    -------
    int

    Examples
    --------
    >>> import circumflex as cx
    >>> import pandas as pd
    >>> results = pd.DataFrame({"Variables": [2, 4, 8], "RMSE": [3.0, 2.1, 2.0]})
    >>> cx.pick_size_best(results, "RMSE", maximize=False)
    8
    """
    scores = _scores(results, metric)
    return int(scores.index[scores == (scores.max() if maximize else scores.min())].min())


def pick_size_tolerance(
    results: pd.DataFrame, metric: str, tol: float = USUAL_TOLERANCE, *, maximize: bool
) -> int:
    """The smallest number of variables whose score is within a percentage of the best.

    Parameters
    ----------
    results : pandas.DataFrame
        The `results` of an rfe: the column `Variables`, and one for the metric.
    metric : str
        The name of that column.
    tol : float, default 1.5
        The loss that is accepted, in percent of the best score's size.
    maximize : bool
        Whether higher is better.

    Returns
    -------
    int

    Examples
    --------
    >>> import circumflex as cx
    >>> import pandas as pd
    >>> results = pd.DataFrame({"Variables": [2, 4, 8], "RMSE": [3.0, 2.1, 2.0]})
    >>> cx.pick_size_tolerance(results, "RMSE", tol=10, maximize=False)
    4
    """
    scores = _scores(results, metric)
    best = scores.max() if maximize else scores.min()
    with np.errstate(all="ignore"):
        loss = abs(scores - best) / abs(best) * 100
    return int(scores.index[(loss <= read_tolerance(tol)) | (scores == best)].min())


def _scores(results: pd.DataFrame, metric: str) -> "pd.Series[float]":
    names = [one_of(name, map(str, results.columns), "column") for name in ("Variables", metric)]
    scores = results.set_index(names[0])[names[1]].dropna()
    if scores.empty:
        raise InputError(f"{metric} is missing at every size, so none can be picked.")
    return scores
