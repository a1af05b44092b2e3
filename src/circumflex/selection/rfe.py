"""caret's recursive feature elimination.

One random stream runs through every fit of a call, so a call cannot be shared among workers.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset, read_dataset
from circumflex.data.labels import Label
from circumflex.drawing.display import Display
from circumflex.errors import FitError, InputError, counted, one_of, warn, whole_number
from circumflex.inference.scoring import Metric, Scoring
from circumflex.models.contract import Predictions
from circumflex.rcompat.collation import collation_key
from circumflex.rcompat.departures import Departure, in_order
from circumflex.rcompat.stream import RStream, Seed, StreamState, open_stream
from circumflex.rcompat.summaries import exact_mean
from circumflex.rcompat.versions import rules_for
from circumflex.resampling.control import Resampling
from circumflex.running.runner import Arrays, Runner, running
from circumflex.selection.custom import RfeFunctions
from circumflex.selection.functions import FUNCTIONS, ForestFunctions
from circumflex.selection.planning import SelectionPlan, plan_selection, require_held_out_rows
from circumflex.selection.result import SelectionResult
from circumflex.selection.sizes import USUAL_TOLERANCE, pick_size_tolerance, read_tolerance
from circumflex.training.evaluation import for_each_candidate
from circumflex.training.levels import lacks_a_level
from circumflex.training.planning import read_seeds
from circumflex.training.rules import choose
from circumflex.training.search import Block, FitOutput, Search, one_block_each, require_room
from circumflex.types import (
    ColumnLike,
    FunctionsName,
    NaAction,
    Option,
    Release,
    TableLike,
    TaskName,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_SCORES = 200_000_000


@dataclass(frozen=True, eq=False)
class RfeControl(Resampling):
    """How `rfe` resamples: caret's `rfeControl`.

    Parameters
    ----------
    method : str, default "boot"
        The resampling scheme, as in `TrainControl`. It must hold rows out.
    number, repeats, p, index, index_out, max_pairs, summary_function
        As in `TrainControl`.
    initial_window, horizon, fixed_window, skip
        The time slices, as in `TrainControl`.
    return_resamp, allow_parallel
        As in `TrainControl`.
    verbose, save_details : bool, default False
        Accepted from R, and change nothing.
    rerank : bool, default False
        Rank the remaining variables again at every size.
    select_size : {"best", "tolerance"}, default "best"
        How the number of variables is chosen: by `pick_size_best` or `pick_size_tolerance`.
    tol : float, default 1.5
        For "tolerance", the loss that is accepted, in percent of the best score.
    seeds : list of lists of int, optional
        For each resample a seed per size, from all the variables down; and then one more, which
        caret asks for and never uses.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.RfeControl("cv", 3, rerank=True)
    >>> cx.rfe(x, y, [1, 2], functions="lr", control=control, seed=1).opt_variables
    ['tau', 'Ab_42', 'age']
    """

    rerank: bool = False
    verbose: bool = field(default=False, kw_only=True, repr=False)
    save_details: bool = field(default=False, kw_only=True, repr=False)
    _: KW_ONLY
    select_size: Literal["best", "tolerance"] = "best"
    tol: float = USUAL_TOLERANCE
    seeds: Sequence[ColumnLike | int] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_held_out_rows(self, "rfe")
        one_of(self.select_size, ("best", "tolerance"), "select_size")
        if read_tolerance(self.tol) != USUAL_TOLERANCE and self.select_size == "best":
            raise InputError("tol changes nothing unless select_size='tolerance'. Set that too.")

    def choose_size(self, results: pd.DataFrame, scoring: Scoring) -> int:
        """The chosen row of a table of sizes and their metrics."""
        best = choose(results, scoring, "best", 1)
        if self.select_size == "best":
            return best
        size = pick_size_tolerance(results, scoring.metric, self.tol, maximize=scoring.maximize)
        return results["Variables"].tolist().index(size)


@dataclass(frozen=True, eq=False)
class Rfe:
    """Recursive feature elimination without its data, for `train(select=...)`.

    Parameters
    ----------
    sizes : list of int, default (4, 8, 16)
        The numbers of variables to try. All of them together are always tried too.
    functions : {"rf", "treebag", "lr", "lda", "lm", "caret"} or RfeFunctions, default "rf"
        The model that is fitted, as in `rfe`.
    control : RfeControl, optional
        The resampling within each set of training rows.
    metric : str or Metric, optional
        What picks the winner. By default "Accuracy", "RMSE" in a regression, and "ROC" under
        "lpocv".
    options : dict, optional
        The model's own options, as in `rfe`.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> select = cx.Rfe([1, 2], "lr", cx.RfeControl("cv", 3))
    >>> fit = cx.train(x, y, "glm", select=select, control=cx.TrainControl("cv", 3), seed=1)
    >>> fit.selection.opt_variables
    ['tau', 'Ab_42', 'age']
    """

    sizes: Sequence[int] = (4, 8, 16)
    functions: FunctionsName | RfeFunctions = "rf"
    control: RfeControl = field(default_factory=RfeControl)
    metric: str | Metric | None = None
    options: Mapping[str, Option] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.control, RfeControl):
            raise InputError(f"control must be an RfeControl, not a {type(self.control).__name__}.")
        given = self.sizes if isinstance(self.sizes, Iterable) else [self.sizes]
        object.__setattr__(self, "sizes", tuple(whole_number(size, "A size") for size in given))
        if not isinstance(self.functions, RfeFunctions):
            one_of(self.functions, FUNCTIONS, "rfe functions")

    @property
    def reranks_forests(self) -> bool:
        return self.control.rerank and self.functions == ForestFunctions.name

    def run(self, data: Dataset, stream: RStream, as_in: str | None, runner: Runner) -> "RfeResult":
        elimination = self.start(data, stream, as_in)
        return elimination.result(elimination.predict_all(runner))

    def start(self, data: Dataset, stream: RStream, as_in: str | None) -> "Elimination":
        """Everything before the first fit. As in caret, case weights play no part."""
        start = stream.snapshot()
        n_columns = len(data.predictors.columns)
        data = replace(data, weights=None, set_aside=(None, data.set_aside[1]))
        self._require_possible(data, as_in)
        plan = plan_selection(self, data, stream, as_in, ranks=True)
        sizes = [*sorted({size for size in self.sizes if size < n_columns}), n_columns]
        require_room(len(plan.resamples.held_out.rows), len(sizes))
        _require_room_for_scores(len(plan.resamples), sizes)
        seeds: Ints = np.empty((0, len(sizes)), np.int64)
        if self.control.seeds is not None:
            listed = read_seeds(self.control.seeds, len(plan.resamples), len(sizes))
            seeds = listed[:-1].reshape(-1, len(sizes))[:, ::-1]
        return Elimination(self, data, plan, sizes, seeds, start, stream)

    def _require_possible(self, data: Dataset, as_in: str | None) -> None:
        if len(data.predictors.columns) < 2:
            raise InputError("rfe needs at least two predictors.")
        if self.reranks_forests and not rules_for(as_in).importance_in_every_forest:
            raise InputError(f"{as_in} cannot rerank forests. Drop as_in or rerank.")


def _require_room_for_scores(n_resamples: int, sizes: list[int]) -> None:
    if n_resamples * len(sizes) * sizes[-1] > MAX_SCORES:
        raise InputError(
            f"{n_resamples:,} resamples x {len(sizes):,} sizes x {sizes[-1]:,} predictors are more "
            f"than rfe's limit of {MAX_SCORES:,}. List fewer sizes, or use fewer resamples."
        )


@dataclass(frozen=True, eq=False)
class Elimination:
    """The fits of one call: in each resample, from all columns down to the smallest size."""

    call: Rfe
    data: Dataset
    plan: SelectionPlan
    sizes: list[int]
    seeds: Ints
    """[resample, size], and empty unless the user has listed them."""
    start: StreamState
    stream: RStream

    @property
    def search(self) -> Search:
        """The candidates are the sizes."""
        return Search(
            label="rfe",
            data=self.data,
            resamples=self.plan.resamples,
            scoring=self.plan.scoring,
            pooled=self.call.control.pools,
            n_candidates=len(self.sizes),
            blocks=one_block_each(self.plan.resamples, len(self.sizes)),
            predict=self._eliminate,
            identity=("rfe", *self.data.identity, self.sizes, self.start.state),
            stream=self.stream,
        )

    def predict_all(self, runner: Runner) -> Arrays:
        return self.search.predict_all(runner)

    def _eliminate(self, block: Block, runner: Runner) -> FitOutput:
        functions, resamples, _ = self.plan
        data = self.data.select(self.data.predictors.names)
        sizes = self.sizes
        training = data.take(resamples.training_rows(block.first))
        held_out = data.predictors.take(resamples.held_out[block.first])
        out = Predictions.blank(len(sizes), np.array([held_out.n_rows]), len(data.outcome.levels))
        importance = np.full((len(sizes), sizes[-1]), np.nan)
        departures = set[Departure]()
        names = held_out.names
        kept = np.arange(sizes[-1])
        scores = np.empty(0)
        for step in reversed(range(len(sizes))):
            runner.stop_if_asked()
            ranks = step == len(sizes) - 1 or self.call.control.rerank
            kept, scores = kept[: sizes[step]], scores[: sizes[step]]
            chosen = [names[i] for i in kept]
            if len(self.seeds):
                self.stream.set_seed(int(self.seeds[block.first, step]))
            try:
                found = functions.fit_and_rank(
                    training.select(chosen), held_out.select(chosen), ranks, self.stream
                )
            except FitError as error:
                raise FitError(f"It had {counted(len(kept), 'column')} left. {error}") from None
            out.put(step, 0, slice(None), found.predictions)
            departures.update(found.departures)
            if ranks and found.importance is not None:
                order = functions.best_first(found.importance, chosen)
                kept, scores = kept[order], found.importance[order]
            importance[step, kept] = scores
        return FitOutput(out, departures, importance)

    def result(self, answer: Arrays) -> "RfeResult":
        """Choose the size and the variables, and fit the final model."""
        functions, _, scoring = self.plan
        data = self.data
        evaluation = self.search.evaluate(answer)
        assert evaluation.importance is not None
        results = pd.DataFrame({"Variables": self.sizes}).join(evaluation.table())
        winner = self.call.control.choose_size(results, scoring)
        chosen = top_variables(data.predictors.names, evaluation.importance, self.sizes[winner])
        model = replace(functions.fit(data.select(chosen), self.stream), schema=data.schema)
        resample = evaluation.by_resample(winner)
        if self.call.control.return_resamp == "all":
            resample = for_each_candidate(evaluation.by_resample, results[["Variables"]])
        return RfeResult(
            results=results,
            opt_variables=chosen,
            opt_size=len(chosen),
            resample=resample,
            importance=evaluation.importance,
            departures=in_order([*evaluation.departures, *model.departures, *self._of_call()]),
            notes=tuple(evaluation.notes()),
            call=self.call,
            functions=functions,
            data=data,
            start=self.start,
            evaluation=evaluation,
            winner=winner,
            model=model,
        )

    def _of_call(self) -> list[Departure]:
        """The departures that follow from the call and its resamples."""
        (functions, resamples, _) = self.plan
        found = []
        if self.call.reranks_forests and self.sizes[0] == 1:
            found.append(Departure.LAST_COLUMN)
        drops_levels = functions.learner.method.drops_absent_levels
        if drops_levels and lacks_a_level(self.data.predictors, resamples, 0, len(resamples)).any():
            found.append(Departure.ABSENT_LEVEL)
        return found


def top_variables(names: Sequence[str], importance: Floats, size: int) -> list[str]:
    """The highest mean importance over every resample and size that kept the variable."""
    means = [exact_mean(importance[:, :, column].ravel()) for column in range(len(names))]
    by_name = dict(zip(names, np.nan_to_num(means, nan=-np.inf), strict=True))
    return sorted(names, key=lambda name: (-by_name[name], collation_key(name)))[:size]


@dataclass(frozen=True, repr=False, eq=False)
class RfeResult(SelectionResult):
    """What `rfe` returns: the metrics at each size, the chosen variables and their model.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> profile = cx.rfe(x, y, [1, 2], functions="lr", control=cx.RfeControl("cv", 3), seed=1)
    >>> profile.opt_size, profile.opt_variables
    (3, ['tau', 'Ab_42', 'age'])
    """

    call: Rfe
    opt_variables: list[str]
    """The selected variables, most important first."""
    opt_size: int
    """The number of selected variables."""
    importance: Floats
    """[resample, size, predictor], with NaN where the predictor was dropped or has no score."""

    steps = ("ranking", "the choice of size and variables", "fitting")

    @property
    def variables(self) -> pd.DataFrame:
        """caret's `variables`: what each resample kept at each size, most important first.

        The columns are `Overall` (the importance), `var`, `Variables` (the size) and `Resample`.
        """
        names = self.data.predictors.names
        sizes = self.results["Variables"].tolist()
        rows = []
        for resample, by_size in zip(self.evaluation.resamples.names, self.importance, strict=True):
            kept = np.arange(len(names))
            for size, scores in zip(sizes[::-1], by_size[::-1], strict=True):
                kept = kept[:size]
                kept = kept[self.functions.best_first(scores[kept], [names[i] for i in kept])]
                rows += [(scores[column], names[column], size, resample) for column in kept]
        return pd.DataFrame(rows, columns=["Overall", "var", "Variables", "Resample"])

    def importance_at_best_size(self) -> pd.DataFrame:
        """The mean over the resamples that kept each variable, most important first."""
        means = [exact_mean(column) for column in self.importance[:, self.winner].T]
        table = pd.DataFrame({"Overall": means}, self.data.predictors.names).dropna()
        return table.sort_values("Overall", ascending=False, kind="stable")

    def tuning(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        return self.results, {"Variables": self.opt_size}

    def plot(self) -> "Figure":
        """The metric against the number of variables."""
        from circumflex.drawing import charts

        by_size = self.results.set_index("Variables")[self.evaluation.metric]
        return charts.shown(charts.sizes, by_size, self.opt_size, self.titled("rfe"))

    def display(self) -> Display:
        notes = [f"Selected by {self.evaluation.metric}: {', '.join(self.opt_variables)}"]
        if len(self.results) > 1:
            notes.append(
                "The best size's estimate is optimistic: it was chosen on the same resamples "
                "that score it."
            )
        return Display(
            f"Recursive feature elimination ({self.functions.name})",
            [self.data.describe(), self.describe_resampling()],
            self.results,
            [*notes, *self.notes, *self.departures],
        )


def rfe(
    x: TableLike | str,
    y: ColumnLike | TableLike | None = None,
    sizes: Sequence[int] = (4, 8, 16),
    *,
    functions: FunctionsName | RfeFunctions = "rf",
    control: RfeControl | None = None,
    metric: str | Metric | None = None,
    groups: ColumnLike | str | None = None,
    independent: Sequence[str] = (),
    na_action: NaAction = "fail",
    event: Label | None = None,
    task: TaskName | None = None,
    seed: Seed = None,
    as_in: Release | None = None,
    progress: bool = False,
    data: TableLike | None = None,
    **options: Option,
) -> RfeResult:
    """Select the variables that caret's rfe selects, in the same order.

    Parameters
    ----------
    x, y : frame and array-like, or str and frame
        Predictors and outcome, or a formula and its frame.
    sizes : sequence of int, default (4, 8, 16)
        The numbers of variables to try. All of them together are always tried too.
    functions : {"rf", "treebag", "lr", "lm", "lda", "caret"} or RfeFunctions, default "rf"
        "rf" ranks by a forest's permutation importance, "treebag" by the gains of bagged trees,
        "lr" by a logistic model's `|z|`, "lm" by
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
    na_action : {"fail", "omit"}, default "fail"
        Refuse missing values that no step imputes, or drop their rows and say so. Positions, as
        in `index`, then count the rows that are left.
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
        x,
        data if y is None else y,
        event,
        task,
        groups=groups,
        independent=independent,
        na_action=na_action,
    )
    stream = open_stream(seed, rules_for(as_in).rounding)
    with running(1, progress) as runner:
        result = call.run(dataset, stream, as_in, runner)
    for note in result.notes:
        warn(note)
    return result
