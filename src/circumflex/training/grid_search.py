"""train's search: a learner's candidates, in blocks that stay in compiled code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.models.contract import Failure
from circumflex.preprocess.design import Design
from circumflex.preprocess.sampling import rows_kept
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream
from circumflex.resampling.draws import rows_by_fold
from circumflex.running.runner import Runner
from circumflex.training.call import TrainCall
from circumflex.training.evaluation import Evaluation
from circumflex.training.learner import Learner
from circumflex.training.levels import lacks_a_level
from circumflex.training.planning import Plan
from circumflex.training.search import Block, FitOutput, Search

_LONGEST_BLOCK, _SHORTEST_BLOCK = 2e8, 1.5e7  # Nanoseconds.
_BLOCKS_WANTED = 64
_VALUES_IN_A_BLOCK = 2**18
_VALUES_IN_ALL_THREADS = 100_000_000  # Each thread has its own copy of the rows.


def search_grid(
    call: TrainCall,
    data: Dataset,
    plan: Plan,
    runner: Runner,
    columns: Sequence[Sequence[str]] | None = None,
) -> Evaluation:
    """Every candidate in every resample. `columns`, if given, are each resample's own."""
    learner, resamples = call.learner, plan.resamples
    coded = learner.coded(data)
    identity = learner.method.name, *data.identity, plan.grid, plan.seeds, resamples.held_out.rows
    if columns or not len(resamples):
        shape = 1, len(plan.grid)
    else:
        shape = block_shape(learner, plan, len(coded.columns))
    height, width = runner.as_in_first_run(identity, shape)
    groups = _candidate_groups(learner, plan.grid, width)
    blocks = [
        Block(first, min(first + height, len(resamples)), candidates)
        for first in range(0, len(resamples), height)
        for candidates in groups
    ]
    fits = _Fits(learner, data, coded, plan, columns, call.control.scheme.is_out_of_bag)
    search = Search(
        label=f"{learner.method.name}: {plan.n_fits:,} fits",
        data=data,
        resamples=resamples,
        scoring=call.scoring,
        pooled=call.control.pools,
        n_candidates=len(plan.grid),
        blocks=blocks,
        predict=fits.predict,
        identity=(*identity, height, width),
    )
    most_threads = max(1, _VALUES_IN_ALL_THREADS // coded.folds.x.size)
    return search.run(replace(runner, n_jobs=min(runner.n_jobs, most_threads)))


def block_shape(learner: Learner, plan: Plan, n_columns: int) -> tuple[int, int]:
    """The resamples and the fits in a block that takes well under a second and, where it can,
    stays in the processor's cache."""
    n_train = int(plan.resamples.training_sizes.max())
    n_held = int(plan.resamples.held_out.sizes.max())
    fit_time = max(learner.method.fit_time(n_train, n_held, n_columns, learner.settings), 1.0)
    span = np.clip(fit_time * plan.n_fits / _BLOCKS_WANTED, _SHORTEST_BLOCK, _LONGEST_BLOCK)
    width = max(1, min(len(plan.grid), int(_LONGEST_BLOCK / fit_time)))
    groups = _candidate_groups(learner, plan.grid, width)
    n_fits = max(len(np.unique(learner.method.fit_numbers(plan.grid[each]))) for each in groups)
    most_folds = _VALUES_IN_A_BLOCK // ((n_train + n_held) * n_columns)
    return max(1, min(int(span / (fit_time * n_fits)), most_folds)), width


def _candidate_groups(learner: Learner, grid: Floats, n_fits: int) -> list[Ints]:
    """The candidates of up to `n_fits` fits each. With sampling, each fit has its own rows."""
    numbers = learner.method.fit_numbers(grid)
    return rows_by_fold(numbers // (1 if learner.sampling else n_fits))


@dataclass(frozen=True)
class _Fits:
    """All that a worker needs to predict any block."""

    learner: Learner
    data: Dataset
    coded: Design
    plan: Plan
    columns: Sequence[Sequence[str]] | None
    out_of_bag: bool

    @cached_property
    def fit_numbers(self) -> Ints:
        return self.learner.method.fit_numbers(self.plan.grid)

    def predict(self, block: Block, runner: Runner) -> FitOutput:
        (first, stop, candidates), learner, plan = block, self.learner, self.plan
        data, coded = self.data, self.coded
        if self.columns:
            data = data.select(self.columns[first])
            coded = learner.coded(data)
        design = coded.resampled(plan.resamples, first, stop)
        seeds = plan.seeds[first:stop].take(self.fit_numbers[candidates], axis=1)
        out, departures = learner.score(design, plan.grid[candidates], seeds, self.out_of_bag)
        if learner.method.drops_absent_levels:
            fitted_rows = partial(self._sampled_rows, candidates[0]) if learner.sampling else None
            lacking = lacks_a_level(data.predictors, plan.resamples, first, stop, fitted_rows)
            # Asked for probabilities too, caret stops altogether and leaves no numbers to copy.
            if learner.rules.absent_level_fails_fit and not learner.settings.class_probs:
                out.fail_folds(design.folds.n_held, lacking, Failure.ABSENT_LEVEL)
            elif lacking.any():
                departures |= {Departure.ABSENT_LEVEL}
        return FitOutput(out, departures)

    def _sampled_rows(self, candidate: int, resample: int) -> Ints:
        rows, learner = self.plan.resamples.training_rows(resample), self.learner
        seed = int(self.plan.seeds[resample, self.fit_numbers[candidate]])
        stream = RStream(seed, learner.settings.sample_kind)
        return rows[rows_kept(learner.sampling, self.data.outcome.numbers[rows], stream)]
