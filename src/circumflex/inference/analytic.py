"""Intervals and tests for an AUC that need no resampling."""

import math
from statistics import NormalDist
from typing import NamedTuple

from circumflex.arrays import Floats
from circumflex.errors import UndefinedError

NORMAL = NormalDist()

DOUBLED = 2
"""The usual variance treats subjects as test points only. In cross-validation each also trains the
models that score the others."""
TRIPLED = 3
"""A nested estimate also varies with what each fold selects, and trains on fewer subjects."""


class Placements(NamedTuple):
    """For each subject, the share of its pairs that are ordered rightly."""

    events: Floats
    others: Floats

    def minus(self, other: "Placements") -> "Placements":
        return Placements(self.events - other.events, self.others - other.others)

    def variance(self) -> float:
        """DeLong's estimate of the variance of their mean."""
        if min(map(len, self)) < 2:
            raise UndefinedError("DeLong's variance is undefined unless each class has two rows.")
        return float(sum(shares.var(ddof=1) / len(shares) for shares in self))


def critical_value(level: float) -> float:
    return NORMAL.inv_cdf((1 + level) / 2)


def delong_limits(auc: float, placements: Placements, level: float) -> tuple[float, float]:
    margin = critical_value(level) * math.sqrt(placements.variance())
    return max(auc - margin, 0.0), min(auc + margin, 1.0)


def score_limits(
    auc: float, n_events: int, n_others: int, level: float, inflation: int = DOUBLED
) -> tuple[float, float]:
    """Every AUC t that the estimate lies near, judged by Hanley and McNeil's variance at t.

    >>> [round(limit, 6) for limit in score_limits(0.5, 30, 93, 0.95)]
    [0.341752, 0.658248]
    """
    z, spare = critical_value(level), (n_events + n_others) / 2 - 1

    def is_plausible(t: float) -> bool:
        variance = t * (1 - t) * (1 + spare * ((1 - t) / (2 - t) + t / (1 + t)))
        return (auc - t) ** 2 <= inflation * z * z * variance / (n_events * n_others)

    def edge(inside: float, outside: float) -> float:
        for _ in range(60):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_plausible(middle) else (inside, middle)
        return inside

    return edge(auc, 0.0), edge(auc, 1.0)


def standardised(difference: float, error: float) -> float:
    """A difference over its standard error. No difference at all gives 0."""
    if error == 0 and difference != 0:
        raise UndefinedError("The test is undefined: the difference in AUC has no variance.")
    return difference / error if error else 0.0


def two_sided_p(statistic: float, df: float | None = None) -> float:
    """From Student's t with `df` degrees of freedom, or from the normal."""
    if df is None:
        return math.erfc(abs(statistic) / math.sqrt(2))
    from scipy.special import stdtr

    return float(2 * stdtr(df, -abs(statistic)))
