"""caret's selection by filter: test each predictor on its own, inside every resample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset, read_dataset
from circumflex.data.labels import Label
from circumflex.drawing.display import Display
from circumflex.errors import InputError, listing, one_of, share, warn
from circumflex.inference.filters import anova_p_values
from circumflex.inference.scoring import Metric
from circumflex.models.registry import find_method
from circumflex.rcompat.departures import in_order
from circumflex.rcompat.stream import RStream, Seed, open_stream
from circumflex.rcompat.versions import rules_for
from circumflex.resampling.control import Resampling
from circumflex.running.runner import Runner, running
from circumflex.selection.functions import FUNCTIONS, Functions
from circumflex.selection.planning import plan_selection, require_held_out_rows
from circumflex.selection.result import SelectionResult
from circumflex.training.learner import make_learner
from circumflex.training.model import FittedModel
from circumflex.training.search import Block, FitOutput, Search, one_block_each
from circumflex.types import ColumnLike, FunctionsName, Option, Release, TableLike, TaskName

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class SbfControl(Resampling):
    """How `sbf` resamples: caret's `sbfControl`.

    Parameters
    ----------
    method : str, default "boot"
        The resampling scheme, as in `TrainControl`. It must hold rows out.
    number, repeats, p, index, index_out, max_pairs, summary_function
        As in `TrainControl`.
    initial_window, horizon, fixed_window, skip
        The time slices, as in `TrainControl`.
    return_resamp, allow_parallel, verbose, save_details
        Accepted from R, and change nothing.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> len(cx.sbf(x, y, functions="lr", control=cx.SbfControl("cv", 3), seed=1).resample)
    3
    """

    verbose: bool = field(default=False, kw_only=True, repr=False)
    save_details: bool = field(default=False, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_held_out_rows(self, "sbf")


@dataclass(frozen=True, eq=False)
class Sbf:
    """Selection by filter without its data, for `train(select=...)`.

    Parameters
    ----------
    functions : {"rf", "treebag", "lr", "lda", "lm", "caret"}, default "rf"
        The model that is fitted to the predictors that pass, as in `sbf`.
    control : SbfControl, optional
        The resampling within each set of training rows.
    metric : str or Metric, optional
        What picks the winner. By default "Accuracy", "RMSE" in a regression, and "ROC" under
        "lpocv".
    cutoff : float, default 0.05
        The largest p-value that passes.
    options : dict, optional
        The model's own options, as in `sbf`.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> select = cx.Sbf("lr", cx.SbfControl("cv", 3), cutoff=0.01)
    >>> fit = cx.train(x, y, "glm", select=select, control=cx.TrainControl("cv", 3), seed=1)
    >>> fit.selection.opt_variables
    ['tau', 'Ab_42', 'age']
    """

    functions: FunctionsName = "rf"
    control: SbfControl = field(default_factory=SbfControl)
    metric: str | Metric | None = None
    cutoff: float = 0.05
    options: Mapping[str, Option] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.control, SbfControl):
            raise InputError(f"control must be an SbfControl, not a {type(self.control).__name__}.")
        one_of(self.functions, FUNCTIONS, "sbf functions")
        share(self.cutoff, "cutoff")

    def run(self, data: Dataset, stream: RStream, as_in: str | None, runner: Runner) -> "SbfResult":
        start = stream.snapshot()
        _require_numbers(data)
        functions, resamples, scoring = plan_selection(self, data, stream, as_in, ranks=False)

        def filter_and_predict(block: Block, inner: Runner) -> FitOutput:
            training = data.take(resamples.training_rows(block.first))
            held_out = data.predictors.take(resamples.held_out[block.first])
            p_values = anova_p_values(training.predictors.values, training.outcome)
            kept = self._passing(data, p_values)
            model = _fit(functions, training, kept, stream)
            if not kept:
                return FitOutput(model.predict_table(held_out), model.departures, p_values)
            return FitOutput(functions.predict(model, held_out, stream), model.departures, p_values)

        search = Search(
            label="sbf",
            data=data,
            resamples=resamples,
            scoring=scoring,
            pooled=self.control.pools,
            n_candidates=1,
            blocks=one_block_each(resamples, 1),
            predict=filter_and_predict,
            stream=stream,
        )
        evaluation = search.run(runner)
        assert evaluation.importance is not None
        by_resample = [self._passing(data, p_values) for p_values in evaluation.importance]
        chosen = self._passing(data, anova_p_values(data.predictors.values, data.outcome))
        model = _fit(functions, data, chosen, stream)
        return SbfResult(
            results=evaluation.table(),
            opt_variables=chosen,
            variables=dict(zip(resamples.names, by_resample, strict=True)),
            resample=evaluation.by_resample(0),
            departures=in_order([*evaluation.departures, *model.departures]),
            notes=tuple(evaluation.notes()),
            call=self,
            functions=functions,
            data=data,
            start=start,
            evaluation=evaluation,
            winner=0,
            model=replace(model, schema=data.schema),
        )

    def _passing(self, data: Dataset, p_values: Floats) -> list[str]:
        names = data.predictors.names
        return [names[column] for column in np.flatnonzero(p_values <= self.cutoff)]


def _fit(functions: Functions, data: Dataset, kept: list[str], stream: RStream) -> FittedModel:
    """As in caret, the null model stands in where no predictor passes."""
    if kept:
        return functions.fit(data.select(kept), stream)
    null = make_learner(
        find_method("null", data.outcome.task),
        class_probs=functions.gives_probabilities,
        rounding=stream.rounding,
        as_in=functions.learner.as_in,
        steps=["medianImpute"] if functions.learner.pipeline.imputes else [],  # To allow gaps.
    )
    return null.fit(data.select(data.predictors.names[:1]), np.empty(0), stream)


def _require_numbers(data: Dataset) -> None:
    factors = [column.name for column in data.predictors.columns if column.is_factor]
    if factors:
        raise InputError(
            f"sbf tests numbers, and {listing(factors)} are factors. Use a formula, which turns "
            "them into dummies."
        )


@dataclass(frozen=True, repr=False, eq=False)
class SbfResult(SelectionResult):
    """What `sbf` returns: the variables that pass, their model and its resampled metrics.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> kept = cx.sbf(x, y, functions="lr", control=cx.SbfControl("cv", 3), seed=1)
    >>> kept.variables["Fold1"]
    ['tau', 'Ab_42', 'age']
    """

    call: Sbf
    opt_variables: list[str]
    """What the filter keeps on all rows, in the order of the columns."""
    variables: dict[str, list[str]]
    """What it kept in each resample."""

    steps = ("filtering", "fitting")

    def tuning(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        return self.results, {}

    def plot(self) -> "Figure":
        """The metric over the resamples."""
        from circumflex.drawing import charts

        return charts.shown(
            charts.spread, self.resample[self.evaluation.metric], self.titled("sbf")
        )

    def display(self) -> Display:
        sizes = [len(kept) for kept in self.variables.values()]
        notes = [
            f"Selected on all rows: {', '.join(self.opt_variables) or 'none'}",
            f"The resamples kept from {min(sizes):,} to {max(sizes):,} variables.",
        ]
        return Display(
            f"Selection by filter ({self.call.functions})",
            [self.data.describe(), self.describe_resampling()],
            self.results,
            [*notes, *self.notes, *self.departures],
        )


def sbf(
    x: TableLike | str,
    y: ColumnLike | TableLike | None = None,
    *,
    functions: FunctionsName = "rf",
    control: SbfControl | None = None,
    metric: str | Metric | None = None,
    cutoff: float = 0.05,
    groups: ColumnLike | str | None = None,
    independent: Sequence[str] = (),
    event: Label | None = None,
    task: TaskName | None = None,
    seed: Seed = None,
    as_in: Release | None = None,
    progress: bool = False,
    data: TableLike | None = None,
    **options: Option,
) -> SbfResult:
    """Keep the predictors whose F test has a p-value of at most `cutoff`, and fit a model to them.

    Parameters
    ----------
    x, y : frame and array-like, or str and frame
        Predictors and outcome, or a formula and its frame.
    functions : {"rf", "treebag", "lr", "lm", "lda", "caret"}, default "rf"
        The model that is fitted to the predictors that pass. "caret" is a whole train call.
    control : SbfControl, optional
        The resampling. By default 25 bootstrap samples.
    metric : str or Metric, optional
        By default "Accuracy", "RMSE" in a regression, and "ROC" under "lpocv".
    cutoff : float, default 0.05
        The largest p-value that passes. A column with gaps is tested on its known values.
    groups : array-like or str, optional
        Each row's subject or site, or the name of that column. No resample splits a group.
    independent : sequence of str, optional
        Unused columns whose repeated values do not mark rows of one subject, such as matched sets.
    event : label, optional
        The class that counts as positive.
    task : {"classification", "regression"}, optional
        Where the outcome's values leave a doubt.
    seed : int or RStream, optional
        As `set.seed` just before the call.
    as_in : {"caret-7.0", "caret-6.0-80"}, optional
        That release's numbers, bugs included.
    progress : bool, default False
        Show a progress bar.
    data : frame, optional
        The frame of a formula, in place of `y`.
    **options
        The model's own, such as `ntree`, and `pre_process`: steps such as "medianImpute", which
        each fit learns from its own training rows and columns. For "caret" also `method`,
        `train_control`, `tune_length` and `tune_grid`.

    Returns
    -------
    SbfResult

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age", "VEGF"]], ad["Class"]
    >>> kept = cx.sbf(x, y, functions="lda", control=cx.SbfControl("cv", 3), seed=1)
    >>> "tau" in kept.opt_variables
    True
    """
    call = Sbf(functions, control or SbfControl(), metric, cutoff, options)
    dataset = read_dataset(
        x, data if y is None else y, event, task, groups=groups, independent=independent
    )
    stream = open_stream(seed, rules_for(as_in).rounding)
    with running(1, progress) as runner:
        result = call.run(dataset, stream, as_in, runner)
    for note in result.notes:
        warn(note)
    return result
