"""Names for the kinds of value that the public functions take.

Each `Literal` mirrors a table of choices elsewhere, and a test keeps the two equal.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

import pandas as pd


class SupportsArray(Protocol):
    """A numpy array, or a pandas or polars object."""

    def __array__(self) -> object: ...

    def __len__(self) -> int: ...


class Estimator(Protocol):
    """A scikit-learn estimator or pipeline."""

    def get_params(self, deep: bool = True) -> Mapping[str, object]: ...


class OwnMetric(Protocol):
    """A `Metric`."""

    @property
    def function(self) -> Callable[..., float]: ...


class OtherMethod(Protocol):
    """A `CustomMethod`, or what `rbridge.method` returns."""

    def method_for(self, request: Any) -> object: ...


class DaskClient(Protocol):
    """A `distributed.Client`."""

    def scheduler_info(self) -> object: ...


ColumnLike: TypeAlias = SupportsArray | Sequence[object]
"""One value per row: a list, an array, or a pandas or polars series."""
TableLike: TypeAlias = (
    pd.DataFrame | SupportsArray | Mapping[str, ColumnLike] | Sequence[ColumnLike]
)
"""A row per subject: a pandas or polars frame, a 2-D array, a dict of columns or a list of rows."""
MethodLike: TypeAlias = str | Estimator | OtherMethod
"""One of caret's names for a method, a scikit-learn estimator, or a method from elsewhere."""
GridLike: TypeAlias = pd.DataFrame | Mapping[str, object] | Sequence[Mapping[str, object]]
"""Candidate values of the tuning parameters, with a column or a key for each parameter."""
RowLists: TypeAlias = Sequence[ColumnLike] | Mapping[str, ColumnLike]
"""Row positions from 0, with an entry for each resample."""
PathLike: TypeAlias = str | os.PathLike[str]
Scheduler: TypeAlias = str | DaskClient
"""A dask.distributed scheduler's address, or a client."""
Option: TypeAlias = Any
"""The value of a named option. Its type depends on the name, and is checked when it is read."""

Release: TypeAlias = Literal["caret-7.0", "caret-6.0-80"]
TaskName: TypeAlias = Literal["classification", "regression"]
SchemeName: TypeAlias = Literal[
    "boot",
    "boot632",
    "cv",
    "repeatedcv",
    "LOOCV",
    "LGOCV",
    "lpocv",
    "tlpocv",
    "timeslice",
    "oob",
    "none",
]
NaAction: TypeAlias = Literal["fail", "omit", "pass"]
KeptName: TypeAlias = Literal["final", "all", "none"]
SearchName: TypeAlias = Literal["grid", "random"]
RuleName: TypeAlias = Literal["best", "oneSE", "tolerance"]
SamplingName: TypeAlias = Literal["down", "up", "smote"]
FunctionsName: TypeAlias = Literal["rf", "treebag", "lr", "lda", "lm", "caret"]
CalibrationName: TypeAlias = Literal["platt", "isotonic"]
StepName: TypeAlias = Literal[
    "zv",
    "nzv",
    "corr",
    "BoxCox",
    "YeoJohnson",
    "center",
    "scale",
    "range",
    "knnImpute",
    "medianImpute",
    "pca",
    "spatialSign",
]
Steps: TypeAlias = StepName | Iterable[str]
"""One preprocessing step, or several."""
