"""caret's selection by filter: test each predictor on its own, inside every resample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.dataset import Dataset, read_dataset
from circumflex.display import Display
from circumflex.errors import FitError, InputError, listing, one_of, share, warn
from circumflex.inference.filters import anova_p_values
from circumflex.models.contract import Predictions
from circumflex.models.registry import stored_method
from circumflex.preprocess.steps import STEPS
from circumflex.rcompat.departures import Departure, in_order
from circumflex.rcompat.stream import RStream, Seed, StreamState, open_stream
from circumflex.rcompat.versions import rules_for
from circumflex.resampling.control import Resampling
from circumflex.selection.functions import NAMES, Functions, read_functions
from circumflex.selection.opening import (
    open_resampling,
    require_plain_resampling,
    require_usable_predictors,
)
from circumflex.training.evaluation import Evaluation
from circumflex.training.fitted import Fitted
from circumflex.training.learner import FittedModel, Learner
from circumflex.training.repeatable import Effort, require_drawn_resamples
from circumflex.training.runner import Runner, running


@dataclass(frozen=True, eq=False)
class SbfControl(Resampling):
    """caret's `sbfControl`: the options of `Resampling`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_plain_resampling(self, "sbf")


@dataclass(frozen=True, eq=False)
class Sbf:
    """A description of an sbf call, for `train(select=...)`. See `sbf` for the fields."""

    functions: str = "rf"
    control: SbfControl = field(default_factory=SbfControl)
    metric: Any = None
    cutoff: float = 0.05
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.control, SbfControl):
            raise InputError(f"control must be an SbfControl, not a {type(self.control).__name__}.")
        one_of(self.functions, NAMES, "sbf functions")
        share(self.cutoff, "cutoff")

    def run(self, data: Dataset, stream: RStream, as_in: str | None, runner: Runner) -> "SbfResult":
        start, functions = (
            stream.snapshot(),
            read_functions(self, data, stream.rounding, as_in, False),
        )
        require_usable_predictors(data, functions, "sbf")
        _require_numbers(data)
        resamples, scoring = open_resampling(self, functions, data, stream)
        out = Predictions.blank(1, resamples.held_out.sizes, len(data.outcome.levels))

        def attempt(resample: int, inner: Runner) -> list[str]:
            try:
                kept, model = self._fit(
                    functions, data.take(resamples.training_rows(resample)), stream
                )
            except FitError as error:
                raise FitError(f"sbf stopped in {resamples.names[resample]}. {error}") from None
            held_out = data.predictors.take(resamples.held_out[resample])
            found = (
                functions.predict(model, held_out, stream)
                if kept
                else model.predict_table(held_out)
            )
            out.put(0, resample, resamples.held_out.span(resample, resample + 1), found)
            return kept

        by_resample = list(runner.in_turn(attempt, range(len(resamples)), "sbf"))
        evaluation = Evaluation(data, resamples, out, scoring, self.control.pools)
        chosen, model = self._fit(functions, data, stream)
        return SbfResult(
            results=evaluation.table(),
            opt_variables=chosen,
            variables=dict(zip(resamples.names, by_resample, strict=True)),
            resample=evaluation.by_resample(0),
            departures=in_order([*functions.departures, *evaluation.departures]),
            notes=tuple(evaluation.notes()),
            call=self,
            functions=functions,
            data=data,
            start=start,
            evaluation=evaluation,
            model=replace(model, schema=data.schema),
        )

    def _fit(
        self, functions: Functions, data: Dataset, stream: RStream
    ) -> tuple[list[str], FittedModel]:
        names, p_values = (
            data.predictors.names,
            anova_p_values(data.predictors.values, data.outcome),
        )
        kept = [names[i] for i in np.flatnonzero(p_values <= self.cutoff)]
        if kept:
            return kept, functions.fit(data.select(kept), stream)
        settings, as_in = functions.learner.settings, functions.learner.as_in
        has_gaps = any(STEPS[step].imputes for step in functions.learner.steps)
        steps = ("medianImpute",) if has_gaps else ()  # Only to let rows with gaps through.
        constant = Learner(stored_method("null", data.outcome.task), steps, settings, as_in)
        return kept, constant.fit(data.select(names[:1]), np.empty(0), stream)


def _require_numbers(data: Dataset) -> None:
    factors = [column.name for column in data.predictors.columns if column.is_factor]
    if factors:
        raise InputError(
            f"sbf tests numbers, and {listing(factors)} are factors. Use a formula, which turns "
            "them into dummies."
        )


@dataclass(frozen=True, repr=False, eq=False)
class SbfResult(Fitted):
    results: pd.DataFrame
    """One row: the estimate of filtering and fitting together."""
    opt_variables: list[str]
    """What the filter keeps on all rows, in the order of the columns."""
    variables: dict[str, list[str]]
    """What it kept in each resample."""
    resample: pd.DataFrame
    departures: tuple[Departure, ...]
    notes: tuple[str, ...]
    call: Sbf
    functions: Functions
    data: Dataset
    start: StreamState
    evaluation: Evaluation
    model: FittedModel

    shares_its_work = False
    steps = ("filtering", "fitting")
    winner = 0

    @property
    def estimate(self) -> float:
        return self.evaluation.merit(0)

    @property
    def choice(self) -> str:
        return listing(self.opt_variables, limit=4)

    def effort_for(self, asked: Effort) -> Effort:
        return Effort(asked.max_pairs if self.call.control.method == "lpocv" else None)

    def redo(self, data: Dataset, stream: RStream, effort: Effort, runner: Runner) -> "SbfResult":
        require_drawn_resamples(self.call.control, self.data.n_rows, data)
        call = replace(self.call, control=effort.applied_to(self.call.control))
        return call.run(data, stream, self.model.learner.as_in, runner)

    def tuning(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        return self.results, {}

    def plot(self) -> Any:
        """The metric over the resamples, as a matplotlib figure."""
        from circumflex.report import charts

        return charts.shown(charts.spread, self.resample[self.evaluation.metric])

    def display(self) -> Display:
        resampling = self.call.control.describe(len(self.evaluation.resamples))
        sizes = [len(kept) for kept in self.variables.values()]
        notes = [
            f"Selected on all rows: {', '.join(self.opt_variables) or 'none'}",
            f"The resamples kept from {min(sizes):,} to {max(sizes):,} variables.",
        ]
        return Display(
            f"Selection by filter ({self.call.functions})",
            [self.data.describe(), f"Resampling: {resampling}; {self.start}"],
            self.results,
            [*notes, *self.notes, *self.departures],
        )


def sbf(
    x: Any,
    y: Any = None,
    *,
    functions: str = "rf",
    control: SbfControl | None = None,
    metric: Any = None,
    cutoff: float = 0.05,
    groups: Any = None,
    independent: Sequence[str] = (),
    event: object = None,
    task: str | None = None,
    seed: Seed = None,
    as_in: str | None = None,
    progress: bool = False,
    data: Any = None,
    **options: Any,
) -> SbfResult:
    """Keep the predictors whose F test has a p-value of at most `cutoff`, and fit a model to them.

    Parameters
    ----------
    x, y : frame and array-like, or str and frame
        Predictors and outcome, or a formula and its frame.
    functions : {"rf", "lr", "lm", "lda", "caret"}, default "rf"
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
