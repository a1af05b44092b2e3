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
from circumflex.types import TableLike

_ALIASED = 1e-7
_NEGLIGIBLE = 1e-6


def _chosen(frame: pd.DataFrame, positions: Any, names: bool) -> list[Any]:
    return list(frame.columns[positions]) if names else np.asarray(positions).tolist()


def _numbers(frame: pd.DataFrame) -> Any:
    return read_as(frame, list(map(Column, frame.columns.tolist()))).values


def near_zero_var(
    x: TableLike,
    freq_cut: float = 95 / 5,
    unique_cut: float = 10,
    *,
    save_metrics: bool = False,
    names: bool = False,
) -> list[int] | list[str] | pd.DataFrame:
    """Find the columns that hardly vary: caret's `nearZeroVar`.

    Those are the constant ones, and those that fail both cut-offs.

    Parameters
    ----------
    x : table
        The predictors, with a row per subject.
    freq_cut : float, default 95 / 5
        The most times that the commonest value may outnumber the next.
    unique_cut : float, default 10
        A column with no more distinct values than this percentage of the rows has few.
    save_metrics : bool, default False
        Give a table of both measures for every column.
    names : bool, default False
        Give the columns' names in place of their positions.

    Returns
    -------
    list[int] or list[str] or DataFrame
        The columns' positions from 0, their names, or the table.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.near_zero_var({"age": [70, 75, 81], "site": [1, 1, 1]}, names=True)
    ['site']
    """
    frame = as_frame(x)
    options = StepOptions(freq_cut=freq_cut, unique_cut=unique_cut)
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
    x: TableLike, cutoff: float = 0.9, *, names: bool = False, exact: bool | None = None
) -> list[int] | list[str]:
    """Find columns to drop so that no two stay highly correlated: caret's `findCorrelation`.

    Parameters
    ----------
    x : table
        A correlation matrix.
    cutoff : float, default 0.9
        The largest absolute correlation that may stay.
    names : bool, default False
        Give the columns' names in place of their positions.
    exact : bool, optional
        Compute the mean correlations again after each removal, which is the default below 100
        columns.

    Returns
    -------
    list[int] or list[str]
        The columns' positions from 0, or their names.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.find_correlation(cx.ad_data()[["tau", "p_tau", "age"]].corr(), 0.8, names=True)
    ['tau']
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
    """What `find_linear_combos` returns.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.find_linear_combos({"a": [1, 0, 2], "b": [0, 1, 5], "sum": [1, 1, 7]}).linear_combos
    [[2, 0, 1]]
    """

    linear_combos: list[list[int]] | list[list[str]]
    """Each lists a column, and then the earlier ones that add up to it."""
    remove: list[int] | list[str]
    """The columns without which no combination is left."""


def find_linear_combos(x: TableLike, *, names: bool = False) -> LinearCombos:
    """Find the columns that are linear combinations of earlier ones: caret's `findLinearCombos`.

    Parameters
    ----------
    x : table
        A table of numbers.
    names : bool, default False
        Give the columns' names in place of their positions.

    Returns
    -------
    LinearCombos
        The combinations, and the columns to remove.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.find_linear_combos({"a": [1, 0, 2], "b": [0, 1, 5], "sum": [1, 1, 7]}, names=True).remove
    ['sum']
    """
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
