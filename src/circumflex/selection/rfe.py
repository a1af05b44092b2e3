"""caret's recursive feature elimination.

One random stream runs through every fit of a call, so a call cannot be shared among workers.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset, read_dataset
from circumflex.data.table import Table
from circumflex.display import Display
from circumflex.errors import FitError, InputError, listing, one_of, warn, whole_number
from circumflex.models.contract import Predictions
from circumflex.rcompat.collation import collation_key
from circumflex.rcompat.stream import RStream, Seed, StreamState, open_stream
from circumflex.rcompat.summaries import exact_mean
from circumflex.rcompat.versions import rules_for
from circumflex.resampling.control import Resampling
from circumflex.resampling.resamples import Resamples
from circumflex.selection.functions import FUNCTIONS, Trial
from circumflex.training.call import read_metric, read_settings
from circumflex.training.departures import Departure, in_order
from circumflex.training.evaluation import Evaluation
from circumflex.training.fitted import Fitted
from circumflex.training.learner import FittedModel, Learner
from circumflex.training.levels import lacks_a_level
from circumflex.training.planning import rehearse_summary
from circumflex.training.repeatable import Effort, require_drawn_resamples
from circumflex.training.rules import choose
from circumflex.training.runner import Runner, running
from circumflex.training.train import require_known_options


@dataclass(frozen=True, eq=False)
class RfeControl(Resampling):
    """caret's `rfeControl`: the options of `Resampling`, and `rerank` to rank at every size."""

    rerank: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.method == "none":
            raise InputError("rfe chooses a size by resampling, so its method cannot be 'none'.")


@dataclass(frozen=True, eq=False)
class Rfe:
    """A description of an rfe call, for `train(select=...)`. See `rfe` for the fields."""

    sizes: Sequence[int] = (4, 8, 16)
    functions: str = "rf"
    control: RfeControl = field(default_factory=RfeControl)
    metric: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.control, RfeControl):
            raise InputError(f"control must be an RfeControl, not a {type(self.control).__name__}.")
        given = self.sizes if isinstance(self.sizes, Iterable) else [self.sizes]
        object.__setattr__(self, "sizes", tuple(whole_number(size, "A size") for size in given))
        known = FUNCTIONS[one_of(self.functions, FUNCTIONS, "rfe functions")].options
        require_known_options(self.options, known, rfe)
        object.__setattr__(self, "options", read_settings(known, self.options, True, False).options)
        read_metric(self.metric, self.control)

    def run(self, data: Dataset, stream: RStream, as_in: str | None, runner: Runner) -> "RfeResult":
        start = stream.snapshot()
        learner = self._learner(data.predictors, stream, as_in)
        n_columns = len(data.predictors.columns)
        sizes = [*sorted({size for size in self.sizes if size < n_columns}), n_columns]
        resamples = self.control.split(data.outcome, stream)
        rehearse_summary(stream, data.n_rows, len(data.outcome.levels))
        walk = _Walk(self, learner, data, resamples, sizes, stream)
        replace(runner, n_jobs=1).map(walk.eliminate, range(len(resamples)), "rfe")
        metric = read_metric(self.metric, self.control)
        evaluation = Evaluation(data.outcome, resamples, walk.out, metric, self.control.pools)
        results = pd.DataFrame({"Variables": sizes}).join(evaluation.table())
        winner = choose(results, metric, "best", len(resamples))
        chosen = top_variables(data.predictors.names, walk.importance, sizes[winner])
        candidate = FUNCTIONS[self.functions].candidate(len(chosen))
        return RfeResult(
            results=results,
            opt_variables=chosen,
            opt_size=len(chosen),
            resample=evaluation.by_resample(winner),
            importance=walk.importance,
            departures=self._departures(data.predictors, resamples, sizes),
            notes=tuple(evaluation.notes()),
            call=self,
            data=data,
            start=start,
            evaluation=evaluation,
            model=replace(learner.fit(data.select(chosen), candidate, stream), schema=data.schema),
        )

    def _learner(self, table: Table, stream: RStream, as_in: str | None) -> Learner:
        if len(table.columns) < 2:
            raise InputError("rfe needs at least two predictors.")
        for name, n_missing in zip(table.names, np.isnan(table.values).sum(axis=1), strict=True):
            if n_missing:
                raise InputError(
                    f"Column {name!r} has {n_missing:,} missing values, and rfe does not impute. "
                    "Drop those rows or that column."
                )
        functions = FUNCTIONS[self.functions]
        if (
            self.control.rerank
            and functions.fixed
            and not rules_for(as_in).importance_in_every_forest
        ):
            raise InputError(f"{as_in} cannot rerank forests. Drop as_in or rerank.")
        settings = read_settings({**self.options, **functions.fixed}, {}, True, stream.rounding)
        return Learner(functions.method, (), settings, as_in)

    def _departures(
        self, table: Table, resamples: Resamples, sizes: list[int]
    ) -> tuple[Departure, ...]:
        found = [Departure.LAST_COLUMN] * (
            self.functions == "rf" and self.control.rerank and sizes[0] == 1
        )
        if self.functions == "lr" and any(column.is_factor for column in table.columns):
            found.append(Departure.FACTOR_RANK)
            if lacks_a_level(table, resamples, 0, len(resamples)).any():
                found.append(Departure.ABSENT_LEVEL)
        return in_order(found)


