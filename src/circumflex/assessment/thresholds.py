"""caret's thresholder: how a fit would do at other probability cut-offs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from circumflex.arrays import Floats
from circumflex.errors import InputError, one_of
from circumflex.inference import metrics
from circumflex.inference.class_statistics import class_statistics
from circumflex.models.contract import Predictions
from circumflex.models.parameters import candidate_table
from circumflex.rcompat.summaries import exact_mean
from circumflex.training.evaluation import Evaluation
from circumflex.training.tuning import TrainResult


def thresholder(
    fit: TrainResult,
    threshold: ArrayLike,
    *,
    final: bool = True,
    statistics: Sequence[str] | None = None,
) -> pd.DataFrame:
    """How a fit would classify at other cut-offs of the probability: caret's `thresholder`.

    A row counts as the event if its probability is above the threshold. The figures of the best
    threshold are optimistic.

    Parameters
    ----------
    fit : TrainResult
        A result with two classes and held-out probabilities.
    threshold : array-like
        One or more cut-offs, from 0 to 1.
    final : bool, default True
        Give only the chosen candidate, and not all of them.
    statistics : list of str, optional
        The columns wanted, by default all.

    Returns
    -------
    DataFrame
        A row per candidate and threshold, with each statistic's mean over the resamples.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> cx.thresholder(fit, [0.3, 0.5])["Sensitivity"].round(3).tolist()
    [0.813, 0.528]
    """
    if not isinstance(fit, TrainResult):
        raise InputError(f"thresholder needs a result of train, not a {type(fit).__name__}.")
    fit.outcome.require_two_classes("thresholder")
    if not (fit.call.learner.settings.class_probs and len(fit.plan.resamples)):
        raise InputError("thresholder needs held-out probabilities: train with metric='ROC'.")
    cuts = pd.to_numeric(pd.Series(np.ravel(threshold)), errors="coerce").to_numpy(np.float64)
    if not (len(cuts) and ((cuts >= 0) & (cuts <= 1)).all()):
        raise InputError(f"Thresholds must be numbers from 0 to 1, not {threshold!r}.")
    method = fit.call.learner.method
    candidates = fit.plan.as_in_results(candidate_table(method, fit.plan.grid), method)
    rows = [
        {**values, "prob_threshold": cut, **_at_threshold(fit.evaluation, candidate, cut)}
        for candidate, values in zip(candidates.index, candidates.to_dict("records"), strict=True)
        if candidate == fit.winner or not final
        for cut in np.unique(cuts)
    ]
    table = pd.DataFrame(rows)
    n_keys = len(candidates.columns) + 1
    keys, known = list(table.columns[:n_keys]), list(table.columns[n_keys:])
    wanted = [statistics] if isinstance(statistics, str) else statistics or known
    return table[[*keys, *(one_of(name, known, "statistic") for name in wanted)]]


def _at_threshold(evaluation: Evaluation, candidate: int, cut: float) -> dict[str, float]:
    shares = evaluation.predictions.probabilities[candidate]
    predicted: Floats = np.where(np.isnan(shares[:, 0]), np.nan, shares[:, 0] <= cut)
    observed = evaluation.outcome.numbers[evaluation.resamples.held_out.rows]
    counts = metrics.count_classes(observed, evaluation.starts, predicted, 2)
    found = {name: values[:, 0] for name, values in class_statistics(counts).items()}
    at_cut = Predictions(predicted[None], shares[None], evaluation.predictions.failures)
    found["Accuracy"], found["Kappa"] = metrics.agreement(observed, evaluation.starts, at_cut)[:, 0]
    found["J"] = found["Sensitivity"] + found["Specificity"] - 1
    found["Dist"] = np.hypot(1 - found["Sensitivity"], 1 - found["Specificity"])
    return {name: exact_mean(values) for name, values in found.items()}
