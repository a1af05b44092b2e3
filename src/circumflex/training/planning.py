"""Draw the resamples, the grid and the seeds, in the order in which caret's train does."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Ints
from circumflex.data.dataset import Dataset
from circumflex.errors import InputError, naming_columns, whole_number
from circumflex.models.contract import Failure, raise_if_failed
from circumflex.models.encoding import column_names
from circumflex.preprocess.steps import learn_and_apply
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import LARGEST_INTEGER, RStream
from circumflex.resampling.control import Resampling
from circumflex.resampling.resamples import Resamples
from circumflex.training.call import TrainCall, read_grid
from circumflex.training.loop import Plan

SEED_RANGE = 1_000_000
REHEARSAL_ROWS = 10
MAX_PREDICTIONS = 200_000_000


def draw_resamples(control: Resampling, data: Dataset, stream: RStream) -> Resamples:
    """train spends one draw on them, as the seed of a stream of their own."""
    return control.split(data, stream.reseeded(int(stream.sample(LARGEST_INTEGER, 1)[0]) + 1))


def draw_plan(call: TrainCall, data: Dataset, stream: RStream) -> tuple[Plan, frozenset[Departure]]:
    resamples = draw_resamples(call.control, data, stream)
    candidates, departures = _candidates(call, data, stream)
    grid = np.array(candidates.to_numpy(), np.float64, order="C")
    if call.control.method == "none":
        if len(grid) > 1:
            raise InputError(f"Without resampling there can be one candidate, not {len(grid)}.")
        # With no seed to reset the stream, the draws of the rehearsal reach the fit.
        n_probabilities = len(data.outcome.levels) * call.learner.settings.class_probs
        size = min(REHEARSAL_ROWS, data.n_rows)
        rehearse_summary(stream, size if data.outcome.levels else data.n_rows, n_probabilities)
        for _ in range(1 + (data.weights is not None)):
            stream.sample(data.n_rows, size)
        return Plan(resamples, grid, np.empty((0, 1), np.int64), None), departures
    fewer = "set max_pairs" if call.control.method == "lpocv" else "fewer resamples"
    require_room(len(resamples.held_out.rows), len(grid), f"Use fewer candidates, or {fewer}.")
    n_fits = int(call.learner.method.fit_numbers(grid).max()) + 1
    n_apparent = int(call.control.method == "boot632")
    n_rows = n_apparent + len(resamples)
    if call.control.seeds is None:
        seeds = draw_seeds(stream, n_rows * n_fits + 1)
    else:
        seeds = _read_seeds(call.control.seeds, n_rows, n_fits)
    by_fit = seeds[:-1].reshape(-1, n_fits)
    apparent = by_fit[0] if n_apparent else None
    return Plan(resamples, grid, by_fit[n_apparent:], int(seeds[-1]), apparent), departures


def _read_seeds(given: Sequence[Any], n_resamples: int, n_fits: int) -> Ints:
    lists = [np.ravel(each) for each in given]
    if len(lists) != n_resamples + 1 or any(len(each) < n_fits for each in lists[:-1]):
        raise InputError(
            f"seeds must list {n_fits:,} seeds for each of the {n_resamples:,} resamples, and "
            "then one for the final model."
        )
    seeds = np.concatenate([*(each[:n_fits] for each in lists[:-1]), lists[-1][:1]]).tolist()
    return np.array([whole_number(seed, "A seed", 1, LARGEST_INTEGER) for seed in seeds])


def draw_seeds(stream: RStream, count: int) -> Ints:
    """As caret draws them, and with replacement where it would run out."""
    return stream.sample(SEED_RANGE, count, replace=count > SEED_RANGE) + 1


def rehearse_summary(stream: RStream, n_rows: int, n_probabilities: int) -> None:
    """Spend the draws with which caret tries its summary function on made-up rows."""
    size = min(REHEARSAL_ROWS, n_rows)
    stream.sample(n_rows, size)
    stream.sample(n_rows, size)
    stream.runif(size * n_probabilities)


def _candidates(
    call: TrainCall, data: Dataset, stream: RStream
) -> tuple[pd.DataFrame, frozenset[Departure]]:
    learner, method = call.learner, call.learner.method
    if call.tune_grid is not None:
        return call.tune_grid, frozenset()
    # caret preprocesses the rows that a grid is built from only if there are several parameters.
    with naming_columns(column_names(data.predictors, method)):
        prepared = learner.prepare(learner.all_rows(data), with_steps=len(method.parameters) > 1)
    raise_if_failed(Failure.NONE if prepared.folds.n_columns[0] else Failure.NO_COLUMNS)
    folds, departures = prepared.folds, prepared.departures
    if method.grid_needs_imputing and np.isnan(folds.x).any():
        folds = learn_and_apply(folds, ["medianImpute"])[0]
        departures = departures | {Departure.IMPUTED_GRID}
    is_random = call.control.search == "random"
    try:
        drawn = method.grid(folds, call.tune_length, is_random, stream)
    except OverflowError:
        raise InputError(
            f"A grid of length {call.tune_length:,} doubles a parameter past the largest number. "
            "Lower tune_length, or use search='random'."
        ) from None
    grid = read_grid(pd.DataFrame(drawn), method)
    return grid.head(call.tune_length) if is_random else grid, departures


def require_room(
    n_held: int, n_candidates: int, way_out: str = "Use fewer candidates or resamples."
) -> None:
    if n_held * n_candidates > MAX_PREDICTIONS:
        raise InputError(
            f"{n_candidates:,} candidates x {n_held:,} held-out rows are more predictions than the "
            f"limit of {MAX_PREDICTIONS:,}. {way_out}"
        )
