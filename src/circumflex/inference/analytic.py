"""Intervals and tests for an AUC that need no resampling."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Bools, Floats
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


class PairSizes(NamedTuple):
    """How many events, non-events and pairs a mean of pair outcomes rests on."""

    events: float
    others: float
    pairs: int

    @classmethod
    def of(cls, scored: Bools) -> "PairSizes":
        """Subjects count as Kish's effective number, which is lower if they are used unevenly."""
        n_pairs = int(scored.sum())
        events, others = (n_pairs**2 / float((scored.sum(axis) ** 2).sum()) for axis in (1, 0))
        return cls(events, others, n_pairs)


class VarianceComponents(NamedTuple):
    """The variance of a pair's outcome that is due to its event, its non-event, and neither."""

    event: float
    other: float
    residual: float

    @classmethod
    def at_auc(cls, auc: float) -> "VarianceComponents":
        """Hanley and McNeil's, shared equally between the classes."""
        total = auc * (1 - auc)
        of_subjects = total * ((1 - auc) / (2 - auc) + auc / (1 + auc))
        return cls(of_subjects / 2, of_subjects / 2, total - of_subjects)

    @classmethod
    def estimate(cls, matrix: Floats) -> "VarianceComponents":
        """From the covariance of pairs that share a subject. Pairs that are NaN were not drawn."""
        scored = ~np.isnan(matrix)
        if scored.sum() < 2:
            raise UndefinedError("A variance needs two pairs at least. Raise max_pairs.")
        errors = np.where(scored, matrix - np.nanmean(matrix), 0)
        squares = float((errors**2).sum())

        def shared(axis: int) -> float:
            products, counts = (errors.sum(axis) ** 2).sum() - squares, scored.sum(axis)
            return float(max(products, 0) / max((counts * (counts - 1)).sum(), 1))

        event, other = shared(1), shared(0)
        return cls(event, other, max(squares / (int(scored.sum()) - 1) - event - other, 0))

    def of_mean(self, sizes: PairSizes) -> float:
        return self.event / sizes.events + self.other / sizes.others + self.residual / sizes.pairs


class PairSample(NamedTuple):
    """A random sample of a cohort's pairs."""

    drawn: PairSizes
    whole: PairSizes

    @classmethod
    def of(cls, scored: Bools) -> "PairSample":
        n_events, n_others = scored.shape
        return cls(PairSizes.of(scored), PairSizes(n_events, n_others, scored.size))

    def added_variance(self, components: VarianceComponents) -> float:
        """Of the sample's mean about the mean of all the cohort's pairs."""
        return components.of_mean(self.drawn) - components.of_mean(self.whole)


def critical_value(level: float) -> float:
    return NORMAL.inv_cdf((1 + level) / 2)


def delong_limits(auc: float, placements: Placements, level: float) -> tuple[float, float]:
    margin = critical_value(level) * math.sqrt(placements.variance())
    return max(auc - margin, 0.0), min(auc + margin, 1.0)


def score_limits(
    auc: float,
    n_events: int,
    n_others: int,
    level: float,
    inflation: int = DOUBLED,
    sample: PairSample | None = None,
) -> tuple[float, float]:
    """Every AUC t that the estimate lies near, judged by Hanley and McNeil's variance at t.

    If the estimate is from a `sample` of the pairs, the variance of that sampling is added.

    >>> [round(limit, 6) for limit in score_limits(0.5, 30, 93, 0.95)]
    [0.341752, 0.658248]
    """
    z, sizes = critical_value(level), PairSizes(n_events, n_others, n_events * n_others)

    def is_plausible(t: float) -> bool:
        components = VarianceComponents.at_auc(t)
        variance = inflation * components.of_mean(sizes)
        if sample is not None:
            variance += sample.added_variance(components)
        return (auc - t) ** 2 <= z * z * variance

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
