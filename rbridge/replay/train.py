"""Replay a train call."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.errors import InputError
from circumflex.rcompat.departures import Departure
from circumflex.selection.rfe import RfeResult
from circumflex.selection.sbf import SbfResult
from circumflex.training.evaluation import Evaluation
from circumflex.training.result import TrainResult
from circumflex.training.train import candidate_table, in_ascending_order, pick_winner
from rbridge.replay import resampled
from rbridge.replay.arguments import (
    OWN_METRIC,
    frame_argument,
    send_data,
    stream_argument,
    train_settings,
)
from rbridge.replay.findings import Answer, Findings, Replay, positions, put_in
from rbridge.replay.rfe import count_fits, selection_settings
from rbridge.script import Code
from rbridge.tolerances import limit, method_limit


@dataclass
class TrainReplay:
    fit: TrainResult
    variable: Code
    winner_is_whole: bool
    """Whether R refits the winner in every resample."""
    predicted: Dataset
    """The rows that the final model is checked on."""
    adjusted: Evaluation
    """Our predictions, and after `compare`, with R's order of near ties."""

    def tolerance(self, answer: Answer) -> float:
        return method_limit(
            self.fit.call.learner.method.name,
            bool(answer["separated"][0]),
            not self.fit.outcome.levels,
        )

    def compare(self, answers: Answer, findings: Findings) -> None:
        fit, answer = self.fit, answers[self.variable.text]
        tolerance = self.tolerance(answer)
        findings.fits_in_all += fit.plan.n_fits
        if fit.selection is not None:
            selected = [fit.data.predictors.names[i] for i in positions(answer["selected"])]
            ours = list(fit.selection.opt_variables)
            findings.compare_names("on all rows", ours, selected)
        if not self._compare_plan(answer, findings):
            return
        if fit.call.control.method == "oob":
            findings.fits_replayed += fit.plan.n_fits
            self._compare_metrics(answer, findings)
        elif len(fit.plan.resamples):
            self.adjusted = resampled.compare_predictions(
                fit.evaluation, answer["predictions"], tolerance, findings, fit.departures
            )
            self._compare_metrics(answer, findings)
        self._compare_choice(answer, findings)
        resampled.compare_final(fit.model, self.predicted, answer["final"], tolerance, findings)

    def _compare_plan(self, answer: Answer, findings: Findings) -> bool:
        plan, parameters = self.fit.plan, self.fit.call.learner.method.parameters
        is_oob = self.fit.call.control.method == "oob"
        agrees = is_oob or resampled.compare_resamples(plan.resamples, answer, findings)
        if parameters:
            grid = np.column_stack([answer["grid"][parameter.name] for parameter in parameters])
            agrees &= findings.compare(
                "grid", f"{len(plan.grid):,} candidates", plan.grid, grid, "numeric"
            )
        if plan.final_seed is not None:
            apparent = np.empty(0) if plan.apparent_seeds is None else plan.apparent_seeds
            seeds = np.concatenate([apparent, plan.seeds.ravel(), [plan.final_seed]])
            agrees &= findings.compare("seeds", f"{len(seeds):,} seeds", seeds, answer["seeds"])
        return agrees

    def _compare_metrics(self, answer: Answer, findings: Findings) -> None:
        fit, stated = self.fit, _results_as_drawn(self.fit)
        before, after = fit.evaluation.table(), self.adjusted.table()
        recomputed = (
            candidate_table(fit.call.learner.method, fit.plan.grid)
            .join(before)
            .select_dtypes(["number", "bool"])
        )
        if stated is None:
            findings.compare("metrics", "rows of results", len(fit.results), len(before), show=True)
            return
        rows = positions(answer["result_rows"])
        names = resampled.columns_in_r(recomputed, fit.call.scoring, findings)
        ours = stated.reindex(columns=names)
        if len(rows):
            moved = ours.assign(
                **{
                    name: put_in(ours[name], before[name], after[name])
                    for name in before.columns.intersection(names)
                }
            )
            theirs = np.column_stack([answer["results"][name] for name in names])
            allowed = limit("numeric")
            if fit.evaluation.apparent is not None:  # R keeps none of those predictions to put in.
                allowed = max(allowed, self.tolerance(answer))
            what = f"{len(rows):,} rows of results"
            findings.compare("metrics", what, moved.iloc[rows], theirs, allowed)
        if len(rows) < len(ours):
            rest = ours.index.difference(pd.Index(rows))
            what = f"{len(rest):,} rows of results, against our predictions"
            findings.compare(
                "metrics", what, ours.loc[rest], recomputed.loc[rest, names], "numeric"
            )
            findings.taken_from_us.append("the metrics of sampled candidates, to choose among")
        if answer["by_resample"] is not None and not fit.evaluation.pooled:
            names = fit.call.scoring.caret_names
            scores = (
                each.scores[: len(names), fit.winner].T for each in (fit.evaluation, self.adjusted)
            )
            by_resample = put_in(fit.resample[names], *scores)
            findings.compare(
                "metrics",
                "the winner's, by resample",
                by_resample,
                answer["by_resample"],
                "numeric",
            )

    def _compare_choice(self, answer: Answer, findings: Findings) -> None:
        fit, method = self.fit, self.fit.call.learner.method
        if not method.parameters:
            return
        metrics = fit.evaluation.table()
        redone = positions(answer["result_rows"])
        metrics.iloc[redone] = self.adjusted.table().iloc[redone]
        table = candidate_table(method, fit.plan.grid).join(metrics)
        winner = pick_winner(fit.call, table, len(fit.plan.resamples))
        if winner != fit.winner:
            findings.notes.append(
                f"With R's order of near ties the winner becomes {fit.plan.grid[winner].tolist()}."
            )
        names = [parameter.name for parameter in method.parameters]
        stated = put_in(
            [fit.best_tune.get(name, np.nan) for name in names],
            *fit.plan.grid[[fit.winner, winner]],
        )
        theirs = [answer["grid"][name][positions(answer["chosen"])[0]] for name in names]
        findings.compare("choice", ", ".join(names), stated, theirs, "numeric", show=True)


