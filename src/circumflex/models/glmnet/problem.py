"""A fold as the elastic net sees it, and the arrays that it is solved in."""

import math
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, kernel
from circumflex.compiled.lanes import aligned_zeros, dot
from circumflex.preprocess.folds import Folds, is_constant

_MOST_PRODUCTS = 256


class Problem(NamedTuple):
    """A fold's training rows. Term j is the j-th column that varies; the intercept follows them."""

    z: Floats
    """[term, row], standardised, and 0 in the padding."""
    y: Floats
    """Class codes, or standardised values."""
    shares: Floats
    """The case weights, summing to 1."""
    source: Ints
    centres: Floats
    scales: Floats
    """At the intercept's place, these two hold the outcome's."""
    column_factors: Floats
    """What each column's penalty is multiplied by."""
    factors: Floats
    """The same, by term."""
    standardises: bool
    """If not, the columns are only centred."""
    n_classes: int
    is_weighted: bool


class Gaussian(Problem):
    pass


class Logistic(Problem):
    pass


class Multinomial(Problem):
    pass


class Work(NamedTuple):
    beta: Floats
    anchor: Floats
    """`beta` when the weights were last set."""
    curvature: Floats
    gradient: Floats
    standing: Ints
    strong: Ints
    entered: Ints
    weighted: Floats
    """Room for two terms times the weights, and for four of their products."""
    eta: Floats
    weights: Floats
    residual: Floats
    lambdas: Floats
    betas: Floats
    """[point, output, term]. There is one output, or from three classes on, one for each."""
    by_class: Floats
    """[class, term]: with several outputs, `beta` holds each of these in turn."""
    odds: Floats
    """[class and then their sum, row]"""
    ordered: Floats
    place: Ints
    """Of each strong term, in `slopes` and `products`."""
    slopes: Floats
    products: Floats
    sweeps: Ints
    """How many each of the last point's first Newton steps took."""


def count_outputs(folds: Folds) -> int:
    return folds.n_classes if folds.n_classes > 2 else 1


def workspaces(
    folds: Folds, n_points: int, factors: Floats | None = None, standardises: bool = True
) -> tuple[Problem, Work]:
    n_terms, n_rows, n_outputs = (
        folds.x.shape[1] + 1,
        int(folds.n_train.max()),
        count_outputs(folds),
    )
    z, weighted = aligned_zeros(n_terms, n_rows), aligned_zeros(3, n_rows)
    y, shares, *by_row = aligned_zeros(5, n_rows)
    most = min(n_terms + 1, _MOST_PRODUCTS)
    products = aligned_zeros(most), aligned_zeros(most, most), np.zeros(3, np.int64)
    source, place, *lists = np.zeros((5, n_terms), np.uint32)
    centres, scales, *by_term = np.zeros((6, n_terms))
    path = np.zeros(n_points), np.zeros((n_points, n_outputs, n_terms))
    classes = (
        np.zeros((n_outputs, n_terms)),
        aligned_zeros(n_outputs + 1, n_rows),
        np.zeros(n_outputs),
    )
    is_weighted = bool((folds.weights != folds.in_training()).any())
    family = {0: Gaussian, 2: Logistic}.get(folds.n_classes, Multinomial)
    penalties = np.ones(n_terms) if factors is None else factors, np.ones(n_terms), standardises
    problem = family(
        z, y, shares, source, centres, scales, *penalties, folds.n_classes, is_weighted
    )
    return problem, Work._make(
        [*by_term, *lists, weighted, *by_row, *path, *classes, place, *products]
    )


@helper
def _standardise(
    values: Floats, n_rows: int, problem: Problem, term: int, z: Floats, scales: bool
) -> None:
    """With divisor n."""
    centre, squares = dot(values, problem.shares, n_rows), 0.0
    for row in range(len(z)):
        z[row] = values[row] - centre if row < n_rows else 0.0
        squares += problem.shares[row] * z[row] * z[row]
    scale = math.sqrt(squares) if scales or not math.isfinite(squares) else 1.0
    for row in range(n_rows):
        z[row] /= scale
    problem.centres[term], problem.scales[term] = centre, scale


@kernel
def set_up(folds: Folds, fold: int, problem: Problem) -> int:
    """Standardise the columns that vary, and return how many there are."""
    n_rows, n_terms, total = folds.n_train[fold], 0, 0.0
    for row in range(n_rows):
        total += folds.weights[fold, row]
    for row in range(len(problem.y)):
        problem.y[row], problem.shares[row] = folds.y[fold, row], folds.weights[fold, row] / total
    for column in range(folds.n_columns[fold]):
        if not is_constant(folds.x[fold, column, :n_rows]):
            _standardise(
                folds.x[fold, column],
                n_rows,
                problem,
                n_terms,
                problem.z[n_terms],
                problem.standardises,
            )
            problem.factors[n_terms] = problem.column_factors[column]
            problem.source[n_terms], n_terms = column, n_terms + 1
    for row in range(len(problem.y)):
        problem.z[n_terms, row] = row < n_rows
    problem.centres[n_terms], problem.scales[n_terms] = 0.0, 1.0
    if not folds.n_classes:
        _standardise(folds.y[fold], n_rows, problem, n_terms, problem.y, True)
    return n_terms
