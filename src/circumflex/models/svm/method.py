"""svmRadial and svmPoly: kernlab's ksvm, with probabilities from three inner fits and a sigmoid."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, kernel
from circumflex.compiled.lanes import WIDTH, aligned_zeros, dot, load, store
from circumflex.models import kernels
from circumflex.models.contract import (
    Failure,
    Grid,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
    crossed,
    raise_if_failed,
)
from circumflex.models.svm.sigmoid import class_probabilities, fit_sigmoid
from circumflex.models.svm.smo import Solver, solve, solver_for
from circumflex.preprocess.folds import Folds
from circumflex.rcompat import twister
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import powers

INNER_FOLDS = 3


class Work(NamedTuple):
    by_class: Ints
    """The training rows of the first class, then those of the second."""
    pool: Ints
    dealt: Ints
    decisions: Floats


def _workspaces(folds: Folds, candidate: Floats) -> tuple[kernels.Space, Solver, Work]:
    n_train = int(folds.n_train.max())
    work = Work._make([*np.zeros((3, n_train), np.int64), aligned_zeros(folds.x.shape[2])])
    return kernels.space_for(folds, is_radial=len(candidate) == 2), solver_for(n_train), work


@kernel
def _sort_classes(y: Floats, solver: Solver, work: Work) -> int:
    """List the rows by class, and return how many are in the first."""
    n_first = 0
    for row in range(len(solver.sign)):
        solver.sign[row] = 2 * y[row] - 1 if row < len(y) else 0.0
        n_first += solver.sign[row] < 0
    next_first, next_second = 0, n_first
    for row in range(len(y)):
        work.by_class[next_second if y[row] else next_first] = row
        next_first, next_second = next_first + (y[row] == 0), next_second + (y[row] != 0)
    return n_first


@kernel
def _load_kernel(space: kernels.Space, n_train: int, n_rows: int, shape: Floats, s: Solver) -> None:
    kernels.apply_kernel(space.distances[:n_rows], shape, space.similarities)
    for row in range(n_train):
        s.diagonal[row] = space.similarities[row, row]
        for start in range(0, len(s.sign), WIDTH):
            store(s.kernel[row], start, load(space.similarities[row], start))


@kernel
def _fit_all(solver: Solver, work: Work, n_train: int, cost: float) -> float:
    for place in range(n_train):
        solver.order[place] = work.by_class[place]
    return solve(solver, n_train, cost)


@helper
def _list_inner_training(solver: Solver, dealt: Ints, n_first: int, left_out: int) -> int:
    size = 0
    for first, stop in ((0, n_first), (n_first, len(dealt))):
        for group in range(INNER_FOLDS):
            if group != left_out:
                for place in range(first + (group - first) % INNER_FOLDS, stop, INNER_FOLDS):
                    solver.order[size] = dealt[place]
                    size += 1
    return size


@kernel
def _calibrate(
    similarities: Floats,
    solver: Solver,
    work: Work,
    n_train: int,
    n_first: int,
    cost: float,
    state: twister.State,
) -> tuple[float, float]:
    """Deal the shuffled classes into groups, and fit a sigmoid to their held-out decisions."""
    for place in range(n_train):
        work.pool[place] = work.by_class[place]
    dealt = work.dealt[:n_train]
    twister.draw_from_pool(state, work.pool[:n_first], dealt[:n_first])
    twister.draw_from_pool(state, work.pool[n_first:n_train], dealt[n_first:])
    for group in range(INNER_FOLDS):
        offset = solve(solver, _list_inner_training(solver, dealt, n_first, group), cost)
        for place in range(group, n_train, INNER_FOLDS):
            row = dealt[place]
            work.decisions[row] = dot(similarities[row], solver.weight, n_train) + offset
    return fit_sigmoid(work.decisions, solver.sign, n_first, n_train - n_first)


@kernel
def _classify(decisions: Floats, a: float, b: float, predicted: Floats, shares: Floats) -> None:
    """The likelier class or, without a sigmoid, the side of the boundary."""
    for row in range(len(decisions)):
        if math.isnan(a):
            predicted[row] = decisions[row] > 0
        else:
            shares[row, 0], shares[row, 1] = class_probabilities(decisions[row], a, b)
            predicted[row] = shares[row, 1] > shares[row, 0]


@kernel
def _obstacle(is_finite: bool, smaller_class: int, class_probs: bool) -> int:
    if not is_finite:
        return Failure.NOT_FINITE.value
    if smaller_class == 0:
        return Failure.ONE_CLASS.value
    return Failure.LONE_ROW.value if smaller_class == 1 and class_probs else Failure.NONE.value


@kernel
def _score_folds(
    folds: Folds,
    grid: Floats,
    seeds: Ints,
    class_probs: bool,
    state: twister.State,
    workspaces: tuple[kernels.Space, Solver, Work],
    out: Predictions,
) -> None:
    (space, solver, work), start = workspaces, 0
    for fold in range(len(folds.x)):
        n_train, n_held = folds.n_train[fold], folds.n_held[fold]
        n_first = _sort_classes(folds.y[fold, :n_train], solver, work)
        is_finite = kernels.place_fold(folds, fold, space)
        obstacle = _obstacle(is_finite, min(n_first, n_train - n_first), class_probs)
        for candidate in range(len(grid)):
            out.failures[candidate, fold] = obstacle
            if obstacle:
                continue
            shape, cost, a, b = grid[candidate, :-1], grid[candidate, -1], np.nan, np.nan
            if candidate == 0 or not space.is_radial or shape[0] != grid[candidate - 1, 0]:
                _load_kernel(space, n_train, n_train + n_held, shape, solver)
            if class_probs:
                twister.set_seed(state, seeds[fold, candidate])
                a, b = _calibrate(space.similarities, solver, work, n_train, n_first, cost, state)
                if math.isnan(a):
                    out.failures[candidate, fold] = Failure.NO_SIGMOID.value
                    continue
            offset, decisions = _fit_all(solver, work, n_train, cost), work.decisions[:n_held]
            for row in range(n_held):
                similarity = space.similarities[n_train + row]
                decisions[row] = dot(similarity, solver.weight, n_train) + offset
            predicted, shares = out.predicted[candidate], out.probabilities[candidate]
            _classify(decisions, a, b, predicted[start:], shares[start:])
        start += n_held


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    state = twister.blank_state(settings.rounding)
    _score_folds(folds, grid, seeds, settings.class_probs, state, _workspaces(folds, grid[0]), out)


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    shape, cost, n_train = candidate[:-1], candidate[-1], int(folds.n_train[0])
    space, solver, work = _workspaces(folds, candidate)
    n_first = _sort_classes(folds.y[0, :n_train], solver, work)
    smaller_class = min(n_first, n_train - n_first)
    raise_if_failed(
        _obstacle(kernels.place_fold(folds, 0, space), smaller_class, settings.class_probs)
    )
    _load_kernel(space, n_train, n_train, shape, solver)
    # Where R would fit no sigmoid, ours draws from a copy so that the stream stays R's.
    state = stream.state if settings.class_probs else stream.state.copy()
    sigmoid = np.full(2, np.nan)
    if smaller_class > 1:
        sigmoid[:] = _calibrate(space.similarities, solver, work, n_train, n_first, cost, state)
    if settings.class_probs and np.isnan(sigmoid[0]):
        raise_if_failed(Failure.NO_SIGMOID)
    offset = np.array([_fit_all(solver, work, n_train, cost)])
    expansion = kernels.stored_expansion(folds, space, solver.weight, shape)
    return {**expansion, "offset": offset, "sigmoid": sigmoid}


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    decisions, (a, b) = kernels.expansion_at(state, folds) + state["offset"], state["sigmoid"]
    _classify(decisions, a, b, out.predicted[0], out.probabilities[0])
    if not settings.class_probs:
        _classify(decisions, np.nan, np.nan, out.predicted[0], out.probabilities[0])


def _costs(length: int, random: bool, stream: RStream) -> Floats:
    return powers(
        2, stream.runif(length, -5, 10) if random else np.arange(-2, length - 2, dtype=float)
    )


def _radial_grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    sigmas = kernels.sigma_candidates(folds, length, random, stream)
    return {"sigma": np.resize(sigmas, length), "C": _costs(length, random, stream)}


def _polynomial_grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    if random:
        degrees = stream.sample(3, length, replace=True) + 1
        scales = powers(10, stream.runif(length, -5, math.log10(2)))
        return {"degree": degrees, "scale": scales, "C": _costs(length, random, stream)}
    degrees = np.arange(1, min(length, 3) + 1)
    scales = powers(10, np.arange(-3, length - 3, dtype=float))
    return crossed({"degree": degrees, "scale": scales, "C": _costs(length, random, stream)})


SVM_RADIAL = Method(
    name="svmRadial",
    label="Support vector machine with a radial kernel",
    parameters=(Parameter("sigma"), Parameter("C")),
    grid=_radial_grid,
    simplest_first=(("C", True), ("sigma", False)),
    score=_score,
    fit=_fit,
    predict=_predict,
    effort=lambda n_train, n_held, n_columns, settings: 5.0 * n_train * (n_train + n_held),
    scales_columns=True,
)

SVM_POLY = replace(
    SVM_RADIAL,
    name="svmPoly",
    label="Support vector machine with a polynomial kernel",
    parameters=(Parameter("degree", int), Parameter("scale"), Parameter("C")),
    grid=_polynomial_grid,
    simplest_first=(("degree", True), ("C", True), ("scale", True)),
)
