"""caret's filterVarImp."""

import numpy as np
import pandas as pd

from circumflex.data.dataset import read_dataset
from circumflex.errors import warn
from circumflex.inference.filters import slope_t_values
from circumflex.rcompat.versions import rules_for
from circumflex.training.importance import measure_alone
from circumflex.types import ColumnLike, Release, TableLike, TaskName


def filter_var_imp(
    x: TableLike,
    y: ColumnLike,
    nonpara: bool = False,
    *,
    task: TaskName | None = None,
    as_in: Release | None = None,
) -> pd.DataFrame:
    """Score each predictor on its own, without a model: caret's `filterVarImp`.

    Parameters
    ----------
    x : table
        The predictors. As in caret, a factor counts as the numbers of its levels.
    y : array-like
        The outcome.
    nonpara : bool, default False
        In a regression, give the R squared of a loess smoother in place of a slope's `|t|`.
    task : {"classification", "regression"}, optional
        Needed only where the outcome's values leave a doubt.
    as_in : {"caret-7.0", "caret-6.0-80"}, optional
        Give caret's numbers for four classes or more, where it reads the wrong pairs of classes.

    Returns
    -------
    DataFrame
        A row per predictor. A regression has the column `Overall`. Otherwise each class has a
        column, with its best area under the ROC curve against another class.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> cx.filter_var_imp(ad[["tau", "age"]], ad["Class"])["Impaired"].round(2).tolist()
    [0.78, 0.65]
    """
    data = read_dataset(x, y, task=task)
    table, outcome = data.predictors, data.outcome
    if not (outcome.levels or nonpara):
        return pd.DataFrame({"Overall": slope_t_values(table.values, outcome.numbers)}, table.names)
    found = measure_alone(table, np.arange(len(table.columns)), outcome, rules_for(as_in))
    for departure in found.departures if as_in is None else ():
        warn(f"{departure} as_in='caret-7.0' gives caret's figures.")
    return pd.DataFrame(found.values, found.names, list(outcome.levels) or ["Overall"])
