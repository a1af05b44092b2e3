"""caret's summaries, for predictions of your own: `postResample`, `RMSE` and their kin."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types

from circumflex.arrays import Floats
from circumflex.data.frames import as_frame, as_series, require_same_rows
from circumflex.data.labels import Label, label_text
from circumflex.data.outcome import Outcome, find_event, is_indicator
from circumflex.data.table import Column
from circumflex.errors import InputError, listing, one_of, warn
from circumflex.inference import metrics
from circumflex.inference.counts import read_classes
from circumflex.inference.scoring import Scoring, summaries_for
from circumflex.models.contract import Predictions
from circumflex.rcompat.versions import rules_for
from circumflex.types import ColumnLike, Release, TableLike, TaskName


def _paired(pred: Any, obs: Any) -> tuple["pd.Series[Any]", "pd.Series[Any]"]:
    guesses, truth = as_series(pred, "pred"), as_series(obs, "obs")
    require_same_rows(pred, obs, "pred and obs")
    if truth.empty:
        raise InputError("pred and obs are empty, so there is nothing to score.")
    return guesses, truth


def _numbers(pred: Any, obs: Any, na_rm: bool) -> tuple[Floats, Floats]:
    guesses, truth = _paired(pred, obs)
    predicted, observed = Column("pred").read(guesses), Column("obs").read(truth)
    if not na_rm:
        return predicted, observed
    is_known = ~np.isnan(predicted + observed)
    return predicted[is_known], observed[is_known]


def _of_one_candidate(predicted: Floats, probabilities: Floats) -> Predictions:
    return Predictions(predicted[None], probabilities[None], np.zeros((1, 1), np.int8))


def _errors(predicted: Floats, observed: Floats) -> dict[str, float]:
    found = np.full(3, np.nan)
    if len(observed) and not np.isnan(predicted + observed).any():
        predictions = _of_one_candidate(predicted, np.empty((len(observed), 0)))
        found = metrics.errors(observed.copy(), np.array([0, len(observed)]), predictions).ravel()
    return dict(zip(("RMSE", "Rsquared", "MAE"), found.tolist(), strict=True))


def _are_classes(guesses: "pd.Series[Any]", truth: "pd.Series[Any]") -> bool:
    kinds = {types.infer_dtype(each) for each in (guesses, truth)}
    if kinds & {"string", "categorical", "boolean"}:
        return True
    return is_indicator(tuple({*guesses.dropna().unique(), *truth.dropna().unique()}))


def post_resample(
    pred: ColumnLike, obs: ColumnLike, *, task: TaskName | None = None
) -> "pd.Series[float]":
    """The usual metrics of some predictions: caret's `postResample`.

    Parameters
    ----------
    pred, obs : array-like
        The predicted and the observed classes or values. Rows without a prediction are left out.
    task : {"classification", "regression"}, optional
        Numbers are taken as a regression unless they are all 0 or 1.

    Returns
    -------
    Series
        Accuracy and Kappa for classes, and otherwise RMSE, Rsquared and MAE.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.post_resample([1, 2, 4, 7], [2, 2, 3, 9]).round(3).to_dict()
    {'RMSE': 1.225, 'Rsquared': 0.875, 'MAE': 1.0}
    >>> cx.post_resample(list("aabb"), list("abbb")).to_dict()
    {'Accuracy': 0.75, 'Kappa': 0.5}
    """
    guesses, truth = _paired(pred, obs)
    if task is None:
        task = "classification" if _are_classes(guesses, truth) else "regression"
    is_predicted = guesses.notna().to_numpy()
    if one_of(task, ("classification", "regression"), "task") == "regression":
        found = _errors(*(each[is_predicted] for each in _numbers(guesses, truth, na_rm=False)))
        return pd.Series(found | {"Rsquared": r2(guesses, truth, na_rm=True)})
    is_known = is_predicted & truth.notna().to_numpy()
    levels, observed, predicted = read_classes(guesses[is_known], truth[is_known])
    no_probabilities = np.full((len(observed), len(levels)), np.nan)
    predictions = _of_one_candidate(predicted.astype(np.float64), no_probabilities)
    return _summarise("defaultSummary", Outcome("obs", levels, observed), predictions, None)


def rmse(pred: ColumnLike, obs: ColumnLike, na_rm: bool = False) -> float:
    """The root of the mean squared error: caret's `RMSE`.

    Parameters
    ----------
    pred, obs : array-like
        The predicted and the observed values.
    na_rm : bool, default False
        Leave out the rows that lack either. Otherwise they make the result NaN.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.rmse([1, 2, 3, 4], [1, 2, 3, 8])
    2.0
    """
    return _errors(*_numbers(pred, obs, na_rm))["RMSE"]


def mae(pred: ColumnLike, obs: ColumnLike, na_rm: bool = False) -> float:
    """The mean absolute error: caret's `MAE`.

    Parameters
    ----------
    pred, obs : array-like
        The predicted and the observed values.
    na_rm : bool, default False
        Leave out the rows that lack either. Otherwise they make the result NaN.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.mae([1, 2, 3, 4], [1, 2, 3, 8])
    1.0
    """
    return _errors(*_numbers(pred, obs, na_rm))["MAE"]


def r2(
    pred: ColumnLike,
    obs: ColumnLike,
    formula: Literal["corr", "traditional"] = "corr",
    na_rm: bool = False,
) -> float:
    """R squared: caret's `R2`. By default it is a squared correlation, unlike scikit-learn's.

    Parameters
    ----------
    pred, obs : array-like
        The predicted and the observed values.
    formula : {"corr", "traditional"}, default "corr"
        The squared correlation, which a biased prediction does not lower; or one minus the share
        of the variance that is left in the errors.
    na_rm : bool, default False
        Leave out the rows that lack either. Otherwise they make the result NaN.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.r2([4, 3, 2, 1], [1, 2, 3, 4]), cx.r2([4, 3, 2, 1], [1, 2, 3, 4], "traditional")
    (1.0, -3.0)
    """
    predicted, observed = _numbers(pred, obs, na_rm)
    if one_of(formula, ("corr", "traditional"), "formula") == "corr" or not len(observed):
        return _errors(predicted, observed)["Rsquared"]
    with np.errstate(all="ignore"):
        left = ((observed - predicted) ** 2).sum() / ((observed - observed.mean()) ** 2).sum()
    return float(1 - left)


def default_summary(data: TableLike) -> "pd.Series[float]":
    """`post_resample` of a table's columns `pred` and `obs`: caret's `defaultSummary`.

    Parameters
    ----------
    data : table
        With the columns `obs` and `pred`, such as a fit's `pred`.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.default_summary({"obs": list("abbb"), "pred": list("aabb")}).to_dict()
    {'Accuracy': 0.75, 'Kappa': 0.5}
    """
    frame = as_frame(data)
    _require_columns(frame, ["obs", "pred"])
    return post_resample(frame["pred"], frame["obs"])


def _require_columns(frame: pd.DataFrame, names: list[str]) -> None:
    absent = [name for name in names if name not in frame.columns]
    if absent:
        raise InputError(
            f"This summary needs the columns {listing(absent)}, and the table has "
            f"{listing(frame.columns)}."
        )


def _summarise(
    name: str, outcome: Outcome, predictions: Predictions, as_in: str | None
) -> "pd.Series[float]":
    has_probabilities = not np.isnan(predictions.probabilities).all()
    known = {each.name: each for each in summaries_for(outcome.task, has_probabilities)}
    if name not in known:
        raise InputError(f"{name} needs two classes, and obs has {listing(outcome.levels)}.")
    scoring = Scoring("", (known[name],), rules=rules_for(as_in))
    starts = np.array([0, len(outcome.codes)])
    scores, departures = scoring.corrected(
        known[name].compute(outcome.numbers, starts, predictions),
        outcome.numbers,
        starts,
        predictions,
    )
    for departure in departures:
        warn(f"{departure} as_in='caret-7.0' gives caret's figure.")
    return pd.Series(scores.ravel(), scoring.names)


def _read_frame(
    data: TableLike, lev: Sequence[Label] | None, needs_probabilities: bool = True
) -> tuple[Outcome, Predictions]:
    """With the event first. Probabilities are named by class, or as in a fit's `pred`."""
    frame = as_frame(data)
    _require_columns(frame, ["obs"])
    levels, observed, predicted = read_classes(frame.get("pred", frame["obs"]), frame["obs"])
    is_declared = frame["obs"].dtype == "category"
    order = list(range(len(levels)))
    if lev is not None:
        order = [find_event(label, levels, "obs") for label in lev]
        if sorted(order) != list(range(len(levels))):
            raise InputError(f"lev must list each of the classes {listing(levels)} once.")
    elif is_indicator(levels) and not is_declared:
        order.reverse()
    places = np.argsort(order)
    outcome = Outcome("obs", tuple(levels[i] for i in order), places[observed])
    if "prob" in frame.columns and lev is None and not is_declared:
        raise InputError(
            "The column 'prob' is the event's probability, and the table does not say which class "
            f"that is. Pass lev=, with the event first: the classes are {listing(levels)}."
        )
    shares = _probabilities(frame, outcome.levels, needs_probabilities)
    return outcome, _of_one_candidate(places[predicted].astype(np.float64), shares)


