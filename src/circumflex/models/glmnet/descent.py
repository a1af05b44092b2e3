"""Coordinate descent on weighted least squares (Friedman, Hastie and Tibshirani 2010).

glmnet stops each point well short of its optimum, so its numbers are reached only by the same
sweeps, in the same order, over the same strong set (Tibshirani et al. 2012).
"""

import math

from circumflex.compiled.jit import helper, inline
from circumflex.compiled.lanes import (
    WIDTH,
    dot,
    load,
    multiply_add,
    spread,
    store,
    total,
)
from circumflex.models.glmnet.problem import Problem, Work
from circumflex.models.glmnet.sweeps import (
    Penalties,
    find_products,
    products_pay,
    shift_residuals,
    sweep_by_products,
    sweep_by_rows,
)

MAX_SWEEPS = 100_000
OUTSIDE, _STRONG, _ENTERED = 0, 1, 2

Sizes = tuple[int, int, int, int]
"""How many terms there are, how many are strong, how many have entered, and the rows."""


@inline
def fill_eta(problem: Problem, work: Work, n_terms: int, n_entered: int, n_rows: int) -> None:
    for start in range(0, n_rows, WIDTH):
        store(work.eta, start, spread(work.beta[n_terms]))
    for i in range(0, n_entered, 2):
        one, other = work.entered[i], work.entered[min(i + 1, n_entered - 1)]
        a, b = work.beta[one], work.beta[other] * (one != other)
        for at in range(0, n_rows, WIDTH):
            eta = multiply_add(a, load(problem.z[one], at), load(work.eta, at))
            store(work.eta, at, multiply_add(b, load(problem.z[other], at), eta))


@inline
def _weigh_term(problem: Problem, work: Work, term: int, n_rows: int) -> None:
    z, sums = problem.z[term], spread(0.0)
    for start in range(0, n_rows, WIDTH):
        sums = sums + load(z, start) * load(work.weights, start) * load(z, start)
    work.curvature[term], work.anchor[term] = total(sums), work.beta[term]


@inline
def weigh_terms(problem: Problem, work: Work, sizes: Sizes) -> None:
    """Take up new weights, for the strong terms and the intercept."""
    n_terms, n_strong, _, n_rows = sizes
    _weigh_term(problem, work, n_terms, n_rows)
    for term in work.strong[:n_strong]:
        _weigh_term(problem, work, term, n_rows)


@helper
def descend(
    problem: Problem,
    work: Work,
    sizes: Sizes,
    penalties: Penalties,
    threshold: float,
    over_strong: bool,
    newton_step: int,
) -> tuple[int, int]:
    """Solve one weighted least-squares problem. Return the terms entered and the sweeps taken.

    `over_strong` says whether the first sweep is over the strong terms or the entered ones.
    """
    (n_terms, n_strong, n_entered, n_rows), n_sweeps = sizes, 0
    work.strong[n_strong], step = n_terms, min(newton_step, len(work.sweeps) - 1)
    by_products = products_pay(work, n_strong + 1, n_rows, work.sweeps[step])
    if by_products:
        find_products(problem, work, work.strong[: n_strong + 1], n_rows)
    while n_sweeps <= MAX_SWEEPS:
        work.entered[n_entered], n_sweeps = n_terms, n_sweeps + 1
        terms = work.strong[: n_strong + 1] if over_strong else work.entered[: n_entered + 1]
        if by_products:
            size = sweep_by_products(problem.factors, work, terms, penalties, n_strong + 1)
        else:
            size = sweep_by_rows(problem, work, terms, penalties, n_rows)
        for term in work.strong[: n_strong * over_strong]:
            if work.standing[term] == _STRONG and work.beta[term] != 0:
                work.standing[term], work.entered[n_entered] = _ENTERED, term
                n_entered += 1
        if over_strong and size < threshold:
            break
        over_strong = size < threshold
    if by_products and problem.n_classes != 2:  # With two classes, the caller sets them afresh.
        for term in work.strong[: n_strong + 1]:
            shift_residuals(work, problem.z[term], work.anchor[term] - work.beta[term], n_rows)
    work.sweeps[step] = n_sweeps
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
def gradient_of(problem: Problem, work: Work, term: int, n_rows: int) -> float:
    """Its size, over the term's penalty factor. So a term without a penalty is always admitted."""
    if problem.factors[term] == 0:
        return math.inf
    return float(abs(dot(work.residual, problem.z[term], n_rows)) / problem.factors[term])


@inline
def update_gradients(problem: Problem, work: Work, n_terms: int, n_rows: int) -> float:
    steepest = 0.0
    for term in range(n_terms):
        if work.standing[term] == OUTSIDE:
            work.gradient[term] = gradient_of(problem, work, term, n_rows)
            steepest = max(steepest, work.gradient[term])
    return steepest


@inline
def distance_moved(work: Work, n_terms: int, n_entered: int) -> float:
    size = work.curvature[n_terms] * (work.beta[n_terms] - work.anchor[n_terms]) ** 2
    for term in work.entered[:n_entered]:
        size = max(size, work.curvature[term] * (work.beta[term] - work.anchor[term]) ** 2)
    return float(size)
