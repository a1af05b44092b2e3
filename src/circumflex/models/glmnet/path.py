"""The path of an elastic net over falling penalties, and the model between its points."""

import math

from circumflex.arrays import Floats
from circumflex.compiled.jit import by_class, helper, kernel
from circumflex.models.glmnet import gaussian, logistic, multinomial
from circumflex.models.glmnet.descent import MAX_SWEEPS, OUTSIDE, admit, gradient_of
from circumflex.models.glmnet.problem import Gaussian, Logistic, Multinomial, Problem, Work

N_POINTS = 100
THRESHOLD = 1e-7
SMALLEST_ALPHA = 1e-3
FEWEST_POINTS = 5
LEAST_GAIN = 1e-5
MOST_EXPLAINED = 0.999
BOUNDLESS = 1e35


_start = by_class(
    {Gaussian: gaussian.start, Logistic: logistic.start, Multinomial: multinomial.start}
)
_solve_point = by_class(
    {
        Gaussian: gaussian.solve_point,
        Logistic: logistic.solve_point,
        Multinomial: multinomial.solve_point,
    }
)


@helper
def _keep(work: Work, point: int, n_terms: int) -> None:
    for output in range(len(work.by_class)):
        beta = work.by_class[output] if len(work.by_class) > 1 else work.beta
        for term in range(n_terms + 1):
            work.betas[point, output, term] = beta[term]


@helper
def _steepest_penalised(
    problem: Problem, work: Work, n_terms: int, n_rows: int, is_screened: bool
) -> float:
    steepest = 0.0
    for term in range(n_terms):
        if problem.factors[term] > 0:
            slope = work.gradient[term] if is_screened else gradient_of(problem, work, term, n_rows)
            steepest = max(steepest, slope)
    return steepest


@kernel
def follow_path(
    problem: Problem, work: Work, shape: tuple[int, int, int], alpha: float, wanted: float
) -> int:
    """Fit points from the null model to the end of the path, or to just past `wanted`.

    `shape` is (terms, columns, rows). Returns how many points were fitted.
    """
    n_terms, n_columns, n_rows = shape
    for term in range(n_terms):
        work.beta[term], work.standing[term] = 0.0, OUTSIDE
    for step in range(len(work.sweeps)):
        work.sweeps[step] = 0
    null_loss, steepest = _start(problem, work, n_terms, n_rows)
    is_screened = problem.n_classes > 0 or n_columns >= gaussian.SCREENED_FROM
    n_entered = n_sweeps = 0
    explained = gain = 0.0
    if math.isinf(steepest):  # The path starts from the fit of the terms that have no penalty.
        n_strong = admit(work, n_terms, alpha * BOUNDLESS if is_screened else -1.0)
        sizes = n_terms, n_strong, n_entered, n_rows
        penalties = alpha * BOUNDLESS, (1 - alpha) * BOUNDLESS
        n_entered, more, loss = _solve_point(
            problem, work, sizes, penalties, THRESHOLD * null_loss, n_sweeps == 0
        )
        n_sweeps, explained = more - 1, 1 - loss / null_loss
        steepest = _steepest_penalised(problem, work, n_terms, n_rows, is_screened)
    penalty, span = steepest / max(alpha, SMALLEST_ALPHA), 1e-2 if n_rows < n_columns else 1e-4
    ratio = span ** (1 / (len(work.lambdas) - 1))
    for point in range(len(work.lambdas)):
        work.lambdas[point] = penalty * problem.scales[n_terms]
        _keep(work, point, n_terms)
        least = LEAST_GAIN if problem.n_classes else LEAST_GAIN * explained
        is_spent = point + 1 >= FEWEST_POINTS and (gain < least or explained > MOST_EXPLAINED)
        if is_spent or work.lambdas[point] <= wanted or point + 1 == len(work.lambdas):
            break
        previous, penalty = penalty, penalty * ratio
        n_strong = admit(work, n_terms, alpha * (2 * penalty - previous) if is_screened else -1.0)
        sizes, penalties = (
            (n_terms, n_strong, n_entered, n_rows),
            (alpha * penalty, (1 - alpha) * penalty),
        )
        n_entered, more, loss = _solve_point(
            problem, work, sizes, penalties, THRESHOLD * null_loss, n_sweeps <= point
        )
        n_sweeps += more
        if n_sweeps > MAX_SWEEPS or not math.isfinite(loss + work.beta[n_terms]):
            break
        gain, explained = 1 - loss / null_loss - explained, 1 - loss / null_loss
    return point + 1


@kernel
def interpolate(
    problem: Problem, work: Work, n_terms: int, n_points: int, wanted: float, coefficients: Floats
) -> None:
    """Each output's intercept and slopes at `wanted`, on the columns' own scale.

    caret never fits at the lambda asked for. It interpolates the path, linearly in lambda.
    """
    below = 0
    while below + 1 < n_points and work.lambdas[below] > wanted:
        below += 1
    above, weight = max(below - 1, 0), 0.0
    if below and work.lambdas[below] < wanted:
        weight = (wanted - work.lambdas[below]) / (work.lambdas[above] - work.lambdas[below])
    for output in range(len(coefficients)):
        found = coefficients[output]
        for term in range(len(found)):
            found[term] = 0.0 if term else problem.centres[n_terms]
        for term in range(n_terms + 1):
            upper, lower = work.betas[above, output, term], work.betas[below, output, term]
            value = (weight * upper + (1 - weight) * lower) * problem.scales[n_terms]
            if term < n_terms:
                found[problem.source[term] + 1] = value / problem.scales[term]
                value = -value / problem.scales[term] * problem.centres[term]
            found[0] += value
