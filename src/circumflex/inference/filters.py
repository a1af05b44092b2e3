"""How much one predictor says about the outcome, without any model: caret's filter scores."""

import itertools

import numpy as np
from scipy import special

from circumflex.arrays import Floats
from circumflex.data.outcome import Outcome
from circumflex.inference.loess import loess

_FEWEST_DISTINCT = 0.2  # Of the rows. Below it, a line stands in for the smoother.


def filter_importance(x: Floats, outcome: Outcome, mixes_up_pairs: bool = False) -> Floats:
    """[column, class]: a class's best AUC against another, or else a smoother's R squared."""
    if not outcome.levels:
        return np.array([[_explained(values, outcome.numbers)] for values in x])
    n_classes = len(outcome.levels)
    pairs = np.array(list(itertools.combinations(range(n_classes), 2)))
    areas = np.array([[_area(values, outcome, *pair) for pair in pairs] for values in x])
    own = [np.flatnonzero((pairs == level).any(axis=1)) for level in range(n_classes)]
    read = pairs[:n_classes] if mixes_up_pairs and n_classes > 3 else own
    return np.column_stack([areas[:, places].max(axis=1) for places in read])


def _area(values: Floats, outcome: Outcome, first: int, second: int) -> float:
    """Of whichever direction is better. As in caret, gaps tie with each other above all values."""
    values = np.nan_to_num(values, nan=np.inf)
    lower = np.sort(values[outcome.codes == first])
    upper = values[outcome.codes == second]
    if not (len(lower) and len(upper)):
        return np.nan
    wins = (lower.searchsorted(upper, "left") + lower.searchsorted(upper, "right")).sum() / 2
    area = float(wins / (len(lower) * len(upper)))
    return max(area, 1 - area)


def _explained(values: Floats, y: Floats) -> float:
    present = ~np.isnan(values)
    n_distinct = len(np.unique(values[~np.isnan(values)]))
    if n_distinct < 2:
        return np.nan
    x, seen = values[present], y[present]
    if n_distinct / len(y) < _FEWEST_DISTINCT:
        fitted = np.polynomial.Polynomial.fit(x, seen, 1)(x)
    else:
        fitted = loess(x, seen)
    return float(np.maximum(0, 1 - ((seen - fitted) ** 2).sum() / ((y - y.mean()) ** 2).sum()))


def anova_p_values(x: Floats, outcome: Outcome) -> Floats:
    """For each column, the F test of its class means or of its linear trend. NaN if constant.

    A column with gaps is tested on the rows where it is known.
    """
    is_known = ~np.isnan(x)
    p_values = _complete_anova_p_values(x, outcome)
    for column in np.flatnonzero(~is_known.all(axis=1) & is_known.any(axis=1)):
        rows = np.flatnonzero(is_known[column])
        p_values[column] = _complete_anova_p_values(x[column, rows][None], outcome.take(rows))[0]
    return p_values


def _complete_anova_p_values(x: Floats, outcome: Outcome) -> Floats:
    centred = x - x.mean(axis=1, keepdims=True)
    n_rows = x.shape[1]
    if outcome.levels:
        members = outcome.codes == np.unique(outcome.codes)[:, None]
        axes, freedom = members / np.sqrt(members.sum(axis=1, keepdims=True)), len(members) - 1
    else:
        y = outcome.numbers - outcome.numbers.mean()
        axes = y[None] / np.linalg.norm(y)
        freedom = 1
    with np.errstate(all="ignore"):
        share = ((centred @ axes.T) ** 2).sum(axis=1) / (centred**2).sum(axis=1)
    p_values = special.betainc((n_rows - freedom - 1) / 2, freedom / 2, np.maximum(1 - share, 0))
    return np.where(np.ptp(x, axis=1) > 0, p_values, np.nan)


def slope_t_values(x: Floats, y: Floats) -> Floats:
    """For each column, the size of its slope's t in a regression on the rows where it is known."""
    return np.array([_slope_t(values[~np.isnan(values)], y[~np.isnan(values)]) for values in x])


def _slope_t(x: Floats, y: Floats) -> float:
    if len(x) < 3 or np.ptp(x) == 0:
        return np.nan
    x, y = x - x.mean(), y - y.mean()
    slope = x @ y / (x @ x)
    residuals = y - slope * x
    with np.errstate(all="ignore"):
        return float(abs(slope) / np.sqrt(residuals @ residuals / (len(x) - 2) / (x @ x)))
