"""The options of rf, which are randomForest's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset
from circumflex.data.labels import levels_and_codes, position_of
from circumflex.errors import InputError
from circumflex.models.contract import Parameter, Settings, count, flag
from circumflex.models.options import by_class
from circumflex.models.parameters import read_values


def _read_sampsize(option: Parameter, given: Any, data: Dataset) -> int | tuple[int, ...]:
    """One size, or one for each class or stratum."""
    n_classes = len(data.outcome.levels)
    if not isinstance(given, Mapping) and np.size(given) == 1:
        size = int(read_values(option, np.ravel(given).tolist()).item())
        if n_classes and size < 2:
            raise InputError("sampsize must be at least 2, so that a tree can see two classes.")
        return size
    if not n_classes:
        raise InputError(f"In a regression, sampsize is one number, not {given!r}.")
    if isinstance(given, Mapping) or len(given) == n_classes:
        return by_class(option, given, data)
    return tuple(read_values(option, list(given)).tolist())


def _read_strata(option: Parameter, given: Any, data: Dataset) -> tuple[int, ...]:
    """Each row's stratum, counted from 1. If they are the classes, they are in the same order."""
    outcome = data.outcome
    if np.ndim(given) != 1 or len(given) != len(outcome.codes) or pd.isna(pd.Series(given)).any():
        raise InputError(
            f"strata needs a label for each of the {len(outcome.codes):,} rows. To draw within "
            "the classes, leave it out and give sampsize a number for each class."
        )
    levels, codes = levels_and_codes(pd.Series(given, name="strata"))
    as_classes = np.array([position_of(level, outcome.levels) for level in levels], object)[codes]
    if (as_classes == outcome.codes).all():
        codes = outcome.codes
    return tuple((np.unique(codes, return_inverse=True)[1] + 1).tolist())


def options_for(is_regression: bool) -> tuple[Parameter, ...]:
    return (
        count("ntree", 500),
        count("nodesize", 5 if is_regression else 1),
        flag("importance", False),
        flag("replace", True),
        Parameter("classwt", read=by_class),
        Parameter("sampsize", int, read=_read_sampsize),
        Parameter("strata", int, read=_read_strata),
        Parameter("maxnodes", int, low=0 if is_regression else 1),
    )


def notes(y: Floats, settings: Settings) -> list[str]:
    options = settings.options
    if options["strata"] is None:
        return []
    if not isinstance(options["sampsize"], tuple | list):
        return ["strata changes nothing, as in R, unless sampsize has a number for each stratum."]
    return [
        "As in caret, strata is not cut to a resample's rows: its forest takes the first entries, "
        "which belong to other rows. Only the final model and 'oob' are stratified as you asked. "
        "To draw within the classes in every resample, give sampsize by class and no strata."
    ]
