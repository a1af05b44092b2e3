"""k-nearest neighbours (Cover and Hart 1967), as in caret's knn3 and knnreg.

Habits of caret's that are kept: columns are not scaled; rows that tie with the k-th, or nearly do,
also vote; a tied vote is broken at random; and before that it draws, and discards, one number each
time that a class equals the top share so far.
"""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, kernel
from circumflex.compiled.lanes import WIDTH, aligned_zeros, load, spread, store
from circumflex.errors import InputError
from circumflex.models.contract import (
    Failure,
    Grid,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
)
from circumflex.models.shown import shown
from circumflex.preprocess.folds import Folds
from circumflex.rcompat import twister
from circumflex.rcompat.stream import RStream

TIE_TOLERANCE = 1 + 1e-4
EMPTY = 1e308


class Neighbours(NamedTuple):
    """A list of training rows, nearest first."""

    distances: Floats
    outcomes: Floats


class Work(NamedTuple):
    distances: Floats
    nearest: Neighbours
    retried: Neighbours


def _work(n_rows: int) -> Work:
    lists = (Neighbours(np.empty(2 * n_rows + 4), np.zeros(2 * n_rows + 4)) for _ in range(2))
    return Work(aligned_zeros(n_rows), *lists)


@helper
def _fill_distances(x: Floats, n_train: int, point: Floats, distances: Floats) -> None:
    for start in range(0, n_train, WIDTH):
        sums = spread(0.0)
        for column in range(len(x)):
            gaps = point[column] - load(x[column], start)
            sums = sums + gaps * gaps
        store(distances, start, sums)


@helper
def _find_voters(distances: Floats, y: Floats, k: int, found: Neighbours) -> int:
    """List the k nearest rows and those that tie with the last, and return how many vote.

    A near tie counts only while the list has room, and the list grows only when the entry that
    would drop off equals the k-th. So the answer depends on the order of the rows.
    """
    listed, size = found.distances, k
    for place in range(k + 1):
        listed[place] = EMPTY
    for row in range(len(y)):
        if distances[row] <= listed[k - 1] * TIE_TOLERANCE:
            place = min(size, row)
            while place > 0 and listed[place - 1] > distances[row]:
                listed[place], found.outcomes[place] = listed[place - 1], found.outcomes[place - 1]
                place -= 1
            listed[place], found.outcomes[place] = distances[row], y[row]
            size += listed[size] <= listed[k - 1]
            listed[size] = EMPTY
    n_voters = k
    while n_voters < size and listed[n_voters] <= listed[k - 1] * TIE_TOLERANCE:
        n_voters += 1
    return n_voters


@helper
def _average(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value
    return total / len(values)


@helper
def _vote(classes: Floats, shares: Floats) -> None:
    for level in range(len(shares)):
        votes = 0
        for voter in classes:
            votes += voter == level
        shares[level] = votes / len(classes)


@kernel
def _share_votes(
    x: Floats, y: Floats, points: Floats, ks: Ints, work: Work, start: int, out: Predictions
) -> None:
    """Fill in the shares, or a regression's means, from the row `start` on.

    One search serves every k that has no tie between its k-th neighbour and the next.
    """
    widest = 0
    for k in ks:
        widest = max(widest, min(k + 1, len(y)))
    for point in range(points.shape[1]):
        _fill_distances(x, len(y), points[:, point], work.distances)
        _find_voters(work.distances, y, widest, work.nearest)
        if not work.nearest.distances[widest - 1] < EMPTY:
            continue
        for candidate in range(len(ks)):
            k, voters = min(ks[candidate], len(y)), work.nearest
            if k < len(y) and voters.distances[k] <= voters.distances[k - 1] * TIE_TOLERANCE:
                voters = work.retried
                k = _find_voters(work.distances, y, k, voters)
            _vote(voters.outcomes[:k], out.probabilities[candidate, start + point])
            if not out.probabilities.shape[2]:
                out.predicted[candidate, start + point] = _average(voters.outcomes[:k])


@helper
def _top_shares(shares: Floats) -> tuple[float, int, int]:
    """The top share, how many classes have it, and how often a class equals the top so far."""
    top, n_top, n_level = 0.0, 0, 0
    for value in shares:
        n_level += value == top
        n_top = 1 if value > top else n_top + (value == top)
        top = max(top, value)
    return top, n_top, n_level


@kernel
def _majority_vote(shares: Floats, state: twister.State, seed: int, predicted: Floats) -> None:
    """Pick each row's class. The stream is first set to `seed`, unless that is 0."""
    unused_draws = 0
    for row in range(len(shares)):
        unused_draws += _top_shares(shares[row])[2]
    for row in range(len(shares)):
        top, n_top, _ = _top_shares(shares[row])
        choice = 0
        if n_top > 1:
            if seed:
                twister.restart(state, seed)
            twister.skip(state, unused_draws)
            choice, seed, unused_draws = twister.draw_index(state, n_top), 0, 0
        for level in range(shares.shape[1]):
            if shares[row, level] == top:
                if choice == 0:
                    predicted[row] = level
                choice -= 1
    if not seed:
        twister.skip(state, unused_draws)


@kernel
def _score_folds(
    folds: Folds, ks: Ints, seeds: Ints, state: twister.State, work: Work, out: Predictions
) -> None:
    start = 0
    for fold in range(len(folds.x)):
        n_train, stop = folds.n_train[fold], start + folds.n_held[fold]
        x = folds.x[fold, : folds.n_columns[fold]]
        points = x[:, n_train : n_train + stop - start]
        _share_votes(x, folds.y[fold, :n_train], points, ks, work, start, out)
        for candidate in range(len(ks)):
            shares, predicted = out.probabilities[candidate, start:stop], out.predicted[candidate]
            _majority_vote(shares, state, seeds[fold, candidate], predicted[start:stop])
            for row in range(start, stop):
                if np.isnan(predicted[row]):
                    out.failures[candidate, fold] = Failure.NOT_FINITE.value
        start = stop


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    state = twister.blank_state(settings.rounding)
    _score_folds(folds, grid[:, 0].astype(np.int64), seeds, state, _work(folds.x.shape[2]), out)


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    x, y = folds.x[0, : folds.n_columns[0]], folds.y[0, : folds.n_train[0]]
    return {"x": x, "y": y, "k": candidate.astype(np.int64)}


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    x, points = state["x"], folds.held_out()
    _share_votes(x, state["y"], points, state["k"], _work(x.shape[1]), 0, out)
    _majority_vote(out.probabilities[0], stream.state, 0, out.predicted[0])


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    if not random:
        return {"k": 5 + 2 * np.arange(length)}
    choices = np.arange(1, folds.n_train[0] // 3 + 1, max(folds.n_classes, 1))
    if not len(choices):
        raise InputError("A random search for k needs at least 3 rows.")
    return {"k": choices[stream.sample(len(choices), length, replace=True)]}


KNN = Method(
    name="knn",
    label="k-nearest neighbours",
    parameters=(Parameter("k", int),),
    grid=_grid,
    simplest_first=(("k", False),),
    score=_score,
    fit=_fit,
    predict=_predict,
    final_model=shown("classifiers.knn"),
    draws_in_any_prediction=True,
    refuses=("missing", "infinite"),
    reads_labels_as_numbers=True,
    fit_time=lambda n_train, n_held, n_columns, settings: n_train * n_held * (1 + n_columns / 40),
)
