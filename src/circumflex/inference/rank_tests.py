"""Friedman's and Wilcoxon's tests over paired blocks."""

import math
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats


class RankTest(NamedTuple):
    statistic: float
    p_value: float


def friedman(blocks: Floats) -> RankTest:
    """Of a matrix with a row per block and a column per method. NaN if every block is all ties."""
    from scipy import stats

    ranks = stats.rankdata(blocks, axis=1)
    (n_blocks, n_methods) = blocks.shape
    centred = ranks - (n_methods + 1) / 2
    spread = float((centred**2).sum())
    if not spread > 0 or n_blocks < 2:
        return RankTest(math.nan, math.nan)
    statistic = (n_methods - 1) * float((centred.sum(axis=0) ** 2).sum()) / spread
    return RankTest(statistic, float(stats.chi2.sf(statistic, n_methods - 1)))


def signed_rank(differences: Floats) -> RankTest:
    """The sum of the positive ranks, and its p-value as SPSS gives it for Pereira 2018: zeros
    dropped, the normal form, no continuity correction. NaN if all differences are 0."""
    from scipy import stats

    nonzero = differences[differences != 0]
    if not len(nonzero):
        return RankTest(0.0, math.nan)
    ranks = stats.rankdata(abs(nonzero))
    z = (ranks * np.sign(nonzero)).sum() / math.sqrt((ranks**2).sum())
    return RankTest(float(ranks[nonzero > 0].sum()), math.erfc(abs(z) / math.sqrt(2)))
