"""caret's recursive feature elimination.

One random stream runs through every fit of a call, so a call cannot be shared among workers.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset, read_dataset
from circumflex.display import Display
from circumflex.errors import FitError, InputError, listing, one_of, warn, whole_number
from circumflex.inference.scoring import Scoring
from circumflex.models.contract import Predictions
from circumflex.rcompat.collation import collation_key
from circumflex.rcompat.departures import Departure, as_array, from_array, in_order
from circumflex.rcompat.stream import RStream, Seed, StreamState, open_stream
from circumflex.rcompat.summaries import exact_mean
from circumflex.rcompat.versions import rules_for
from circumflex.resampling.control import Resampling
from circumflex.resampling.resamples import Resamples
from circumflex.selection.functions import NAMES, Functions, read_functions
from circumflex.selection.opening import (
    open_resampling,
    require_plain_resampling,
    require_usable_predictors,
)
from circumflex.training.evaluation import Evaluation
from circumflex.training.fitted import Fitted
from circumflex.training.learner import FittedModel
from circumflex.training.levels import lacks_a_level
from circumflex.training.planning import require_room
from circumflex.training.repeatable import Effort, require_drawn_resamples
from circumflex.training.rules import choose
from circumflex.training.runner import Arrays, Identity, Runner, running

MAX_SCORES = 200_000_000


@dataclass(frozen=True, eq=False)
class RfeControl(Resampling):
    """caret's `rfeControl`: the options of `Resampling`, and `rerank` to rank at every size."""

    rerank: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_plain_resampling(self, "rfe")


@dataclass(frozen=True, eq=False)
class Rfe:
    """A description of an rfe call, for `train(select=...)`. See `rfe` for the fields."""

    sizes: Sequence[int] = (4, 8, 16)
    functions: str = "rf"
    control: RfeControl = field(default_factory=RfeControl)
    metric: Any = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.control, RfeControl):
            raise InputError(f"control must be an RfeControl, not a {type(self.control).__name__}.")
        given = self.sizes if isinstance(self.sizes, Iterable) else [self.sizes]
        object.__setattr__(self, "sizes", tuple(whole_number(size, "A size") for size in given))
        one_of(self.functions, NAMES, "rfe functions")

    def run(self, data: Dataset, stream: RStream, as_in: str | None, runner: Runner) -> "RfeResult":
        walk = self.start(data, stream, as_in)
        return walk.result(walk.through_resamples(runner))

    def start(self, data: Dataset, stream: RStream, as_in: str | None) -> "Walk":
        """Everything before the first fit."""
        start, n_columns = stream.snapshot(), len(data.predictors.columns)
        data = replace(
            data, weights=None, set_aside=(None, data.set_aside[1])
        )  # caret's rfe takes none.
        functions = read_functions(self, data, stream.rounding, as_in, ranks=True)
        self._require_possible(data, as_in)
        require_usable_predictors(data, functions, "rfe")
        sizes = [*sorted({size for size in self.sizes if size < n_columns}), n_columns]
        resamples, scoring = open_resampling(self, functions, data, stream)
        require_room(len(resamples.held_out.rows), len(sizes))
        _require_room_for_scores(len(resamples), sizes)
        return Walk(self, functions, data, resamples, scoring, sizes, start, stream)

    def _require_possible(self, data: Dataset, as_in: str | None) -> None:
        if len(data.predictors.columns) < 2:
            raise InputError("rfe needs at least two predictors.")
        reranks_forests = self.control.rerank and self.functions == "rf"
        if reranks_forests and not rules_for(as_in).importance_in_every_forest:
            raise InputError(f"{as_in} cannot rerank forests. Drop as_in or rerank.")


def _require_room_for_scores(n_resamples: int, sizes: list[int]) -> None:
    if n_resamples * len(sizes) * sizes[-1] > MAX_SCORES:
        raise InputError(
            f"{n_resamples:,} resamples x {len(sizes):,} sizes x {sizes[-1]:,} predictors are more "
            f"than rfe's limit of {MAX_SCORES:,}. List fewer sizes, or use fewer resamples."
        )


