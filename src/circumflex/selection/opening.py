"""What rfe and sbf both check and draw before their first fit."""

from typing import Any

import numpy as np

from circumflex.data.dataset import Dataset
from circumflex.errors import InputError
from circumflex.inference.scoring import Scoring
from circumflex.rcompat.stream import RStream
from circumflex.resampling.control import Resampling
from circumflex.resampling.resamples import Resamples
from circumflex.selection.functions import Functions
from circumflex.training.call import scoring_for
from circumflex.training.planning import rehearse_summary


def require_plain_resampling(control: Resampling, needed_by: str) -> None:
    if control.method in ("none", "oob", "boot632"):
        raise InputError(
            f"{needed_by} needs held-out rows, so its method cannot be {control.method!r}."
        )


def require_complete_predictors(data: Dataset, needed_by: str) -> None:
    table = data.predictors
    for name, n_missing in zip(table.names, np.isnan(table.values).sum(axis=1), strict=True):
        if n_missing:
            raise InputError(
                f"Column {name!r} has {n_missing:,} missing values, and {needed_by} does not "
                "impute. Drop those rows or that column."
            )


def open_resampling(
    request: Any, functions: Functions, data: Dataset, stream: RStream
) -> tuple[Resamples, Scoring]:
    """What an `Rfe` or an `Sbf` draws before its first fit."""
    scoring = scoring_for(
        request.metric, data.outcome.task, request.control, functions.gives_probabilities
    )
    if scoring.needs_probabilities and not functions.gives_probabilities:
        raise InputError(
            f"{scoring.metric} needs probabilities: pass train_control=TrainControl(..., "
            "class_probs=True)."
        )
    resamples = request.control.split(data, stream)
    rehearse_summary(stream, data.n_rows, len(data.outcome.levels))
    return resamples, scoring
