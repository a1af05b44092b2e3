"""From predicted and true classes, or from a table of them, to counts."""

import string
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from circumflex.arrays import Ints
from circumflex.data.frames import as_series, require_same_rows
from circumflex.data.labels import (
    Label,
    label_text,
    levels_and_codes,
    plain,
    position_of,
    require_one_spelling,
)
from circumflex.data.outcome import MAX_CLASSES, is_indicator, require_complete
from circumflex.errors import InputError, listing

_MOST_COUNTED = 2**31 - 1
_MARGINS = ("All", "Sum", "Total")


class Counts(NamedTuple):
    levels: tuple[Label, ...]
    table: Ints
    """[observed, predicted]"""
    usual_event: int
    """The position of the class that is the event unless the user names one."""


def count_codes(levels: tuple[Label, ...], observed: Ints, predicted: Ints) -> Ints:
    cells = np.bincount(observed * len(levels) + predicted, minlength=len(levels) ** 2)
    return cells.reshape(len(levels), -1)


def read_counts(data: Any, reference: Any) -> Counts:
    """Without a `reference`, `data` is a table with the predictions in its rows."""
    if reference is None:
        return _read_table(data)
    levels, observed, predicted = read_classes(data, reference)
    is_declared = as_series(reference, "reference").dtype == "category"
    return Counts(levels, count_codes(levels, observed, predicted), _event(levels, is_declared))


def _event(levels: tuple[Label, ...], is_declared: bool) -> int:
    return levels.index(1) if is_indicator(levels) and not is_declared else 0


def _read_table(given: Any) -> Counts:
    """`pandas.crosstab` leaves out a class that is never predicted, or never observed."""
    if np.ndim(given) != 2:
        raise InputError(
            "Pass predictions and the truth, or a table of counts such as "
            "pandas.crosstab(predicted, observed)."
        )
    table = given if isinstance(given, pd.DataFrame) else _with_letters(np.asarray(given))
    rows, columns = (tuple(map(plain, labels)) for labels in (table.index, table.columns))
    is_nested = set(rows) <= set(columns) or set(columns) <= set(rows)
    if not (is_nested and table.index.is_unique and table.columns.is_unique):
        raise InputError(
            f"The table's rows are {listing(rows)} and its columns {listing(columns)}. Label both "
            "with the same classes, once each."
        )
    levels = rows if len(rows) > len(columns) else columns
    _require_few_classes(levels)
    cells = table.apply(pd.to_numeric, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if not ((cells >= 0) & (cells == cells.round())).all() or not 0 < cells.sum() <= _MOST_COUNTED:
        raise InputError(
            f"The table must hold counts: whole numbers of at least 0, from 1 to {_MOST_COUNTED:,} "
            "in all."
        )
    if rows[-1] in _MARGINS and np.array_equal(cells[-1], cells[:-1].sum(axis=0)):
        raise InputError(f"The table's row {rows[-1]!r} is a total. Leave out the margins.")
    counts = np.zeros((len(levels), len(levels)), np.int64)
    counts[np.ix_(list(map(levels.index, columns)), list(map(levels.index, rows)))] = cells.T
    return Counts(levels, counts, _event(levels, table.columns.dtype == "category"))


def _with_letters(cells: Any) -> pd.DataFrame:
    """As R's `as.table` names them."""
    if cells.shape[0] != cells.shape[1] or len(cells) > len(string.ascii_uppercase):
        raise InputError(
            f"A table without labels must be square, with at most 26 classes, not {cells.shape}."
        )
    letters = list(string.ascii_uppercase[: len(cells)])
    return pd.DataFrame(cells, letters, letters)


def _require_few_classes(levels: tuple[Label, ...]) -> None:
    if not 2 <= len(levels) <= MAX_CLASSES:
        raise InputError(
            f"A confusion matrix needs 2 to {MAX_CLASSES} classes, not {len(levels):,}: "
            f"{listing(map(label_text, levels))}. Pass classes, not scores; a categorical may "
            "declare one that no row has."
        )


def named_event(event: Label | None, other: Any, name: str = "positive") -> Any:
    """`event`, or what was passed under caret's name for it."""
    if event is not None and other is not None and event != other:
        raise InputError(f"{name}= is caret's name for event=, and they differ. Pass one of them.")
    return other if event is None else event


def read_classes(data: Any, reference: Any) -> tuple[tuple[Label, ...], Ints, Ints]:
    require_same_rows(data, reference, "The predictions and the reference")
    truth, guesses = as_series(reference, "The reference"), as_series(data, "The predictions")
    for values, name in ((truth, "reference"), (guesses, "data")):
        require_complete(values, name, "The argument")
    if truth.dtype != "category":  # A class may occur only among the predictions.
        others = set(guesses.unique().tolist()) - set(truth.unique().tolist())
        if others:
            truth = pd.concat([truth, pd.Series(list(others), dtype=object)]).infer_objects()
    require_one_spelling(truth, "reference")
    (levels, observed), (named, predicted) = levels_and_codes(truth), levels_and_codes(guesses)
    places = [position_of(label, levels) for label in named]
    strays = [named[code] for code in np.unique(predicted) if places[code] is None]
    if (
        strays
        or not np.isin(
            [places[code] for code in np.unique(predicted)], observed[: len(guesses)]
        ).any()
    ):
        raise InputError(
            f"The predictions have {listing(strays or named)}, and the reference has other "
            "labels. Use the same ones in both."
        )
    _require_few_classes(levels)
    return levels, observed[: len(guesses)], np.array([place or 0 for place in places])[predicted]
