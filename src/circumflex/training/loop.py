"""The resampling loop: every candidate in every resample, in blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.models.contract import Failure, Predictions
from circumflex.models.encoding import encode
from circumflex.preprocess.folds import Folds, Matrix, gather
from circumflex.preprocess.sampling import draw_sample, gather_samples
from circumflex.rcompat import twister
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream
from circumflex.resampling.draws import rows_by_fold
from circumflex.resampling.resamples import Resamples
from circumflex.training.learner import Learner, fail_folds
from circumflex.training.levels import lacks_a_level
from circumflex.training.runner import Runner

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


def plan_blocks(learner: Learner, plan: Plan, n_columns: int) -> list[Block]:
    """Blocks that take well under a second and stay in the processor's cache, where they can."""
    n_resamples, n_candidates = len(plan.resamples), len(plan.grid)
    n_train = int(plan.resamples.training_sizes.max())
    n_held = int(plan.resamples.held_out.sizes.max())
    effort = max(learner.method.effort(n_train, n_held, n_columns, learner.settings), 1.0)
    span = np.clip(effort * plan.n_fits / _BLOCKS_WANTED, _SHORTEST_BLOCK, _LONGEST_BLOCK)
    width = max(1, min(n_candidates, int(_LONGEST_BLOCK / effort)))
    groups = _candidate_groups(learner, plan.grid, width)
    width = max(len(np.unique(learner.method.fit_numbers(plan.grid[each]))) for each in groups)
    most_folds = _VALUES_IN_A_BLOCK // ((n_train + n_held) * n_columns)
    height = max(1, min(int(span / (effort * width)), most_folds))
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


def score_plan(
    learner: Learner,
    data: Dataset,
    plan: Plan,
    runner: Runner,
    columns_for: Callable[[int, Runner], Sequence[str]] | None = None,
    out_of_bag: bool = False,
) -> tuple[Predictions, set[Departure]]:
    """Predict all held-out rows. `columns_for`, if given, picks each resample's own columns."""
    resamples, method, n_classes = plan.resamples, learner.method, len(data.outcome.levels)
    whole = encode(data.predictors, method, data.weights)
    out = Predictions.blank(len(plan.grid), resamples.held_out.sizes, n_classes)
    fit_numbers = method.fit_numbers(plan.grid)
    chosen_columns = columns_for and runner.map(columns_for, range(len(resamples)), "selection")

    def score_block(block: Block, inner: Runner) -> frozenset[Departure]:
        first, stop, candidates = block
        table, matrix = data.predictors, whole
        if chosen_columns:
            table = table.select(chosen_columns[first])
            matrix = encode(table, method, data.weights)
        seeds = plan.seeds[first:stop].take(fit_numbers[candidates], axis=1)
        folds, starts = _folds_and_starts(learner, data, matrix, resamples, block, seeds)
        prepared = learner.prepare(folds)
        part = learner.score(prepared.folds, plan.grid[candidates], starts, out_of_bag)
        departures = prepared.departures
        if method.factors == "own dummies":
            lacking = lacks_a_level(table, resamples, first, stop)
            # Asked for probabilities too, caret stops altogether and leaves no numbers to copy.
            if learner.rules.absent_level_fails_fit and not learner.settings.class_probs:
                fail_folds(part, prepared.folds.n_held, lacking, Failure.ABSENT_LEVEL)
            elif lacking.any():
                departures |= {Departure.ABSENT_LEVEL}
        rows = resamples.held_out.span(first, stop)
        out.predicted[candidates, rows] = part.predicted
        out.probabilities[candidates, rows] = part.probabilities
        out.failures[candidates, first:stop] = part.failures
        return departures

    if columns_for is None:
        blocks = plan_blocks(learner, plan, len(whole.values))
    else:
        groups = _candidate_groups(learner, plan.grid, len(plan.grid))
        blocks = [Block(i, i + 1, each) for i in range(len(resamples)) for each in groups]
        runner = replace(runner, share=0)
    found = runner.map(score_block, blocks, f"{method.name}: {plan.n_fits:,} fits")
    return out, set().union(*found)