def _probabilities(frame: pd.DataFrame, levels: tuple[Label, ...], are_needed: bool) -> Floats:
    shares = np.full((len(frame), len(levels)), np.nan)
    for place, level in enumerate(levels):
        names = [str(level), label_text(level), f"prob_{label_text(level)}"]
        if place == 0 and len(levels) == 2:
            names.append("prob")
        for name in [each for each in names if each in frame.columns][:1]:
            shares[:, place] = Column(name).read(frame[name])
    is_absent = np.isnan(shares).all(axis=0)
    if len(levels) == 2 and is_absent.sum() == 1:
        shares[:, is_absent] = 1 - shares[:, ~is_absent]
    if (are_needed or not is_absent.all()) and not ((shares >= 0) & (shares <= 1)).all():
        raise InputError(
            f"This summary needs each row's probabilities, from 0 to 1, in columns named "
            f"{listing(map(str, levels))}. The table has {listing(frame.columns)}."
        )
    return shares


def two_class_summary(data: TableLike, lev: Sequence[Label] | None = None) -> "pd.Series[float]":
    """The area under the ROC curve, sensitivity and specificity: caret's `twoClassSummary`.

    Parameters
    ----------
    data : table
        With `obs`, `pred`, and probabilities in columns named by class; or a fit's `pred`.
    lev : list of labels, optional
        The classes, with the event first. By default as `train` orders them.

    Examples
    --------
    >>> import circumflex as cx
    >>> table = {"obs": list("aabb"), "pred": list("abab"), "a": [0.9, 0.4, 0.6, 0.2]}
    >>> cx.two_class_summary(table).to_dict()
    {'ROC': 0.75, 'Sens': 0.5, 'Spec': 0.5}
    """
    _require_columns(as_frame(data), ["pred"])
    return _summarise("twoClassSummary", *_read_frame(data, lev), None)


