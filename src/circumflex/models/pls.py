"""pls: partial least squares by NIPALS with orthogonal scores (Martens and Naes 1989).

Classes are fitted as 0/1 columns, and their probabilities are the softmax of the fitted values.
pcr is here too: it differs only in taking the principal components as its directions.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, kernel
from circumflex.compiled.lanes import add_multiple, aligned_zeros, dot
from circumflex.models.classes import softmax
from circumflex.models.contract import (
    Equation,
    Failure,
    Fit,
    Grid,
    Importance,
    Method,
    Parameter,
    Predictions,
    Score,
    Settings,
    State,
    UnfitError,
    held_out_spans,
    only_one_fit,
)
from circumflex.models.shown import shown
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream

CONVERGED = 2.0**-26
MAX_ROUNDS = 100
NOISE = 1e-13


class Components(NamedTuple):
    """By component."""

    directions: Floats
    """What to multiply the centred columns by, to get the scores."""
    x_loadings: Floats
    y_loadings: Floats
    squares: Floats


@helper
def _combine(columns: Floats, amounts: Floats, n_rows: int, out: Floats) -> None:
    for row in range(len(out)):
        out[row] = 0.0
    for column in range(len(columns)):
        add_multiple(out, amounts[column], columns[column], n_rows)


@helper
def _find_scores(
    x: Floats, y: Floats, n_rows: int, weights: Floats, loadings: Floats, vectors: Floats
) -> None:
    """Leave the scores in `vectors[0]`. R stops near the fixed point, so its steps are taken."""
    scores, previous, mixture = vectors[0], vectors[1], vectors[2]
    widest = 0
    for k in range(len(y)):
        widest = k if dot(y[k], y[k], n_rows) > dot(y[widest], y[widest], n_rows) else widest
    for row in range(len(scores)):
        mixture[row], previous[row] = y[widest, row], 0.0
    for _ in range(MAX_ROUNDS if len(y) > 2 else 1):
        length = change = 0.0
        for column in range(len(x)):
            weights[column] = dot(x[column], mixture, n_rows)
            length += weights[column] ** 2
        for column in range(len(x)):
            weights[column] /= math.sqrt(length)
        _combine(x, weights, n_rows, scores)
        for k in range(len(y)):
            loadings[k] = dot(y[k], scores, n_rows) / dot(scores, scores, n_rows)
        for row in range(n_rows):
            change += abs((scores[row] - previous[row]) / scores[row]) if scores[row] else 0.0
            previous[row] = scores[row]
        if change < CONVERGED:
            break
        _combine(y, loadings, n_rows, mixture)


@kernel
def _extract(x: Floats, y: Floats, n_rows: int, found: Components, vectors: Floats) -> None:
    """Take each component out of the centred `x` and `y` in turn."""
    scores = vectors[0]
    for a in range(len(found.squares)):
        direction = found.directions[a]
        _find_scores(x, y, n_rows, direction, found.y_loadings[a], vectors)
        found.squares[a] = dot(scores, scores, n_rows)
        for column in range(len(x)):
            found.x_loadings[a, column] = dot(x[column], scores, n_rows) / found.squares[a]
            add_multiple(x[column], -found.x_loadings[a, column], scores, n_rows)
        for k in range(len(y)):
            add_multiple(y[k], -found.y_loadings[a, k], scores, n_rows)
        for earlier in range(a):  # Restate the direction for the columns as they first were.
            overlap = dot(found.x_loadings[earlier], direction, len(x))
            add_multiple(direction, -overlap, found.directions[earlier], len(x))


def _n_variables(folds: Folds) -> int:
    """A factor counts once, however many dummies it has."""
    return int((folds.in_use() & (folds.numeric | (folds.n_levels > 0)))[0].sum())


def _centred(values: Floats) -> tuple[Floats, Floats]:
    means, centred = values.mean(axis=1), aligned_zeros(*values.shape)
    centred[:, : values.shape[1]] = values - means[:, None]
    return means, centred


def _n_components(folds: Folds, candidate: Floats) -> int:
    count = min(int(candidate[0]), _n_variables(folds))
    if count >= folds.n_train[0]:
        raise UnfitError(Failure.TOO_FEW_ROWS)
    return count


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    (x, y), count = folds.training(), _n_components(folds, candidate)
    targets = y == np.arange(folds.n_classes)[:, None] if folds.n_classes else y[None]
    (x_means, x), (y_means, targets) = _centred(x), _centred(targets.astype(np.float64))
    totals = np.append(np.vdot(x, x), np.einsum("ij,ij->i", targets, targets))
    by_column = aligned_zeros(2, count, len(x))
    found = Components._make([*by_column, np.zeros((count, len(targets))), np.zeros(count)])
    _extract(x, targets, len(y), found, aligned_zeros(3, len(y)))
    if not np.isfinite(found.y_loadings).all():
        raise UnfitError(Failure.NOT_FINITE)
    directions = found.directions[:, : len(x)]
    means = {"x_means": x_means, "y_means": y_means}
    return means | {
        "directions": directions,
        "loadings": found.y_loadings,
        "squares": found.squares,
        "x_squares": (found.x_loadings**2).sum(axis=1) * found.squares,
        "total_squares": totals,
    }


def _fit_principal(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    """A component that is only rounding noise, as with collinear columns, gets no weight."""
    (x, y), count = folds.training(), _n_components(folds, candidate)
    x_means = x.mean(axis=1)
    centred = x.T - x_means
    if not np.isfinite(centred).all():
        raise UnfitError(Failure.NOT_FINITE)
    scores, sizes, directions = np.linalg.svd(centred, full_matrices=False)
    target = y - y.mean()
    divisors = np.where(sizes > NOISE * sizes[0], sizes, np.inf)
    return {
        "x_means": x_means,
        "y_means": np.array([y.mean()]),
        "directions": directions[:count],
        "loadings": (target @ scores / divisors)[:count, None],
        "squares": sizes[:count] ** 2,
        "x_squares": sizes[:count] ** 2,
        "total_squares": np.array([sizes @ sizes, target @ target]),
    }


def _predict_at(
    state: State, folds: Folds, counts: Ints, predicted: Floats, shares: Floats
) -> None:
    scores = state["directions"] @ (folds.held_out() - state["x_means"][:, None])
    sums = (scores[:, :, None] * state["loadings"][:, None]).cumsum(axis=0)
    fitted = sums[np.minimum(counts, len(sums)) - 1] + state["y_means"]
    predicted[:] = fitted.argmax(axis=2) if folds.n_classes else fitted[:, :, 0]
    if folds.n_classes:
        shares[:] = softmax(fitted)


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    _predict_at(state, folds, np.array([len(state["squares"])]), out.predicted, out.probabilities)


def _scorer(fit: Fit) -> Score:
    """The fit with the most components serves every candidate."""

    def score(
        folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions
    ) -> None:
        counts, unused = grid[:, 0].astype(np.int64), RStream(1)
        for fold, rows in enumerate(held_out_spans(folds)):
            one = folds.only(fold)
            try:
                state = fit(one, grid.max(axis=0), settings, unused)
            except UnfitError as error:
                out.failures[:, fold] = error.failure
            else:
                _predict_at(state, one, counts, out.predicted[:, rows], out.probabilities[:, rows])

    return score


def _importance(state: State) -> Importance:
    """Each component's |coefficients|, weighted by the squared error that it removes."""
    loadings = state["loadings"][:, : 1 if state["loadings"].shape[1] <= 2 else None]
    removed = loadings**2 * state["squares"][:, None]
    values = abs(state["directions"]).T @ (abs(loadings) * removed / removed.sum(axis=0))
    return Importance(values, by_class=values.shape[1] > 1)


