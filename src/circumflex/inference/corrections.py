"""Where a metric of caret's is plainly wrong: from its value to the right one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Bools, Floats, Ints
from circumflex.models.contract import Predictions
from circumflex.rcompat.departures import Departure

ROUNDING_NOISE = 1e-12
"""Values count as equal within this share of the largest prediction or outcome in a resample."""
_FEWEST_FOR_A_CORRELATION = 3


class Correction(NamedTuple):
    metric: str
    departure: Departure
    apply: Callable[[Floats, Floats, Ints, Predictions], Floats]
    """(caret's values, observed, where each resample starts, predictions) -> the right values.
    Both are [candidate, resample]."""


def _by_resample(reduction: np.ufunc, values: Floats | Bools, starts: Ints) -> Floats:
    """Reduce the last axis from rows to resamples. An empty resample gets NaN."""
    has_rows = np.diff(starts) > 0
    out = np.full((*values.shape[:-1], len(has_rows)), np.nan)
    out[..., has_rows] = reduction.reduceat(values, starts[:-1][has_rows], axis=-1, dtype=float)
    return out


def _first_step(is_event: Bools, scores: Floats, starts: Ints) -> Floats:
    """Recall times precision at the highest score. NaN without both events and non-events."""
    sizes = np.diff(starts)
    is_top = scores == np.repeat(_by_resample(np.maximum, scores, starts), sizes, axis=1)
    hits = _by_resample(np.add, is_top & is_event, starts)
    n_events = _by_resample(np.add, is_event, starts)
    with np.errstate(invalid="ignore"):
        area = (hits / n_events) * (hits / _by_resample(np.add, is_top, starts))
    return np.where(n_events < sizes, area, np.nan)


def _with_first_step(
    areas: Floats, observed: Floats, starts: Ints, predictions: Predictions
) -> Floats:
    return areas + _first_step(observed == 0, predictions.probabilities[:, :, 0], starts)


def _with_mean_first_step(
    areas: Floats, observed: Floats, starts: Ints, predictions: Predictions
) -> Floats:
    shares = predictions.probabilities
    steps = np.array(
        [_first_step(observed == k, shares[:, :, k], starts) for k in range(shares.shape[2])]
    )
    with np.errstate(invalid="ignore"):
        means = np.nansum(steps, 0, np.longdouble) / np.count_nonzero(~np.isnan(steps), axis=0)
    return np.asarray(areas + means.astype(np.float64))


def _where_defined(
    explained: Floats, observed: Floats, starts: Ints, predictions: Predictions
) -> Floats:
    """Two points always lie on a line, and a constant has no correlation.

    Under leave-one-out a constant model predicts the mean of the other rows, which falls exactly
    as the held-out value rises. That is no correlation either.
    """
    predicted = predictions.predicted
    sizes = np.diff(starts)
    largest = _by_resample(np.maximum, np.maximum(abs(predicted), abs(observed)), starts)

    def is_constant(values: Floats) -> Bools:
        spread = _by_resample(np.maximum, values, starts) - _by_resample(np.minimum, values, starts)
        return spread <= ROUNDING_NOISE * largest

    n_other_rows = np.repeat(np.maximum(sizes - 1, 1), sizes)
    is_undefined = (
        (sizes < _FEWEST_FOR_A_CORRELATION)
        | is_constant(predicted)
        | is_constant(observed)
        | is_constant(predicted + observed / n_other_rows)
    )
    return np.where(is_undefined, np.nan, explained)


PRECISION_RECALL_AREA = Correction("AUC", Departure.PRECISION_RECALL, _with_first_step)
MEAN_PRECISION_RECALL_AREA = Correction("prAUC", Departure.PRECISION_RECALL, _with_mean_first_step)
RSQUARED = Correction("Rsquared", Departure.UNDEFINED_RSQUARED, _where_defined)
