"""Regression with a kernel, on a scaled outcome. The methods differ only in how they weigh rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.models import kernels
from circumflex.models.contract import (
    Failure,
    Method,
    Predictions,
    Settings,
    State,
    held_out_spans,
    raise_if_failed,
)
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream

Fitter = Callable[[Floats, Floats, Settings], tuple[Floats, float]]
"""(outcome, candidate, settings) -> (each row's weight, offset)

It reads the kernel matrix that it was made for, and may overwrite the training rows' part of it.
"""


def _prepare(folds: Folds, fold: int, gram: kernels.Gram) -> Failure:
    if not np.ptp(folds.y[fold, : folds.n_train[fold]]):
        return Failure.CONSTANT_OUTCOME
    return Failure.NONE if kernels.prepare_fold(folds, fold, gram) else Failure.NOT_FINITE


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    for rows, sums in kernels.expansion_at(state, folds):
        out.predicted[0, rows] = sums[:, 0] + state["offset"]


def as_regression(method: Method, n_shape: int, fitter_for: Callable[[Floats], Fitter]) -> Method:
    """The first `n_shape` parameters are the kernel's. `fitter_for` gets the kernel matrix."""

    @kernels.within_memory
    def score(
        folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions
    ) -> None:
        gram = kernels.gram_for(folds, is_radial=n_shape == 1)
        fitter = fitter_for(gram.similarities[: folds.n_train.max()])
        for fold, rows in enumerate(held_out_spans(folds)):
            n_train, n_rows = folds.n_train[fold], folds.n_train[fold] + folds.n_held[fold]
            out.failures[:, fold] = failure = _prepare(folds, fold, gram)
            if failure:
                continue
            for i, candidate in enumerate(grid):
                if i and gram.is_one_matrix:
                    kernels.measure_fold(folds, fold, gram)
                kernels.apply_kernel(
                    gram.distances[:n_rows], candidate[:n_shape], gram.similarities
                )
                weights, offset = fitter(folds.y[fold, :n_train], candidate, settings)
                scaled = gram.similarities[n_train:n_rows, :n_train] @ weights + offset
                out.predicted[i, rows] = scaled * gram.scales[-1] + gram.centres[-1]

    @kernels.within_memory
    def fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
        gram = kernels.gram_for(folds, is_radial=n_shape == 1)
        y, shape = folds.training()[1], candidate[:n_shape]
        raise_if_failed(_prepare(folds, 0, gram))
        kernels.apply_kernel(gram.distances[: len(y)], shape, gram.similarities)
        weights, offset = fitter_for(gram.similarities[: len(y)])(y, candidate, settings)
        expansion = kernels.stored_expansion(folds, gram, weights[None] * gram.scales[-1], shape)
        return {**expansion, "offset": np.array([offset * gram.scales[-1] + gram.centres[-1]])}

    return replace(method, score=score, fit=fit, predict=_predict, refuses=())
