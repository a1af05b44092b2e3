"""caret's single statistics of predicted classes: `sensitivity` and its kin."""

from collections.abc import Sequence

import numpy as np

from circumflex.arrays import Bools
from circumflex.data.frames import as_series, require_same_rows
from circumflex.data.labels import Label
from circumflex.data.outcome import find_event
from circumflex.errors import InputError, share
from circumflex.inference.class_statistics import class_statistics
from circumflex.inference.counts import named_event, read_counts
from circumflex.types import ColumnLike, TableLike

Classes = Label | Sequence[Label]


def _statistics(
    data: ColumnLike | TableLike,
    reference: ColumnLike | None,
    positive: Classes | None,
    negative: Classes | None = None,
    prevalence: float | None = None,
) -> dict[str, float]:
    """Of the positive classes taken together, against all the others."""
    if reference is not None:
        require_same_rows(data, reference, "The predictions and the reference")
        guesses, truth = as_series(data, "The predictions"), as_series(reference, "The reference")
        is_known = guesses.notna().to_numpy() & truth.notna().to_numpy()
        data, reference = guesses[is_known], truth[is_known]
    levels, counts, usual_event = read_counts(data, reference)

    def is_among(classes: Classes) -> Bools:
        labels = np.ravel(np.array(classes, object))
        places = [find_event(label, levels, "the reference") for label in labels]
        return np.isin(np.arange(len(levels)), places)

    if negative is None:
        is_positive = is_among(levels[usual_event] if positive is None else positive)
    else:
        is_positive = ~is_among(negative)
        if positive is not None and (is_positive != is_among(positive)).any():
            raise InputError("negative= must name all the classes but event=. Pass one of them.")
    sides = np.array([is_positive, ~is_positive], np.int64)
    shares = None
    if prevalence is not None:
        shares = np.array([share(prevalence, "prevalence"), 1 - prevalence])
    found = class_statistics(sides @ counts @ sides.T, shares)
    return {name: float(values[0]) for name, values in found.items()}


def sensitivity(
    data: ColumnLike | TableLike,
    reference: ColumnLike | None = None,
    positive: Classes | None = None,
    *,
    event: Label | None = None,
) -> float:
    """The share of positive rows that are predicted to be positive.

    Parameters
    ----------
    data : array-like or table
        The predicted classes, or a table of counts with the predictions in its rows.
    reference : array-like, optional
        The true classes, unless `data` is a table. Rows that lack either class are left out.
    positive : label or list of labels, optional
        The class that counts as positive, or several. By default the first, or the 1 of 0 and 1.
    event : label, optional
        Our name for `positive`.

    Returns
    -------
    float
        NaN if it would divide by 0.

    Examples
    --------
    >>> import circumflex as cx
    >>> round(cx.sensitivity(list("aaabb"), list("abbba")), 3)
    0.5
    """
    return _statistics(data, reference, named_event(event, positive))["Sensitivity"]


def specificity(
    data: ColumnLike | TableLike,
    reference: ColumnLike | None = None,
    negative: Classes | None = None,
    *,
    event: Label | None = None,
) -> float:
    """The share of negative rows that are predicted to be negative.

    Parameters
    ----------
    data : array-like or table
        The predicted classes, or a table of counts with the predictions in its rows.
    reference : array-like, optional
        The true classes, unless `data` is a table. Rows that lack either class are left out.
    negative : label or list of labels, optional
        The class that counts as negative, or several. By default all but the event.
    event : label, optional
        The class that counts as positive. By default the first, or the 1 of 0 and 1.

    Returns
    -------
    float
        NaN if it would divide by 0.

    Examples
    --------
    >>> import circumflex as cx
    >>> round(cx.specificity(list("aaabb"), list("abbba")), 3)
    0.333
    """
    return _statistics(data, reference, event, negative)["Specificity"]


def pos_pred_value(
    data: ColumnLike | TableLike,
    reference: ColumnLike | None = None,
    positive: Classes | None = None,
    prevalence: float | None = None,
    *,
    event: Label | None = None,
) -> float:
    """The chance that a subject who is predicted to be positive is so: caret's `posPredValue`.

    Parameters
    ----------
    data : array-like or table
        The predicted classes, or a table of counts with the predictions in its rows.
    reference : array-like, optional
        The true classes, unless `data` is a table. Rows that lack either class are left out.
    positive : label or list of labels, optional
        The class that counts as positive, or several. By default the first, or the 1 of 0 and 1.
    prevalence : float, optional
        The share of positive subjects where the test is to be used. By default the sample's.
    event : label, optional
        Our name for `positive`.

    Returns
    -------
    float
        NaN if it would divide by 0.

    Examples
    --------
    >>> import circumflex as cx
    >>> round(cx.pos_pred_value(list("aaabb"), list("abbba"), prevalence=0.1), 3)
    0.077
    """
    return _statistics(data, reference, named_event(event, positive), prevalence=prevalence)[
        "Pos Pred Value"
    ]


