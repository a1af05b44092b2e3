"""Coordinate descent on weighted least squares (Friedman, Hastie and Tibshirani 2010).

glmnet stops each point well short of its optimum, so its numbers are reached only by the same
sweeps, in the same order, over the same strong set (Tibshirani et al. 2012).
"""

import math

from circumflex.compiled.jit import helper, inline
from circumflex.compiled.lanes import WIDTH, add_multiple, dot, load, spread, store, total
from circumflex.models.glmnet.problem import Problem, Work

MAX_SWEEPS = 100_000
OUTSIDE, _STRONG, _ENTERED = 0, 1, 2

Sizes = tuple[int, int, int, int]
"""How many terms there are, how many are strong, how many have entered, and the rows."""
Penalties = tuple[float, float]


@inline
def fill_eta(problem: Problem, work: Work, n_terms: int, n_entered: int, n_rows: int) -> None:
    for start in range(0, n_rows, WIDTH):
        store(work.eta, start, spread(work.beta[n_terms]))
    for term in work.entered[:n_entered]:
        add_multiple(work.eta, work.beta[term], problem.z[term], n_rows)


@inline
def _weigh_term(problem: Problem, work: Work, term: int, n_rows: int) -> None:
    z, weighted, sums = problem.z[term], work.weighted[term], spread(0.0)
    for start in range(0, n_rows, WIDTH):
        product = load(z, start) * load(work.weights, start)
        store(weighted, start, product)
        sums = sums + product * load(z, start)
    work.curvature[term], work.anchor[term] = total(sums), work.beta[term]


@inline
def weigh_terms(problem: Problem, work: Work, sizes: Sizes) -> None:
    """Take up new weights, for the strong terms and the intercept."""
    n_terms, n_strong, _, n_rows = sizes
    _weigh_term(problem, work, n_terms, n_rows)
    for term in work.strong[:n_strong]:
        _weigh_term(problem, work, term, n_rows)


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
def descend(
    problem: Problem,
    work: Work,
    sizes: Sizes,
    penalties: Penalties,
    threshold: float,
    over_strong: bool,
) -> tuple[int, int]:
    """Solve one weighted least-squares problem. Return the terms entered and the sweeps taken.

    `over_strong` says whether the first sweep is over the strong terms or the entered ones.
    """
    (n_terms, n_strong, n_entered, n_rows), (l1, l2) = sizes, penalties
    n_sweeps = 0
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
def admit(work: Work, n_terms: int, bar: float) -> int:
    """Add the terms whose gradient is above the bar to the strong set, and return its size."""
    n_strong = 0
    for term in range(n_terms):
        if work.standing[term] == OUTSIDE and work.gradient[term] > bar:
            work.standing[term] = _STRONG
        work.strong[n_strong] = term
        n_strong += work.standing[term] != OUTSIDE
    return n_strong


@inline
def update_gradients(problem: Problem, work: Work, n_terms: int, n_rows: int) -> float:
    steepest = 0.0
    for term in range(n_terms):
        if work.standing[term] == OUTSIDE:
            work.gradient[term] = abs(dot(work.residual, problem.z[term], n_rows))
            steepest = max(steepest, work.gradient[term])
    return steepest


@inline
def distance_moved(work: Work, n_terms: int, n_entered: int) -> float:
    size = work.curvature[n_terms] * (work.beta[n_terms] - work.anchor[n_terms]) ** 2
    for term in work.entered[:n_entered]:
        size = max(size, work.curvature[term] * (work.beta[term] - work.anchor[term]) ** 2)
    return float(size)
