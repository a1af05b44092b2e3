"""Compare a native result with the numbers that a caret object stored, stage by stage."""

from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.selection.rfe import RfeResult
from circumflex.training.result import TrainResult
from circumflex.training.train import candidate_table
from rbridge.porting.saved import SavedCaret, as_table
from rbridge.replay.findings import Findings
from rbridge.tolerances import limit, method_limit

Result = TrainResult | RfeResult
_FINAL_NUMBERS = {  # Where R's final model has them, and where ours has.
    "lm": ("coefficients", "coefficients"),
    "glm": ("coefficients", "coefficients"),
    "nnet": ("wts", "weights"),
    "rf": ("importance", "gini"),
}


def tolerance_for(result: Result, saved: SavedCaret) -> float:
    """Stored metrics cannot be recomputed from R's predictions, so they get the method's limit."""
    model = saved.root["fit" if saved.is_rfe else "finalModel"]
    is_separated = (
        model["converged"].scalar is False or (abs(model["linear.predictors"].numbers) > 30).any()
    )
    name, is_regression = result.model.learner.method.name, not result.data.outcome.levels
    return max(
        limit("numeric"), method_limit(name, is_separated and not is_regression, is_regression)
    )


def candidates_of(result: Result) -> pd.DataFrame:
    if isinstance(result, RfeResult):
        return result.results[["Variables"]]
    method = result.call.learner.method
    return candidate_table(method, result.plan.grid)[[each.name for each in method.parameters]]


def places_in(candidates: pd.DataFrame, table: pd.DataFrame) -> Ints:
    """For each row of `table`, the candidate that it is, or -1."""
    ours = candidates.to_numpy(np.float64)
    keys, where = (
        np.unique(table[candidates.columns].to_numpy(np.float64), axis=0, return_inverse=True)
        if ours.size
        else (np.empty((1, 0)), np.zeros(len(table), int))
    )
    is_same = np.isclose(keys[:, None], ours, rtol=limit("numeric"), atol=0).all(axis=2)
    return np.asarray(np.where(is_same.any(axis=1), is_same.argmax(axis=1), -1)[where])


def stored_and_ours(result: Result, saved: SavedCaret) -> tuple[Floats, Floats, Ints]:
    """The two tables of results in R's order of rows, and the candidate that each row is."""
    stored, ours = as_table(saved.root["results"]), result.evaluation.table()
    names = [name for name in ours.columns if name in stored.columns]
    places = places_in(candidates_of(result), stored)
    return stored[names].to_numpy(np.float64), ours[names].reindex(places).to_numpy(), places


def compare_with_saved(result: Result, saved: SavedCaret) -> Findings:
    findings, tolerance = Findings(), tolerance_for(result, saved)
    resamples = result.evaluation.resamples
    if saved.index and len(resamples):
        ours = np.concatenate([resamples.training_rows(i) for i in range(len(resamples))])
        theirs, what = (
            np.concatenate(list(saved.index.values())),
            f"rows of {len(saved.index):,} resamples",
        )
        if not findings.compare("resamples", what, ours, theirs):
            return findings
    if len(resamples):
        stored, found, places = stored_and_ours(result, saved)
        findings.fits_replayed = findings.fits_in_all = result.evaluation.predictions.failures.size
        if not findings.compare(
            "grid", "candidates", np.arange(len(candidates_of(result))), np.sort(places)
        ):
            return findings
        _compare_predictions(result, saved, tolerance, findings)
        findings.compare("metrics", f"{len(stored):,} rows of results", found, stored, tolerance)
        _compare_by_resample(result, saved, tolerance, findings)
    if isinstance(result, RfeResult):
        _compare_selection(result, saved, tolerance, findings)
    else:
        _compare_final(result, saved, tolerance, findings)
    return findings


def _resample_places(saved: SavedCaret, table: pd.DataFrame) -> Ints:
    return pd.Index(list(saved.index)).get_indexer(pd.Index(table["Resample"]))


