"""Text that must not pass as a factor: numbers with stray words or units, and identifiers."""

import re
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data import identifiers
from circumflex.errors import InputError, place

_QUANTITY = r"[<>≤≥~=$€£ ]*[-+]?[\d.,]*\d ?(?:[%$€£]|[^\W\d][^\d]{0,7})?"
_DIGIT = re.compile(r"\d")
_FEW_LEVELS = 10


def some_rows(frame: pd.DataFrame, rows: Any) -> pd.DataFrame:
    """A stray word makes its column text, and that must not pass as a factor once its row goes."""
    for name, cells in frame.select_dtypes(["object", "string"]).items():
        require_no_stray_words(str(name), cells)
    return frame.iloc[np.asarray(rows)]


def require_no_stray_words(name: str, cells: "pd.Series[Any]", fewest_numbers: int = 1) -> None:
    with_points = cells.astype(str).str.replace(",", ".")  # The file may have decimal commas.
    is_number = pd.to_numeric(cells, errors="coerce").notna().to_numpy()
    is_number = is_number | pd.to_numeric(with_points, errors="coerce").notna().to_numpy()
    strays = np.flatnonzero(cells.notna().to_numpy() & ~is_number)
    n_values = cells[is_number].nunique()
    if not len(strays) or n_values < fewest_numbers:
        return
    are_limits = n_values > 2 and cells.iloc[strays].astype(str).str.fullmatch(_QUANTITY).all()
    if len(strays) < is_number.sum() or n_values > _FEW_LEVELS or are_limits:
        raise InputError(
            f"Column {name!r} is {'mostly' if len(strays) < is_number.sum() else 'partly'} "
            f"numbers, but has {cells.iloc[strays[0]]!r} at {place(strays[0])}, and "
            f"{len(strays):,} such cells in all. Replace those with numbers or missing values, or "
            "make the column a categorical."
        )


def require_categories(name: str, cells: "pd.Series[Any]") -> None:
    """Refuse text that is more likely a mistyped measurement, or an identifier."""
    labels = [label for label in cells.unique().tolist() if pd.notna(label)]
    if any(_DIGIT.search(str(label)) for label in labels):
        require_no_stray_words(name, cells)
    if len(labels) <= _FEW_LEVELS:
        return
    distinct = pd.Series(labels)
    if pd.to_numeric(distinct, errors="coerce").notna().all():
        raise InputError(
            f"Column {name!r} holds numbers as text. Convert it with pandas.to_numeric."
        )
    if distinct.astype(str).str.fullmatch(_QUANTITY).all():
        raise InputError(
            f"Column {name!r} holds numbers with signs or units, such as {distinct.iloc[0]!r} at "
            f"{place(cells.notna().argmax())}. Write them as plain numbers, or make the column a "
            "categorical."
        )
    if identifiers.is_distinct_text(cells):
        raise InputError(
            f"Column {name!r} is text with {len(distinct):,} different values in {len(cells):,} "
            "rows, like an identifier or a date. Leave it out, convert it to numbers, or make "
            "it a categorical."
        )
