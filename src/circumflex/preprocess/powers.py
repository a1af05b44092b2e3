"""The power transformations of Box and Cox 1964 and of Yeo and Johnson 2000.

Lambda is estimated by maximum likelihood. As in caret, a Box-Cox lambda near 0 counts as the
logarithm and one near 1 as no change. Yeo and Johnson's is found by Brent's 1973 minimiser, which
must stop at the same point as R's `optimize`.
"""

import math
from collections.abc import Callable

import numpy as np

from circumflex.arrays import Floats
from circumflex.compiled.extended import extend, narrow
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.preprocess.folds import Folds
from circumflex.preprocess.options import StepOptions
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.summaries import variance

_GRID = -2 + np.arange(41) * 0.1
_FUDGE = 0.2
_FEWEST_VALUES = 3
_BOUND = 3.0
_NEAR = 1e-3
_TOLERANCE = 1e-4
_GOLDEN = (3 - math.sqrt(5)) / 2


def _learn(folds: Folds, estimate: Callable[[Floats], float]) -> Floats:
    """[fold, column]: lambda, or NaN where the column stays as it is."""
    lambdas = np.full(folds.numeric.shape, np.nan)
    for fold, column in np.argwhere(folds.numeric & folds.in_use()):
        values = folds.x[fold, column, : folds.n_train[fold]]
        values = values[~np.isnan(values)]
        if len(np.unique(values)) >= _FEWEST_VALUES:
            lambdas[fold, column] = estimate(values)
    return lambdas


def _box_cox_lambda(values: Floats) -> float:
    if values.min() <= 0:
        return np.nan
    logs = np.log(values) - np.log(values).mean()
    with np.errstate(all="ignore"):
        spreads = (np.expm1(_GRID[:, None] * logs) / _GRID[:, None]).var(axis=1)
    return float(_GRID[np.nanargmin(np.where(_GRID == 0, logs.var(), spreads))])


def learn_box_cox(folds: Folds, options: StepOptions) -> Floats:
    """[fold, column, lambda or whether a held-out value has no transform]"""
    lambdas = _learn(folds, _box_cox_lambda)
    is_row = np.arange(folds.x.shape[2]) < (folds.n_train + folds.n_held)[:, None]
    lowest = np.fmin.reduce(np.where(is_row[:, None], folds.x, np.nan), axis=2)
    is_undefined = np.where(lambdas < _FUDGE, lowest <= 0, lowest < 0)
    changes = (lambdas <= 1 - _FUDGE) | (lambdas >= 1 + _FUDGE)
    return np.stack([lambdas, is_undefined & changes], axis=2)


def box_cox_departures(learned: Floats) -> list[Departure]:
    return [Departure.BOX_COX_FLOOR] if learned[:, :, 1].any() else []


@kernel
def changes_values(power: float) -> bool:
    return power <= 1 - _FUDGE or power >= 1 + _FUDGE


@kernel
def apply_box_cox(folds: Folds, learned: Floats, has_floor: bool) -> None:
    """A lambda near 0 counts as the logarithm, and one near 1 as no change.

    With a floor, a value without a transform gets the lowest of the training rows', or
    without any, infinity.
    """
    for fold in range(len(folds.x)):
        for column in range(folds.n_columns[fold]):
            power, lowest = learned[fold, column, 0], np.inf
            values = folds.x[fold, column, : folds.n_train[fold] + folds.n_held[fold]]
            if not changes_values(power):
                continue
            for row in range(len(values)):
                value = values[row]
                raised = value * value if power == 2 else value**power  # As R rounds a square.
                changed = math.log(value) if abs(power) < _FUDGE else (raised - 1) / power
                if row < folds.n_train[fold]:
                    lowest = changed if changed < lowest else lowest
                is_kept = math.isfinite(changed) or np.isnan(value) or not has_floor
                values[row] = changed if is_kept else lowest


