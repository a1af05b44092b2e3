"""A measured outcome: each point is one least-squares problem, with the weights fixed."""

from circumflex.compiled.jit import helper
from circumflex.models.glmnet.descent import (
    MAX_SWEEPS,
    Sizes,
    admit,
    descend,
    update_gradients,
    weigh_terms,
)
from circumflex.models.glmnet.problem import Problem, Work
from circumflex.models.glmnet.sweeps import Penalties

SCREENED_FROM = 500
"""With fewer columns, glmnet sweeps them all, and keeps no strong set."""


@helper
def start(problem: Problem, work: Work, n_terms: int, n_rows: int) -> tuple[float, float]:
    """Return the loss without any term, and the steepest gradient."""
    for row in range(len(problem.y)):
        work.weights[row], work.residual[row] = (
            problem.shares[row],
            problem.shares[row] * problem.y[row],
        )
    work.beta[n_terms] = 0.0
    return 1.0, update_gradients(problem, work, n_terms, n_rows)


@helper
def solve_point(
    problem: Problem,
    work: Work,
    sizes: Sizes,
    penalties: Penalties,
    threshold: float,
    is_cold: bool,
) -> tuple[int, int, float]:
    """Return the terms entered, the sweeps taken and the loss.

    Once any point has needed a second sweep, each later one begins with the entered terms.
    """
    (n_terms, n_strong, n_entered, n_rows), n_sweeps, loss = sizes, 0, 0.0
    while n_sweeps <= MAX_SWEEPS:
        sizes = n_terms, n_strong, n_entered, n_rows
        weigh_terms(problem, work, sizes)
        n_entered, more = descend(
            problem, work, sizes, penalties, threshold, is_cold or n_sweeps > 0, 0
        )
        n_sweeps += more
        if update_gradients(problem, work, n_terms, n_rows) <= penalties[0]:
            break
        n_strong = admit(work, n_terms, penalties[0])
    for row in range(n_rows):
        loss += work.residual[row] ** 2 / problem.shares[row]
    return n_entered, n_sweeps, loss
