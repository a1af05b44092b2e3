"""Two classes: Newton steps, each one a least-squares problem."""

import math

from circumflex.compiled.jit import helper, kernel
from circumflex.compiled.lanes import (
    WIDTH,
    dot,
    exp,
    load,
    maximum,
    product_of,
    spread,
    store,
    where,
)
from circumflex.models.glmnet.descent import (
    MAX_SWEEPS,
    Sizes,
    admit,
    descend,
    distance_moved,
    fill_eta,
    update_gradients,
    weigh_terms,
)
from circumflex.models.glmnet.problem import Problem, Work
from circumflex.models.glmnet.sweeps import Penalties

CONVERGED = 1e-24
SATURATION = math.log(1e9 - 1)


@helper
def _refresh(problem: Problem, work: Work, n_terms: int, n_entered: int, n_rows: int) -> float:
    """Set the weights and residuals from the coefficients, and return the mean log-loss."""
    fill_eta(problem, work, n_terms, n_entered, n_rows)
    loss, likelihood = 0.0, spread(1.0)
    for at in range(0, n_rows, WIDTH):
        value = load(work.eta, at)
        y = load(problem.y, at)
        shares = load(problem.shares, at)
        size = maximum(value, 0.0 - value)
        small = where(size > SATURATION, 0.0, exp(0.0 - size))
        q = where(value > 0.0, 1.0, small) / (1.0 + small)
        store(work.weights, at, shares * q * (1.0 - q))
        store(work.residual, at, shares * (y - q))
        of_truth = where(shares > 0.0, maximum(where(y > 0.0, q, 1.0 - q), 1e-9), 1.0)
        store(work.eta, at, of_truth)
        likelihood = likelihood * of_truth
        if at % 32 == 32 - WIDTH or at + WIDTH >= n_rows:  # Before the product underflows.
            loss = loss - math.log(product_of(likelihood))
            likelihood = spread(1.0)
    if not problem.is_weighted:
        return loss / n_rows
    loss = 0.0
    for row in range(n_rows):
        loss -= problem.shares[row] * math.log(work.eta[row])
    return loss


@helper
def solve_point(
    problem: Problem,
    work: Work,
    sizes: Sizes,
    penalties: Penalties,
    threshold: float,
    is_cold: bool,
) -> tuple[int, int, float]:
    """Return the terms entered, the sweeps taken and the loss."""
    (n_terms, n_strong, n_entered, n_rows), n_sweeps = sizes, 0
    for step in range(MAX_SWEEPS + 1):
        sizes = n_terms, n_strong, n_entered, n_rows
        weigh_terms(problem, work, sizes)
        n_entered, more = descend(problem, work, sizes, penalties, threshold, True, step)
        n_sweeps, loss = n_sweeps + more, _refresh(problem, work, n_terms, n_entered, n_rows)
        if n_sweeps > MAX_SWEEPS:
            break
        if distance_moved(work, n_terms, n_entered) < threshold:
            if update_gradients(problem, work, n_terms, n_rows) <= penalties[0]:
                break
            n_strong = admit(work, n_terms, penalties[0])
    return n_entered, n_sweeps, loss


@helper
def start(problem: Problem, work: Work, n_terms: int, n_rows: int) -> tuple[float, float]:
    """Fit the intercept alone. Return its loss and the steepest gradient."""
    share = dot(problem.y, problem.shares, n_rows)
    work.beta[n_terms] = math.log(share / (1 - share))
    loss = _refresh(problem, work, n_terms, 0, n_rows)
    return loss, update_gradients(problem, work, n_terms, n_rows)


@kernel
def solve_lasso(problem: Problem, work: Work, n_terms: int, n_rows: int, penalty: float) -> None:
    """In new work arrays, leave as `beta` the optimum at a penalty, which paths only approach."""
    start(problem, work, n_terms, n_rows)
    solve_point(problem, work, (n_terms, 0, 0, n_rows), (penalty, 0.0), CONVERGED, True)
