"""caret's confusionMatrix."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from circumflex.arrays import Floats, Ints
from circumflex.data.frames import as_series
from circumflex.data.labels import (
    Label,
)
from circumflex.data.outcome import find_event
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import InputError, listing, one_of, share
from circumflex.inference.class_statistics import class_statistics
from circumflex.inference.counts import Counts, count_codes, named_event, read_counts
from circumflex.types import ColumnLike, TableLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class GivenClasses(NamedTuple):
    """The arguments of `confusion_matrix` as they were passed, so that R can start from those."""

    data: "pd.Series[Any]"
    reference: "pd.Series[Any]"
    event: object
    prevalence: Any


@dataclass(frozen=True, repr=False, eq=False)
class ConfusionMatrix(Displayed):
    """What `confusion_matrix` returns.

    Examples
    --------
    >>> import circumflex as cx
    >>> matrix = cx.confusion_matrix(list("aabb"), list("abbb"), event="a")
    >>> matrix.table.to_numpy().tolist(), float(matrix.by_class["Sensitivity"])
    ([[1, 1], [0, 2]], 1.0)
    """

    table: pd.DataFrame
    """Rows are predictions and columns the truth, as in caret. scikit-learn's is the transpose."""
    overall: "pd.Series[float]"
    """The accuracy with its interval and tests, and kappa."""
    by_class: "pd.Series[float] | pd.DataFrame"
    """A series for the event of two classes, and otherwise a frame with a row per class."""
    event: Label | None
    """The class that counts as positive, if there are two."""
    prevalence: Floats | None = None
    """The prevalences that were given, if any."""
    is_resampled: bool = False
    """The table is of held-out rows, in percent. A row counts many times, so there are no tests."""
    given: GivenClasses | None = None

    def plot(self) -> "Figure":
        """The table."""
        from circumflex.drawing import charts

        return charts.shown(charts.confusion, self.table)

    def display(self) -> Display:
        facts = ["Rows are predictions, and columns the reference."]
        if self.is_resampled:
            facts.append("Percentages of all held-out rows.")
        if self.event is not None:
            facts.append(f"The event is {self.event!r}.")
        figures = [f"{name}: {value:.4g}" for name, value in self.overall.items()]
        for name, values in pd.DataFrame(
            self.by_class if self.event is None else [self.by_class]
        ).items():
            figures.append(f"{name}: {', '.join(f'{value:.4g}' for value in values)}")
        table = self.table.rename_axis(index="", columns=None).reset_index(allow_duplicates=True)
        return Display("Confusion matrix", facts, table, figures)


