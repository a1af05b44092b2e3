"""caret's train."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset, read_dataset
from circumflex.errors import FitError, warn
from circumflex.inference.scoring import Metric
from circumflex.models.contract import Method, Predictions
from circumflex.models.encoding import encode, require_usable_values
from circumflex.preprocess.projections import require_a_known_value
from circumflex.rcompat.departures import Departure, in_order
from circumflex.rcompat.stream import RStream, Seed, open_stream
from circumflex.rcompat.versions import rules_for
from circumflex.resampling.resamples import Resamples
from circumflex.training.call import (
    Selection,
    Selector,
    TrainCall,
    TrainControl,
)
from circumflex.training.diagnosis import empty_column_notes, first_failure, require_a_fit
from circumflex.training.evaluation import Evaluation
from circumflex.training.learner import Learner
from circumflex.training.loop import Plan, score_plan
from circumflex.training.planning import draw_plan
from circumflex.training.request import Train
from circumflex.training.result import TrainResult
from circumflex.training.rules import choose
from circumflex.training.runner import Runner, running


def train(
    x: Any,
    y: Any = None,
    method: Any = "rf",
    *,
    metric: str | Metric | None = None,
    control: TrainControl | None = None,
    tune_length: int | None = None,
    tune_grid: Any = None,
    pre_process: str | Iterable[str] | None = None,
    select: Selector | None = None,
    weights: Any = None,
    groups: Any = None,
    independent: Sequence[str] = (),
    event: object = None,
    task: str | None = None,
    seed: Seed = None,
    as_in: str | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    scheduler: Any = None,
    data: Any = None,
    **options: Any,
) -> TrainResult:
    """Tune a method by resampling and fit the winner to all rows, with caret's numbers.

    x, y: predictors and outcome, or a formula and its frame (also accepted as `data=`).
    method: one of caret's names, or a scikit-learn estimator.
    metric: one of caret's names, or a `Metric`. By default "Accuracy", "RMSE" in a regression,
        and "ROC" under "lpocv".
    tune_length, tune_grid: how many values to try (3), or a table of your own candidates.
    pre_process: caret's steps, such as "center" and "scale", fitted in each resample.
    weights: case weights, or the name of their column.
    groups: each row's subject or site, or the name of that column. No resample splits a group.
    independent: unused columns whose repeated values do not mark the rows of one subject.
    task: "classification" or "regression", where the outcome's values leave a doubt.
    select: a feature selection such as `Rfe(...)`, redone inside each resample.
    event: the class that counts as positive; it becomes the first level.
    seed: as `set.seed` just before the call, or an `RStream` to carry on from.
    as_in: "caret-7.0" or "caret-6.0-80" for that release's numbers, bugs included.
    n_jobs: threads; by default one per core. It never changes a result.
    scheduler: a dask.distributed scheduler's address, or a client, to run the fits there.
    options: the method's own, such as `ntree`.
    """
    dataset = read_dataset(
        x,
        data if y is None else y,
        event,
        task,
        weights=weights,
        groups=groups,
        independent=independent,
    )
    stream = open_stream(seed, rules_for(as_in).rounding)
    request = Train(method, metric, control, tune_length, tune_grid, pre_process, select, options)
    call = request.call_for(dataset, stream.rounding, as_in)
    with running(n_jobs, progress, scheduler) as runner:
        result = run_train(call, dataset, stream, runner)
    for note in result.notes:
        warn(note)
    return result


def run_train(call: TrainCall, data: Dataset, stream: RStream, runner: Runner) -> TrainResult:
    learner, start = call.learner, stream.snapshot()
    require_usable_values(data.predictors, learner.method, learner.steps)
    if "knnImpute" in learner.steps:
        matrix = encode(data.predictors, learner.method)
        require_a_known_value(matrix.values, matrix.numeric)
    selection = (
        call.select.run(data, stream, learner.as_in, replace(runner, share=0))
        if call.select
        else None
    )
    selected = data.select(_require_columns(selection)) if selection else data
    plan, from_grid = draw_plan(call, selected, stream)
    evaluation, from_resamples = _resample(call, data, plan, stream, runner)
    candidates = candidate_table(learner.method, plan.grid)
    failure = None if call.select else first_failure(learner, evaluation, plan, stream)
    require_a_fit(evaluation, candidates, failure)
    table = pd.concat([candidates, evaluation.table()], axis=1)
    winner = pick_winner(call, table, len(plan.resamples))
    if plan.final_seed is not None:
        stream.set_seed(plan.final_seed)
    model = replace(learner.fit(selected, plan.grid[winner], stream), schema=data.schema)
    departures = [
        *from_grid,
        *from_resamples,
        *evaluation.departures,
        *model.departures,
        *_known_departures(learner, data, plan.grid),
    ]
    return TrainResult(
        results=in_ascending_order(table, learner.method).head(plan.n_fits).reset_index(drop=True),
        best_tune={name: candidates[name].tolist()[winner] for name in candidates.columns},
        resample=evaluation.by_resample(winner),
        departures=in_order([*departures, *(selection.departures if selection else ())]),
        notes=(
            *evaluation.notes(),
            *([f"In the first of the failed fits: {failure}"] if failure else []),
            *empty_column_notes(learner, data, plan.resamples),
            *_rule_notes(call, table),
            *learner.method.notes(data.outcome.numbers, learner.settings),
        ),
        call=call,
        data=data,
        start=start,
        plan=plan,
        evaluation=evaluation,
        winner=winner,
        model=model,
        selection=selection,
    )


def _require_columns(selection: Selection) -> Sequence[str]:
    if not selection.opt_variables:
        raise FitError("The selection kept no predictor, so there is nothing to fit. Loosen it.")
    return selection.opt_variables


def candidate_table(method: Method, grid: Floats) -> pd.DataFrame:
    """A grid under caret's column names."""
    columns = {
        parameter.name: pd.Series(
            [parameter.choices[int(i)] for i in values], dtype=object
        ).infer_objects()
        if parameter.choices
        else values.astype(parameter.kind)
        for parameter, values in zip(method.parameters, grid.T, strict=True)
    }
    return pd.DataFrame(columns or {"parameter": ["none"]})


