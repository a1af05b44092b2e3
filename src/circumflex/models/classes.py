"""Small steps that classifiers share."""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import inline, kernel
from circumflex.models.contract import Predictions
from circumflex.preprocess.folds import Folds
from circumflex.rcompat import twister

NEARLY_EQUAL = 1e-5


@inline
def first_largest(values: Floats) -> int:
    winner = 0
    for place in range(len(values)):
        winner = place if values[place] > values[winner] else winner
    return winner


@kernel
def smallest_class(folds: Folds, fold: int) -> int:
    """The number of its training rows."""
    smallest = folds.n_train[fold]
    for level in range(folds.n_classes):
        size = 0
        for row in range(folds.n_train[fold]):
            size += folds.y[fold, row] == level
        smallest = min(smallest, size)
    return int(smallest)


@kernel
def _draw_among_largest(shares: Floats, state: twister.State, winners: Ints) -> None:
    """R's `max.col`: a class that nearly equals the best so far takes its place by lot."""
    for row in range(len(shares)):
        margin = NEARLY_EQUAL * shares[row, first_largest(shares[row])]
        best, n_tied, winners[row] = shares[row, 0], 1, 0
        for level in range(1, shares.shape[1]):
            if shares[row, level] > best + margin:
                best, n_tied, winners[row] = shares[row, level], 1, level
            elif shares[row, level] >= best - margin:
                n_tied += 1
                if n_tied * twister.uniform(state) < 1:
                    winners[row] = level


def report_shares(shares: Floats, classes: Ints, state: twister.State, out: Predictions) -> None:
    """Fill in [row, class] for the `classes` that were trained on, and the likeliest of them."""
    winners = np.empty(len(shares), np.int64)
    _draw_among_largest(np.ascontiguousarray(shares), state, winners)
    out.predicted[0], out.probabilities[0] = classes[winners], 0.0
    out.probabilities[0][:, classes] = shares


def softmax(scores: Floats) -> Floats:
    """Along the last axis."""
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))
