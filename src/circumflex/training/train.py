"""caret's train."""

from collections.abc import Sequence

from circumflex.data.dataset import read_dataset
from circumflex.data.labels import Label
from circumflex.errors import warn
from circumflex.inference.scoring import Metric
from circumflex.rcompat.stream import Seed, open_stream
from circumflex.rcompat.versions import rules_for
from circumflex.running.runner import running
from circumflex.training.call import Selector, TrainControl
from circumflex.training.request import Train
from circumflex.training.tuning import TrainResult
from circumflex.types import (
    ColumnLike,
    GridLike,
    MethodLike,
    NaAction,
    Option,
    Release,
    Scheduler,
    Steps,
    TableLike,
    TaskName,
)


def train(
    x: TableLike | str,
    y: ColumnLike | TableLike | None = None,
    method: MethodLike = "rf",
    *,
    metric: str | Metric | None = None,
    control: TrainControl | None = None,
    tune_length: int | None = None,
    tune_grid: GridLike | None = None,
    pre_process: Steps | None = None,
    select: Selector | None = None,
    weights: ColumnLike | str | None = None,
    groups: ColumnLike | str | None = None,
    independent: Sequence[str] = (),
    na_action: NaAction = "fail",
    event: Label | None = None,
    task: TaskName | None = None,
    seed: Seed = None,
    as_in: Release | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    scheduler: Scheduler | None = None,
    data: TableLike | None = None,
    **options: Option,
) -> TrainResult:
    """Tune a method by resampling and fit the winner to all rows, with caret's numbers.

    Parameters
    ----------
    x : table or str
        The predictors, with a row per subject, or a formula such as "y ~ a + b".
    y : array-like or table, optional
        The outcome of each row or, after a formula, its table.
    method : str, estimator or CustomMethod, default "rf"
        One of caret's names, such as "glmnet"; `rbridge.method(name)` for one that is not built
        in; a scikit-learn estimator; or your own functions.
    metric : str or Metric, optional
        What picks the winner. By default "Accuracy", "RMSE" in a regression, and "ROC" under
        "lpocv".
    control : TrainControl, optional
        The resampling and the kind of search. By default 25 bootstrap samples and a grid.
    tune_length : int, optional
        How many values of each tuning parameter to try. By default 3.
    tune_grid : DataFrame or dict, optional
        Your own candidates, with a column for each tuning parameter.
    pre_process : str or list of str, optional
        caret's steps, such as "center" and "scale". Each fit learns them from its own training
        rows.
    select : Selector, optional
        A feature selection such as `Rfe(...)`, which is redone inside each resample.
    weights : array-like or str, optional
        Case weights, or the name of their column.
    groups : array-like or str, optional
        Each row's subject or site, or the name of that column. No resample splits a group.
    independent : list of str, optional
        Unused columns whose repeated values do not mark rows of one subject, such as matched sets.
    na_action : {"fail", "omit", "pass"}, default "fail"
        Refuse missing values that no step imputes, or drop their rows and say so. Positions, as
        in `index`, then count the rows that are left. "pass" leaves them to a method that takes
        them, as rpart does through surrogate splits, in training and in prediction.
    event : label, optional
        The class that counts as positive. It becomes the first level.
    task : {"classification", "regression"}, optional
        Needed only where the outcome's values leave a doubt.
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
    data : table, optional
        The table of a formula, in place of `y`.
    **options
        The method's own options, such as `ntree`. R's habits that change nothing are accepted if
        they agree with the call: `family`, `distribution`, `prob_model`, `maximize`, `positive`
        and `verbose`.

    Returns
    -------
    TrainResult
        Every candidate's resampled metrics, and the final model.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 5)
    >>> fit = cx.train(x, y, "knn", tune_grid={"k": [5, 25]}, control=control, seed=1)
    >>> fit.results[["k", "Accuracy"]].round(3)
        k  Accuracy
    0   5     0.772
    1  25     0.778
    >>> fit.best_tune
    {'k': 25}
    """
    dataset = read_dataset(
        x,
        data if y is None else y,
        event,
        task,
        weights=weights,
        groups=groups,
        independent=independent,
        na_action=na_action,
    )
    stream = open_stream(seed, rules_for(as_in).rounding)
    tuning = metric, control, tune_length, tune_grid, pre_process, select
    request = Train(method, *tuning, options, passes_gaps=na_action == "pass")
    if control is not None and not control.allow_parallel:
        n_jobs = 1
    with running(n_jobs, progress, scheduler) as runner:
        result = request.run(dataset, stream, as_in, runner)
    for note in result.notes:
        warn(note)
    return result