def _results_as_drawn(fit: TrainResult) -> pd.DataFrame | None:
    """`results`, with its rows put back in the order of the grid."""
    method = fit.call.learner.method
    order = in_ascending_order(candidate_table(method, fit.plan.grid), method).index
    return fit.results.set_axis(order).sort_index() if len(order) == len(fit.results) else None


def _selection_arguments(fit: TrainResult, replay: Replay) -> dict[str, Any]:
    if fit.selection is None:
        return {}
    if not isinstance(fit.selection, RfeResult | SbfResult) or fit.plan.apparent_seeds is not None:
        raise InputError("R can redo select= only with Rfe or Sbf, and not under 'boot632'.")
    settings = selection_settings(replay.script, fit.selection)
    return {"select": settings, "selection_fits": count_fits(fit.selection) + 1}


def _given_metrics(fit: TrainResult) -> pd.DataFrame:
    """For R to choose from, where it does not compute them. Users' names never become code."""
    table, metric = fit.evaluation.table(), fit.call.metric
    if metric not in fit.call.scoring.caret_names:
        table = table.filter([metric, f"{metric}SD"])
        return table.set_axis([OWN_METRIC, f"{OWN_METRIC}SD"][: table.shape[1]], axis=1)
    return table[resampled.columns_in_r(table, fit.call.scoring, Findings())]


def replay_train(
    fit: TrainResult,
    replay: Replay,
    data: Code | None = None,
    new: Dataset | None = None,
    importance: dict[str, bool] | None = None,
    more: Sequence[Departure] = (),
) -> TrainReplay:
    """`data` is R's own copy of the data, and `new` the rows that the final model is to predict.

    `importance` are the arguments of a call of varImp to add, and `more` its departures.
    """
    script = replay.script
    data = data or send_data(script, fit.data)
    selection = _selection_arguments(fit, replay)
    script.use(*["rfe"] * bool(selection), "train")
    variable = script.call(
        "fit",
        "run_train",
        data,
        stream=stream_argument(script, fit.start),
        settings=train_settings(script, fit.call, [*fit.departures, *more]),
        **selection,
        winner=fit.winner + 1,
        given=script.send("metrics", frame_argument(_given_metrics(fit))),
        max_fits=replay.max_fits,
        new_data=new and send_data(script, new),
        importance=importance,
    )
    n_resamples, n_candidates = len(fit.plan.resamples), len(fit.plan.grid)
    each_costs = n_candidates + selection.get("selection_fits", 0)
    is_whole = not selection or n_resamples <= max(1, replay.max_fits / each_costs)
    replay.expected_fits.append(
        int(min(n_resamples * each_costs, n_resamples + replay.max_fits)) + 2 * each_costs
    )
    replayed = TrainReplay(fit, variable, is_whole, new or fit.data, fit.evaluation)
    replay.then(replayed.compare)
    return replayed
