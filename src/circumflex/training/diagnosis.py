"""Name the column or the error behind failed fits, and the columns that imputation found empty."""

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Ints
from circumflex.data.dataset import Dataset
from circumflex.errors import FitError, listing
from circumflex.models.contract import Failure, UnfitError
from circumflex.rcompat.stream import RStream
from circumflex.resampling.resamples import Resamples
from circumflex.training.evaluation import Evaluation
from circumflex.training.learner import Learner
from circumflex.training.planning import Plan

_WITH_DETAILS = (Failure.CONSTANT_IN_CLASSES, Failure.SINGULAR_CLASS, Failure.RAISED)


def first_failure(
    learner: Learner, evaluation: Evaluation, plan: Plan, stream: RStream
) -> UnfitError | None:
    """The search keeps only a code for each failure, so the first that has details is redone."""
    found = np.argwhere(np.isin(evaluation.predictions.failures.T, _WITH_DETAILS))
    if not len(found):
        return None
    resample, candidate = found[0]
    training = evaluation.data.take(plan.resamples.training_rows(resample))
    seed = plan.seeds[resample, learner.method.fit_numbers(plan.grid)[candidate]]
    try:
        learner.fit(training, plan.grid[candidate], stream.reseeded(seed))
    except UnfitError as error:
        return error
    return None


def require_a_fit(evaluation: Evaluation, candidates: pd.DataFrame, first: FitError | None) -> None:
    failures = evaluation.predictions.failures
    if failures.size and (failures > 0).all():
        raise FitError(
            f"All {failures.size:,} fits failed: {evaluation.failure_causes()}. The first was "
            f"{evaluation.resamples.names[0]} with {candidates.to_dict('records')[0]}. "
            f"{first or ''}".strip()
        ) from (first and first.__cause__)


def _count_in_training(resamples: Resamples, is_counted: Bools) -> Ints:
    """For each resample, how many of the marked rows it trains on."""
    lists = resamples.held_out if resamples.training is None else resamples.training
    counts = np.diff(np.append(0, is_counted[lists.rows].cumsum())[lists.starts])
    return np.asarray(is_counted.sum() - counts if resamples.training is None else counts)


def empty_column_notes(learner: Learner, data: Dataset, resamples: Resamples) -> list[str]:
    """The columns without a value in some training rows, which caret's medianImpute sets to 0."""
    if "medianImpute" not in learner.steps or {"zv", "nzv"}.intersection(learner.steps):
        return []
    table = data.predictors
    empty = []
    for position in np.flatnonzero(np.isnan(table.values).any(axis=1)):
        is_known = ~np.isnan(table.values[position])
        if not is_known.any() or (_count_in_training(resamples, is_known) == 0).any():
            empty.append(table.names[position])
    if not empty:
        return []
    return [
        f"Some training rows have no value at all of {listing(empty)}, so medianImpute put in 0 "
        "there, as caret does. Consider dropping such a column."
    ]
