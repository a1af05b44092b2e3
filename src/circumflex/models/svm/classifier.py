"""Support vector classification (Cortes and Vapnik 1995), with a machine for each pair of classes.

Habits of kernlab's that are kept: a pair's rows are ordered by class, and its probabilities come
from Platt's sigmoid on the decisions of a stratified three-fold cross-validation.
"""

import math
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, kernel
from circumflex.compiled.lanes import WIDTH, aligned_zeros, dot, load, store
from circumflex.models import coupling, kernels
from circumflex.models.classes import first_largest, smallest_class
from circumflex.models.contract import (
    Failure,
    Predictions,
    Settings,
    State,
    raise_if_failed,
)
from circumflex.models.svm.sigmoid import first_probability, fit_sigmoid
from circumflex.models.svm.smo import Solver, solve, solver_for
from circumflex.preprocess.folds import Folds
from circumflex.rcompat import twister
from circumflex.rcompat.stream import RStream

INNER_FOLDS = 3


class Work(NamedTuple):
    by_class: Ints
    """The training rows of a pair's first class, then those of its second."""
    pool: Ints
    shuffled: Ints
    inner_decisions: Floats
    decisions: Floats
    """[held-out row, pair]"""
    sigmoids: Floats
    """[pair, A or B]"""
    pairs: coupling.Pairs


def _workspaces(
    folds: Folds, candidate: Floats, settings: Settings
) -> tuple[kernels.Gram, Solver, Work]:
    n_train, pairs = int(folds.n_train.max()), coupling.pairs_of(folds.n_classes, settings)
    gram, n_pairs = kernels.gram_for(folds, is_radial=len(candidate) == 2), len(pairs.classes)
    lists, inner = np.zeros((3, n_train), np.int64), aligned_zeros(folds.x.shape[2])
    by_pair = np.zeros((folds.n_held.max(), n_pairs)), np.full((n_pairs, 2), np.nan)
    return gram, solver_for(n_train), Work._make([*lists, inner, *by_pair, pairs])


@kernel
def _select_pair(y: Floats, pair: int, solver: Solver, work: Work) -> tuple[int, int]:
    """List a pair's rows by class. Return how many are in the first, and how many in both."""
    size = n_first = 0
    for row in range(len(solver.sign)):
        solver.sign[row] = 0.0
    for side in range(2):
        n_first, level = size, work.pairs.classes[pair, side]
        for row in range(len(y)):
            if y[row] == level:
                solver.sign[row], work.by_class[size] = 2 * side - 1, row
                size += 1
    return n_first, size


@kernel
def _load_kernel(
    gram: kernels.Gram, n_train: int, n_rows: int, shape: Floats, solver: Solver
) -> None:
    if gram.is_radial and not gram.is_one_matrix:
        kernels.radial_fold(gram, n_train, n_rows, shape[0])
    else:
        kernels.apply_kernel(gram.distances[:n_rows], shape, gram.similarities)
    for row in range(n_train):
        solver.diagonal[row] = gram.similarities[row, row]
        for start in range(0, len(solver.sign), WIDTH):
            store(solver.kernel[row], start, load(gram.similarities[row], start))


@helper
def _is_same(one: Floats, other: Floats) -> bool:
    n_different = 0
    for place in range(len(one)):
        n_different += one[place] != other[place]
    return n_different == 0


@helper
def _list_inner_training(solver: Solver, shuffled: Ints, n_first: int, left_out: int) -> int:
    size = 0
    for first, stop in ((0, n_first), (n_first, len(shuffled))):
        for group in range(INNER_FOLDS):
            if group != left_out:
                for place in range(first + (group - first) % INNER_FOLDS, stop, INNER_FOLDS):
                    solver.order[size] = shuffled[place]
                    size += 1
    return size


@kernel
def _calibrate(
    similarities: Floats,
    solver: Solver,
    work: Work,
    size: int,
    n_first: int,
    cost: float,
    state: twister.State,
) -> tuple[float, float]:
    """Shuffle each class, assign the rows to folds in turn, and fit a sigmoid to the held-out
    decisions."""
    for place in range(size):
        work.pool[place] = work.by_class[place]
    shuffled = work.shuffled[:size]
    twister.draw_from_pool(state, work.pool[:n_first], shuffled[:n_first])
    twister.draw_from_pool(state, work.pool[n_first:size], shuffled[n_first:])
    for group in range(INNER_FOLDS):
        offset = solve(solver, _list_inner_training(solver, shuffled, n_first, group), cost)
        for place in range(group, size, INNER_FOLDS):
            row = shuffled[place]
            work.inner_decisions[row] = (
                dot(similarities[row], solver.weight, len(solver.weight)) + offset
            )
    return fit_sigmoid(work.inner_decisions, solver.sign, n_first, size - n_first)