def confusion_matrix(
    data: ColumnLike | TableLike | Displayed,
    reference: ColumnLike | None = None,
    positive: Label | None = None,
    *,
    event: Label | None = None,
    prevalence: float | Mapping[Label, float] | None = None,
    mode: Literal["sens_spec", "prec_recall", "everything"] = "everything",
) -> ConfusionMatrix:
    """Compare predicted classes with the true ones: caret's `confusionMatrix`.

    Parameters
    ----------
    data : array-like or table or result
        The predicted classes; a table of counts with the predictions in its rows, such as
        `pandas.crosstab(predicted, observed)`; or a result of `train`, `rfe` or `sbf`, whose
        held-out classes are used.
    reference : array-like, optional
        The true classes, unless `data` is a table or a result.
    positive, event : label, optional
        The class that counts as positive, under caret's name or ours. By default the first, or
        the 1 of 0 and 1.
    prevalence : float or dict, optional
        The event's prevalence, or each class's, for the predictive values. By default the sample's.
    mode : str, optional
        Accepted from R. All the statistics are always given.

    Returns
    -------
    ConfusionMatrix
        The table and its statistics.

    Examples
    --------
    >>> import circumflex as cx
    >>> float(cx.confusion_matrix(list("aabb"), list("abbb"), event="a").overall["Accuracy"])
    0.75
    """
    event, given = named_event(event, positive), None
    one_of(mode, ("sens_spec", "prec_recall", "everything"), "mode")
    is_resampled = isinstance(data, Displayed)
    if is_resampled and reference is None and hasattr(data, "evaluation"):
        levels, counts, first = _held_out_counts(data)
    elif is_resampled:
        raise InputError("Pass predictions and the truth, or a result of train, rfe or sbf alone.")
    else:
        levels, counts, first = read_counts(data, reference)
    if reference is not None:
        guesses, truth = as_series(data, "data").copy(), as_series(reference, "reference").copy()
        given = GivenClasses(guesses, truth, event, copy(prevalence))
    if event is not None:
        first = find_event(event, levels, "the reference")
    shares = None if prevalence is None else _read_prevalence(prevalence, levels, first)
    names = pd.Index(levels)
    found = class_statistics(counts, shares)
    figures = np.column_stack(list(found.values()))
    by_class = (
        pd.Series(figures[first], list(found), name=levels[first])
        if len(levels) == 2
        else pd.DataFrame(figures, names, list(found))
    )
    table = pd.DataFrame(counts.T, names.rename("Prediction"), names.rename("Reference"))
    overall = pd.Series(_overall(counts))
    return ConfusionMatrix(
        table=100 * table / counts.sum() if is_resampled else table,
        overall=overall[["Accuracy", "Kappa"]] if is_resampled else overall,
        by_class=by_class,
        event=levels[first] if len(levels) == 2 else None,
        prevalence=shares,
        is_resampled=is_resampled,
        given=given,
    )


def _held_out_counts(result: Any) -> Counts:
    evaluation = result.evaluation
    outcome = evaluation.outcome
    predicted = evaluation.predictions.predicted[result.winner]
    fitted = ~np.isnan(predicted)
    if not outcome.levels or not fitted.any():
        raise InputError("A confusion matrix needs classes, predicted for held-out rows.")
    observed = outcome.codes[evaluation.resamples.held_out.rows]
    counts = count_codes(outcome.levels, observed[fitted], predicted[fitted].astype(np.int64))
    return Counts(outcome.levels, counts, 0)


def _read_prevalence(given: Any, levels: tuple[Label, ...], first: int) -> Floats:
    if len(levels) == 2 and not hasattr(given, "keys"):
        return np.roll([share(given, "prevalence"), 1 - given], first)
    if not hasattr(given, "keys") or set(given.keys()) != set(levels):
        raise InputError(f"prevalence must map each of {listing(levels)} to its share.")
    return np.array([share(given[level], "A prevalence") for level in levels])


def _overall(counts: Ints) -> dict[str, float]:
    """With Clopper and Pearson's interval, and a one-sided test against the largest class."""
    total, right = int(counts.sum()), int(counts.trace())
    chance = counts.sum(axis=0) @ counts.sum(axis=1) / total**2
    baseline = counts.sum(axis=1).max() / total
    return {
        "Accuracy": right / total,
        "Kappa": (right / total - chance) / (1 - chance) if chance < 1 else np.nan,
        "AccuracyLower": special.betaincinv(right, total - right + 1, 0.025) if right else 0.0,
        "AccuracyUpper": special.betaincinv(right + 1, total - right, 0.975)
        if right < total
        else 1.0,
        "AccuracyNull": baseline,
        "AccuracyPValue": special.betainc(right, total - right + 1, baseline) if right else 1.0,
        "McnemarPValue": _mcnemar(counts),
    }


def _mcnemar(counts: Ints) -> float:
    """The test of symmetry, with the continuity correction for two classes."""
    upper = np.triu_indices(len(counts), 1)
    gaps, sums = abs(counts - counts.T)[upper], (counts + counts.T)[upper]
    if not sums.all():
        return np.nan
    gaps = gaps - (len(counts) == 2 and gaps.any())
    return float(special.chdtrc(len(sums), (gaps**2 / sums).sum()))