def pr_summary(
    data: TableLike, lev: Sequence[Label] | None = None, *, as_in: Release | None = None
) -> "pd.Series[float]":
    """The area under the precision-recall curve, precision, recall and F: caret's `prSummary`.

    Parameters
    ----------
    data : table
        With `obs`, `pred`, and probabilities in columns named by class; or a fit's `pred`.
    lev : list of labels, optional
        The classes, with the event first. By default as `train` orders them.
    as_in : {"caret-7.0", "caret-6.0-80"}, optional
        Give caret's area under the precision-recall curve, which leaves out the first step.

    Examples
    --------
    >>> import circumflex as cx
    >>> table = {"obs": list("aabb"), "pred": list("abab"), "a": [0.9, 0.4, 0.6, 0.2]}
    >>> cx.pr_summary(table, as_in="caret-7.0")["F"].item()
    0.5
    """
    _require_columns(as_frame(data), ["pred"])
    return _summarise("prSummary", *_read_frame(data, lev), as_in)


def mn_log_loss(data: TableLike, lev: Sequence[Label] | None = None) -> "pd.Series[float]":
    """The mean of minus the log probability of the true class: caret's `mnLogLoss`.

    Parameters
    ----------
    data : table
        With `obs` and probabilities in columns named by class; or a fit's `pred`.
    lev : list of labels, optional
        The classes, with the event first. By default as `train` orders them.

    Examples
    --------
    >>> import circumflex as cx
    >>> table = {"obs": list("aabb"), "pred": list("abab"), "a": [0.9, 0.4, 0.6, 0.2]}
    >>> cx.mn_log_loss(table).round(3).to_dict()
    {'logLoss': 0.54}
    """
    return _summarise("mnLogLoss", *_read_frame(data, lev), None)


def multi_class_summary(
    data: TableLike, lev: Sequence[Label] | None = None, *, as_in: Release | None = None
) -> "pd.Series[float]":
    """Accuracy, kappa and each class's statistics, averaged: caret's `multiClassSummary`.

    Parameters
    ----------
    data : table
        With `obs`, `pred`, and probabilities in columns named by class; or a fit's `pred`.
        Without probabilities, the metrics that need them are left out.
    lev : list of labels, optional
        The classes, with the event first. By default as `train` orders them.
    as_in : {"caret-7.0", "caret-6.0-80"}, optional
        Give caret's area under the precision-recall curve, which leaves out the first step.

    Examples
    --------
    >>> import circumflex as cx
    >>> table = {"obs": list("aabb"), "pred": list("abab"), "a": [0.9, 0.4, 0.6, 0.2]}
    >>> cx.multi_class_summary(table, as_in="caret-7.0")["AUC"].item()
    0.75
    """
    _require_columns(as_frame(data), ["pred"])
    return _summarise(
        "multiClassSummary", *_read_frame(data, lev, needs_probabilities=False), as_in
    )
