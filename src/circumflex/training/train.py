"""caret's train."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset, read_dataset
from circumflex.errors import FitError, InputError, one_of, warn, whole_number
from circumflex.inference.metrics import find_metric
from circumflex.models.contract import Method, Predictions
from circumflex.models.encoding import require_usable_values
from circumflex.models.registry import find_method
from circumflex.preprocess.steps import read_steps
from circumflex.rcompat.stream import RStream, Seed, open_stream
from circumflex.rcompat.versions import rules_for
from circumflex.training.call import (
    Selector,
    TrainCall,
    TrainControl,
    read_grid,
    read_metric,
    read_settings,
)
from circumflex.training.departures import Departure, in_order
from circumflex.training.evaluation import Evaluation
from circumflex.training.learner import Learner
from circumflex.training.loop import Plan, score_plan
from circumflex.training.planning import MAX_CANDIDATES, draw_plan
from circumflex.training.result import TrainResult
from circumflex.training.rules import choose
from circumflex.training.runner import Runner, running


def train(
    x: Any,
    y: Any = None,
    method: str = "rf",
    *,
    metric: str | None = None,
    control: TrainControl | None = None,
    tune_length: int | None = None,
    tune_grid: Any = None,
    pre_process: str | Iterable[str] | None = None,
    select: Selector | None = None,
    event: object = None,
    task: str | None = None,
    seed: Seed = None,
    as_in: str | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    data: Any = None,
    **options: Any,
) -> TrainResult:
    """Tune a method by resampling and fit the winner to all rows, with caret's numbers.

    x, y: predictors and outcome, or a formula and its frame (also accepted as `data=`).
    metric: "Accuracy", "Kappa", "ROC", "Sens" or "Spec"; "ROC" is the default under "lpocv".
    tune_length, tune_grid: how many values to try (3), or a table of your own candidates.
    pre_process: any of "zv", "nzv", "center", "scale", "medianImpute", fitted in each resample.
    select: a feature selection such as `Rfe(...)`, redone inside each resample.
    event: the class that counts as positive; it becomes the first level.
    seed: as `set.seed` just before the call, or an `RStream` to carry on from.
    as_in: "caret-7.0" or "caret-6.0-80" for that release's numbers, bugs included.
    n_jobs: threads; by default one per core. It never changes a result.
    options: the method's own, such as `ntree`.
    """
    spec, control = find_method(method), control or TrainControl()
    if not isinstance(control, TrainControl):
        raise InputError(f"control must be a TrainControl, not a {type(control).__name__}.")
    if select is not None and not isinstance(select, Selector):
        raise InputError(f"select must be a selection such as Rfe(...), not {select!r}.")
    require_known_options(options, spec.options, train)
    metric = read_metric(metric, control)
    stream = open_stream(seed, rules_for(as_in).rounding)
    class_probs = (
        control.class_probs
        or control.method == "lpocv"
        or find_metric(metric)[1].needs_probabilities
    )
    settings = read_settings(spec.options, options, class_probs, stream.rounding)
    if tune_length is None:
        tune_length = 1 if control.method == "none" else 3
    call = TrainCall(
        learner=Learner(spec.name, read_steps(pre_process), settings, as_in),
        metric=metric,
        control=control,
        tune_length=whole_number(tune_length, "tune_length", 1, MAX_CANDIDATES),
        tune_grid=None if tune_grid is None else read_grid(tune_grid, spec),
        select=select,
    )
    dataset = read_dataset(x, data if y is None else y, event, task)
    with running(n_jobs, progress) as runner:
        result = run_train(call, dataset, stream, runner)
    for note in result.notes:
        warn(note)
    return result


def require_known_options(options: Iterable[str], known: Iterable[str], function: Any) -> None:
    """An unknown option is as likely a misspelt argument, so both are offered."""
    arguments = [name for name in inspect.signature(function).parameters if name != "options"]
    for name in options:
        one_of(name, [*known, *arguments], "option")


def run_train(call: TrainCall, data: Dataset, stream: RStream, runner: Runner) -> TrainResult:
    learner, start = call.learner, stream.snapshot()
    require_usable_values(data.predictors, learner.method, learner.steps)
    selection = (
        call.select.run(data, stream, learner.as_in, replace(runner, share=0))
        if call.select
        else None
    )
    selected = data.select(selection.opt_variables) if selection else data
    plan, from_grid = draw_plan(call, selected, stream)
    evaluation, from_resamples = _resample(call, data, plan, stream, runner)
    candidates = candidate_table(learner.method, plan.grid)
    _require_a_fit(evaluation, candidates)
    table = candidates.join(evaluation.table())
    winner = pick_winner(call, table, len(plan.resamples))
    if plan.final_seed is not None:
        stream.set_seed(plan.final_seed)
    model = replace(learner.fit(selected, plan.grid[winner], stream), schema=data.schema)
    departures = [
        *from_grid,
        *from_resamples,
        *model.departures,
        *_factor_departures(learner, data),
        *([Departure.DENSITY_FLOOR] if any(candidates.get("usekernel", ())) else []),
    ]
    return TrainResult(
        results=in_ascending_order(table, learner.method).head(plan.n_fits).reset_index(drop=True),
        best_tune={name: candidates[name].tolist()[winner] for name in candidates.columns},
        resample=evaluation.by_resample(winner),
        departures=in_order([*departures, *(selection.departures if selection else ())]),
        notes=(*evaluation.notes(), *_rule_notes(call, table)),
        call=call,
        data=data,
        start=start,
        plan=plan,
        evaluation=evaluation,
        winner=winner,
        model=model,
        selection=selection,
    )


def candidate_table(method: Method, grid: Floats) -> pd.DataFrame:
    """A grid under caret's column names."""
    columns = {
        parameter.name: values.astype(parameter.kind)
        for parameter, values in zip(method.parameters, grid.T, strict=True)
    }
    return pd.DataFrame(columns or {"parameter": ["none"]})


