"""From folds to the paper's figures: means over folds, and deviations over repeats."""

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.errors import FitError
from circumflex.selection.ensemble.folds import EnsembleFolds
from circumflex.selection.ensemble.settings import Ensemble
from circumflex.selection.stability import rpt, stability
from circumflex.training.evaluation import Evaluation

_DECIMALS = 12  # Sizes whose RPT is equal on paper must tie.


def stability_by_repeat(places: Ints, folds: EnsembleFolds) -> Floats:
    """[size, repeat], among the folds of each repeat. It is undefined for all the features."""
    repeats = places.reshape(folds.settings.repeats, folds.settings.folds, -1)
    by_size = np.array([np.append(stability(rankings), np.nan) for rankings in repeats]).T
    return np.asarray(by_size[np.array(folds.sizes) - 1])


def metrics_by_repeat(evaluation: Evaluation, settings: Ensemble) -> Floats:
    """[AUC, sensitivity or specificity; size; repeat]. Failed fits are left out."""
    scores = evaluation.scores.reshape(3, -1, settings.repeats, settings.folds)
    return np.asarray(np.ma.masked_invalid(scores).mean(axis=3).filled(np.nan))


def size_table(evaluation: Evaluation, places: Ints, folds: EnsembleFolds) -> pd.DataFrame:
    """A row per size. Sensitivity and specificity are averaged before they are combined."""
    settings = folds.settings
    figures = [*metrics_by_repeat(evaluation, settings), stability_by_repeat(places, folds)]
    by_name = {
        name: pd.DataFrame(each)
        for name, each in zip(
            ("auc", "sensitivity", "specificity", "stability"), figures, strict=True
        )
    }
    table = pd.DataFrame(
        {"k": folds.sizes} | {name: each.mean(axis=1) for name, each in by_name.items()}
    )
    table["performance"] = settings.performance(
        table["auc"], table["sensitivity"], table["specificity"]
    )
    table["rpt"] = rpt(table["stability"], table["performance"], settings.beta)
    return table.assign(**{f"{name}_sd": each.std(axis=1) for name, each in by_name.items()})


def best_row(table: pd.DataFrame, beta: float) -> int:
    """The label of the row with the highest RPT; of equals, the smallest k and then the first."""
    ordered = table.sort_values("k", kind="stable")
    scores = rpt(ordered["stability"], ordered["performance"], beta).round(_DECIMALS)
    if np.isnan(scores).all():
        raise FitError("No classifier could be fitted to any subset of the features.")
    return int(ordered.index[int(np.nanargmax(scores))])


def best_by_classifier(results: pd.DataFrame, beta: float) -> pd.DataFrame:
    usable = results.dropna(subset="performance").groupby("classifier", sort=False)
    return results.loc[[best_row(rows, beta) for _, rows in usable]]


def choose_row(results: pd.DataFrame, settings: Ensemble) -> int:
    if settings.choose == "mean_size":
        wanted = best_by_classifier(results, settings.beta)["k"].mean()
        gaps = (results["k"] - wanted).abs()
        results = results[gaps == gaps.min()]
        results = results[results["k"] == results["k"].min()]
    return best_row(results, settings.beta)