@kernel
def _classify(
    decisions: Floats, sigmoids: Floats, pairs: coupling.Pairs, predicted: Floats, shares: Floats
) -> None:
    """The likeliest class and the probabilities. Overwrites `decisions`."""
    for row in range(len(decisions)):
        for pair in range(len(sigmoids)):
            a, b = sigmoids[pair, 0], sigmoids[pair, 1]
            decisions[row, pair] = first_probability(decisions[row, pair], a, b)
    coupling.couple(decisions, pairs, shares)
    for row in range(len(decisions)):
        predicted[row] = first_largest(shares[row])


@kernel
def _prepare(folds: Folds, fold: int, gram: kernels.Gram, class_probs: bool) -> int:
    if not kernels.prepare_fold(folds, fold, gram):
        return Failure.NOT_FINITE.value
    smallest = smallest_class(folds, fold)
    if smallest == 0:
        return Failure.ONE_CLASS.value
    return Failure.LONE_ROW.value if smallest == 1 and class_probs else Failure.NONE.value


@kernel
def _fit_pair(
    y: Floats,
    pair: int,
    cost: float,
    class_probs: bool,
    state: twister.State,
    workspaces: tuple[kernels.Gram, Solver, Work],
) -> float:
    """Leave the weights in the solver and the sigmoid in `work`, and return the offset."""
    gram, solver, work = workspaces
    n_first, size = _select_pair(y, pair, solver, work)
    if class_probs:
        a, b = _calibrate(gram.similarities, solver, work, size, n_first, cost, state)
        work.sigmoids[pair, 0], work.sigmoids[pair, 1] = a, b
    for place in range(size):
        solver.order[place] = work.by_class[place]
    return solve(solver, size, cost)


@kernel
def _score_folds(
    folds: Folds,
    grid: Floats,
    seeds: Ints,
    class_probs: bool,
    state: twister.State,
    workspaces: tuple[kernels.Gram, Solver, Work],
    out: Predictions,
) -> None:
    (gram, solver, work), start = workspaces, 0
    for fold in range(len(folds.x)):
        n_train, n_held = folds.n_train[fold], folds.n_held[fold]
        failure, decisions = _prepare(folds, fold, gram, class_probs), work.decisions[:n_held]
        for candidate in range(len(grid)):
            out.failures[candidate, fold] = failure
            if failure:
                continue
            shape, cost, y = grid[candidate, :-1], grid[candidate, -1], folds.y[fold, :n_train]
            if candidate == 0 or not _is_same(shape, grid[candidate - 1, :-1]):
                if candidate and gram.is_one_matrix:
                    kernels.measure_fold(folds, fold, gram)
                _load_kernel(gram, n_train, n_train + n_held, shape, solver)
            if class_probs:
                twister.restart(state, seeds[fold, candidate])
            for pair in range(len(work.sigmoids)):
                offset = _fit_pair(y, pair, cost, class_probs, state, workspaces)
                for row in range(n_held):
                    similarity = gram.similarities[n_train + row]
                    decisions[row, pair] = dot(similarity, solver.weight, n_train) + offset
                if class_probs and math.isnan(work.sigmoids[pair, 0]):
                    out.failures[candidate, fold] = Failure.NO_SIGMOID.value
            predicted = out.predicted[candidate, start:]
            shares = out.probabilities[candidate, start:]
            if not class_probs:
                coupling.vote(decisions, work.pairs, predicted)
            elif not out.failures[candidate, fold]:
                _classify(decisions, work.sigmoids, work.pairs, predicted, shares)
        start += n_held


@kernels.within_memory
def score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    state = twister.blank_state(settings.rounding)
    workspaces = _workspaces(folds, grid[0], settings)
    _score_folds(folds, grid, seeds, settings.class_probs, state, workspaces, out)


@kernels.within_memory
def fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    shape, cost, y = candidate[:-1], candidate[-1], folds.training()[1]
    gram, solver, work = workspaces = _workspaces(folds, candidate, settings)
    raise_if_failed(_prepare(folds, 0, gram, settings.class_probs))
    _load_kernel(gram, len(y), len(y), shape, solver)
    # Where R would fit no sigmoid, ours draws from a copy so that the stream stays R's.
    state = stream.state if settings.class_probs else stream.state.copy()
    calibrates = smallest_class(folds, 0) > 1
    offsets, weights = np.empty(len(work.sigmoids)), np.empty((len(work.sigmoids), len(y)))
    for pair in range(len(offsets)):
        offsets[pair] = _fit_pair(y, pair, cost, calibrates, state, workspaces)
        weights[pair] = solver.weight[: len(y)]
    if settings.class_probs and np.isnan(work.sigmoids).any():
        raise_if_failed(Failure.NO_SIGMOID)
    expansion = kernels.stored_expansion(folds, gram, weights, shape)
    return {**expansion, "offset": offsets, "sigmoid": work.sigmoids}


def predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    pairs = coupling.pairs_of(folds.n_classes, settings)
    for rows, sums in kernels.expansion_at(state, folds):
        decisions, predicted = sums + state["offset"], out.predicted[0, rows]
        _classify(decisions.copy(), state["sigmoid"], pairs, predicted, out.probabilities[0, rows])
        if not settings.class_probs:
            coupling.vote(decisions, pairs, predicted)