@dataclass(frozen=True, eq=False)
class Walk:
    """The fits of one call: in each resample, from all columns down to the smallest size.

    What it finds is arrays: `Predictions`, importance, departures and where the stream stands.
    """

    call: Rfe
    functions: Functions
    data: Dataset
    resamples: Resamples
    scoring: Scoring
    sizes: list[int]
    start: StreamState
    stream: RStream

    @property
    def identity(self) -> Identity:
        return "rfe", *self.data.identity, self.sizes, self.start.state

    def through_resamples(self, runner: Runner) -> Arrays:
        parts, numbers = [], range(len(self.resamples))
        for *part, state in runner.in_turn(self._eliminate, numbers, "rfe", self.identity):
            self.stream.state[:] = state
            parts.append(part)
        *predictions, importance, departures = zip(*parts, strict=True)
        joined = (np.concatenate(each, axis=1) for each in predictions)
        return *joined, np.array(importance), np.concatenate(departures), self.stream.state.copy()

    def _eliminate(self, resample: int, runner: Runner) -> Arrays:
        data, sizes = self.data.select(self.data.predictors.names), self.sizes
        training = data.take(self.resamples.training_rows(resample))
        held_out = data.predictors.take(self.resamples.held_out[resample])
        out = Predictions.blank(len(sizes), np.array([held_out.n_rows]), len(data.outcome.levels))
        importance, names = np.full((len(sizes), sizes[-1]), np.nan), held_out.names
        kept, scores = np.arange(sizes[-1]), np.empty(0)
        for step in reversed(range(len(sizes))):
            runner.stop_if_asked()
            ranks = step == len(sizes) - 1 or self.call.control.rerank
            kept, scores = kept[: sizes[step]], scores[: sizes[step]]
            chosen = [names[i] for i in kept]
            try:
                predictions, found = self.functions.attempt(
                    training.select(chosen), held_out.select(chosen), ranks, self.stream
                )
            except FitError as error:
                place = f"{self.resamples.names[resample]} with {len(kept)} columns"
                raise FitError(f"rfe stopped in {place}. {error}") from None
            out.put(step, 0, slice(None), predictions)
            if ranks:
                order = np.argsort(-found, kind="stable")
                kept, scores = kept[order], found[order]
            importance[step, kept] = scores
        return *out, importance, as_array(self.functions.departures), self.stream.state.copy()

    def result(self, found: Arrays) -> "RfeResult":
        """Choose the size and the variables, and fit the final model."""
        data, functions, resamples = self.data, self.functions, self.resamples
        *predictions, importance, departures, self.stream.state[:] = found
        functions.departures.update(from_array(departures))
        evaluation = Evaluation(
            data, resamples, Predictions(*predictions), self.scoring, self.call.control.pools
        )
        results = pd.DataFrame({"Variables": self.sizes}).join(evaluation.table())
        winner = choose(results, self.scoring, "best", len(resamples))
        chosen = top_variables(data.predictors.names, importance, self.sizes[winner])
        model = replace(functions.fit(data.select(chosen), self.stream), schema=data.schema)
        return RfeResult(
            results=results,
            opt_variables=chosen,
            opt_size=len(chosen),
            resample=evaluation.by_resample(winner),
            importance=importance,
            departures=in_order([*self._departures(), *evaluation.departures]),
            notes=tuple(evaluation.notes()),
            call=self.call,
            functions=functions,
            data=data,
            start=self.start,
            evaluation=evaluation,
            model=model,
        )

    def _departures(self) -> tuple[Departure, ...]:
        found, resamples = set(self.functions.departures), self.resamples
        if self.call.functions == "rf" and self.call.control.rerank and self.sizes[0] == 1:
            found.add(Departure.LAST_COLUMN)
        drops_levels = self.functions.learner.method.factors == "own dummies"
        if drops_levels and lacks_a_level(self.data.predictors, resamples, 0, len(resamples)).any():
            found.add(Departure.ABSENT_LEVEL)
        return in_order(found)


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
    functions: Functions
    data: Dataset
    start: StreamState
    evaluation: Evaluation
    model: FittedModel

    steps = ("ranking", "the choice of size and variables", "fitting")
    shares_its_work = False

    @property
    def estimate(self) -> float:
        return self.evaluation.merit(self.winner)

    @property
    def winner(self) -> int:
        """The chosen row of `results`."""
        return int(self.results["Variables"].tolist().index(self.opt_size))

    @property
    def variables(self) -> pd.DataFrame:
        """caret's `variables`: what each resample kept at each size, most important first.

        The columns are `Overall` (the importance), `var`, `Variables` (the size) and `Resample`.
        """
        names, sizes = self.data.predictors.names, self.results["Variables"].tolist()
        rows = []
        for resample, by_size in zip(self.evaluation.resamples.names, self.importance, strict=True):
            kept = np.arange(len(names))
            for size, scores in zip(sizes[::-1], by_size[::-1], strict=True):
                kept = kept[:size][np.argsort(-scores[kept[:size]], kind="stable")]
                rows += [(scores[column], names[column], size, resample) for column in kept]
        return pd.DataFrame(rows, columns=["Overall", "var", "Variables", "Resample"])

    def importance_at_best_size(self) -> pd.DataFrame:
        """The mean over the resamples that kept each variable, most important first."""
        means = [exact_mean(column) for column in self.importance[:, self.winner].T]
        table = pd.DataFrame({"Overall": means}, self.data.predictors.names).dropna()
        return table.sort_values("Overall", ascending=False, kind="stable")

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
        from circumflex.report import charts

        return charts.shown(charts.sizes, self)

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
    metric: Any = None,
    groups: Any = None,
    independent: Sequence[str] = (),
    event: object = None,
    task: str | None = None,
    seed: Seed = None,
    as_in: str | None = None,
    progress: bool = False,
    data: Any = None,
    **options: Any,
) -> RfeResult:
    """Select the variables that caret's rfe selects, in the same order.

    Parameters
    ----------
    x, y : frame and array-like, or str and frame
        Predictors and outcome, or a formula and its frame.
    sizes : sequence of int, default (4, 8, 16)
        The numbers of variables to try. All of them together are always tried too.
    functions : {"rf", "lr", "lm", "lda", "caret"}, default "rf"
        "rf" ranks by a forest's permutation importance, "lr" by a logistic model's `|z|`, "lm" by
        the size of a linear model's coefficients, "lda" by each predictor's AUC, and "caret" by
        `var_imp` of a whole train call.
    control : RfeControl, optional
        The resampling. By default 25 bootstrap samples.
    metric : str or Metric, optional
        By default "Accuracy", "RMSE" in a regression, and "ROC" under "lpocv".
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
    RfeResult

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age", "VEGF"]], ad["Class"]
    >>> profile = cx.rfe(x, y, [1, 2], functions="lr", control=cx.RfeControl("cv", 3), seed=1)
    >>> profile.results["Variables"].tolist()
    [1, 2, 4]
    """
    call = Rfe(sizes, functions, control or RfeControl(), metric, options)
    dataset = read_dataset(
        x, data if y is None else y, event, task, groups=groups, independent=independent
    )
    stream = open_stream(seed, rules_for(as_in).rounding)
    with running(1, progress) as runner:
        result = call.run(dataset, stream, as_in, runner)
    for note in result.notes:
        warn(note)
    return result
