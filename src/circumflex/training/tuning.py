"""Tune a checked call of train and fit its winner, and the result of that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset
from circumflex.data.labels import label_text
from circumflex.data.outcome import Outcome
from circumflex.drawing.display import Display
from circumflex.errors import FitError, InputError
from circumflex.inference.pairs import PairScores, pair_outcomes
from circumflex.inference.roc import Roc
from circumflex.models.contract import Method
from circumflex.models.external import ExternalMethod
from circumflex.models.parameters import candidate_numbers, candidate_table
from circumflex.rcompat.departures import Departure, in_order
from circumflex.rcompat.stream import RStream
from circumflex.resampling.resamples import Resamples
from circumflex.running.runner import Runner
from circumflex.training.call import Selection, TrainCall
from circumflex.training.diagnosis import empty_column_notes, first_failure, require_a_fit
from circumflex.training.evaluation import Evaluation, for_each_candidate, mean_by_row
from circumflex.training.grid_search import search_grid
from circumflex.training.planning import Plan, draw_plan
from circumflex.training.provenance import Provenance, provenance_of
from circumflex.training.repeatable import InnerLimits
from circumflex.training.resampled import ResampledFit
from circumflex.training.rules import choose, rule_notes
from circumflex.types import Option

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS_SHOWN = 12


@dataclass(frozen=True, repr=False, eq=False)
class TrainResult(ResampledFit):
    """What `train` returns: the candidates' resampled metrics, and the final model.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> fit.resample[["Resample", "ROC"]].round(3)
      Resample    ROC
    0    Fold1  0.845
    1    Fold2  0.815
    2    Fold3  0.835
    >>> round(fit.pooled_roc.auc, 3)
    0.833
    """

    call: TrainCall
    best_tune: dict[str, Option]
    """The chosen value of each tuning parameter."""
    plan: Plan
    """`winner` is a row of its grid. `results` are in ascending order of the parameters."""
    selection: Selection | None = None
    """The selection on all rows, whose columns the final model uses."""

    @property
    def pred(self) -> pd.DataFrame:
        """The winner's held-out predictions or, with `save_predictions="all"`, everyone's."""
        saved = self.call.control.save_predictions
        if saved not in ("final", "all"):
            return self.evaluation.held_out(self.winner)
        candidates = candidate_table(self.call.learner.method, self.plan.grid)
        if saved == "final":
            candidates = candidates.iloc[[self.winner]]
        return for_each_candidate(self.evaluation.held_out, candidates)

    @property
    def cautions(self) -> tuple[str, ...]:
        """Why the winner's estimate is optimistic, if it is."""
        n_candidates = len(self.plan.grid)
        if n_candidates == 1:
            return ()
        optimism = (
            f"This estimate is optimistic: the best of {n_candidates:,} candidates was chosen on "
            "the same resamples that score it."
        )
        return (optimism,)

    @property
    def is_prespecified(self) -> bool:
        """The outcome chose neither the model's rows nor its columns."""
        return self.call.select is None and self.call.learner.sampling is None

    @cached_property
    def pairs(self) -> PairScores:
        """The winner's leave-pair-out scores."""
        if not self.call.control.scheme.holds_out_pairs:
            raise InputError(
                "Pair scores need leave-pair-out: control=TrainControl(method='lpocv')."
            )
        is_event = self.data.outcome.is_event
        events, others = self.evaluation.pair_scores(self.winner)
        matrix, rounding = pair_outcomes(events, others), self.call.learner.settings.rounding
        n_scored = int(np.count_nonzero(~np.isnan(matrix)))
        return PairScores(
            matrix,
            events,
            others,
            is_event,
            self.event,
            self,
            self.cautions,
            rounding,
            self.data.groups,
            is_sample=n_scored == len(self.plan.resamples) < matrix.size,
        )

    @property
    def pooled_roc(self) -> Roc:
        """One curve of all the winner's held-out scores. Its area is not the mean of the folds'."""
        self.outcome.require_two_classes("A ROC curve")
        scores = self.evaluation.predictions.probabilities[self.winner, :, 0]
        if np.isnan(scores).all():
            raise InputError("A pooled curve needs resampling with probabilities: metric='ROC'.")
        return Roc.of(
            self.data.outcome.is_event[self.plan.resamples.held_out.rows], scores, self.event
        )

    @property
    def outcome(self) -> Outcome:
        return self.data.outcome

    @property
    def probabilities(self) -> Floats:
        """Each subject's mean held-out probability of the event under the winner."""
        self.outcome.require_two_classes("The probability of an event")
        scores = self.evaluation.predictions.probabilities[self.winner, :, 0]
        return mean_by_row(self.plan.resamples, scores)

    @property
    def steps(self) -> list[str]:
        """What `nested` and `permutation_test` redo."""
        done = {
            "feature selection": self.call.select is not None,
            "sampling": self.call.learner.sampling is not None,
            "preprocessing": bool(self.call.learner.steps),
            "tuning": len(self.plan.grid) > 1,
            "fitting": True,
        }
        return [step for step, was_done in done.items() if was_done]

    @property
    def choice(self) -> str:
        """The chosen tuning values, in words."""
        tuned = self.best_tune.items() if self.call.learner.method.parameters else ()
        return ", ".join(f"{name} = {label_text(value, digits=7)}" for name, value in tuned)

    def redo(
        self, data: Dataset, stream: RStream, limits: InnerLimits, runner: Runner
    ) -> "TrainResult":
        return run_train(self.call_for(data, limits), data, stream, runner)

    def provenance(self, with_data: bool) -> Provenance:
        call, learner = self.call, self.call.learner
        own = {metric.name: metric for metric in call.scoring.own}
        options = learner.settings.options
        arguments = {
            "$call": "Train",
            "method": learner.method.name,
            "metric": own.get(call.metric, call.metric),
            "control": call.control,
            "tune_length": call.tune_length,
            "tune_grid": call.tune_grid,
            "pre_process": learner.steps,
            "select": call.select,
            "options": {name: value for name, value in options.items() if value is not None},
        }
        if learner.passes_gaps:
            arguments["passes_gaps"] = True
        return provenance_of(arguments, self.data, with_data)

    def tuning(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        return self.results, self.best_tune

    def plot(self) -> "Figure":
        """The metric against the tuning parameters or, if none varied, over the resamples."""
        from circumflex.drawing import charts

        metric, title = self.call.metric, self.titled(self.call.learner.method.label)
        if len(self.results) > 1:
            return charts.shown(charts.tuning, self.results, metric, self.best_tune, title)
        return charts.shown(charts.spread, self.resample[metric], title)

    def display(self) -> Display:
        learner, control = self.call.learner, self.call.control
        facts = [self.data.describe()]
        if self.selection is not None:
            chosen = ", ".join(self.selection.opt_variables)
            facts.append(f"Selection: redone inside each resample; on all rows it keeps {chosen}")
        if learner.sampling:
            facts.append(f"Sampling: {learner.sampling}, of each fit's training rows")
        if learner.steps:
            facts.append(f"Preprocessing: {', '.join(learner.steps)}")
        facts.append(self.describe_resampling())
        if isinstance(learner.method, ExternalMethod) and learner.method.remark:
            facts.append(learner.method.remark)
        table, notes = self.results, [*self.cautions, *self.notes, *self.departures]
        if len(table) > _ROWS_SHOWN:
            scores = table[self.call.metric] * self.call.scoring.sign
            table = table.loc[scores.nlargest(_ROWS_SHOWN).index]
            facts.append(f"The best {_ROWS_SHOWN} of {len(self.results):,} candidates:")
        if learner.method.parameters:
            rule = (
                f" by {self.call.metric} ({control.selection_function})" if len(table) > 1 else ""
            )
            notes.insert(0, f"Chosen{rule}: {self.choice}")
        return Display(f"{learner.method.label} ({learner.method.name})", facts, table, notes)


def run_train(call: TrainCall, data: Dataset, stream: RStream, runner: Runner) -> TrainResult:
    """Select, plan, search, choose, and fit the winner to all rows."""
    learner, start = call.learner, stream.snapshot()
    learner.pipeline.require_usable_rows(data.predictors)
    selection, selected = None, data
    if call.select is not None:
        selection = call.select.run(data, stream, learner.as_in, replace(runner, share=0))
        selected = data.select(_require_columns(selection))
    plan, of_grid = draw_plan(call, selected, stream)
    evaluation = _evaluate(call, data, plan, stream, runner)
    candidates = candidate_table(learner.method, plan.grid)
    failure = None if call.select else first_failure(learner, evaluation, plan, stream)
    require_a_fit(evaluation, candidates, failure)
    table = pd.concat([candidates, evaluation.table()], axis=1)
    winner = pick_winner(call, table, plan)
    if plan.final_seed is not None:
        stream.set_seed(plan.final_seed)
    model = replace(learner.fit(selected, plan.grid[winner], stream), schema=data.schema)
    departures = [*of_grid, *evaluation.departures, *model.departures, *_of_call(call, data)]
    notes = evaluation.notes()
    if failure is not None:
        notes.append(f"In the first of the failed fits: {failure}")
    notes += empty_column_notes(learner, data, plan.resamples)
    notes += rule_notes(table, call.scoring, call.control.selection_function)
    notes += learner.method.notes(data.outcome.numbers, learner.settings)
    resample = evaluation.by_resample(winner)
    if call.control.return_resamp == "all":
        resample = for_each_candidate(evaluation.by_resample, candidates)
    return TrainResult(
        results=plan.as_in_results(table, learner.method).head(plan.n_fits).reset_index(drop=True),
        best_tune={name: candidates[name].tolist()[winner] for name in candidates.columns},
        resample=resample,
        departures=in_order([*departures, *(selection.departures if selection else ())]),
        notes=tuple(notes),
        call=call,
        data=data,
        start=start,
        plan=plan,
        evaluation=evaluation,
        winner=winner,
        model=model,
        selection=selection,
    )


def _evaluate(
    call: TrainCall, data: Dataset, plan: Plan, stream: RStream, runner: Runner
) -> Evaluation:
    evaluation = _select_and_search(call, data, plan, stream, runner)
    if plan.apparent_seeds is None:
        return evaluation
    on_all = Plan(Resamples.of_all_rows(data.n_rows), plan.grid, plan.apparent_seeds[None], None)
    apparent = _select_and_search(call, data, on_all, stream, replace(runner, share=0))
    return replace(evaluation, apparent=apparent)


def _select_and_search(
    call: TrainCall, data: Dataset, plan: Plan, stream: RStream, runner: Runner
) -> Evaluation:
    """With `select=`, each resample first selects from its own rows, from its first seed."""
    select = call.select
    if select is None or not len(plan.resamples):
        return search_grid(call, data, plan, runner)

    def select_in(resample: int, inner: Runner) -> tuple[Sequence[str], Sequence[Departure]]:
        training = data.take(plan.resamples.training_rows(resample))
        own_stream = stream.reseeded(plan.seeds[resample, 0])
        selection = select.run(training, own_stream, call.learner.as_in, inner)
        return _require_columns(selection), selection.departures

    selections = runner.map(select_in, range(len(plan.resamples)), "selection")
    columns, departures = zip(*selections, strict=True)
    evaluation = search_grid(call, data, plan, replace(runner, share=0), columns)
    return replace(evaluation, departures_of_fits=evaluation.departures_of_fits.union(*departures))


def _require_columns(selection: Selection) -> Sequence[str]:
    if not selection.opt_variables:
        raise FitError("The selection kept no predictor, so there is nothing to fit. Loosen it.")
    return selection.opt_variables


def pick_winner(call: TrainCall, table: pd.DataFrame, plan: Plan) -> int:
    """The label of the chosen row of a table of candidates and their metrics."""
    method, n_resamples = call.learner.method, len(plan.resamples)
    if not n_resamples:
        return 0
    if plan.tie_order is not None:
        table = table.reindex(plan.tie_order[np.isin(plan.tie_order, table.index)])
    if call.control.scheme.is_out_of_bag and not isinstance(method, ExternalMethod):
        # caret sorts a forest's table by its first column, which out of bag is a metric.
        table = table.sort_values(table.columns[len(method.parameters)], kind="stable")
    else:
        table = _simplest_first(method, table)
    return choose(table, call.scoring, call.control.selection_function, n_resamples)


def _simplest_first(method: Method, table: pd.DataFrame) -> pd.DataFrame:
    if isinstance(method, ExternalMethod) and method.tie_order:
        candidates = table[[parameter.name for parameter in method.parameters]]
        return table.iloc[method.tie_order(candidate_numbers(method, candidates))]
    order = dict(method.simplest_first)
    return table.sort_values(list(order), ascending=list(order.values()), kind="stable")


def _of_call(call: TrainCall, data: Dataset) -> list[Departure]:
    """The departures that follow from the call and the kinds of its columns."""
    learner, found = call.learner, []
    if learner.coding == "dummies" and data.predictors.has_factors:
        found.append(Departure.FACTORS_AS_DUMMIES)
    if "YeoJohnson" in learner.steps and data.formula is not None and learner.sampling is None:
        found.append(Departure.YEO_JOHNSON)
    return found
