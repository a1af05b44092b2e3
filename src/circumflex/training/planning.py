"""Draw the resamples, the grid and the seeds, in the order in which caret's train does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.data.labels import label_text
from circumflex.errors import InputError, whole_number
from circumflex.models.contract import Failure, Method, UnfitError
from circumflex.models.external import knowing_columns
from circumflex.models.parameters import (
    candidate_numbers,
    in_ascending_order,
    read_grid,
    tunes_words,
    words_as_they_appear,
)
from circumflex.preprocess.design import Design
from circumflex.preprocess.options import StepOptions
from circumflex.rcompat.collation import collation_key
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import LARGEST_INTEGER, RStream
from circumflex.resampling.control import Resampling
from circumflex.resampling.resamples import Resamples
from circumflex.training.call import TrainCall
from circumflex.training.learner import Learner
from circumflex.training.search import require_room

SEED_RANGE = 1_000_000
REHEARSAL_ROWS = 10


@dataclass(frozen=True)
class Plan:
    """Everything that is drawn before any fit."""

    resamples: Resamples
    grid: Floats
    """[candidate, parameter]"""
    seeds: Ints
    """[resample, fit], where one fit may serve several candidates."""
    final_seed: int | None
    apparent_seeds: Ints | None = None
    """[fit], where the candidates are also scored on the rows that they were fitted to."""
    tie_order: Ints | None = None
    """The candidates as caret lists them, where that and not their simplicity settles a tie."""
    results_order: Ints | None = None
    """The candidates in ascending order, if a parameter is a word."""

    @property
    def n_fits(self) -> int:
        """Resamples times candidates."""
        return len(self.resamples) * len(self.grid)

    def as_in_results(self, table: pd.DataFrame, method: Method) -> pd.DataFrame:
        """A table with a row for each candidate, in the order of caret's results."""
        if self.results_order is None:
            return in_ascending_order(table, method)
        return table.iloc[self.results_order]


def draw_resamples(control: Resampling, data: Dataset, stream: RStream) -> Resamples:
    """train spends one draw on them, as the seed of a stream of their own."""
    return control.split(data, stream.reseeded(int(stream.sample(LARGEST_INTEGER, 1)[0]) + 1))


def draw_plan(call: TrainCall, data: Dataset, stream: RStream) -> tuple[Plan, frozenset[Departure]]:
    resamples = draw_resamples(call.control, data, stream)
    candidates, departures = _candidates(call, data, stream)
    grid = candidate_numbers(call.learner.method, candidates)
    if not call.control.scheme.resamples:
        if len(grid) > 1:
            raise InputError(f"Without resampling there can be one candidate, not {len(grid)}.")
        # With no seed to reset the stream, the draws that test the summary reach the fit.
        n_probabilities = len(data.outcome.levels) * call.learner.settings.class_probs
        size = min(REHEARSAL_ROWS, data.n_rows)
        skip_draws_of_summary_test(
            stream, size if data.outcome.levels else data.n_rows, n_probabilities
        )
        for _ in range(1 + (data.weights is not None)):
            stream.sample(data.n_rows, size)
        return Plan(resamples, grid, np.empty((0, 1), np.int64), None), departures
    fewer = "set max_pairs" if call.control.scheme.holds_out_pairs else "fewer resamples"
    require_room(len(resamples.held_out.rows), len(grid), f"Use fewer candidates, or {fewer}.")
    n_fits = int(call.learner.method.fit_numbers(grid).max()) + 1
    n_apparent = int(call.control.scheme.needs_apparent_fit)
    n_rows = n_apparent + len(resamples)
    if call.control.seeds is None:
        seeds = draw_seeds(stream, n_rows * n_fits + 1)
    else:
        seeds = read_seeds(call.control.seeds, n_rows, n_fits)
    by_fit = seeds[:-1].reshape(-1, n_fits)
    apparent = by_fit[0] if n_apparent else None
    plan = Plan(resamples, grid, by_fit[n_apparent:], int(seeds[-1]), apparent)
    return _with_orders(plan, call, candidates), departures


def _with_orders(plan: Plan, call: TrainCall, candidates: pd.DataFrame) -> Plan:
    """caret chooses among rows sorted by the grid's columns; under leave-one-out, the method's."""
    method, scheme = call.learner.method, call.control.scheme
    if not tunes_words(method):
        return plan
    by_method, by_grid = (
        candidates.sort_values(names, kind="stable").index.to_numpy()
        for names in ([each.name for each in method.parameters], list(map(str, candidates)))
    )
    plan = replace(plan, results_order=by_method)
    if method.simplest_first or scheme.is_out_of_bag:
        return plan
    if scheme.needs_apparent_fit:
        return replace(plan, tie_order=_order_after_merging(candidates))
    return replace(plan, tie_order=by_method if scheme.pools else by_grid)


def _order_after_merging(candidates: pd.DataFrame) -> Ints:
    """Merging in the apparent scores sorts the rows as text. Only the first column is re-sorted."""
    texts = [" ".join(map(label_text, row)) for row in candidates.itertuples(index=False)]
    as_text = sorted(range(len(texts)), key=lambda row: collation_key(texts[row]))
    return candidates.iloc[as_text, 0].sort_values(kind="stable").index.to_numpy()


def read_seeds(given: Sequence[Any], n_resamples: int, n_fits: int) -> Ints:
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


def skip_draws_of_summary_test(stream: RStream, n_rows: int, n_probabilities: int) -> None:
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
    is_preprocessed = bool(learner.steps) and len(method.parameters) > 1
    design, departures = _rows_for_grid(learner, learner.steps if is_preprocessed else (), data)
    is_random = call.control.search == "random"
    try:
        drawn = knowing_columns(method, design.columns).grid(
            design.folds, call.tune_length, is_random, stream
        )
    except OverflowError:
        raise InputError(
            f"A grid of length {call.tune_length:,} doubles a parameter past the largest number. "
            "Lower tune_length, or use search='random'."
        ) from None
    table = pd.DataFrame(drawn)
    grid = read_grid(table if is_random else words_as_they_appear(table), method)
    if is_random and not is_preprocessed:
        return grid.head(call.tune_length), departures
    return grid, departures


def _rows_for_grid(
    learner: Learner, steps: tuple[str, ...], data: Dataset
) -> tuple[Design, frozenset[Departure]]:
    """All rows, unsampled. Of the steps' options, caret passes on only `thresh` and `k`."""
    departures = set()
    if "YeoJohnson" in steps and data.formula is not None:
        if learner.rules.formula_skips_yeo_johnson:
            steps = tuple(step for step in steps if step != "YeoJohnson")
        else:
            departures.add(Departure.YEO_JOHNSON)
    options = StepOptions(thresh=learner.step_options.thresh, k=learner.step_options.k)
    unsampled = replace(learner, steps=steps, step_options=options, sampling=None)
    design, learned = unsampled.preprocessing.learn(learner.coded(data))
    if not design.folds.n_columns[0]:
        raise UnfitError(Failure.NO_COLUMNS)
    return design, learned.departures | departures