@inline
def _yeo_johnson(value: float, power: float) -> float:
    side, power = (1, power) if value >= 0 else (-1, 2 - power)
    if abs(power) < _NEAR:
        return side * math.log(abs(value) + 1)
    return float(side * ((abs(value) + 1) ** power - 1) / power)


@helper
def _negative_log_likelihood(values: Floats, power: float, logs: float, changed: Floats) -> float:
    """Minus the normal log-likelihood. `logs` is the sum of the signed log(1 + |value|)."""
    n_rows = len(values)
    for row in range(n_rows):
        changed[row] = _yeo_johnson(values[row], power)
    return 0.5 * n_rows * math.log(variance(changed) * (n_rows - 1) / n_rows) - (power - 1) * logs


@helper
def _signed_logs(values: Floats) -> float:
    total = extend(0.0)
    for value in values:
        total = total + math.copysign(math.log(abs(value) + 1), value)
    return narrow(total)


@inline
def _parabolic_step(points: Floats, losses: Floats) -> tuple[float, float]:
    """The step from the best point to the vertex of the parabola, as a fraction over q >= 0."""
    r = (points[0] - points[1]) * (losses[0] - losses[2])
    q = (points[0] - points[2]) * (losses[0] - losses[1])
    p = (points[0] - points[2]) * q - (points[0] - points[1]) * r
    return (-p if q > r else p), 2 * abs(q - r)


@inline
def _rank_trial(points: Floats, losses: Floats, trial: float, loss: float) -> None:
    """Keep the best three points, best first. A repeated point gives way."""
    if loss <= losses[0]:
        place = 0
    elif loss <= losses[1] or points[1] == points[0]:
        place = 1
    elif loss <= losses[2] or points[2] == points[0] or points[2] == points[1]:
        place = 2
    else:
        return
    for later in range(2, place, -1):
        points[later], losses[later] = points[later - 1], losses[later - 1]
    points[place], losses[place] = trial, loss


@kernel
def _search(values: Floats, changed: Floats, points: Floats, losses: Floats) -> float:
    """Brent's 1973 minimiser, which R's `optimize` is. Its stopping point is the answer."""
    logs = _signed_logs(values)
    low, high, step, earlier = -_BOUND, _BOUND, 0.0, 0.0
    for place in range(3):
        points[place] = low + _GOLDEN * (high - low)
        losses[place] = _negative_log_likelihood(values, points[0], logs, changed)
    while True:
        best, middle = points[0], (low + high) / 2
        least = 2.0**-26 * abs(best) + _TOLERANCE / 3
        if abs(best - middle) <= 2 * least - (high - low) / 2:
            return float(best)
        p, q = _parabolic_step(points, losses)
        is_inside = q * (low - best) < p < q * (high - best)
        if abs(earlier) > least and abs(p) < abs(q * earlier / 2) and is_inside:
            earlier, step = step, p / q
            if min(best + step - low, high - (best + step)) < 2 * least:
                step = least if best < middle else -least
        else:
            earlier = (high if best < middle else low) - best
            step = _GOLDEN * earlier
        trial = best + (step if abs(step) >= least else least if step > 0 else -least)
        loss = _negative_log_likelihood(values, trial, logs, changed)
        inner, outer = (trial, best) if loss <= losses[0] else (best, trial)
        low, high = (low, outer) if inner < outer else (outer, high)
        _rank_trial(points, losses, trial, loss)


def _yeo_johnson_lambda(values: Floats) -> float:
    found = _search(values, np.empty(len(values)), np.empty(3), np.empty(3))
    return found if _BOUND - abs(found) > _NEAR else np.nan


def learn_yeo_johnson(folds: Folds, options: StepOptions) -> Floats:
    return _learn(folds, _yeo_johnson_lambda)


@kernel
def apply_yeo_johnson(folds: Folds, lambdas: Floats) -> None:
    x = folds.x
    for fold in range(len(x)):
        for column in range(x.shape[1]):
            for row in range(0 if np.isnan(lambdas[fold, column]) else x.shape[2]):
                x[fold, column, row] = _yeo_johnson(x[fold, column, row], lambdas[fold, column])
