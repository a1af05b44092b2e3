"""glmnet's options: which columns are penalised how much, and on which scale."""

from typing import Any

import numpy as np

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset
from circumflex.errors import InputError
from circumflex.models.contract import Parameter, Settings, flag
from circumflex.models.options import by_column
from circumflex.preprocess.folds import Folds


def _read_factors(option: Parameter, given: Any, data: Dataset) -> tuple[float, ...]:
    factors = by_column(option, given, data)
    if not any(factors):
        raise InputError("penalty_factor is 0 for every column. Use 'glm' or 'lm' for no penalty.")
    return factors


def penalty_factors(folds: Folds, settings: Settings) -> Floats | None:
    """As in R, they are rescaled to a mean of 1."""
    given = settings.options["penalty.factor"]
    if given is None:
        return None
    if (folds.n_columns != len(given)).any():
        raise InputError(
            f"penalty_factor has a number for each of {len(given):,} columns, but preprocessing or "
            "selection changed their number. Drop that step, or penalty_factor."
        )
    return np.asarray(np.array(given) * len(given) / sum(given))


OPTIONS = (
    Parameter("penalty.factor", low_allowed=True, read=_read_factors),
    flag("standardize", True),
)
