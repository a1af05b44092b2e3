"""Columns that hardly vary, or are highly correlated (Kuhn and Johnson 2013, section 3.5).

The order in which correlated columns are visited decides which of a pair goes, so it is caret's.
"""

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Floats, Ints
from circumflex.compiled.jit import kernel

EXACT_BELOW = 100


@kernel
def _count_runs(ordered: Floats, counts: Floats) -> None:
    for column in range(len(ordered)):
        values = ordered[column]
        n_distinct = commonest = second = run = 0
        for i in range(len(values)):
            if np.isnan(values[i]):
                break
            run += 1
            if i + 1 == len(values) or values[i + 1] != values[i]:
                second = max(second, min(run, commonest))
                commonest = max(commonest, run)
                n_distinct, run = n_distinct + 1, 0
        counts[0, column], counts[1, column] = commonest / second if second else 0.0, n_distinct


def variation(x: Floats, freq_cut: float, unique_cut: float) -> dict[str, Floats | Bools]:
    """caret's measures of how little each column of [column, row] varies."""
    counts = np.empty((2, len(x)))
    _count_runs(np.sort(x), counts)
    ratio, percent, is_constant = counts[0], 100 * counts[1] / x.shape[1], counts[1] < 2
    is_rare = is_constant | ((ratio > freq_cut) & (percent <= unique_cut))
    return {"freqRatio": ratio, "percentUnique": percent, "zeroVar": is_constant, "nzv": is_rare}


def correlations(x: Floats) -> Floats:
    """Between the columns of [column, row], each pair on its complete rows. NaN if constant."""
    if np.isnan(x).any():
        return pd.DataFrame(x.T).corr().to_numpy()
    with np.errstate(all="ignore"):
        found = np.atleast_2d(np.corrcoef(x))
    varies = x.min(axis=1) < x.max(axis=1)
    return np.where(varies & varies[:, None], (found + found.T) / 2, np.nan)


def redundant_columns(matrix: Floats, cutoff: float, exact: bool | None = None) -> Ints:
    """The columns that caret's findCorrelation drops, in its order."""
    if exact is None:
        exact = len(matrix) < EXACT_BELOW
    return (_drop_in_turn if exact else _drop_at_once)(abs(matrix), cutoff)


def _mean_of_present(sizes: Floats, axis: int | None = None) -> Floats:
    is_present = sizes == sizes
    total, count = np.where(is_present, sizes, 0).sum(axis, np.longdouble), is_present.sum(axis)
    return np.asarray(total / np.where(count, count, np.nan), np.float64)


def _drop_at_once(sizes: Floats, cutoff: float) -> Ints:
    """Of each pair above the cutoff, the one that is more like all the others."""
    means = _mean_of_present(sizes, 0)
    later, earlier = np.nonzero(np.triu(sizes > cutoff, 1).T)
    later_goes = means[later] > means[earlier]
    return np.asarray(pd.unique(np.append(later[later_goes], earlier[~later_goes])))


def _drop_in_turn(sizes: Floats, cutoff: float) -> Ints:
    """Walk the pairs, most correlated columns first, forgetting each column that goes."""
    np.fill_diagonal(sizes, np.nan)
    order = np.argsort(-_mean_of_present(sizes, 0), kind="stable")
    sizes = sizes[np.ix_(order, order)]
    is_dropped, rows = np.zeros(len(sizes), np.bool_), np.arange(len(sizes))
    for i, j in np.argwhere(np.triu(sizes > cutoff, 1)).tolist():
        if not (is_dropped[i] or is_dropped[j]):
            is_worse = _mean_of_present(sizes[i]) > _mean_of_present(sizes[rows != j])
            loser = i if is_worse else j
            is_dropped[loser], sizes[loser], sizes[:, loser] = True, np.nan, np.nan
    return order[is_dropped]
