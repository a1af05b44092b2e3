"""The description of a train call: checked, frozen, and independent of any data."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Protocol, get_args, runtime_checkable

import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.data.outcome import Task
from circumflex.errors import InputError, one_of
from circumflex.inference.scoring import Scoring, out_of_bag_scoring, read_scoring
from circumflex.models.in_r import FUNCTIONS_IN_R, FunctionInR
from circumflex.preprocess.options import read_step_options
from circumflex.preprocess.sampling import CARET_SAMPLERS
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.versions import rules_for
from circumflex.resampling.control import Resampling
from circumflex.running.runner import Runner
from circumflex.training.learner import Learner
from circumflex.training.rules import RULES
from circumflex.types import ColumnLike, KeptName, Option, RuleName, SamplingName, SearchName


@dataclass(frozen=True, eq=False)
class TrainControl(Resampling):
    """How `train` resamples, searches and chooses: caret's `trainControl`.

    Parameters
    ----------
    method : str, default "boot"
        "boot", "boot632", "cv", "repeatedcv", "LOOCV", "LGOCV", "lpocv" (leave-pair-out), "tlpocv"
        (its tournament), "timeslice", "oob" or "none".
    number : int, optional
        The number of folds (10 by default) or of resamples (25).
    repeats : int, optional
        The number of rounds of "repeatedcv" (1 by default).
    p : float, default 0.75
        The share of rows that "LGOCV" trains on.
    index : list or dict of arrays, optional
        Your own training rows for each resample, as positions from 0.
    index_out : list or dict of arrays, optional
        Your own held-out rows. If only one of the two is given, the other is its complement.
    max_pairs : int, optional
        Under "lpocv", use a seeded sample of at most this many pairs.
    initial_window : int, optional
        The number of training rows in the first time slice.
    horizon : int, default 1
        The number of held-out rows that follow each time slice.
    fixed_window : bool, default True
        Keep all time slices of one length. Otherwise each starts at the first row.
    skip : int, default 0
        How many time slices to pass over between those that are used.
    summary_function : str or Metric or list of str or Metric, optional
        One of caret's summaries by name, a `Metric`, or a list of them. By default it is the
        summary that holds the metric.
    search : {"grid", "random"}, default "grid"
        Try caret's default grid, or candidates drawn at random.
    selection_function : {"best", "oneSE", "tolerance"}, default "best"
        Choose the best candidate, the simplest within one standard error of it, or the simplest
        within 1.5 percent.
    class_probs : bool, default False
        Also predict probabilities in the resamples. "lpocv" and the metrics that need them imply
        it.
    sampling : {"down", "up", "smote"}, optional
        Even out the classes in each fit's training rows.
    pre_process_options : dict, optional
        Any of `thresh`, `pca_comp`, `k`, `freq_cut`, `unique_cut` and `cutoff`, as in
        `pre_process`.
    seeds : list of array-like or int, optional
        caret's list: for each resample a seed per fit, and then one for the final model.
    save_predictions : {"final", "all", "none"} or bool, optional
        "all" or True puts every candidate in `pred`. Otherwise it holds the winner, which is
        always kept. As in caret, "final" and "all" add a column for each tuning parameter.
    return_resamp : {"final", "all", "none"}, default "final"
        "all" puts every candidate in `resample`. Otherwise it holds the winner.
    allow_parallel : bool, default True
        False keeps `train` to one thread. It never changes a result.
    verbose_iter, return_data, trim : bool
        Accepted from R, and change nothing. For a progress bar pass `progress=True` to `train`.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("repeatedcv", number=3, repeats=2)
    >>> len(cx.train(x, y, "glm", control=control, seed=1).resample)
    6
    """

    search: SearchName = "grid"
    selection_function: RuleName = "best"
    class_probs: bool = False
    _: KW_ONLY
    sampling: SamplingName | None = None
    pre_process_options: Mapping[str, Option] | None = None
    seeds: Sequence[ColumnLike | int] | None = field(default=None, repr=False)
    save_predictions: KeptName | bool | None = field(default=None, repr=False)
    verbose_iter: bool = field(default=False, repr=False)
    return_data: bool = field(default=True, repr=False)
    trim: bool = field(default=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.save_predictions, bool):
            object.__setattr__(self, "save_predictions", "all" if self.save_predictions else "none")
        if self.save_predictions is not None:
            one_of(self.save_predictions, get_args(KeptName), "save_predictions")
        one_of(self.search, ("grid", "random"), "search")
        one_of(self.selection_function, RULES, "selection_function")
        if self.selection_function == "oneSE" and self.pools:
            raise InputError(
                f"'oneSE' needs a deviation over resamples, which {self.method!r} lacks."
            )
        if self.sampling is not None:
            one_of(self.sampling, CARET_SAMPLERS, "sampling")
            if self.scheme.is_out_of_bag:
                raise InputError(
                    "With sampling, out-of-bag rows have copies in the bag or are missing, so "
                    "their estimate is wrong. Use method='cv'."
                )
        read_step_options(self.pre_process_options)


class Selection(Protocol):
    @property
    def opt_variables(self) -> Sequence[str]: ...

    @property
    def departures(self) -> Sequence[Departure]: ...


@runtime_checkable
class Selector(Protocol):
    """A feature selection that train can repeat on any rows."""

    @property
    def control(self) -> Resampling: ...

    def run(
        self, data: Dataset, stream: RStream, as_in: str | None, runner: Runner
    ) -> Selection: ...


@dataclass(frozen=True, eq=False)
class TrainCall:
    learner: Learner
    scoring: Scoring
    control: TrainControl
    tune_length: int
    tune_grid: pd.DataFrame | None = field(default=None, repr=False)
    select: Selector | None = None

    @property
    def metric(self) -> str:
        return self.scoring.metric


def scoring_for(
    metric: object,
    task: Task,
    control: Resampling,
    class_probs: bool,
    as_in: str | None = None,
    method: str = "",
) -> Scoring:
    if control.scheme.is_out_of_bag:
        in_r = FUNCTIONS_IN_R.get(method, FunctionInR())
        return out_of_bag_scoring(metric, task, in_r.gives_out_of_bag_values)
    is_default = metric is None and control.summary_function is None
    if is_default and control.scheme.holds_out_pairs and task == "two-class":
        metric = "ROC"
    scoring = read_scoring(metric, task, control.summary_function, class_probs)
    return replace(scoring, rules=rules_for(as_in))