def _compare_predictions(
    result: Result, saved: SavedCaret, tolerance: float, findings: Findings
) -> None:
    pred, evaluation = as_table(saved.root["pred"]), result.evaluation
    if not {"rowIndex", "Resample"} <= set(pred.columns):
        return
    held_out, outcome = evaluation.resamples.held_out, evaluation.outcome
    rows = pd.MultiIndex.from_arrays(
        [np.repeat(np.arange(len(held_out)), held_out.sizes), held_out.rows]
    )
    places = rows.get_indexer(
        pd.MultiIndex.from_arrays([_resample_places(saved, pred), pred["rowIndex"].astype(int) - 1])
    )
    where, texts = (places_in(candidates_of(result), pred), places), outcome.level_texts
    theirs: Any = pd.Categorical(pred["pred"], texts).codes if texts else pred["pred"]
    if texts and set(texts) <= set(pred.columns):
        ours = evaluation.predictions.probabilities[where]
        findings.compare("predictions", "held-out probabilities", ours, pred[texts], tolerance)
    theirs = np.where(pred["pred"].isna(), np.nan, theirs)
    findings.compare(
        "predictions",
        "held-out predictions",
        evaluation.predictions.predicted[where],
        theirs,
        tolerance,
    )


def _compare_by_resample(
    result: Result, saved: SavedCaret, tolerance: float, findings: Findings
) -> None:
    stored, evaluation = as_table(saved.root["resample"]), result.evaluation
    if "Resample" not in stored.columns or evaluation.pooled:
        return
    stored, candidates = stored[_resample_places(saved, stored) >= 0], candidates_of(result)
    if not set(candidates.columns) <= set(stored.columns):
        stored = stored.merge(as_table(saved.root["bestTune"]), how="cross")
    names = [name for name in evaluation.scoring.names if name in stored.columns]
    scores = evaluation.scores[[evaluation.scoring.names.index(name) for name in names]]
    ours = scores[:, places_in(candidates, stored), _resample_places(saved, stored)].T
    findings.compare("metrics", "by resample", ours, stored[names], tolerance)


def _compare_selection(
    profile: RfeResult, saved: SavedCaret, tolerance: float, findings: Findings
) -> None:
    ranks, names = as_table(saved.root["variables"]), profile.data.predictors.names
    in_r = saved.root["coefnames"].texts or names
    columns = pd.Index(in_r).get_indexer(pd.Index(ranks["var"].astype(str)))
    if "Resample" in ranks.columns:
        where = _resample_places(saved, ranks), places_in(candidates_of(profile), ranks), columns
        findings.compare(
            "importance",
            "of kept variables",
            profile.importance[where],
            ranks["Overall"],
            tolerance,
        )
    findings.compare(
        "choice", "number of variables", profile.opt_size, saved.root["optsize"].numbers, show=True
    )
    ours = [in_r[names.index(name)] for name in profile.opt_variables]
    findings.compare_names("in order", ours, saved.root["optVariables"].texts)


def _compare_final(
    fit: TrainResult, saved: SavedCaret, tolerance: float, findings: Findings
) -> None:
    names, method = list(candidates_of(fit).columns), fit.call.learner.method
    if names:
        theirs = as_table(saved.root["bestTune"])[names].to_numpy(np.float64)
        findings.compare(
            "choice", ", ".join(names), fit.plan.grid[fit.winner], theirs, "numeric", show=True
        )
    if method.name not in _FINAL_NUMBERS:
        findings.notes.append("The final model is not compared; rbridge.check(result) does that.")
        return
    in_r, ours = _FINAL_NUMBERS[method.name]
    numbers, values = saved.root["finalModel"][in_r].numbers, fit.model.state[ours]
    if method.name == "rf":
        numbers = numbers[-len(values) :]
    elif ours == "coefficients":  # R leaves out, or leaves empty, what is aliased.
        numbers, values = numbers[~np.isnan(numbers)], values[values != 0]
    if "pca" in fit.call.learner.steps:  # A component's sign depends on R's LAPACK.
        numbers, values = abs(numbers), abs(values)
    findings.compare("final model", f"its {ours}", values, numbers, tolerance)