def _equation(state: State, n_classes: int) -> Equation:
    slopes = state["loadings"].T @ state["directions"]
    intercepts = state["y_means"] - slopes @ state["x_means"]
    return Equation(np.column_stack([intercepts, slopes]), has_reference=False)


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    n_variables = _n_variables(folds)
    if random:
        return {"ncomp": stream.sample(n_variables, replace=True) + 1}
    return {"ncomp": np.arange(max(1, min(n_variables - 1, length))) + 1}


def _principal_grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    if random:
        most = max(1, _n_variables(folds) - 1)
        return {"ncomp": stream.sample(most, length, replace=True) + 1}
    return _grid(folds, length, random, stream)


_CLASSIFIER = Method(
    name="pls",
    label="Partial least squares",
    parameters=(Parameter("ncomp", int),),
    grid=_grid,
    simplest_first=(("ncomp", True),),
    score=_scorer(_fit),
    fit=_fit,
    predict=_predict,
    refuses=("missing",),
    fit_time=lambda n_train, n_held, n_columns, settings: 1e5 + 10.0 * n_train * n_columns,
    importance=_importance,
    equation=_equation,
    final_model=shown("linear.components"),
    fit_numbers=only_one_fit,
)
_REGRESSION = replace(_CLASSIFIER, coding="terms", refuses=())
PLS = replace(_CLASSIFIER, regression=_REGRESSION)
PCR = replace(
    _REGRESSION,
    name="pcr",
    label="Principal component regression",
    grid=_principal_grid,
    score=_scorer(_fit_principal),
    fit=_fit_principal,
    outcomes=("regression",),
    importance=None,
)
