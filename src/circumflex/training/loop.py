"""The resampling loop: every candidate in every resample, in blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.errors import naming_columns
from circumflex.models.contract import Failure, Predictions
from circumflex.models.encoding import column_names, encode
from circumflex.preprocess.folds import Folds, Matrix, gather
from circumflex.preprocess.sampling import draw_sample, gather_samples
from circumflex.rcompat import twister
from circumflex.rcompat.departures import Departure, as_array, from_array
from circumflex.rcompat.stream import RStream
from circumflex.resampling.draws import rows_by_fold
from circumflex.resampling.resamples import Resamples
from circumflex.training.learner import Learner, fail_folds
from circumflex.training.levels import lacks_a_level
from circumflex.training.runner import Arrays, Runner

_LONGEST_BLOCK, _SHORTEST_BLOCK = 2e8, 1.5e7  # Nanoseconds.
_BLOCKS_WANTED = 64
_VALUES_IN_A_BLOCK = 2**18


class Block(NamedTuple):
    first: int
    stop: int
    candidates: Ints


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

    @property
    def n_fits(self) -> int:
        """Resamples times candidates."""
        return len(self.resamples) * len(self.grid)


def block_shape(learner: Learner, plan: Plan, n_columns: int) -> tuple[int, int]:
    """The resamples and the fits in a block that takes well under a second and, where it can,
    stays in the processor's cache."""
    n_train = int(plan.resamples.training_sizes.max())
    n_held = int(plan.resamples.held_out.sizes.max())
    effort = max(learner.method.effort(n_train, n_held, n_columns, learner.settings), 1.0)
    span = np.clip(effort * plan.n_fits / _BLOCKS_WANTED, _SHORTEST_BLOCK, _LONGEST_BLOCK)
    width = max(1, min(len(plan.grid), int(_LONGEST_BLOCK / effort)))
    groups = _candidate_groups(learner, plan.grid, width)
    n_fits = max(len(np.unique(learner.method.fit_numbers(plan.grid[each]))) for each in groups)
    most_folds = _VALUES_IN_A_BLOCK // ((n_train + n_held) * n_columns)
    return max(1, min(int(span / (effort * n_fits)), most_folds)), width


def _blocks(learner: Learner, plan: Plan, height: int, width: int) -> list[Block]:
    n_resamples, groups = len(plan.resamples), _candidate_groups(learner, plan.grid, width)
    return [
        Block(first, min(first + height, n_resamples), candidates)
        for first in range(0, n_resamples, height)
        for candidates in groups
    ]


def _candidate_groups(learner: Learner, grid: Floats, n_fits: int) -> list[Ints]:
    """The candidates of up to `n_fits` fits each. With sampling, each fit has its own rows."""
    numbers = learner.method.fit_numbers(grid)
    return rows_by_fold(numbers // (1 if learner.sampling else n_fits))


def _folds_and_starts(
    learner: Learner, data: Dataset, matrix: Matrix, resamples: Resamples, block: Block, seeds: Ints
) -> tuple[Folds, Ints]:
    """A block's rows, and where in the random stream each of its fits starts."""
    y, n_classes = data.outcome.numbers, len(data.outcome.levels)
    if learner.sampling is None:
        return gather(matrix, y, n_classes, resamples, block.first, block.stop), seeds
    stream = RStream(1, "Rounding" if learner.settings.rounding else "Rejection")
    samples, starts, positions = [], seeds.copy(), range(block.first, block.stop)
    for fold, position in enumerate(positions):
        stream.set_seed(seeds[fold, 0])
        training = resamples.training_rows(position)
        samples.append(draw_sample(learner.sampling, matrix, y, training, stream))
        starts[fold] = twister.start_of(stream.state, seeds[fold, 0], stream.state.copy())
    held_out = [resamples.held_out[position] for position in positions]
    return gather_samples(matrix, y, n_classes, samples, held_out), starts


@dataclass(frozen=True)
class _Job:
    """All that a worker needs to score any block."""

    learner: Learner
    data: Dataset
    plan: Plan
    whole: Matrix
    columns: Sequence[Sequence[str]] | None
    out_of_bag: bool
    fit_numbers: Ints

    def score(self, block: Block, runner: Runner) -> Arrays:
        """The block's `Predictions`, and its departures."""
        (first, stop, candidates), learner, plan = block, self.learner, self.plan
        method, table, matrix = learner.method, self.data.predictors, self.whole
        if self.columns:
            table = table.select(self.columns[first])
            matrix = encode(table, method, self.data.weights)
        seeds = plan.seeds[first:stop].take(self.fit_numbers[candidates], axis=1)
        folds, starts = _folds_and_starts(learner, self.data, matrix, plan.resamples, block, seeds)
        with naming_columns(column_names(table, method)):
            prepared = learner.prepare(folds)
        grid = plan.grid[candidates]
        departures = prepared.departures.union(
            method.departures_in(prepared.folds, grid, learner.settings)
        )
        part = learner.score(prepared.folds, grid, starts, self.out_of_bag)
        if method.factors == "own dummies":
            lacking = lacks_a_level(table, plan.resamples, first, stop)
            # Asked for probabilities too, caret stops altogether and leaves no numbers to copy.
            if learner.rules.absent_level_fails_fit and not learner.settings.class_probs:
                fail_folds(part, prepared.folds.n_held, lacking, Failure.ABSENT_LEVEL)
            elif lacking.any():
                departures |= {Departure.ABSENT_LEVEL}
        return *part, as_array(departures)


def score_plan(
    learner: Learner,
    data: Dataset,
    plan: Plan,
    runner: Runner,
    columns: Sequence[Sequence[str]] | None = None,
    out_of_bag: bool = False,
) -> tuple[Predictions, set[Departure]]:
    """Predict all held-out rows. `columns`, if given, are each resample's own."""
    method, held_out = learner.method, plan.resamples.held_out
    whole = encode(data.predictors, method, data.weights)
    job = _Job(learner, data, plan, whole, columns, out_of_bag, method.fit_numbers(plan.grid))
    identity = method.name, *data.identity, plan.grid, plan.seeds, held_out.rows
    shape = (1, len(plan.grid)) if columns else block_shape(learner, plan, len(whole.values))
    height, width = runner.settled(identity, shape)
    blocks = _blocks(learner, plan, height, width)
    out = Predictions.blank(len(plan.grid), held_out.sizes, len(data.outcome.levels))
    departures: set[Departure] = set()
    label = f"{method.name}: {plan.n_fits:,} fits"
    for number, found in runner.as_finished(job.score, blocks, label, (*identity, height, width)):
        first, stop, candidates = blocks[number]
        rows = held_out.span(first, stop)
        out.predicted[candidates, rows], out.probabilities[candidates, rows] = found[:2]
        out.failures[candidates, first:stop] = found[2]
        departures |= from_array(found[3])
    return out, departures
