"""rfe repeated from many seeds, keeping what most runs select."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from circumflex.data.dataset import Dataset, read_dataset
from circumflex.data.labels import Label
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import whole_number
from circumflex.inference.scoring import Metric
from circumflex.rcompat.stream import RStream, Seed, StreamState, open_stream
from circumflex.rcompat.versions import rules_for
from circumflex.running.runner import Runner, running
from circumflex.selection.custom import RfeFunctions
from circumflex.selection.rfe import Elimination, Rfe, RfeControl, RfeResult
from circumflex.training.planning import draw_seeds
from circumflex.types import ColumnLike, FunctionsName, Option, Release, Scheduler, TableLike

MAX_RUNS = 10_000


@dataclass(frozen=True, repr=False, eq=False)
class RepeatedRfe(Displayed):
    """What `repeated_rfe` returns.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> runs = cx.repeated_rfe(x, y, runs=4, functions="lr", control=cx.RfeControl("cv", 3), seed=1)
    >>> runs.rates.to_dict()
    {'tau': 1.0, 'Ab_42': 1.0, 'age': 0.75}
    """

    rates: "pd.Series[float]"
    """The share of runs that selected each variable."""
    selected: list[str]
    """The variables that more than half of the runs selected, in the order of the columns."""
    runs: tuple[RfeResult, ...]
    """Each run's own result."""
    start: StreamState | None = None
    """The stream that the runs' seeds were drawn from, unless a study drew them."""

    def display(self) -> Display:
        table = self.rates.sort_values(ascending=False, kind="stable").reset_index()
        kept = f"Selected by more than half: {', '.join(self.selected) or 'none'}"
        return Display(
            f"rfe, repeated {len(self.runs):,} times", [self.runs[0].data.describe()], table, [kept]
        )


def repeat_rfe(
    call: Rfe,
    data: Dataset,
    streams: Sequence[RStream],
    as_in: str | None,
    runner: Runner,
    start: StreamState | None = None,
) -> RepeatedRfe:
    calls = [call.start(data, stream, as_in) for stream in streams]
    identity = *calls[0].search.identity, [each.start.state for each in calls]
    answers = runner.map(Elimination.predict_all, calls, "rfe", identity)
    runs = list(map(Elimination.result, calls, answers))
    counts = Counter(name for run in runs for name in run.opt_variables)
    names = pd.Index(data.predictors.names, name="variable")
    rates = pd.Series([counts[name] / len(runs) for name in names], names, name="rate")
    return RepeatedRfe(
        rates, [name for name in names if 2 * counts[name] > len(runs)], tuple(runs), start
    )


def repeated_rfe(
    x: TableLike,
    y: ColumnLike,
    sizes: Sequence[int] | None = None,
    *,
    runs: int = 100,
    functions: FunctionsName | RfeFunctions = "rf",
    control: RfeControl | None = None,
    metric: str | Metric | None = None,
    groups: ColumnLike | str | None = None,
    independent: Sequence[str] = (),
    event: Label | None = None,
    seed: Seed = None,
    as_in: Release | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    scheduler: Scheduler | None = None,
    **options: Option,
) -> RepeatedRfe:
    """Run `rfe` from many seeds, and keep the variables that most runs select.

    The defaults are those of Grassi et al. 2018. The runs' seeds are drawn first from `seed`.

    Parameters
    ----------
    x : table
        The predictors, with a row per subject.
    y : array-like
        The outcome of each row.
    sizes : list of int, optional
        The numbers of variables to try, by default every number.
    runs : int, default 100
        The number of runs.
    functions : {"rf", "treebag", "lr", "lda", "lm", "caret"} or RfeFunctions, default "rf"
        The model that is fitted, as in `rfe`.
    control : RfeControl, optional
        The resampling of each run, by default 10-fold cross-validation.
    metric : str or Metric, optional
        What picks the winner. By default "Accuracy", "RMSE" in a regression, and "ROC" under
        "lpocv".
    groups : array-like or str, optional
        Each row's subject or site, or the name of that column. No resample splits a group.
    independent : list of str, optional
        Unused columns whose repeated values do not mark rows of one subject, such as matched sets.
    event : label, optional
        The class that counts as positive. It becomes the first level.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.
    as_in : {"caret-7.0", "caret-6.0-80"}, optional
        Give that release's numbers, bugs included.
    n_jobs : int, optional
        The number of threads, by default one per core. It never changes a result.
    progress : bool, default False
        Show a progress bar.
    scheduler : str or Client, optional
        A dask.distributed scheduler's address, or a client, to run the fits there.
    **options
        The method's own options, such as `ntree`.

    Returns
    -------
    RepeatedRfe
        How often each variable was selected, and each run's result.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.RfeControl("cv", 3)
    >>> cx.repeated_rfe(x, y, runs=3, functions="lr", control=control, seed=1).selected
    ['tau', 'Ab_42', 'age']
    """
    data = read_dataset(x, y, event, groups=groups, independent=independent)
    stream = open_stream(seed, rules_for(as_in).rounding)
    sizes = range(1, len(data.predictors.columns) + 1) if sizes is None else sizes
    call = Rfe(sizes, functions, control or RfeControl("cv"), metric, options)
    start = stream.snapshot()
    seeds = draw_seeds(stream, whole_number(runs, "runs", 1, MAX_RUNS))
    with running(n_jobs, progress, scheduler) as runner:
        return repeat_rfe(
            call, data, [stream.reseeded(each) for each in seeds], as_in, runner, start
        )