class _Walk:
    """The fits of one call: in each resample, from all columns down to the smallest size."""

    def __init__(
        self,
        call: Rfe,
        learner: Learner,
        data: Dataset,
        resamples: Resamples,
        sizes: list[int],
        stream: RStream,
    ) -> None:
        self.call, self.learner, self.data = call, learner, data
        self.resamples, self.sizes, self.stream = resamples, sizes, stream
        self.out = Predictions.blank(len(sizes), resamples.held_out.sizes, len(data.outcome.levels))
        self.importance = np.full((len(resamples), len(sizes), sizes[-1]), np.nan)

    def eliminate(self, resample: int, runner: Runner) -> None:
        training = self.resamples.training_rows(resample)
        held_out = self.resamples.held_out[resample]
        table = self.data.predictors.take(np.concatenate([training, held_out]))
        y = self.data.outcome.codes[training].astype(np.float64)
        kept, scores = np.arange(self.sizes[-1]), np.empty(0)
        for step in reversed(range(len(self.sizes))):
            ranks = step == len(self.sizes) - 1 or self.call.control.rerank
            kept, scores = kept[: self.sizes[step]], scores[: self.sizes[step]]
            found = self._attempt(table, kept, y, ranks, resample, step)
            if ranks:
                order = np.argsort(-found, kind="stable")
                kept, scores = kept[order], found[order]
            self.importance[resample, step, kept] = scores

    def _attempt(
        self, table: Table, kept: Ints, y: Floats, ranks: bool, resample: int, step: int
    ) -> Floats:
        rows, out = self.resamples.held_out.span(resample, resample + 1), self.out
        status = out.failures[step, None, resample : resample + 1]
        part = Predictions(
            out.predicted[step, None, rows], out.probabilities[step, None, rows], status
        )
        columns = Table(tuple(table.columns[i] for i in kept), table.values[kept])
        trial = Trial(self.learner, columns, y, len(self.data.outcome.levels), ranks)
        try:
            return FUNCTIONS[self.call.functions].attempt(trial, self.stream, part)
        except FitError as error:
            place = f"{self.resamples.names[resample]} with {len(kept)} columns"
            raise FitError(f"rfe stopped in {place}. {error}") from None


def top_variables(names: Sequence[str], importance: Floats, size: int) -> list[str]:
    """The highest mean importance over every resample and size that kept the variable."""
    means = [exact_mean(importance[:, :, column].ravel()) for column in range(len(names))]
    merit = dict(zip(names, np.nan_to_num(means, nan=-np.inf), strict=True))
    return sorted(names, key=lambda name: (-merit[name], collation_key(name)))[:size]


@dataclass(frozen=True, repr=False, eq=False)
class RfeResult(Fitted):
    results: pd.DataFrame
    """A row per size."""
    opt_variables: list[str]
    """The selected variables, most important first."""
    opt_size: int
    resample: pd.DataFrame
    importance: Floats
    """[resample, size, predictor], with NaN where the predictor was dropped or has no score."""
    departures: tuple[Departure, ...]
    notes: tuple[str, ...]
    call: Rfe
    data: Dataset
    start: StreamState
    evaluation: Evaluation
    model: FittedModel

    steps = ("ranking", "the choice of size and variables", "fitting")

    @property
    def estimate(self) -> float:
        return self.evaluation.merit(self.results["Variables"].tolist().index(self.opt_size))

    @property
    def choice(self) -> str:
        return listing(self.opt_variables, limit=4)

    def effort_for(self, asked: Effort) -> Effort:
        return Effort(asked.max_pairs if self.call.control.method == "lpocv" else None)

    def redo(self, data: Dataset, stream: RStream, effort: Effort, runner: Runner) -> "RfeResult":
        require_drawn_resamples(self.call.control, self.data.n_rows, data)
        call = replace(self.call, control=effort.applied_to(self.call.control))
        return call.run(data, stream, self.model.learner.as_in, runner)

    def tuning(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        return self.results, {"Variables": self.opt_size}

    def plot(self) -> Any:
        """The metric against the number of variables, as a matplotlib figure."""
        from circumflex.report import figures

        return figures.shown(figures.sizes, self)

    def display(self) -> Display:
        resampling = self.call.control.describe(len(self.evaluation.resamples))
        notes = [f"Selected by {self.evaluation.metric}: {', '.join(self.opt_variables)}"]
        if len(self.results) > 1:
            notes.append(
                "The best size's estimate is optimistic: it was chosen on the same resamples "
                "that score it."
            )
        return Display(
            f"Recursive feature elimination ({self.call.functions})",
            [self.data.describe(), f"Resampling: {resampling}; {self.start}"],
            self.results,
            [*notes, *self.notes, *self.departures],
        )


def rfe(
    x: Any,
    y: Any = None,
    sizes: Sequence[int] = (4, 8, 16),
    *,
    functions: str = "rf",
    control: RfeControl | None = None,
    metric: str | None = None,
    event: object = None,
    task: str | None = None,
    seed: Seed = None,
    as_in: str | None = None,
    progress: bool = False,
    data: Any = None,
    **options: Any,
) -> RfeResult:
    """Select the variables that caret's rfe selects, in the same order.

    sizes: the numbers of variables to try. All of them together are always tried too.
    functions: "rf" ranks by a forest's permutation importance, "lr" by a logistic model's |z|.
    options: `ntree` and `nodesize` for "rf". The other arguments are as in `train`.
    """
    call = Rfe(sizes, functions, control or RfeControl(), metric, options)
    dataset = read_dataset(x, data if y is None else y, event, task)
    stream = open_stream(seed, rules_for(as_in).rounding)
    with running(1, progress) as runner:
        result = call.run(dataset, stream, as_in, runner)
    for note in result.notes:
        warn(note)
    return result
