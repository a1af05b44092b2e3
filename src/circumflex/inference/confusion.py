"""caret's confusionMatrix."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from circumflex.arrays import Floats, Ints
from circumflex.data.frames import as_series, require_same_rows
from circumflex.data.labels import (
    Label,
    label_text,
    levels_and_codes,
    position_of,
    require_one_spelling,
)
from circumflex.data.outcome import MAX_CLASSES, find_event, is_indicator, require_complete
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import InputError, listing, share
from circumflex.inference.class_statistics import class_statistics
from circumflex.types import ColumnLike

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
    data: ColumnLike | Displayed,
    reference: ColumnLike | None = None,
    *,
    event: Label | None = None,
    prevalence: float | Mapping[Label, float] | None = None,
) -> ConfusionMatrix:
    """Compare predicted classes with the true ones: caret's `confusionMatrix`.

    Parameters
    ----------
    data : array-like or result
        The predicted classes, or a result of `train`, `rfe` or `sbf`, whose held-out classes are
        used.
    reference : array-like, optional
        The true classes, unless `data` is a result.
    event : label, optional
        The class that counts as positive. It becomes the first level.
    prevalence : float or dict, optional
        The event's prevalence, or each class's, for the predictive values. By default the sample's.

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
    given = None
    if reference is None:
        if not hasattr(data, "evaluation"):
            raise InputError("Pass predictions and the truth, or a result of train, rfe or sbf.")
        levels, observed, predicted = _held_out_classes(data)
    else:
        levels, observed, predicted = _read_classes(data, reference)
        guesses, truth = as_series(data, "data").copy(), as_series(reference, "reference").copy()
        given = GivenClasses(guesses, truth, event, copy(prevalence))
    counts = np.bincount(observed * len(levels) + predicted, minlength=len(levels) ** 2)
    counts = counts.reshape(len(levels), -1)
    first = 0 if event is None else find_event(event, levels, "the reference")
    if event is None and reference is not None and _is_plain_indicator(levels, reference):
        first = levels.index(1)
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
        table=100 * table / counts.sum() if reference is None else table,
        overall=overall[["Accuracy", "Kappa"]] if reference is None else overall,
        by_class=by_class,
        event=levels[first] if len(levels) == 2 else None,
        prevalence=shares,
        is_resampled=reference is None,
        given=given,
    )


def _is_plain_indicator(levels: tuple[Label, ...], reference: Any) -> bool:
    return is_indicator(levels) and as_series(reference, "reference").dtype != "category"


def _held_out_classes(result: Any) -> tuple[tuple[Label, ...], Ints, Ints]:
    evaluation = result.evaluation
    outcome = evaluation.outcome
    predicted = evaluation.predictions.predicted[result.winner]
    fitted = ~np.isnan(predicted)
    if not outcome.levels or not fitted.any():
        raise InputError("A confusion matrix needs classes, predicted for held-out rows.")
    observed = outcome.codes[evaluation.resamples.held_out.rows]
    return outcome.levels, observed[fitted], predicted[fitted].astype(np.int64)


def _read_classes(data: Any, reference: Any) -> tuple[tuple[Label, ...], Ints, Ints]:
    require_same_rows(data, reference, "The predictions and the reference")
    truth, guesses = as_series(reference, "The reference"), as_series(data, "The predictions")
    for values, name in ((truth, "reference"), (guesses, "data")):
        require_complete(values, name, "The argument")
    if truth.dtype != "category":  # A class may occur only among the predictions.
        others = set(guesses.unique().tolist()) - set(truth.unique().tolist())
        if others:
            truth = pd.concat([truth, pd.Series(list(others), dtype=object)]).infer_objects()
    require_one_spelling(truth, "reference")
    (levels, observed), (named, predicted) = levels_and_codes(truth), levels_and_codes(guesses)
    places = [position_of(label, levels) for label in named]
    strays = [named[code] for code in np.unique(predicted) if places[code] is None]
    if (
        strays
        or not np.isin(
            [places[code] for code in np.unique(predicted)], observed[: len(guesses)]
        ).any()
    ):
        raise InputError(
            f"The predictions have {listing(strays or named)}, and the reference has other "
            "labels. Use the same ones in both."
        )
    if not 2 <= len(levels) <= MAX_CLASSES:
        raise InputError(
            f"A confusion matrix needs 2 to {MAX_CLASSES} classes, not {len(levels):,}: "
            f"{listing(map(label_text, levels))}. Pass classes, not scores; a categorical may "
            "declare one that no row has."
        )
    return levels, observed[: len(guesses)], np.array([place or 0 for place in places])[predicted]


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
