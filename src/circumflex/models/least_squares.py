"""Weighted least squares with R's rule for aliased columns, and lm, which is one such step."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, kernel
from circumflex.compiled.lanes import add_multiple, aligned_zeros, dot
from circumflex.models.contract import (
    Equation,
    Grid,
    Importance,
    Method,
    Predictions,
    Settings,
    State,
    against_first_class,
    flag,
)
from circumflex.models.shown import shown
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream


class Work(NamedTuple):
    """Term 0 is the intercept, and the last row of `weighted` is the working response."""

    weighted: Floats
    triangle: Floats
    """U in weighted = Q U: a unit triangle, for Q with orthogonal columns."""
    squares: Floats
    """The squared length of each column of Q, or 0 for an aliased term."""
    own_squares: Floats
    coefficients: Floats
    eta: Floats


def work_for(folds: Folds) -> Work:
    _, n_columns, n_rows = folds.x.shape
    terms = n_columns + 1
    per_term = (np.zeros(terms) for _ in range(3))
    triangle = np.zeros((min(terms, n_rows), terms + 1))
    return Work._make(
        [aligned_zeros(terms + 1, n_rows), triangle, *per_term, aligned_zeros(n_rows)]
    )


@helper
def weigh_columns(x: Floats, n_rows: int, work: Work) -> None:
    """Given the roots of the weights as term 0 and the weighted response, fill in the rest."""
    root_weights, response = work.weighted[0], work.weighted[len(x) + 1]
    for i in range(n_rows, len(response)):
        root_weights[i] = response[i] = 0.0
    for column in range(len(x)):
        for i in range(len(response)):
            work.weighted[column + 1, i] = x[column, i] * root_weights[i] if i < n_rows else 0.0


@helper
def solve(n_terms: int, n_rows: int, aliased: float, work: Work) -> None:
    """Modified Gram-Schmidt, left to right. A term that the earlier ones explain gets 0."""
    weighted, rank = work.weighted, 0
    for term in range(n_terms):
        work.own_squares[term] = dot(weighted[term], weighted[term], n_rows)
    for term in range(n_terms):
        square = dot(weighted[term], weighted[term], n_rows)
        if rank == n_rows or square <= aliased**2 * work.own_squares[term]:
            work.squares[term] = 0.0
            continue
        work.squares[term], work.triangle[rank, term] = square, 1.0
        for later in range(term + 1, n_terms + 1):
            work.triangle[rank, later] = dot(weighted[term], weighted[later], n_rows) / square
        for later in range(term + 1, n_terms + 1):
            add_multiple(weighted[later], -work.triangle[rank, later], weighted[term], n_rows)
        rank += 1
    for term in range(n_terms - 1, -1, -1):
        value = 0.0
        if work.squares[term] != 0:
            rank -= 1
            value = work.triangle[rank, n_terms]
            for later in range(term + 1, n_terms):
                value -= work.triangle[rank, later] * work.coefficients[later]
        work.coefficients[term] = value


@kernel
def linear_predictor(x: Floats, coefficients: Floats, eta: Floats) -> None:
    """`eta` for all rows of a fold. The intercept is the first coefficient."""
    for i in range(len(eta)):
        eta[i] = coefficients[0]
    for column in range(len(x)):
        for i in range(len(eta)):
            eta[i] += coefficients[column + 1] * x[column, i]


def estimates(work: Work, n_terms: int, variance: float = 1.0, freedom: float = math.inf) -> State:
    """The coefficients of the last solution, and their errors: NaN for an aliased term."""
    kept = np.flatnonzero(work.squares[:n_terms])
    inverse = np.linalg.inv(np.triu(work.triangle[: len(kept), kept]))
    errors = np.full(n_terms, np.nan)
    errors[kept] = np.sqrt(variance * (inverse**2 / work.squares[kept]).sum(axis=1))
    root = np.zeros((len(kept), n_terms))
    root[:, kept] = (inverse * np.sqrt(variance / work.squares[kept])).T
    return {
        "coefficients": work.coefficients[:n_terms],
        "standard_errors": errors,
        "covariance_root": root,
        "degrees_of_freedom": np.array([freedom], np.float64),
    }


def bare_equation(values: Floats, n_classes: int) -> Equation:
    return Equation(against_first_class(values) if n_classes else values[None])


def equation(state: State, n_classes: int) -> Equation:
    """Models saved in format 1 or 2 hold no covariance."""
    values = state["coefficients"]
    aliased = np.isnan(state["standard_errors"]) & (values == 0)
    found = bare_equation(values, n_classes)._replace(aliased=aliased)
    if "covariance_root" not in state:
        return found
    return found._replace(
        covariance_root=state["covariance_root"], degrees_of_freedom=state["degrees_of_freedom"][0]
    )


def size_over_error(state: State) -> Importance:
    with np.errstate(all="ignore"):
        return Importance(abs(state["coefficients"] / state["standard_errors"])[1:, None])


@kernel
def _fit_fold(folds: Folds, fold: int, intercept: bool, aliased: float, work: Work) -> None:
    """Without an intercept R codes a factor by all its levels, which comes to the same."""
    x, n_rows = folds.x[fold, : folds.n_columns[fold]], folds.n_train[fold]
    for column in range(len(x)):
        intercept |= not folds.numeric[fold, column]
    for i in range(n_rows):
        work.weighted[0, i] = math.sqrt(folds.weights[fold, i])
        work.weighted[len(x) + 1, i] = work.weighted[0, i] * folds.y[fold, i]
    weigh_columns(x, n_rows, work)
    for i in range(0 if intercept else n_rows):
        work.weighted[0, i] = 0.0
    solve(len(x) + 1, n_rows, aliased, work)
    linear_predictor(x, work.coefficients, work.eta)


@kernel
def _score_folds(
    folds: Folds, intercept: bool, aliased: float, work: Work, predicted: Floats
) -> None:
    start = 0
    for fold in range(len(folds.x)):
        _fit_fold(folds, fold, intercept, aliased, work)
        for row in range(folds.n_held[fold]):
            predicted[start + row] = work.eta[folds.n_train[fold] + row]
        start += folds.n_held[fold]


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    out.predicted[0] = state["coefficients"][0] + state["coefficients"][1:] @ folds.held_out()


def residual_squares(folds: Folds, aliased: float, work: Work) -> float:
    """Of the first fold's fit, with an intercept. The solution is left in `work`."""
    _fit_fold(folds, 0, True, aliased, work)
    residuals = work.weighted[folds.n_columns[0] + 1]
    return float(residuals @ residuals)


