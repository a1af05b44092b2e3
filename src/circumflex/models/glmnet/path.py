"""The path of a logistic elastic net by coordinate descent (Friedman, Hastie and Tibshirani 2010).

glmnet stops each point well short of its optimum, so its numbers are reached only by the same
sweeps, in the same order, over the same strong set (Tibshirani et al. 2012).
"""

import math
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.compiled.lanes import (
    WIDTH,
    add_multiple,
    aligned_zeros,
    dot,
    exp,
    load,
    maximum,
    product_of,
    spread,
    store,
    total,
    where,
)
from circumflex.preprocess.folds import Folds, is_constant

N_POINTS = 100
THRESHOLD = 1e-7
CONVERGED = 1e-24
MAX_SWEEPS = 100_000
SMALLEST_ALPHA = 1e-3
FEWEST_POINTS = 5
LEAST_GAIN = 1e-5
MOST_EXPLAINED = 0.999
SATURATION = math.log(1e9 - 1)

_OUTSIDE, _STRONG, _ENTERED = 0, 1, 2


class Problem(NamedTuple):
    """A fold's training rows. Term j is the j-th column that varies; the intercept is last."""

    z: Floats
    """[term, row], standardised, and 0 in the padding."""
    y: Floats
    source: Ints
    centres: Floats
    scales: Floats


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
    eta: Floats
    weights: Floats
    residual: Floats
    lambdas: Floats
    betas: Floats
    """[point, term]"""


def workspaces(folds: Folds, n_points: int) -> tuple[Problem, Work]:
    n_terms, n_rows = folds.x.shape[1] + 1, int(folds.n_train.max())
    z, weighted = aligned_zeros(2, n_terms, n_rows)
    y, *by_row = aligned_zeros(4, n_rows)
    source, *lists = np.zeros((4, n_terms), np.uint32)
    centres, scales, *by_term = np.zeros((6, n_terms))
    path = np.zeros(n_points), np.zeros((n_points, n_terms))
    return Problem(z, y, source, centres, scales), Work._make(
        [*by_term, *lists, weighted, *by_row, *path]
    )


@kernel
def set_up(x: Floats, y: Floats, problem: Problem) -> int:
    """Standardise the columns that vary, with divisor n, and return how many there are."""
    n_rows, n_terms, ones = len(y), 0, problem.z[len(x)]
    for row in range(len(problem.y)):
        problem.y[row], ones[row] = y[row] if row < n_rows else 0.0, row < n_rows
    for column in range(len(x)):
        if is_constant(x[column, :n_rows]):
            continue
        z, centre = problem.z[n_terms], dot(x[column], ones, n_rows) / n_rows
        for row in range(len(z)):
            z[row] = x[column, row] - centre if row < n_rows else 0.0
        scale = math.sqrt(dot(z, z, n_rows) / n_rows)
        for row in range(n_rows):
            z[row] /= scale
        problem.source[n_terms], problem.centres[n_terms], problem.scales[n_terms] = (
            column,
            centre,
            scale,
        )
        n_terms += 1
    for row in range(len(ones)):
        problem.z[n_terms, row] = ones[row]
    return n_terms


@helper
def _refresh(problem: Problem, work: Work, n_terms: int, n_entered: int, n_rows: int) -> float:
    """Set the weights and residuals from the coefficients, and return the mean log-loss."""
    ones, eta = problem.z[n_terms], work.eta
    for start in range(0, n_rows, WIDTH):
        store(eta, start, spread(work.beta[n_terms]))
    for term in work.entered[:n_entered]:
        add_multiple(eta, work.beta[term], problem.z[term], n_rows)
    loss, likelihood = 0.0, spread(1.0)
    for start in range(0, n_rows, WIDTH):
        value = load(eta, start)
        y = load(problem.y, start)
        counts = load(ones, start)
        size = maximum(value, 0.0 - value)
        small = where(size > SATURATION, 0.0, exp(0.0 - size))
        q = where(value > 0.0, 1.0, small) / (1.0 + small)
        store(work.weights, start, counts * q * (1.0 - q) / n_rows)
        store(work.residual, start, counts * (y - q) / n_rows)
        likelihood = likelihood * where(
            counts > 0.0, maximum(where(y > 0.0, q, 1.0 - q), 1e-9), 1.0
        )
        if start % 32 == 32 - WIDTH or start + WIDTH >= n_rows:  # Before the product underflows.
            loss = loss - math.log(product_of(likelihood))
            likelihood = spread(1.0)
    return loss / n_rows


