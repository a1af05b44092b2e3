"""caret's train."""

from collections.abc import Iterable, Sequence
from typing import Any

from circumflex.data.dataset import read_dataset
from circumflex.errors import warn
from circumflex.inference.scoring import Metric
from circumflex.rcompat.stream import Seed, open_stream
from circumflex.rcompat.versions import rules_for
from circumflex.running.runner import running
from circumflex.training.call import Selector, TrainControl
from circumflex.training.request import Train
from circumflex.training.tuning import TrainResult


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
    with running(n_jobs, progress, scheduler) as runner:
        result = request.run(dataset, stream, as_in, runner)
    for note in result.notes:
        warn(note)
    return result