def in_ascending_order(table: pd.DataFrame, method: Method) -> pd.DataFrame:
    return table.sort_values([parameter.name for parameter in method.parameters], kind="stable")


def pick_winner(call: TrainCall, table: pd.DataFrame, n_resamples: int) -> int:
    """The label of the chosen row of a table of candidates and their metrics."""
    if not n_resamples:
        return 0
    order = dict(call.learner.method.simplest_first)
    simplest_first = table.sort_values(list(order), ascending=list(order.values()), kind="stable")
    return choose(simplest_first, call.metric, call.control.selection_function, n_resamples)


def _resample(
    call: TrainCall, data: Dataset, plan: Plan, stream: RStream, runner: Runner
) -> tuple[Evaluation, set[Departure]]:
    learner, select, resamples = call.learner, call.select, plan.resamples
    departures: set[Departure] = set()

    def select_within(resample: int, inner: Runner) -> Sequence[str]:
        assert select is not None
        rows = resamples.training_rows(resample)
        own_stream = stream.reseeded(plan.seeds[resample, 0])
        selection = select.run(data.take(rows), own_stream, learner.as_in, inner)
        departures.update(selection.departures)
        return selection.opt_variables

    predictions = Predictions.blank(1, resamples.held_out.sizes, len(data.outcome.levels))
    if len(resamples):
        predictions, found = score_plan(
            learner, data, plan, runner, select_within if select else None
        )
        departures |= found
    return Evaluation(
        data.outcome, resamples, predictions, call.metric, call.control.pools
    ), departures


def _require_a_fit(evaluation: Evaluation, candidates: pd.DataFrame) -> None:
    failures = evaluation.predictions.failures
    if failures.size and (failures > 0).all():
        raise FitError(
            f"All {failures.size:,} fits failed: {evaluation.failure_causes()}. The first was "
            f"{evaluation.resamples.names[0]} with {candidates.to_dict('records')[0]}."
        )


def _rule_notes(call: TrainCall, table: pd.DataFrame) -> list[str]:
    is_void = call.control.selection_function == "tolerance" and table[call.metric].max() <= 0
    note = f"The best {call.metric} is not above 0, so a percentage 'tolerance' means nothing."
    return [note] * bool(is_void)


def _factor_departures(learner: Learner, data: Dataset) -> list[Departure]:
    has_factors = any(column.is_factor for column in data.predictors.columns)
    return [Departure.FACTORS_AS_DUMMIES] * (has_factors and learner.method.factors == "dummies")
