"""The description of a train call: checked, frozen, and independent of any data."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Protocol, runtime_checkable

import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.data.outcome import Task
from circumflex.errors import InputError, one_of
from circumflex.inference.scoring import Scoring, out_of_bag_scoring, read_scoring
from circumflex.preprocess.options import read_step_options
from circumflex.preprocess.sampling import CARET_SAMPLERS
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.versions import rules_for
from circumflex.resampling.control import Resampling
from circumflex.running.runner import Runner
from circumflex.training.learner import Learner
from circumflex.training.rules import RULES


@dataclass(frozen=True, eq=False)
class TrainControl(Resampling):
    """caret's `trainControl`. Beside the options of `Resampling`:

    search: "grid" or "random".
    selection_function: "best", "oneSE" or "tolerance".
    class_probs: also predict probabilities in the resamples. "lpocv" and the metrics that
        need them imply it.
    sampling: "down", "up" or "smote", to even out the classes of each fit's training rows.
    pre_process_options: any of thresh, pca_comp, k, freq_cut, unique_cut and cutoff.
    seeds: caret's list: for each resample a seed per fit, and then one for the final model.
    """

    search: str = "grid"
    selection_function: str = "best"
    class_probs: bool = False
    _: KW_ONLY
    sampling: str | None = None
    pre_process_options: Mapping[str, Any] | None = None
    seeds: Sequence[Any] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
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
    metric: object, task: Task, control: Resampling, class_probs: bool, as_in: str | None = None
) -> Scoring:
    if control.scheme.is_out_of_bag:
        return out_of_bag_scoring(metric, task)
    is_default = metric is None and control.summary_function is None
    if is_default and control.scheme.holds_out_pairs and task == "two-class":
        metric = "ROC"
    scoring = read_scoring(metric, task, control.summary_function, class_probs)
    return replace(scoring, rules=rules_for(as_in))
