"""Kuncheva's index of how alike feature subsets are, and its trade-off with performance."""

import numpy as np
from numpy.typing import ArrayLike

from circumflex.arrays import Floats, Ints


def _kuncheva(shared: ArrayLike, n_features: int) -> Floats:
    """From the number of features shared by subsets of size 1, 2 and so on, up to all but one."""
    sizes = np.arange(1, n_features)
    return np.asarray((np.multiply(shared, n_features) - sizes**2) / (sizes * (n_features - sizes)))


def agreement(first: Ints, second: Ints) -> Floats:
    """The index of two rankings' top k, for each k below m. Rankings hold 0-based positions.

    >>> agreement(np.arange(10), np.array([0, 1, 3, 2, 4, 5, 6, 7, 8, 9]))[2] == 11 / 21
    np.True_
    """
    joins_both = np.bincount(np.maximum(first, second), minlength=len(first))
    return _kuncheva(np.cumsum(joins_both)[:-1], len(first))


def stability(rankings: Ints) -> Floats:
    """The mean of `agreement` over all pairs of the rankings, which are the rows."""
    n_rankings, n_features = rankings.shape
    # A feature's j-th earliest position brings it into j more of the pairs.
    later_in = np.repeat(np.arange(n_rankings), n_features)
    joins = np.bincount(np.sort(rankings, axis=0).ravel(), later_in, n_features)
    return _kuncheva(np.cumsum(joins)[:-1] / (n_rankings * (n_rankings - 1) / 2), n_features)


def rpt(stable: ArrayLike, performance: ArrayLike, beta: float) -> Floats:
    """The robustness-performance trade-off of Saeys et al. 2008. A large beta favours performance.

    >>> round(float(rpt(0.9, 0.8, beta=10)), 10)
    0.8008810573
    """
    s, p = np.asarray(stable, float), np.asarray(performance, float)
    with np.errstate(all="ignore"):
        return np.asarray(np.where(s <= 0, 0 * p, (beta**2 + 1) * s * p / (beta**2 * s + p)))
