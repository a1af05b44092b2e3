"""caret's lift: how many of the events are found by testing the highest scores first."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Floats
from circumflex.data.dataset import read_dataset
from circumflex.data.labels import Label
from circumflex.data.table import Column
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import InputError, one_of, whole_number
from circumflex.types import ColumnLike, TableLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CUTS = 1_000_000


@dataclass(frozen=True, repr=False, eq=False)
class Lift(Displayed):
    """What `lift` returns.

    Examples
    --------
    >>> import circumflex as cx
    >>> curves = cx.lift("y ~ p", {"y": [1, 0, 1, 0], "p": [0.9, 0.6, 0.4, 0.2]})
    >>> curves.pct
    50.0
    >>> figure = curves.plot("lift")
    """

    data: pd.DataFrame
    """A row per model (`liftModelVar`) and cut-off, under caret's column names.

    `n` rows score at least `cuts`, and `events` of them are events. `CumTestedPct` and
    `CumEventPct` are those as percentages of all rows and of all events. `lift` is the events'
    share among those rows, `EventPct`, over their share among all.
    """
    pct: float
    """The percentage of all rows that are events."""
    event: Label
    """The class whose probabilities were given."""

    def plot(self, kind: Literal["gain", "lift"] = "gain") -> "Figure":
        """Draw each model's curve.

        Parameters
        ----------
        kind : {"gain", "lift"}, default "gain"
            The events found against the rows tested, or the lift against the cut-off.
        """
        from circumflex.drawing import curves

        models = {str(name): rows for name, rows in self.data.groupby("liftModelVar", sort=False)}
        if one_of(kind, ("gain", "lift"), "kind of plot") == "gain":
            return curves.shown(curves.gains, models, self.pct, self.event)
        return curves.shown(curves.lifts, models, self.event)

    def display(self) -> Display:
        return Display(
            "Lift", [f"The event is {self.event!r}: {self.pct:.3g}% of rows."], self.data
        )


def lift(
    formula: str,
    data: TableLike,
    event: Label | None = None,
    *,
    cuts: int | ColumnLike | None = None,
) -> Lift:
    """The gain and lift curves of one or more models: caret's `lift`.

    Parameters
    ----------
    formula : str
        Such as "Class ~ glm + rf": the true class, and each model's probability of the event.
    data : table
        With those columns.
    event : label, optional
        The class that the probabilities are of, which caret calls `class`. By default the first,
        or the 1 of 0 and 1.
    cuts : int or array-like, optional
        The number of evenly spaced cut-offs, or the cut-offs. By default every distinct score.

    Returns
    -------
    Lift
        The curves. Their counts are of rows; caret multiplies them by the number of models.

    Examples
    --------
    >>> import circumflex as cx
    >>> curves = cx.lift("y ~ p", {"y": [1, 0, 1, 0], "p": [0.9, 0.6, 0.4, 0.2]})
    >>> curves.data["CumEventPct"].tolist()
    [0.0, 50.0, 50.0, 100.0, 100.0, 100.0]
    """
    if not isinstance(formula, str):
        raise InputError("lift takes a formula such as 'Class ~ probability', and its table.")
    dataset = read_dataset(formula, data, event)
    dataset.outcome.require_two_classes("lift")
    is_event, tables = dataset.outcome.is_event, []
    for column, scores in zip(dataset.variables.columns, dataset.variables.values, strict=True):
        if column.levels or np.isnan(scores).any():
            raise InputError(f"Column {column.name!r} must hold a probability in every row.")
        curve = _curve(is_event, scores, _cut_offs(cuts, scores))
        tables.append(pd.DataFrame({"liftModelVar": column.name, **curve}))
    table = pd.concat(tables, ignore_index=True)
    return Lift(table, float(100 * is_event.mean()), dataset.outcome.event)


def _cut_offs(cuts: int | ColumnLike | None, scores: Floats) -> Floats:
    """From the highest to the lowest, with 1 and 0 among them."""
    given = scores
    if cuts is not None and np.asarray(cuts).ndim == 0:
        given = np.linspace(0, 1, whole_number(cuts, "cuts", 2, _MOST_CUTS))
    elif cuts is not None:
        given = Column("cuts").read(pd.Series(np.ravel(np.asarray(cuts))).dropna())
    return np.union1d(given, [0.0, 1.0])[::-1]


def _curve(is_event: Bools, scores: Floats, cuts: Floats) -> dict[str, Floats]:
    n_rows, n_events = len(scores), is_event.sum()
    tested = n_rows - np.sort(scores).searchsorted(cuts)
    found = n_events - np.sort(scores[is_event]).searchsorted(cuts)
    with np.errstate(invalid="ignore"):
        event_share = found / tested
    return {
        "cuts": cuts,
        "events": found,
        "n": tested,
        "Sn": found / n_events,
        "Sp": 1 - (tested - found) / (n_rows - n_events),
        "EventPct": 100 * np.nan_to_num(event_share),
        "CumEventPct": 100 * found / n_events,
        "lift": event_share / is_event.mean(),
        "CumTestedPct": 100 * tested / n_rows,
    }
