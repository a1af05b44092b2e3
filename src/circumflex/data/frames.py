"""Turn what users pass (pandas, polars, arrays, lists) into pandas."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from circumflex.errors import InputError, listing


def _is_polars(value: object) -> bool:
    return type(value).__module__.partition(".")[0] == "polars"


def has_column_names(table: object) -> bool:
    return isinstance(table, pd.DataFrame | Mapping) or _is_polars(table)


def as_series(values: Any, what: str) -> "pd.Series[Any]":
    if _is_polars(values) and hasattr(values, "dtype"):
        cells = values.to_list()
        if type(values.dtype).__name__ == "Enum":
            cells = pd.Categorical(cells, values.dtype.categories.to_list())
        return pd.Series(cells, name=values.name)
    if isinstance(values, pd.Series):
        return values
    dimensions = np.shape(values)
    if len(dimensions) == 2 and dimensions[1] == 1:
        return as_frame(values).iloc[:, 0]
    if len(dimensions) != 1:
        raise InputError(f"{what} must be one column of values, but its shape is {dimensions}.")
    return pd.Series(values)


def as_frame(table: Any) -> pd.DataFrame:
    """A frame whose column names are distinct text. An array's columns are V1, V2, as in R."""
    if _is_polars(table) and hasattr(table, "columns"):
        table = {name: as_series(table[name], name) for name in table.columns}
    if isinstance(table, pd.DataFrame | Mapping):
        frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)
        if not all(type(name) is str for name in frame.columns.tolist()):
            frame = frame.rename(columns=str)
    elif np.ndim(table) == 2:
        frame = pd.DataFrame(table, columns=[f"V{i + 1}" for i in range(np.shape(table)[1])])
        frame = frame if getattr(table, "dtype", None) == np.float64 else frame.infer_objects()
    else:
        raise InputError(
            "Predictors must be a table with a row per subject: a pandas or polars frame, or a "
            "2-D array. For one column, write data[['name']]."
        )
    require_distinct_names(frame.columns)
    return frame


def require_distinct_names(names: "pd.Index[Any]") -> None:
    if not names.is_unique:
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise InputError(f"Column names must be distinct; rename the repeated {listing(repeated)}.")


def require_same_rows(first: Any, second: Any, names: str) -> None:
    """Rows are paired by position, so refuse inputs for which that is plainly a mistake.

    Row labels that have nothing in common say nothing about the pairing, and are let through.
    """
    if len(first) != len(second):
        raise InputError(f"{names} differ in length: {len(first):,} and {len(second):,} rows.")
    indexes = [each.index for each in (first, second) if isinstance(each, pd.DataFrame | pd.Series)]
    if len(indexes) < 2 or indexes[0].equals(indexes[1]):
        return
    labels, others = (index.to_flat_index() for index in indexes)
    is_shared = labels.isin(others)
    if is_shared.all() and others.isin(labels).all():
        raise InputError(
            f"{names} have the same row labels in different orders. Put them in one order "
            "with .loc, or pass .to_numpy() to pair the rows by position."
        )
    if is_shared.any():
        raise InputError(
            f"{names} have only some of their row labels in common, so they seem to be different "
            "rows. Take the same rows of both with .loc, or pass .to_numpy() to pair the rows by "
            "position."
        )
