"""The description of a train call: checked, frozen, and independent of any data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.data.outcome import Task
from circumflex.errors import InputError, listing, one_of
from circumflex.inference.scoring import Scoring, out_of_bag_scoring, read_scoring
from circumflex.models.contract import Method, Options, Parameter, crossed
from circumflex.preprocess.options import read_step_options
from circumflex.preprocess.sampling import SAMPLERS
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.versions import rules_for
from circumflex.resampling.control import Resampling
from circumflex.training.learner import Learner
from circumflex.training.rules import RULES
from circumflex.training.runner import Runner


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
            one_of(self.sampling, SAMPLERS, "sampling")
            if self.method == "oob":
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
    if control.method == "oob":
        return out_of_bag_scoring(metric, task)
    is_default = metric is None and control.summary_function is None
    if is_default and control.method == "lpocv" and task == "two-class":
        metric = "ROC"
    scoring = read_scoring(metric, task, control.summary_function, class_probs)
    return replace(scoring, rules=rules_for(as_in))


def read_options(known: Sequence[Parameter], given: Options) -> dict[str, Any]:
    """Every option of a method, checked, with the defaults filled in."""
    values = {option.name: option.default for option in known}
    for option in known:
        if option.name in given:
            values[option.name] = _read_parameter(option, [given[option.name]], "").item()
    return values


def read_grid(given: Any, method: Method) -> pd.DataFrame:
    """Candidates from a frame, a dict of columns or a list of dicts, without repeats."""
    is_one_row = isinstance(given, Mapping) and not any(map(np.ndim, given.values()))
    try:
        columns = given.to_dict(as_series=False) if hasattr(given, "schema") else given
        grid = pd.DataFrame([given] if is_one_row else columns)
    except ValueError as error:
        raise InputError(f"tune_grid must be a table with a row per candidate: {error}.") from None
    names = [parameter.name for parameter in method.parameters]
    if not names and list(grid.columns) in ([], ["parameter"]):
        return pd.DataFrame(index=range(1))
    spelt = {name.replace(".", "_"): name for name in names} | {f".{name}": name for name in names}
    found = [spelt.get(name, name) for name in grid.columns.tolist()]
    for column in found:
        one_of(column, names, f"tuning parameter of {method.name}")
    if grid.empty or sorted(found) != sorted(names):
        raise InputError(f"tune_grid for {method.name} needs a row, and columns {listing(names)}.")
    cells = dict(zip(found, grid.to_numpy(object).T.tolist(), strict=True))
    checked = {each.name: _read_parameter(each, cells[each.name]) for each in method.parameters}
    rows = list(zip(*(values.tolist() for values in checked.values()), strict=True))
    firsts = sorted({row: i for i, row in reversed(list(enumerate(rows)))}.values())
    return pd.DataFrame({name: values[firsts] for name, values in checked.items()})


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan


def _read_parameter(parameter: Parameter, given: list[Any], where: str = " in tune_grid") -> Any:
    if parameter.choices:
        return np.array(given, np.int64)
    if parameter.kind is bool and not all(each is not pd.NA and each in (0, 1) for each in given):
        raise InputError(f"{parameter.name}{where} must be True or False, not {given}.")
    values = np.array(list(map(_number, given)))
    valid = np.isfinite(values) & (values <= parameter.high)
    valid &= values >= parameter.low if parameter.low_allowed else values > parameter.low
    if parameter.kind is not float:
        valid &= (values == np.floor(values)) & (values < 2**31)
    if not valid.all():
        kind = "a number" if parameter.kind is float else "a whole number"
        low = f"{'of at least' if parameter.low_allowed else 'above'} {parameter.low:g}"
        high = f" and at most {parameter.high:,.10g}" if np.isfinite(parameter.high) else ""
        wrong = given[np.argmin(valid)]
        raise InputError(f"{parameter.name}{where} must be {kind} {low}{high}, not {wrong!r}.")
    return values.astype(parameter.kind)


def expand_grid(columns: Mapping[str, Any] | None = None, /, **more: Any) -> pd.DataFrame:
    """R's `expand.grid`: every combination, with the first parameter varying fastest.

    A name that Python reserves, such as lambda, goes in `columns`, or ends in an underscore.
    """
    named = {
        name.removesuffix("_"): np.ravel(each) for name, each in {**(columns or {}), **more}.items()
    }
    return pd.DataFrame(crossed(named))
