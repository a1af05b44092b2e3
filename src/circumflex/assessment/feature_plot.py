"""caret's featurePlot."""

from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from circumflex.data.dataset import Dataset, read_dataset
from circumflex.errors import InputError, listing, one_of
from circumflex.types import ColumnLike, TableLike, TaskName

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS, _MOST_IN_PAIRS = 60, 12


def feature_plot(
    x: TableLike,
    y: ColumnLike,
    plot: Literal["strip", "box", "density", "pairs", "ellipse", "scatter"] | None = None,
    *,
    task: TaskName | None = None,
) -> "Figure":
    """Draw each predictor against the outcome: caret's `featurePlot`.

    Parameters
    ----------
    x : table
        The predictors, which must be numbers: at most 60, or 12 for "pairs" and "ellipse".
    y : array-like
        The outcome.
    plot : str, optional
        For classes "strip" (the default), "box", "density", "pairs" or "ellipse". For a regression
        "scatter" (the default) or "pairs". Each panel has its own scale.
    task : {"classification", "regression"}, optional
        Needed only where the outcome's values leave a doubt.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> figure = cx.feature_plot(ad[["tau", "Ab_42", "age"]], ad["Class"], "density")
    >>> len(figure.axes)
    3
    """
    from circumflex.drawing import distributions

    data = read_dataset(x, y, task=task)
    outcome = data.outcome
    kinds = ["scatter", "pairs"]
    if outcome.levels:
        kinds = ["strip", "box", "density", "pairs", "ellipse"]
    kind = one_of(plot or kinds[0], kinds, f"plot for a {outcome.task} outcome:")
    table = _numbers(data, _MOST_IN_PAIRS if kind in ("pairs", "ellipse") else _MOST_PANELS)
    if kind == "scatter":
        draw_points = distributions.against_outcome
        return distributions.shown(draw_points, table, outcome.numbers, outcome.name)
    if not outcome.levels:
        name = f"{outcome.name} (outcome)" if outcome.name in table else outcome.name
        table[name] = outcome.numbers
        return distributions.shown(distributions.pairs, {"": table})
    classes = {text: table[outcome.codes == i] for i, text in enumerate(outcome.level_texts)}
    if kind in ("pairs", "ellipse"):
        if table.shape[1] < 2:
            raise InputError(f"{kind!r} needs two predictors or more. For one, use 'density'.")
        return distributions.shown(distributions.pairs, classes, kind == "ellipse")
    panels = {
        name: {text: rows[name].dropna().to_numpy() for text, rows in classes.items()}
        for name in table.columns
    }
    draw = {
        "strip": distributions.strips,
        "box": distributions.boxes,
        "density": distributions.densities,
    }
    return distributions.shown(draw[kind], panels)


def _numbers(data: Dataset, most: int) -> pd.DataFrame:
    table = data.predictors
    factors = [column.name for column in table.columns if column.levels]
    if factors:
        raise InputError(
            f"feature_plot draws numbers, and {listing(factors)} hold categories. Leave them out."
        )
    if len(table.columns) > most:
        raise InputError(
            f"This plot takes at most {most} predictors, not {len(table.columns):,}. Choose some, "
            "for instance by filter_var_imp."
        )
    return pd.DataFrame(np.transpose(table.values), columns=table.names)
