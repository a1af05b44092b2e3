"""What written cells mean. A column is numbers, truths or dates only if all its cells are."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from circumflex.arrays import Floats
from circumflex.data.files.lines import Grid
from circumflex.data.files.numbers import DASHES, MISSING, NO_VALUE, NULL, is_among, read_numbers
from circumflex.data.files.totals import require_no_summary
from circumflex.data.labels import EXACT_DIGITS, whole_if_possible
from circumflex.data.times import is_dated, looks_like_date, plain_dates
from circumflex.errors import InputError

_TELLING_CELLS = 20
_FRACTION = re.compile(r"\d[.,]\d\d?$|\d[.,]\d{4}")


def table_of(grid: Grid, decimal: str | None, as_text: Collection[str]) -> pd.DataFrame:
    """The named columns, each with its type. An unnamed first column is R's row names."""
    numbers = read_numbers(grid, decimal, {"", *as_text})
    require_no_summary(grid, numbers)
    columns = {}
    for position, (name, values) in enumerate(zip(grid.names, numbers, strict=True)):
        if not name:
            if position > 0 and not is_among(grid.column(position), MISSING).all():
                raise InputError(
                    f"Column {position + 1} of {grid.path} has values but no name. Name it."
                )
        elif name in as_text:
            columns[position] = _as_text(grid.column(position), MISSING)
        elif values is None:
            columns[position] = _as_words(grid.column(position))
        else:
            columns[position] = _as_numbers(grid.padded[position], values)
    frame = pd.DataFrame(columns)
    frame.columns = pd.Index([name for name in grid.names if name])
    return frame


def without_row_of_dashes(grid: Grid) -> Grid:
    """Dashes under the names, where numbers follow, are a rule or a row that gives no units."""
    positions = range(len(grid.names))
    if len(grid.lines) < 2 or any(
        grid.column(position, slice(1))[0].as_py() not in ("", *DASHES) for position in positions
    ):
        return grid
    n_numeric = sum(values is not None for values in read_numbers(grid, ",", ()))
    return grid.without(np.array([0])) if n_numeric > 1 else grid


def _as_text(cells: pa.Array, missing: Collection[str]) -> "pd.Series[Any]":
    is_missing = is_among(cells, missing)
    if is_missing.any():
        cells = compute.if_else(is_missing, NULL, cells)
    texts: pd.Series[Any] = cells.to_pandas()
    return texts


def _as_numbers(cells: pa.Array, values: Floats) -> Any:
    if _FRACTION.search(cells[0].as_py() or ""):  # Written as 2.0, it is no count.
        return values
    if np.fmax.reduce(np.abs(values)) >= 10**EXACT_DIGITS:
        texts = _as_text(compute.utf8_trim_whitespace(cells), NO_VALUE)
        if texts.dropna().str.isdigit().all():  # Long identifiers, which rounding would merge.
            return texts
    return whole_if_possible(values)


def _as_words(cells: pa.Array) -> Any:
    """Truths, dates or text."""
    first = cells[:_TELLING_CELLS]
    first = first.filter(~is_among(first, NO_VALUE)).to_pylist()
    if not all(cell.lower() in ("true", "false") or looks_like_date(cell) for cell in first):
        return _as_text(cells, MISSING)
    encoded = cells.dictionary_encode()
    distinct = encoded.dictionary
    codes = np.asarray(encoded.indices)
    is_true, is_missing = is_among(distinct, ["true"]), is_among(distinct, NO_VALUE)
    if (is_true | is_missing | is_among(distinct, ["false"])).all() and not is_missing.all():
        truths = is_true[codes]
        return pd.arrays.BooleanArray(truths, is_missing[codes]) if is_missing.any() else truths
    dates = plain_dates(_as_text(distinct, NO_VALUE))
    return dates.to_numpy()[codes] if is_dated(dates) else _as_text(cells, MISSING)
