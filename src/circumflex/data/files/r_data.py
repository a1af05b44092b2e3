"""R's data frames, from saveRDS or save. Nothing in the file is evaluated."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rdata import conversion, parser

from circumflex.data.files.cells import tidied
from circumflex.data.files.choice import chosen
from circumflex.data.files.codes import with_labels
from circumflex.data.files.packed import unpacked
from circumflex.data.frames import require_distinct_names
from circumflex.data.limits import require_size
from circumflex.errors import InputError


def read(path: Path, sheet: str | None) -> pd.DataFrame:
    content = unpacked(path)
    is_workspace = content.startswith(b"RD")
    parsed = parser.parse_data(content, extension=".rda" if is_workspace else ".rds")
    found = conversion.convert(parsed, _CLASSES, default_encoding="utf-8")
    objects = found if isinstance(found, dict) else {path.stem: found}
    tables = {str(name): each for name, each in objects.items() if isinstance(each, pd.DataFrame)}
    return tidied(tables[chosen(list(tables), sheet, path)])


def _frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> pd.DataFrame:
    names = pd.Index(attributes["names"].tolist())
    require_distinct_names(names)  # In `columns`, a repeated name has already been lost.
    require_size(len(attributes["row.names"]), len(names))
    return pd.DataFrame({str(name): _column(each, name) for name, each in columns.items()})


def _column(values: Any, name: str) -> "pd.Series[Any]":
    if isinstance(values, pd.Series | pd.Categorical | pd.DatetimeIndex):
        return pd.Series(values)
    if isinstance(values, list | dict | pd.DataFrame) or np.size(values) != len(values):
        raise InputError(f"Column {str(name)!r} holds a list or a matrix. Drop it, or spread it.")
    if values.dtype.kind == "b":
        gaps = np.ma.getmaskarray(values)
        truths = np.asarray(values).ravel()
        return pd.Series(pd.arrays.BooleanArray(truths, gaps) if gaps.any() else truths)
    return with_labels(_plain(values), {})


def _plain(values: Any) -> "pd.Series[Any]":
    if values.dtype.kind not in "iuf":
        return pd.Series(np.ravel(values).tolist())
    numbers = np.ma.filled(np.ma.array(values).astype(float), np.nan).ravel()
    return pd.Series(np.where(np.isnan(numbers), np.nan, numbers))  # R's NA is a NaN of its own.


def _labelled(values: Any, attributes: Mapping[str, Any]) -> "pd.Series[Any]":
    """haven's columns, which came from SPSS, Stata or SAS."""
    cells, named = _plain(values), attributes.get("labels")
    labels = {} if named is None else dict(zip(_plain(named), _names(named), strict=True))
    gaps = cells.isin(list(attributes.get("na_values", ())))
    if "na_range" in attributes:
        gaps |= cells.between(*attributes["na_range"])
    kept = {code: text for code, text in labels.items() if pd.notna(code)}
    return with_labels(cells.mask(gaps), kept)


def _names(vector: Any) -> list[str]:
    return [str(name) for name in vector.coords[vector.dims[0]].to_numpy()]


def _times(values: Any, attributes: Mapping[str, Any]) -> "pd.Series[Any]":
    zone = str(attributes.get("tzone", [""])[0]) or "UTC"
    times = pd.to_datetime(_plain(values), unit="s", utc=True)
    return times.dt.tz_convert(zone).dt.tz_localize(None)


def _factor(codes: Any, attributes: Mapping[str, Any]) -> pd.Categorical:
    positions = _plain(codes).fillna(0).to_numpy(int) - 1
    levels = pd.Index(attributes["levels"].tolist())
    return pd.Categorical.from_codes(positions, levels, "ordered" in attributes["class"])


_CLASSES: dict[Any, Any] = {
    "data.frame": _frame,
    "factor": _factor,
    "haven_labelled": _labelled,
    "Date": lambda days, attributes: pd.to_datetime(_plain(days), unit="D"),
    "POSIXct": _times,
}
