"""What rfe and sbf both check and draw before their first fit."""

from typing import Any

import numpy as np

from circumflex.data.dataset import Dataset
from circumflex.errors import InputError
from circumflex.inference.scoring import Scoring
from circumflex.models.encoding import require_usable_values
from circumflex.preprocess.steps import STEPS
from circumflex.rcompat.stream import RStream
from circumflex.resampling.control import Resampling
from circumflex.resampling.resamples import Resamples
from circumflex.selection.functions import Functions
from circumflex.training.call import scoring_for
from circumflex.training.planning import rehearse_summary
from circumflex.training.time_order import require_slices_outside


def require_plain_resampling(control: Resampling, needed_by: str) -> None:
    if control.method in ("none", "oob", "boot632"):
        raise InputError(
            f"{needed_by} needs held-out rows, so its method cannot be {control.method!r}."
        )


def require_usable_predictors(data: Dataset, functions: Functions, needed_by: str) -> None:
    table, learner = data.predictors, functions.learner
    if any(STEPS[step].imputes for step in learner.steps):
        require_usable_values(table, learner.method, learner.steps)
        return
    for name, n_missing in zip(table.names, np.isnan(table.values).sum(axis=1), strict=True):
        if n_missing:
            raise InputError(
                f"Column {name!r} has {n_missing:,} missing values. Pass pre_process="
                f"'medianImpute' for {needed_by} to impute them inside each resample, or drop "
                "those rows or that column."
            )


def open_resampling(
    request: Any, functions: Functions, data: Dataset, stream: RStream
) -> tuple[Resamples, Scoring]:
    """What an `Rfe` or an `Sbf` draws before its first fit."""
    if functions.tuning is not None:
        require_slices_outside(request.control, functions.tuning.control, "train_control")
    scoring = scoring_for(
        request.metric,
        data.outcome.task,
        request.control,
        functions.gives_probabilities,
        functions.learner.as_in,
    )
    if scoring.needs_probabilities and not functions.gives_probabilities:
        raise InputError(
            f"{scoring.metric} needs probabilities: pass train_control=TrainControl(..., "
            "class_probs=True)."
        )
    resamples = request.control.split(data, stream)
    rehearse_summary(stream, data.n_rows, len(data.outcome.levels))
    return resamples, scoring
