"""pROC's tests of the difference between two AUCs."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from circumflex.arrays import Bools
from circumflex.errors import InputError, one_of, warn
from circumflex.inference import analytic, bootstrap
from circumflex.inference.pairing import require_same_order
from circumflex.inference.results import Comparison
from circumflex.inference.roc import Roc
from circumflex.rcompat.stream import RStream, Seed, open_stream


def roc_test(
    first: Roc,
    second: Roc,
    method: Literal["delong", "bootstrap"] = "delong",
    *,
    paired: bool = True,
    n_boot: int = 2000,
    seed: Seed = None,
) -> Comparison:
    """Test the difference between the AUCs of two curves: pROC's `roc.test`.

    Paired curves are compared on the rows where both have a score. Curves of different subjects are
    refused unless you say `paired=False`, and so are curves whose rows were sorted differently.

    Parameters
    ----------
    first : Roc
        One curve.
    second : Roc
        The other.
    method : {"delong", "bootstrap"}, default "delong"
        The kind of test.
    paired : bool, default True
        Whether both curves come from the same subjects.
    n_boot : int, default 2000
        The number of bootstrap resamples.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.

    Returns
    -------
    Comparison
        The difference and its two-sided p-value.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> curve = cx.roc(ad["Class"], ad["tau"], event="Impaired")
    >>> other = cx.roc(ad["Class"], ad["Ab_42"], event="Impaired", direction=">")
    >>> cx.roc_test(curve, other).p_value > 0.05
    True
    """
    if not (isinstance(first, Roc) and isinstance(second, Roc)):
        raise InputError("roc_test compares two results of roc. For pair scores use pairs.test.")
    one_of(method, ("delong", "bootstrap"), "test method")
    notes: tuple[str, ...] = ()
    if paired:
        require_same_order(first.rows, second.rows, "The data of the two curves")
        first, second, notes = _on_shared_rows(first, second)
    if method == "delong":
        result = _delong(first, second, paired)
    else:
        n_boot = bootstrap.read_n_boot(n_boot, len(first.scores) + len(second.scores))
        result = _bootstrap(first, second, paired, n_boot, open_stream(seed))
    for note in notes:
        warn(note)
    return replace(result, notes=notes)


def _on_shared_rows(first: Roc, second: Roc) -> tuple[Roc, Roc, tuple[str, ...]]:
    if len(first.scores) == len(second.scores):
        gaps = np.isnan([first.scores, second.scores])
        shared = np.asarray(~gaps.any(axis=0))
        if np.array_equal(first.is_event[shared], second.is_event[shared]):
            if np.array_equal(*gaps):
                return first, second, ()
            return (
                _on_rows(first, shared),
                _on_rows(second, shared),
                (f"The curves are paired on the {shared.sum():,} rows they share.",),
            )
    raise InputError(
        "These curves have different labels or events, so they cannot be paired. Give both the "
        "same rows, with NaN for missing scores, or pass paired=False for separate samples."
    )


def _on_rows(curve: Roc, kept: Bools) -> Roc:
    part = Roc.of(
        curve.is_event, np.where(kept, curve.scores, np.nan), curve.event, curve.direction
    )
    given = curve.given and curve.given._replace(score=curve.given.score.where(kept))
    return replace(part, given=given)


def _delong(first: Roc, second: Roc, paired: bool) -> Comparison:
    one, other = first.ranking.placements(), second.ranking.placements()
    difference = first.auc - second.auc
    df = None
    if paired:
        variance = one.minus(other).variance()
    else:
        variance = one.variance() + other.variance()
        parts = sum(each.variance() ** 2 / (sum(map(len, each)) - 1) for each in (one, other))
        df = variance**2 / parts if parts else None
    statistic = analytic.standardised(difference, math.sqrt(variance))
    p_value = analytic.two_sided_p(statistic, df)
    return Comparison(difference, statistic, p_value, "delong", paired, (first, second), df)


def _bootstrap(first: Roc, second: Roc, paired: bool, n_boot: int, stream: RStream) -> Comparison:
    one = first.ranking
    other = second.ranking
    start = stream.snapshot()
    batches = bootstrap.proc_counts(
        [one.sizes] if paired else [one.sizes, other.sizes], n_boot, stream
    )
    gaps = np.concatenate(
        [one.replicates(each[0]) - other.replicates(each[-1]) for each in batches]
    )
    difference = first.auc - second.auc
    z = analytic.standardised(difference, float(gaps.std(ddof=1)))
    p_value = analytic.two_sided_p(z)
    return Comparison(
        difference, z, p_value, "bootstrap", paired, (first, second), None, n_boot, start
    )