def neg_pred_value(
    data: ColumnLike | TableLike,
    reference: ColumnLike | None = None,
    negative: Classes | None = None,
    prevalence: float | None = None,
    *,
    event: Label | None = None,
) -> float:
    """The chance that a subject who is predicted to be negative is so: caret's `negPredValue`.

    Parameters
    ----------
    data : array-like or table
        The predicted classes, or a table of counts with the predictions in its rows.
    reference : array-like, optional
        The true classes, unless `data` is a table. Rows that lack either class are left out.
    negative : label or list of labels, optional
        The class that counts as negative, or several. By default all but the event.
    prevalence : float, optional
        The share of positive subjects where the test is to be used. By default the sample's.
    event : label, optional
        The class that counts as positive. By default the first, or the 1 of 0 and 1.

    Returns
    -------
    float
        NaN if it would divide by 0.

    Examples
    --------
    >>> import circumflex as cx
    >>> round(cx.neg_pred_value(list("aaabb"), list("abbba"), prevalence=0.1), 3)
    0.857
    """
    return _statistics(data, reference, event, negative, prevalence=prevalence)["Neg Pred Value"]


def precision(
    data: ColumnLike | TableLike,
    reference: ColumnLike | None = None,
    relevant: Classes | None = None,
    *,
    event: Label | None = None,
) -> float:
    """The share of positive predictions that are right.

    Parameters
    ----------
    data : array-like or table
        The predicted classes, or a table of counts with the predictions in its rows.
    reference : array-like, optional
        The true classes, unless `data` is a table. Rows that lack either class are left out.
    relevant : label or list of labels, optional
        The class that counts as positive, or several. By default the first, or the 1 of 0 and 1.
    event : label, optional
        Our name for `relevant`.

    Returns
    -------
    float
        NaN if it would divide by 0.

    Examples
    --------
    >>> import circumflex as cx
    >>> round(cx.precision(list("aaabb"), list("abbba")), 3)
    0.333
    """
    return _statistics(data, reference, named_event(event, relevant, "relevant"))["Precision"]


def recall(
    data: ColumnLike | TableLike,
    reference: ColumnLike | None = None,
    relevant: Classes | None = None,
    *,
    event: Label | None = None,
) -> float:
    """The sensitivity, under its other name.

    Parameters
    ----------
    data : array-like or table
        The predicted classes, or a table of counts with the predictions in its rows.
    reference : array-like, optional
        The true classes, unless `data` is a table. Rows that lack either class are left out.
    relevant : label or list of labels, optional
        The class that counts as positive, or several. By default the first, or the 1 of 0 and 1.
    event : label, optional
        Our name for `relevant`.

    Returns
    -------
    float
        NaN if it would divide by 0.

    Examples
    --------
    >>> import circumflex as cx
    >>> round(cx.recall(list("aaabb"), list("abbba"), "b"), 3)
    0.333
    """
    return _statistics(data, reference, named_event(event, relevant, "relevant"))["Recall"]


def f_meas(
    data: ColumnLike | TableLike,
    reference: ColumnLike | None = None,
    relevant: Classes | None = None,
    beta: float = 1.0,
    *,
    event: Label | None = None,
) -> float:
    """The weighted harmonic mean of precision and recall: caret's `F_meas`.

    Parameters
    ----------
    data : array-like or table
        The predicted classes, or a table of counts with the predictions in its rows.
    reference : array-like, optional
        The true classes, unless `data` is a table. Rows that lack either class are left out.
    relevant : label or list of labels, optional
        The class that counts as positive, or several. By default the first, or the 1 of 0 and 1.
    beta : float, default 1
        How many times as much recall counts as precision.
    event : label, optional
        Our name for `relevant`.

    Returns
    -------
    float
        NaN if it would divide by 0.

    Examples
    --------
    >>> import circumflex as cx
    >>> round(cx.f_meas(list("aaabb"), list("abbba")), 3)
    0.4
    """
    if not 0 < beta < np.inf:
        raise InputError(f"beta must be a number above 0, not {beta!r}.")
    found = _statistics(data, reference, named_event(event, relevant, "relevant"))
    weighted_sum = beta**2 * found["Precision"] + found["Recall"]
    if weighted_sum == 0:
        return np.nan
    return (1 + beta**2) * found["Precision"] * found["Recall"] / weighted_sum
