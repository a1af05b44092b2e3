"""Replay a train call."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from circumflex.assessment.importance import VarImp
from circumflex.data.dataset import Dataset
from circumflex.models.contract import Parameter
from circumflex.models.parameters import candidate_table
from circumflex.training.evaluation import Evaluation
from circumflex.training.tuning import TrainResult, pick_winner
from rbridge.replay import resampled
from rbridge.replay.data import compare_coding
from rbridge.replay.findings import Answer, Findings, Replay, positions, put_in
from rbridge.replay.patches import Runs
from rbridge.replay.rfe import STEPS_WRAPPED, note_fits_by_r
from rbridge.replay.train_call import TrainWriter, ascending_places
from rbridge.script import Code, call
from rbridge.tolerances import limit, method_limit


@dataclass
class TrainReplay:
    fit: TrainResult
    runs: Runs
    winner_is_whole: bool
    """Whether R refits the winner in every resample."""
    r_chooses: bool
    """Whether R knows the metric that chooses the winner."""
    predicted: Dataset
    """The rows that the final model is checked on."""
    importance: VarImp | None
    adjusted: Evaluation
    """Our predictions, and after `compare`, with R's order of near ties."""

    @property
    def variable(self) -> Code:
        return self.runs.deciding[0]

    @property
    def pair_matrix(self) -> Code:
        """R's own pair matrix of our winner."""
        place = ascending_places(self.fit)[self.fit.winner]
        return call("pair_matrix", self.variable, candidate=place)

    def tolerance(self, answer: Answer) -> float:
        return method_limit(
            self.fit.call.learner.method.name,
            bool(answer["separated"][0]),
            not self.fit.outcome.levels,
        )

    def compare(self, answers: Answer, findings: Findings) -> None:
        self.runs.compare(answers, findings, self._compare_run, self._estimates)

    def _estimates(self, answer: Answer) -> dict[str, tuple[float, float]]:
        """Our figures beside R's, each side's for the candidate that it chose."""
        fit = self.fit
        scoring = self.fit.call.scoring
        redone = positions(answer["result_rows"]).tolist()
        chosen = positions(answer["chosen"])[0]
        if self.importance is not None:
            return {}
        shown = next((each for each in (chosen, fit.winner) if each in redone), None)
        if shown is None:
            return {}
        ours = fit.evaluation.table().iloc[fit.winner]
        row = redone.index(shown)
        names = sorted(scoring.caret_names, key=lambda name: name != scoring.metric)
        figures = {name: (ours[name], answer["results"][name][row]) for name in names}
        return figures | {
            f"The chosen {each.name}": (value, _as_numbers(each, answer["grid"][each.name])[chosen])
            for each, value in zip(
                fit.call.learner.method.parameters, fit.plan.grid[fit.winner], strict=True
            )
        }

    def _compare_run(self, answer: Answer, findings: Findings) -> None:
        fit = self.fit
        self.adjusted = self.fit.evaluation
        tolerance = self.tolerance(answer)
        findings.fits_in_all += fit.plan.n_fits
        if not compare_coding(fit.data, answer, findings):
            return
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
        if self.importance is not None:
            _compare_importance(self.importance, answer, tolerance, findings)

    def _compare_plan(self, answer: Answer, findings: Findings) -> bool:
        plan = self.fit.plan
        parameters = self.fit.call.learner.method.parameters
        holds_nothing_out = self.fit.call.control.method in ("oob", "none")
        agrees = holds_nothing_out or resampled.compare_resamples(plan.resamples, answer, findings)
        if parameters:
            grid = np.column_stack(
                [_as_numbers(each, answer["grid"][each.name]) for each in parameters]
            )
            agrees &= findings.compare(
                "grid", f"{len(plan.grid):,} candidates", plan.grid, grid, "numeric"
            )
        if plan.final_seed is not None:
            apparent = np.empty(0) if plan.apparent_seeds is None else plan.apparent_seeds
            seeds = np.concatenate([apparent, plan.seeds.ravel(), [plan.final_seed]])
            agrees &= findings.compare("seeds", f"{len(seeds):,} seeds", seeds, answer["seeds"])
        return agrees

    def _compare_metrics(self, answer: Answer, findings: Findings) -> None:
        fit = self.fit
        stated = _results_as_drawn(self.fit)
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
        resampled.compare_by_resample(fit, self.adjusted, answer, findings)

    def _compare_choice(self, answer: Answer, findings: Findings) -> None:
        fit = self.fit
        method = self.fit.call.learner.method
        if not method.parameters:
            return
        if not self.r_chooses:
            findings.taken_from_us.append("the choice, by a metric of your own")
            return
        metrics = fit.evaluation.table()
        redone = positions(answer["result_rows"])
        metrics.iloc[redone] = self.adjusted.table().iloc[redone]
        table = candidate_table(method, fit.plan.grid).join(metrics)
        winner = pick_winner(fit.call, table, fit.plan)
        if winner != fit.winner:
            findings.notes.append(
                f"With R's order of near ties the winner becomes {fit.plan.grid[winner].tolist()}."
            )
        names = [parameter.name for parameter in method.parameters]
        stated = put_in(
            [
                _as_numbers(each, [fit.best_tune.get(each.name, np.nan)])[0]
                for each in method.parameters
            ],
            *fit.plan.grid[[fit.winner, winner]],
        )
        chosen = positions(answer["chosen"])[0]
        theirs = [
            _as_numbers(each, answer["grid"][each.name])[chosen] for each in method.parameters
        ]
        findings.compare("choice", ", ".join(names), stated, theirs, "numeric", show=True)


def _as_numbers(parameter: Parameter, values: Any) -> Any:
    """A word counts as its position among the choices."""
    return pd.Index(parameter.choices).get_indexer(values) if parameter.kind is str else values


def _results_as_drawn(fit: TrainResult) -> pd.DataFrame | None:
    """`results`, with its rows put back in the order of the grid."""
    method = fit.call.learner.method
    order = fit.plan.as_in_results(candidate_table(method, fit.plan.grid), method).index
    return fit.results.set_axis(order).sort_index() if len(order) == len(fit.results) else None


def _compare_importance(
    importance: VarImp, answer: Answer, tolerance: float, findings: Findings
) -> None:
    ours = importance.importance
    theirs = answer["importance"] if "importance" in answer else answer["final"]["importance"]
    if len(ours) > len(theirs):  # R leaves out aliased columns.
        ours = ours.dropna(how="all")
    allowed = max(limit("numeric"), tolerance)
    findings.compare("importance", f"of {len(ours):,} columns", ours, theirs, allowed)


def replay_train(
    fit: TrainResult,
    replay: Replay,
    data: Code | None = None,
    new: Dataset | None = None,
    importance: VarImp | None = None,
) -> TrainReplay:
    """Add a train call to the script, and its stages to the comparisons.

    data: x and y, if R has made them itself.
    new: the rows that the final model is to predict, if not the training rows.
    importance: a result of `var_imp` to redo as well.
    """
    writer = TrainWriter(fit, replay.max_fits, importance)
    runs = writer.write(replay.script, data, new)
    replay.expected_fits.append(writer.n_fits * (2 if runs.stock else 1))
    replayed = TrainReplay(
        fit,
        runs,
        writer.winner_is_whole,
        writer.is_in_part or not writer.has_own_metric,
        new or fit.data,
        importance,
        fit.evaluation,
    )
    replay.then(replayed.compare)
    note_fits_by_r(fit.call.learner.method, replay)
    if writer.wraps_steps:
        replay.then(lambda _, findings: findings.patches.append(STEPS_WRAPPED))
    return replayed