@inline
def _weigh_term(problem: Problem, work: Work, term: int, n_rows: int) -> None:
    z, weighted, sums = problem.z[term], work.weighted[term], spread(0.0)
    for start in range(0, n_rows, WIDTH):
        product = load(z, start) * load(work.weights, start)
        store(weighted, start, product)
        sums = sums + product * load(z, start)
    work.curvature[term], work.anchor[term] = total(sums), work.beta[term]


@inline
def _move(problem: Problem, work: Work, term: int, l1: float, l2: float, n_rows: int) -> float:
    """Minimise along one term, and return the size of the move."""
    curvature, before = work.curvature[term], work.beta[term]
    pull = dot(work.residual, problem.z[term], n_rows) + curvature * before
    after = math.copysign(max(abs(pull) - l1, 0.0), pull) * (1 / (curvature + l2))
    if after == before:
        return 0.0
    work.beta[term] = after
    add_multiple(work.residual, before - after, work.weighted[term], n_rows)
    return float(curvature * (after - before) ** 2)


@helper
def _descend(
    problem: Problem,
    work: Work,
    sizes: tuple[int, int, int, int],
    penalties: tuple[float, float],
    threshold: float,
) -> tuple[int, int]:
    """Solve one weighted least-squares problem. Return the terms entered and the sweeps taken."""
    (n_terms, n_strong, n_entered, n_rows), (l1, l2) = sizes, penalties
    over_strong, n_sweeps = True, 0
    while n_sweeps <= MAX_SWEEPS:
        size, n_sweeps = 0.0, n_sweeps + 1
        for term in work.strong[:n_strong] if over_strong else work.entered[:n_entered]:
            size = max(size, _move(problem, work, term, l1, l2, n_rows))
            if over_strong and work.standing[term] == _STRONG and work.beta[term] != 0:
                work.standing[term], work.entered[n_entered] = _ENTERED, term
                n_entered += 1
        size = max(size, _move(problem, work, n_terms, 0.0, 0.0, n_rows))
        if over_strong and size < threshold:
            break
        over_strong = size < threshold
    return n_entered, n_sweeps


@inline
def _admit(work: Work, n_terms: int, bar: float) -> int:
    """Add the terms whose gradient is above the bar to the strong set, and return its size."""
    n_strong = 0
    for term in range(n_terms):
        if work.standing[term] == _OUTSIDE and work.gradient[term] > bar:
            work.standing[term] = _STRONG
        work.strong[n_strong] = term
        n_strong += work.standing[term] != _OUTSIDE
    return n_strong


@inline
def _update_gradients(problem: Problem, work: Work, n_terms: int, n_rows: int) -> float:
    steepest = 0.0
    for term in range(n_terms):
        if work.standing[term] == _OUTSIDE:
            work.gradient[term] = abs(dot(work.residual, problem.z[term], n_rows))
            steepest = max(steepest, work.gradient[term])
    return steepest


@inline
def _distance_moved(work: Work, n_terms: int, n_entered: int) -> float:
    size = work.curvature[n_terms] * (work.beta[n_terms] - work.anchor[n_terms]) ** 2
    for term in work.entered[:n_entered]:
        size = max(size, work.curvature[term] * (work.beta[term] - work.anchor[term]) ** 2)
    return float(size)


