"""The resampling loop: every candidate in every resample, in blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.models.contract import Failure, Predictions
from circumflex.models.encoding import encode
from circumflex.preprocess.folds import gather
from circumflex.resampling.resamples import Resamples
from circumflex.training.departures import Departure
from circumflex.training.learner import Learner, fail_folds
from circumflex.training.levels import lacks_a_level
from circumflex.training.runner import Runner

_LONGEST_BLOCK, _SHORTEST_BLOCK = 2e8, 5e6  # Nanoseconds.
_BLOCKS_WANTED = 64
_VALUES_IN_A_BLOCK = 2**18


class Block(NamedTuple):
    first: int
    stop: int
    candidates: slice


@dataclass(frozen=True)
class Plan:
    """Everything that is drawn before any fit."""

    resamples: Resamples
    grid: Floats
    """[candidate, parameter]"""
    seeds: Ints
    """[resample, fit], where one fit may serve several candidates."""
    final_seed: int | None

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
    if not learner.method.fit_numbers(plan.grid).any():  # One fit serves them all.
        width, effort = n_candidates, effort / n_candidates
    most_folds = _VALUES_IN_A_BLOCK // ((n_train + n_held) * n_columns)
    height = max(1, min(int(span / (effort * width)), most_folds))
    return [
        Block(first, min(first + height, n_resamples), slice(left, left + width))
        for first in range(0, n_resamples, height)
        for left in range(0, n_candidates, width)
    ]


def score_plan(
    learner: Learner,
    data: Dataset,
    plan: Plan,
    runner: Runner,
    columns_for: Callable[[int, Runner], Sequence[str]] | None = None,
) -> tuple[Predictions, set[Departure]]:
    """Predict all held-out rows. `columns_for`, if given, picks each resample's own columns."""
    resamples, method, n_classes = plan.resamples, learner.method, len(data.outcome.levels)
    y = data.outcome.codes.astype(np.float64)
    whole = encode(data.predictors, method)
    out = Predictions.blank(len(plan.grid), resamples.held_out.sizes, n_classes)

    fit_numbers = method.fit_numbers(plan.grid)

    def score_block(block: Block, inner: Runner) -> frozenset[Departure]:
        first, stop, candidates = block
        table, matrix = data.predictors, whole
        if columns_for is not None:
            table = table.select(columns_for(first, inner))
            matrix = encode(table, method)
        prepared = learner.prepare(gather(matrix, y, n_classes, resamples, first, stop))
        seeds = plan.seeds[first:stop].take(fit_numbers[candidates], axis=1)
        part = learner.score(prepared.folds, plan.grid[candidates], seeds)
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
        blocks = [Block(i, i + 1, slice(None)) for i in range(len(resamples))]
    found = runner.map(score_block, blocks, f"{method.name}: {plan.n_fits:,} fits")
    return out, set().union(*found)
