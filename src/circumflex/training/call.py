"""The description of a train call: checked, frozen, and independent of any data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.errors import InputError, listing, one_of, whole_number
from circumflex.inference.metrics import find_metric
from circumflex.models.contract import Method, Parameter, Settings
from circumflex.rcompat.stream import RStream
from circumflex.resampling.control import Resampling
from circumflex.training.departures import Departure
from circumflex.training.learner import Learner
from circumflex.training.rules import RULES
from circumflex.training.runner import Runner


@dataclass(frozen=True, eq=False)
class TrainControl(Resampling):
    """caret's `trainControl`. Beside the options of `Resampling`:

    search: "grid" or "random".
    selection_function: "best", "oneSE" or "tolerance".
    class_probs: also predict probabilities in the resamples. "lpocv" and the metrics ROC, Sens
        and Spec imply it.
    """

    search: str = "grid"
    selection_function: str = "best"
    class_probs: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of(self.search, ("grid", "random"), "search")
        one_of(self.selection_function, RULES, "selection_function")
        if self.selection_function == "oneSE" and self.pools:
            raise InputError("'oneSE' needs a deviation over resamples, which 'LOOCV' lacks.")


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
    metric: str
    control: TrainControl
    tune_length: int
    tune_grid: pd.DataFrame | None = field(default=None, repr=False)
    select: Selector | None = None


def read_metric(metric: str | None, control: Resampling) -> str:
    default = "ROC" if control.method == "lpocv" else "Accuracy"
    return find_metric(default if metric is None else metric)[0].name


def read_settings(
    defaults: Mapping[str, int | bool],
    options: Mapping[str, Any],
    class_probs: bool,
    rounding: bool,
) -> Settings:
    values = dict(defaults)
    for name, value in options.items():
        if not isinstance(defaults[name], bool):
            values[name] = whole_number(value, name, 1, 1_000_000)
        elif isinstance(value, bool | np.bool_):
            values[name] = bool(value)
        else:
            raise InputError(f"{name} must be True or False, not {value!r}.")
    return Settings(class_probs, rounding, values)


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
    for column in grid.columns:
        one_of(column, names, f"tuning parameter of {method.name}")
    if grid.empty or len(grid.columns) != len(names):
        raise InputError(f"tune_grid for {method.name} needs a row, and columns {listing(names)}.")
    checked = {each.name: _read_parameter(each, grid[each.name]) for each in method.parameters}
    return pd.DataFrame(checked).drop_duplicates(ignore_index=True)


def _read_parameter(parameter: Parameter, given: "pd.Series[Any]") -> Any:
    values = pd.to_numeric(given, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    valid = np.isfinite(values) & (values <= parameter.high)
    valid &= values >= parameter.low if parameter.low_allowed else values > parameter.low
    if parameter.kind is not float:
        valid &= (values == np.floor(values)) & (values < 2**31)
    if not valid.all():
        kind = "a number" if parameter.kind is float else "a whole number"
        low = f"{'of at least' if parameter.low_allowed else 'above'} {parameter.low:g}"
        high = f" and at most {parameter.high:g}" if np.isfinite(parameter.high) else ""
        wrong = given.tolist()[np.argmin(valid)]
        raise InputError(
            f"{parameter.name} in tune_grid must be {kind} {low}{high}, not {wrong!r}."
        )
    return values.astype(parameter.kind)
