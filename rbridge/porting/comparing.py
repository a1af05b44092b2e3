"""Compare a native result with the numbers that a caret object stored, stage by stage."""

from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.models.parameters import candidate_table
from circumflex.selection.rfe import RfeResult
from circumflex.training.tuning import TrainResult
from rbridge.porting.final_model import FinalFit, compare_final_model
from rbridge.porting.saved import SavedCaret
from rbridge.replay.findings import Findings
from rbridge.tolerances import limit, method_limit

Result = TrainResult | RfeResult
_CHOICES = ("choice", "selected features")


def tolerance_for(result: Result, saved: SavedCaret) -> float:
    """Stored metrics cannot be recomputed from R's predictions, so they get the method's limit."""
    model = saved.final_model
    is_separated = bool(
        model["converged"].scalar is False or (abs(model["linear.predictors"].numbers) > 30).any()
    )
    name = result.model.method.name
    is_regression = not result.data.outcome.levels
    return max(
        limit("numeric"), method_limit(name, is_separated and not is_regression, is_regression)
    )


def candidates_of(result: Result) -> pd.DataFrame:
    if isinstance(result, RfeResult):
        return result.results[["Variables"]]
    method = result.call.learner.method
    return candidate_table(method, result.plan.grid)[[each.name for each in method.parameters]]


def _as_numbers(table: pd.DataFrame, candidates: pd.DataFrame) -> Floats:
    """The table's tuning parameters, with a word as its place among those of the candidates."""
    places = {
        str(name): pd.Index(cells.unique()).get_indexer(pd.Index(table[name].astype(str)))
        for name, cells in candidates.items()
        if not pd.api.types.is_numeric_dtype(cells)
    }
    return table[candidates.columns].assign(**places).to_numpy(np.float64)


def places_in(candidates: pd.DataFrame, table: pd.DataFrame) -> Ints:
    """For each row of `table`, the candidate that it is, or -1."""
    ours = _as_numbers(candidates, candidates)
    keys, where = (
        np.unique(_as_numbers(table, candidates), axis=0, return_inverse=True)
        if ours.size
        else (np.empty((1, 0)), np.zeros(len(table), int))
    )
    is_close = np.isclose(keys[:, None], ours, rtol=limit("numeric"), atol=0)
    is_same = np.asarray(is_close.all(axis=2))
    return np.asarray(np.where(is_same.any(axis=1), is_same.argmax(axis=1), -1)[where])


def stored_and_ours(result: Result, saved: SavedCaret) -> tuple[Floats, Floats, Ints]:
    """The two tables of results in R's order of rows, and the candidate that each row is."""
    stored, ours = saved.table("results"), result.evaluation.table()
    names = [name for name in ours.columns if name in stored.columns]
    places = places_in(candidates_of(result), stored)
    return stored[names].to_numpy(np.float64), ours[names].reindex(places).to_numpy(), places


def compare_with_saved(result: Result, saved: SavedCaret) -> Findings:
    findings = Findings()
    tolerance = tolerance_for(result, saved)
    resamples = result.evaluation.resamples
    if saved.index and len(resamples):
        ours = np.concatenate([resamples.training_rows(i) for i in range(len(resamples))])
        theirs = np.concatenate(list(saved.index.values()))
        what = f"rows of {len(saved.index):,} resamples"
        if not findings.compare("resamples", what, ours, theirs):
            return findings
    if isinstance(result, TrainResult) and saved.seeds and result.plan.final_seed is not None:
        seeds = result.plan.final_seed, saved.seeds[-1][0]
        if not findings.compare("seeds", "the final model's", *seeds):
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
        _compare_choice(result, saved, findings)
    if all(stage.agrees for stage in findings.stages if stage.name in _CHOICES):
        compare_final_model(_final_fit(result, saved), tolerance, findings)
    return findings


def _resample_places(saved: SavedCaret, table: pd.DataFrame) -> Ints:
    return pd.Index(list(saved.index)).get_indexer(pd.Index(table["Resample"]))


def _compare_predictions(
    result: Result, saved: SavedCaret, tolerance: float, findings: Findings
) -> None:
    pred = saved.table("pred")
    evaluation = result.evaluation
    if "rowIndex" not in pred.columns:
        return
    held_out = evaluation.resamples.held_out
    outcome = evaluation.outcome
    rows = pd.MultiIndex.from_arrays(
        [np.repeat(np.arange(len(held_out)), held_out.sizes), held_out.rows]
    )
    row_numbers = pred["rowIndex"].to_numpy(int) - 1
    if "Resample" in pred.columns:
        is_held_out = _resample_places(saved, pred) >= 0  # boot632 also predicts all rows.
        pred, row_numbers = pred[is_held_out], row_numbers[is_held_out]
        wanted = pd.MultiIndex.from_arrays([_resample_places(saved, pred), row_numbers])
        places = rows.get_indexer(wanted)
    else:  # Leave-one-out names no resamples.
        places = pd.Index(held_out.rows).get_indexer(pd.Index(row_numbers))
    where = (places_in(candidates_of(result), pred), places)
    texts = outcome.level_texts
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
    stored = saved.table("resample")
    evaluation = result.evaluation
    if "Resample" not in stored.columns or evaluation.pooled:
        return
    stored = stored[_resample_places(saved, stored) >= 0]
    candidates = candidates_of(result)
    if not set(candidates.columns) <= set(stored.columns):
        stored = stored.merge(saved.table("bestTune"), how="cross")
    names = [name for name in evaluation.scoring.names if name in stored.columns]
    scores = evaluation.scores[[evaluation.scoring.names.index(name) for name in names]]
    ours = scores[:, places_in(candidates, stored), _resample_places(saved, stored)].T
    findings.compare("metrics", "by resample", ours, stored[names], tolerance)


def _compare_selection(
    profile: RfeResult, saved: SavedCaret, tolerance: float, findings: Findings
) -> None:
    ranks = saved.table("variables")
    names = profile.data.predictors.names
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


def _compare_choice(fit: TrainResult, saved: SavedCaret, findings: Findings) -> None:
    """The choice confirms nothing by itself: from a grid of one, we can make no other."""
    candidates = candidates_of(fit)
    names = list(candidates.columns)
    if names:
        ours = _as_numbers(candidates, candidates)[fit.winner]
        theirs = _as_numbers(saved.table("bestTune"), candidates)
        what = ", ".join(names)
        findings.compare("choice", what, ours, theirs, "numeric", show=True, confirms=False)


def _final_fit(result: Result, saved: SavedCaret) -> FinalFit:
    if isinstance(result, RfeResult):
        data = result.data.select(result.opt_variables)
        return FinalFit(result.model, result.functions.learner, data, saved.final_model, None)
    seed = result.plan.final_seed
    stream = None if seed is None else result.start.resume().reseeded(seed)
    return FinalFit(result.model, result.call.learner, result.data, saved.final_model, stream)
