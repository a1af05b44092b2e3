"""caret's nearZeroVar, findCorrelation and findLinearCombos."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.frames import as_frame
from circumflex.data.table import Column, read_as
from circumflex.errors import InputError, share
from circumflex.preprocess import filters
from circumflex.preprocess.options import StepOptions
from circumflex.rcompat import linpack

_ALIASED = 1e-7
_NEGLIGIBLE = 1e-6


def _chosen(frame: pd.DataFrame, positions: Any, names: bool) -> list[Any]:
    return list(frame.columns[positions]) if names else np.asarray(positions).tolist()


def _numbers(frame: pd.DataFrame) -> Any:
    return read_as(frame, list(map(Column, frame.columns.tolist()))).values


def near_zero_var(
    x: Any,
    freq_cut: float = 95 / 5,
    unique_cut: float = 10,
    *,
    save_metrics: bool = False,
    names: bool = False,
) -> Any:
    """The positions, or `names`, of the columns that hardly vary.

    Those are constant, or have few distinct values (at most `unique_cut` percent of the rows) of
    which the commonest is over `freq_cut` times the next. `save_metrics` gives the measures.
    """
    frame, options = as_frame(x), StepOptions(freq_cut=freq_cut, unique_cut=unique_cut)
    if frame.empty:
        raise InputError("near_zero_var needs a table with rows and columns.")
    codes = np.array([pd.factorize(cells)[0] for _, cells in frame.items()])
    found = filters.variation(
        np.where(codes < 0, np.nan, codes), options.freq_cut, options.unique_cut
    )
    if save_metrics:
        return pd.DataFrame(found, frame.columns)
    return _chosen(frame, np.flatnonzero(found["nzv"]), names)


def find_correlation(
    x: Any, cutoff: float = 0.9, *, names: bool = False, exact: bool | None = None
) -> list[Any]:
    """From a correlation matrix, the columns to drop so that no pair stays above `cutoff`.

    exact: forget each column as it goes, which is the default below 100 columns.
    """
    frame = as_frame(x)
    matrix = _numbers(frame)
    is_square = len(frame) == len(frame.columns) > 1
    if not (is_square and np.allclose(matrix, matrix.T, equal_nan=True)):
        raise InputError("find_correlation takes a correlation matrix, such as data.corr().")
    if np.isnan(matrix).any():
        name = frame.columns[np.isnan(matrix).sum(axis=0).argmax()]
        raise InputError(f"Column {name!r} has missing correlations. Drop it, if it is constant.")
    return _chosen(frame, filters.redundant_columns(matrix, share(cutoff, "cutoff"), exact), names)


@dataclass(frozen=True)
class LinearCombos:
    linear_combos: list[list[Any]]
    """Each lists a column, and then the earlier ones that add up to it."""
    remove: list[Any]


def find_linear_combos(x: Any, *, names: bool = False) -> LinearCombos:
    """The columns that earlier ones add up to, by position or by their `names`."""
    frame = as_frame(x)
    values = _numbers(frame)
    if frame.empty or np.isnan(values).any():
        raise InputError("find_linear_combos needs numbers without gaps. Impute or drop them.")
    kept, _ = linpack.decompose(values.copy(), len(values), len(frame), _ALIASED)
    if len(kept) == len(values):
        return LinearCombos([], [])
    dependent = np.setdiff1d(np.arange(len(values)), kept)
    amounts = np.linalg.lstsq(values[kept].T, values[dependent].T, rcond=0)[0].T
    combos = [
        [column, *kept[abs(row) >= _NEGLIGIBLE]]
        for column, row in zip(dependent, amounts, strict=True)
    ]
    return LinearCombos(
        [_chosen(frame, each, names) for each in combos], _chosen(frame, dependent, names)
    )
