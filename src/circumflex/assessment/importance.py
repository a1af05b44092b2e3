"""caret's varImp."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from circumflex.drawing.display import Display, Displayed
from circumflex.errors import InputError
from circumflex.rcompat.departures import Departure
from circumflex.selection.rfe import RfeResult
from circumflex.training.importance import measure
from circumflex.training.tuning import TrainResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_ROWS_SHOWN = 20


@dataclass(frozen=True, repr=False, eq=False)
class VarImp(Displayed):
    """What `var_imp` returns.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> importance = cx.var_imp(fit, scale=False)
    >>> importance.importance.round(2)
           Overall
    tau       5.73
    Ab_42     5.15
    age       1.19
    >>> figure = importance.plot(top=2)
    """

    importance: pd.DataFrame
    """A row per column of the model, and the column `Overall` or one for each class."""
    scaled: bool
    """Whether the values run from 0 to 100."""
    use_model: bool
    """Whether the model's own measure was asked for."""
    departures: tuple[Departure, ...]
    """Where the numbers differ from stock caret's on purpose."""
    source: TrainResult | RfeResult
    """The result that was read."""

    @property
    def ranked(self) -> pd.DataFrame:
        """The most important first."""
        order = np.argsort(-self.importance.max(axis=1).to_numpy(), kind="stable")
        return self.importance.iloc[order]

    def plot(self, top: int = _ROWS_SHOWN) -> "Figure":
        """Draw the most important columns.

        Parameters
        ----------
        top : int, optional
            How many to draw.
        """
        from circumflex.drawing import charts

        return charts.shown(charts.importance, self.ranked.head(top))

    def display(self) -> Display:
        n_columns = len(self.importance)
        facts = []
        if n_columns > _ROWS_SHOWN:
            facts.append(f"The first {_ROWS_SHOWN} of {n_columns:,} columns:")
        title = "Variable importance, from 0 to 100" if self.scaled else "Variable importance"
        table = self.ranked.head(_ROWS_SHOWN).rename_axis("").reset_index()
        return Display(title, facts, table, self.departures)


def var_imp(
    fit: TrainResult | RfeResult, scale: bool | None = None, use_model: bool = True
) -> VarImp:
    """The importance of a train result's columns, or of the variables that an rfe kept.

    Parameters
    ----------
    fit : TrainResult or RfeResult
        The result to read.
    scale : bool, optional
        Shift and stretch the values to run from 0 to 100, which is the default for `train`.
    use_model : bool, default True
        False scores each predictor on its own, as for methods without a measure.

    Returns
    -------
    VarImp
        The values of caret's `varImp`.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> cx.var_imp(fit).ranked.round(1)
           Overall
    tau      100.0
    Ab_42     87.3
    age        0.0
    """
    departures: tuple[Departure, ...] = ()
    if isinstance(fit, TrainResult):
        found = measure(fit.model, fit.data, use_model)
        columns = list(fit.outcome.levels) if found.by_class else ["Overall"]
        table = pd.DataFrame(found.values, found.names, columns)
        departures = found.departures
    elif isinstance(fit, RfeResult):
        table = fit.importance_at_best_size()
    else:
        raise InputError(f"var_imp needs a result of train or rfe, not a {type(fit).__name__}.")
    scaled = isinstance(fit, TrainResult) if scale is None else scale
    if scaled:
        values = table.to_numpy() - np.nanmin(table.to_numpy())
        with np.errstate(invalid="ignore"):
            table = pd.DataFrame(values / np.nanmax(values) * 100, table.index, table.columns)
    return VarImp(table, scaled, use_model, departures, fit)