def _goodness_of_fit(folds: Folds, residuals: Floats, rank: int, has_intercept: bool) -> State:
    """What `summary` needs, from the weighted residuals."""
    y = folds.training()[1]
    n_rows = len(y)
    weights = folds.weights[0, :n_rows]
    centre = weights @ y / weights.sum() if has_intercept else 0.0
    deviance = residuals @ residuals
    with np.errstate(divide="ignore"):
        misfit = n_rows * (np.log(2 * np.pi * deviance / n_rows) + 1) - np.log(weights).sum()
    places = np.arange(5) * (n_rows - 1) / 4
    return {
        "deviances": np.array([deviance, weights @ (y - centre) ** 2]),
        "counts": np.array([n_rows, rank, n_rows - has_intercept]),
        "aic": np.array([misfit + 2 * (rank + 1)]),
        "residual_quartiles": np.interp(places, np.arange(n_rows), np.sort(residuals)),
    }


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    return {"intercept": np.ones(1)}


def linear_method(name: str, aliased: float) -> Method:
    """A column is dropped if the earlier ones leave less than `aliased` of its length."""

    def score(
        folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions
    ) -> None:
        work = work_for(folds)
        for candidate, predicted in zip(grid, out.predicted, strict=True):
            _score_folds(folds, bool(candidate.all()), aliased, work, predicted)

    def fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
        work, n_terms = work_for(folds), folds.n_columns[0] + 1
        _fit_fold(folds, 0, bool(candidate.all()), aliased, work)
        rank = int(np.count_nonzero(work.squares[:n_terms]))
        freedom = folds.n_train[0] - rank
        squares = (work.weighted[n_terms] ** 2).sum()
        state = estimates(work, n_terms, squares / freedom if freedom else np.nan, freedom)
        residuals = work.weighted[n_terms, : folds.n_train[0]]
        return state | _goodness_of_fit(folds, residuals, rank, bool(candidate.all()))

    return Method(
        name=name,
        label="Linear regression",
        score=score,
        fit=fit,
        predict=_predict,
        fit_time=lambda n_train, n_held, n_columns, settings: n_train * (n_columns + 4) ** 2 / 8,
        outcomes=("regression",),
        takes_weights=True,
        importance=size_over_error,
        equation=equation,
        final_model=shown(f"linear.{name}"),
        coding="terms",
        drops_absent_levels=True,
    )


LM = replace(
    linear_method("lm", 1e-7),
    parameters=(flag("intercept"),),
    grid=_grid,
    simplest_first=(("intercept", True),),
)
