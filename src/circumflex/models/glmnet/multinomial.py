"""Three classes or more: a Newton step for each class in turn, the others held fixed."""

import math

import numpy as np

from circumflex.arrays import Floats
from circumflex.compiled.jit import helper, inline
from circumflex.compiled.lanes import (
    WIDTH,
    add_multiple,
    exp,
    load,
    maximum,
    spread,
    store,
    total,
    where,
)
from circumflex.models.glmnet.descent import (
    MAX_SWEEPS,
    OUTSIDE,
    Sizes,
    admit,
    descend,
    distance_moved,
    fill_eta,
    gradient_of,
    weigh_terms,
)
from circumflex.models.glmnet.problem import Problem, Work
from circumflex.models.glmnet.sweeps import Penalties

LEAST = 1e-9
LEAST_ODDS = LEAST / (1 - LEAST)
LARGEST_ETA = 250.0


@inline
def _within(values: Floats, low: Floats, high: Floats) -> Floats:
    return maximum(where(values > high, high, values), low)


@helper
def _take_up(problem: Problem, work: Work, level: int, n_rows: int) -> float:
    """Set the weights and the residuals for one class, and return the sum of the weights."""
    sums = spread(0.0)
    for at in range(0, n_rows, WIDTH):
        q = load(work.odds[level], at) / load(work.odds[-1], at)
        q = where(q < (1 + LEAST) * LEAST, 0.0, where(q > (1 - LEAST) ** 2, 1.0, q))
        shares, y = load(problem.shares, at), where(load(problem.y, at) == level, 1.0, 0.0)
        store(work.weights, at, shares * q * (1.0 - q))
        store(work.residual, at, shares * (y - q))
        sums = sums + load(work.weights, at)
    return total(sums)


@helper
def _update_odds(work: Work, level: int, n_rows: int) -> None:
    for at in range(0, n_rows, WIDTH):
        others = load(work.odds[-1], at) - load(work.odds[level], at)
        own = exp(_within(load(work.eta, at), spread(-LARGEST_ETA), spread(LARGEST_ETA)))
        own = _within(own, LEAST_ODDS * others, others / LEAST_ODDS)
        store(work.odds[level], at, own)
        store(work.odds[-1], at, others + own)


@helper
def _cheapest_shift(values: Floats, penalties: Penalties, ordered: Floats) -> float:
    """What to take from every class's coefficient to leave the least penalty.

    It lies between their mean and their median (Friedman, Hastie and Tibshirani 2010, theorem 1).
    """
    (l1, l2), count, centre = penalties, len(values), 0.0
    for level in range(count):
        place, centre = level, centre + values[level] / count
        while place and ordered[place - 1] > values[level]:
            ordered[place], place = ordered[place - 1], place - 1
        ordered[place] = values[level]
    if l2 == 0:
        return float(ordered[(count - 1) // 2] + ordered[count // 2]) / 2
    shift = centre - l1 / l2
    for n_below in range(count - 1, -1, -1):
        if shift >= ordered[n_below]:
            break
        shift = min(centre + l1 / l2 * (count - 2 * n_below) / count, ordered[n_below])
    return shift


@helper
def _recentre(problem: Problem, work: Work, sizes: Sizes, penalties: Penalties) -> None:
    """A shift that all classes share changes no probability."""
    (n_terms, _, n_entered, n_rows), betas = sizes, work.by_class
    for row in range(len(work.eta)):
        work.eta[row] = 0.0
    for place in range(n_entered + 1):
        term = int(work.entered[place]) if place < n_entered else n_terms
        is_penalised = place < n_entered and problem.factors[term] > 0
        shift = _cheapest_shift(
            betas[:, term], penalties if is_penalised else (0.0, 1.0), work.ordered
        )
        for level in range(len(betas)):
            betas[level, term] -= shift
        add_multiple(work.eta, -shift, problem.z[term], n_rows)
    for at in range(0, n_rows, WIDTH):
        factor = exp(load(work.eta, at))
        for level in range(len(work.odds)):
            store(work.odds[level], at, load(work.odds[level], at) * factor)


@helper
def _steepest_gradient(problem: Problem, work: Work, n_terms: int, n_rows: int) -> float:
    """A term outside the strong set counts by its steepest class."""
    steepest = 0.0
    for level in range(problem.n_classes):
        _take_up(problem, work, level, n_rows)
        for term in range(n_terms):
            if work.standing[term] == OUTSIDE:
                slope = gradient_of(problem, work, term, n_rows)
                work.gradient[term] = max(work.gradient[term], slope) if level else slope
                steepest = max(steepest, slope)
    return steepest


@helper
def _loss(problem: Problem, work: Work, n_rows: int) -> float:
    loss = 0.0
    for row in range(n_rows):
        of_truth = work.odds[int(problem.y[row]), row] / work.odds[-1, row]
        loss -= problem.shares[row] * math.log(of_truth)
    return loss


@helper
def start(problem: Problem, work: Work, n_terms: int, n_rows: int) -> tuple[float, float]:
    """Fit the intercepts alone. Return their loss and the steepest gradient."""
    for level in range(problem.n_classes):
        share = 0.0
        for row in range(n_rows):
            share += problem.shares[row] * (problem.y[row] == level)
        for term in range(n_terms + 1):
            work.by_class[level, term] = math.log(share) if term == n_terms else 0.0
        for row in range(work.odds.shape[1]):
            work.odds[level, row], work.odds[-1, row] = share, 1.0
    _recentre(problem, work, (n_terms, 0, 0, n_rows), (0.0, 1.0))
    return _loss(problem, work, n_rows), _steepest_gradient(problem, work, n_terms, n_rows)


@inline
def _copy(source: Floats, target: Floats) -> None:
    for term in range(len(source)):
        target[term] = source[term]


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
    while n_sweeps <= MAX_SWEEPS:
        moved = -np.inf
        for level in range(problem.n_classes):
            if _take_up(problem, work, level, n_rows) <= LEAST:
                continue
            sizes = n_terms, n_strong, n_entered, n_rows
            _copy(work.by_class[level], work.beta)
            weigh_terms(problem, work, sizes)
            n_entered, more = descend(problem, work, sizes, penalties, threshold, True, 0)
            n_sweeps, moved = n_sweeps + more, max(moved, distance_moved(work, n_terms, n_entered))
            _copy(work.beta, work.by_class[level])
            fill_eta(problem, work, n_terms, n_entered, n_rows)
            _update_odds(work, level, n_rows)
        _recentre(problem, work, (n_terms, n_strong, n_entered, n_rows), penalties)
        if not moved > threshold:
            if _steepest_gradient(problem, work, n_terms, n_rows) <= penalties[0]:
                break
            n_strong = admit(work, n_terms, penalties[0])
    return n_entered, n_sweeps, _loss(problem, work, n_rows)
