"""Replay a train call."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset
from circumflex.selection.rfe import RfeResult
from circumflex.training.departures import Departure
from circumflex.training.evaluation import Evaluation
from circumflex.training.result import TrainResult
from circumflex.training.train import candidate_table, in_ascending_order, pick_winner
from rbridge.replay import resampled
from rbridge.replay.arguments import resampling_argument, send_data, stream_argument
from rbridge.replay.findings import Answer, Findings, Replay, positions, put_in
from rbridge.replay.rfe import rfe_settings
from rbridge.script import Code
from rbridge.tolerances import method_limit

_MODEL_CORRECTIONS = set(Departure) - {Departure.FACTOR_RANK, Departure.LAST_COLUMN}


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
        return method_limit(self.fit.call.learner.method_name, bool(answer["separated"][0]))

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
        if len(fit.plan.resamples):
            self.adjusted = resampled.compare_predictions(
                fit.evaluation, answer["predictions"], tolerance, findings
            )
            self._compare_metrics(answer, findings)
        self._compare_choice(answer, findings)
        resampled.compare_final(fit.model, self.predicted, answer["final"], tolerance, findings)

    def _compare_plan(self, answer: Answer, findings: Findings) -> bool:
        plan, parameters = self.fit.plan, self.fit.call.learner.method.parameters
        agrees = resampled.compare_resamples(plan.resamples, answer, findings)
        if parameters:
            grid = np.column_stack([answer["grid"][parameter.name] for parameter in parameters])
            agrees &= findings.compare(
                "grid", f"{len(plan.grid):,} candidates", plan.grid, grid, "numeric"
            )
        if plan.final_seed is not None:
            seeds = np.append(plan.seeds, plan.final_seed)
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
        rows, names = positions(answer["result_rows"]), list(recomputed.columns)
        ours = stated.reindex(columns=names)
        if len(rows):
            moved = ours.assign(
                **{name: put_in(ours[name], before[name], after[name]) for name in before.columns}
            )
            theirs = np.column_stack([answer["results"][name] for name in names])
            findings.compare(
                "metrics", f"{len(rows):,} rows of results", moved.iloc[rows], theirs, "numeric"
            )
        if len(rows) < len(ours):
            rest = ours.index.difference(pd.Index(rows))
            what = f"{len(rest):,} rows of results, against our predictions"
            findings.compare("metrics", what, ours.loc[rest], recomputed.loc[rest], "numeric")
            findings.taken_from_us.append("the metrics of sampled candidates, to choose among")
        if answer["by_resample"] is not None and not fit.evaluation.pooled:
            scores = (each.scores[:, fit.winner].T for each in (fit.evaluation, self.adjusted))
            by_resample = put_in(fit.resample[fit.evaluation.summary.names], *scores)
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
    if not isinstance(fit.selection, RfeResult):
        return {}
    n_fits = fit.selection.evaluation.predictions.failures.size + 1
    return {"select": rfe_settings(replay.script, fit.selection), "selection_fits": n_fits}


def replay_train(
    fit: TrainResult, replay: Replay, data: Code | None = None, new: Dataset | None = None
) -> TrainReplay:
    """`data` is R's own copy of the data, and `new` the rows that the final model is to predict."""
    script, call, learner = replay.script, fit.call, fit.call.learner
    data = data or send_data(script, fit.data)
    selection = _selection_arguments(fit, replay)
    script.use(*["rfe"] * bool(selection), "train")
    grid = call.tune_grid if learner.method.parameters else None
    own_dummies = learner.method.factors == "own dummies"
    variable = script.call(
        "fit",
        "run_train",
        data,
        stream=stream_argument(script, fit.start),
        method=learner.method_name,
        metric=call.metric,
        resampling=resampling_argument(script, call.control),
        search=call.control.search,
        rule=call.control.selection_function,
        class_probs=learner.settings.class_probs,
        tune_length=call.tune_length,
        grid=None if grid is None else script.send("grid", _columns(grid)),
        pre_process=learner.steps or None,
        options=learner.settings.options or None,
        corrections=[
            each.name
            for each in fit.departures
            if each in _MODEL_CORRECTIONS and (own_dummies or each != Departure.ABSENT_LEVEL)
        ]
        or None,
        **selection,
        winner=fit.winner + 1,
        given=script.send("metrics", _columns(fit.evaluation.table())),
        max_fits=replay.max_fits,
        new_data=new and send_data(script, new),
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


def _columns(table: pd.DataFrame) -> dict[str, Floats]:
    return {str(name): column.to_numpy(np.float64) for name, column in table.items()}
