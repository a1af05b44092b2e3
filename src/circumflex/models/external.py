"""Methods whose fits run outside this package, on tables with named columns.

They are a user's own functions, or caret's in R. Neither is in the registry: `train` is given a
`MethodSource`, and asks it for a record once the data are known.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.data.table import Column, Table, as_pandas
from circumflex.models.contract import Method, Options, State
from circumflex.preprocess.folds import Folds


class MethodRequest(NamedTuple):
    """The parts of a call that decide what the method's record is."""

    data: Dataset
    tune_grid: Any
    options: Options
    search: str = "grid"
    sampling: str | None = None


@runtime_checkable
class MethodSource(Protocol):
    """What `CustomMethod` and `rbridge.method` have in common."""

    def method_for(self, request: MethodRequest) -> tuple[Method, Options]:
        """The record, and the options under the names that it knows."""


@dataclass(frozen=True, kw_only=True)
class ExternalMethod(Method):
    for_columns: Callable[[tuple[Column, ...]], Method]
    """The same method, told which columns the positions in `Folds.source` stand for."""
    named_importance: Callable[[State], pd.DataFrame] | None = None
    """In place of `importance`: a row per term, and the column Overall or one for each class."""
    tie_order: Callable[[Floats], Ints] | None = None
    """In place of `simplest_first`: the rows of a grid, from the simplest."""
    remark: str = ""
    """What a result says of it when it prints."""
    source: MethodSource | None = None
    """In a model that was loaded, what its call can be run again with."""
    specification: Mapping[str, Any] | None = None
    """The plain values from which its source can make it again, for a saved model."""


def knowing_columns(method: Method, columns: tuple[Column, ...]) -> Method:
    """The method, ready for folds of these columns. Our own need only the numbers."""
    return method.for_columns(columns) if isinstance(method, ExternalMethod) else method


def fold_columns(folds: Folds, columns: Sequence[Column]) -> tuple[Column, ...]:
    """Those that preprocessing has left in the first fold."""
    sources = folds.source[0, : folds.n_columns[0]].tolist()
    return tuple(columns[i] if i >= 0 else Column(f"PC{-i}") for i in sources)


def as_frame(columns: tuple[Column, ...], values: Floats) -> pd.DataFrame:
    """[column, row] as a frame of floats, categoricals and booleans, on memory of its own."""
    frame = as_pandas(Table(columns, np.array(values)))
    return frame.astype({column.name: bool for column in columns if column.logical})


def column_of_term(term: str, names: Sequence[str]) -> int:
    """The column that a term is, or else the one that it is a dummy of, or else -1."""
    starts = [position for position, name in enumerate(names) if term.startswith(name)]
    return max(starts, key=lambda position: len(names[position]), default=-1)