def in_ascending_order(table: pd.DataFrame, method: Method) -> pd.DataFrame:
    names = [parameter.name for parameter in method.parameters if not parameter.choices]
    return table.sort_values(names, kind="stable")


def pick_winner(call: TrainCall, table: pd.DataFrame, n_resamples: int) -> int:
    """The label of the chosen row of a table of candidates and their metrics."""
    if not n_resamples:
        return 0
    order = dict(call.learner.method.simplest_first)
    simplest_first = table.sort_values(list(order), ascending=list(order.values()), kind="stable")
    return choose(simplest_first, call.scoring, call.control.selection_function, n_resamples)


def _resample(
    call: TrainCall, data: Dataset, plan: Plan, stream: RStream, runner: Runner
) -> tuple[Evaluation, set[Departure]]:
    learner, select, control = call.learner, call.select, call.control
    departures: set[Departure] = set()

    def evaluate(plan: Plan, runner: Runner) -> Evaluation:
        resamples = plan.resamples

        def select_within(
            resample: int, inner: Runner
        ) -> tuple[Sequence[str], Sequence[Departure]]:
            assert select is not None
            rows = resamples.training_rows(resample)
            own_stream = stream.reseeded(plan.seeds[resample, 0])
            selection = select.run(data.take(rows), own_stream, learner.as_in, inner)
            return _require_columns(selection), selection.departures

        predictions = Predictions.blank(1, resamples.held_out.sizes, len(data.outcome.levels))
        if len(resamples):
            columns = None
            if select:
                chosen = runner.map(select_within, range(len(resamples)), "selection")
                columns, runner = [names for names, _ in chosen], replace(runner, share=0)
                departures.update(*(found for _, found in chosen))
            predictions, found = score_plan(
                learner, data, plan, runner, columns, control.method == "oob"
            )
            departures.update(found)
        return Evaluation(data, resamples, predictions, call.scoring, control.pools)

    evaluation = evaluate(plan, runner)
    if plan.apparent_seeds is not None:
        on_all = Plan(
            Resamples.of_all_rows(data.n_rows), plan.grid, plan.apparent_seeds[None], None
        )
        evaluation = replace(evaluation, apparent=evaluate(on_all, replace(runner, share=0)))
    return evaluation, departures


def _rule_notes(call: TrainCall, table: pd.DataFrame) -> list[str]:
    if call.control.selection_function != "tolerance":
        return []
    best = table[call.metric].max() if call.scoring.maximize else table[call.metric].min()
    note = f"The best {call.metric} is not above 0, so a percentage 'tolerance' means nothing."
    return [note] * bool(best <= 0)


def _known_departures(learner: Learner, data: Dataset, grid: Floats) -> list[Departure]:
    has_factors = any(column.is_factor for column in data.predictors.columns)
    applies = {
        Departure.FACTORS_AS_DUMMIES: has_factors and learner.method.factors == "dummies",
        Departure.YEO_JOHNSON: "YeoJohnson" in learner.steps and data.formula is not None,
    }
    own = learner.method.departures(grid, data, learner.settings)
    return [*own, *(departure for departure in applies if applies[departure])]