@helper
def _solve_point(
    problem: Problem,
    work: Work,
    sizes: tuple[int, int, int, int],
    penalties: tuple[float, float],
    threshold: float,
) -> tuple[int, int, float]:
    """Newton steps at one lambda. Return the terms entered, the sweeps taken and the loss."""
    (n_terms, n_strong, n_entered, n_rows), n_sweeps = sizes, 0
    while True:
        _weigh_term(problem, work, n_terms, n_rows)
        for term in work.strong[:n_strong]:
            _weigh_term(problem, work, term, n_rows)
        sizes = n_terms, n_strong, n_entered, n_rows
        n_entered, more = _descend(problem, work, sizes, penalties, threshold)
        n_sweeps, loss = n_sweeps + more, _refresh(problem, work, n_terms, n_entered, n_rows)
        if n_sweeps > MAX_SWEEPS:
            return n_entered, n_sweeps, loss
        if _distance_moved(work, n_terms, n_entered) < threshold:
            if _update_gradients(problem, work, n_terms, n_rows) <= penalties[0]:
                return n_entered, n_sweeps, loss
            n_strong = _admit(work, n_terms, penalties[0])


@helper
def _start(problem: Problem, work: Work, n_terms: int, n_rows: int) -> float:
    """Set the model with only an intercept, and return its loss."""
    share = dot(problem.y, problem.y, n_rows) / n_rows
    for term in range(n_terms):
        work.beta[term], work.standing[term] = 0.0, _OUTSIDE
    work.beta[n_terms] = math.log(share / (1 - share))
    return _refresh(problem, work, n_terms, 0, n_rows)


@kernel
def follow_path(
    problem: Problem,
    work: Work,
    n_terms: int,
    n_rows: int,
    span: float,
    alpha: float,
    wanted: float,
) -> int:
    """Fit points from the null model down to `span` of its lambda, or just past `wanted`.

    Returns how many were fitted.
    """
    null_loss = _start(problem, work, n_terms, n_rows)
    penalty = _update_gradients(problem, work, n_terms, n_rows) / max(alpha, SMALLEST_ALPHA)
    ratio, n_entered, n_sweeps = span ** (1 / (len(work.lambdas) - 1)), 0, 0
    explained = gain = 0.0
    for point in range(len(work.lambdas)):
        work.lambdas[point] = penalty
        for term in range(n_terms + 1):
            work.betas[point, term] = work.beta[term]
        is_spent = point + 1 >= FEWEST_POINTS and (gain < LEAST_GAIN or explained > MOST_EXPLAINED)
        if is_spent or penalty <= wanted or point + 1 == len(work.lambdas):
            break
        previous, penalty = penalty, penalty * ratio
        sizes = n_terms, _admit(work, n_terms, alpha * (2 * penalty - previous)), n_entered, n_rows
        penalties = alpha * penalty, (1 - alpha) * penalty
        n_entered, more, loss = _solve_point(problem, work, sizes, penalties, THRESHOLD * null_loss)
        n_sweeps += more
        if n_sweeps > MAX_SWEEPS:
            break
        gain, explained = 1 - loss / null_loss - explained, 1 - loss / null_loss
    return point + 1


@kernel
def solve_lasso(problem: Problem, work: Work, n_terms: int, n_rows: int, penalty: float) -> None:
    """Leave in `work.beta` the optimum at one penalty, which the path only approaches."""
    _start(problem, work, n_terms, n_rows)
    _solve_point(problem, work, (n_terms, 0, 0, n_rows), (penalty, 0.0), CONVERGED)


@kernel
def interpolate(
    problem: Problem, work: Work, n_terms: int, n_points: int, wanted: float, coefficients: Floats
) -> None:
    """The intercept and slopes at `wanted`, on the columns' own scale.

    caret never fits at the lambda asked for. It interpolates the path, linearly in lambda.
    """
    below = 0
    while below + 1 < n_points and work.lambdas[below] > wanted:
        below += 1
    above, weight = max(below - 1, 0), 0.0
    if below and work.lambdas[below] < wanted:
        weight = (wanted - work.lambdas[below]) / (work.lambdas[above] - work.lambdas[below])
    for term in range(len(coefficients)):
        coefficients[term] = 0.0
    for term in range(n_terms + 1):
        value = weight * work.betas[above, term] + (1 - weight) * work.betas[below, term]
        if term < n_terms:
            coefficients[problem.source[term] + 1] = value / problem.scales[term]
            value = -value / problem.scales[term] * problem.centres[term]
        coefficients[0] += value
