"""Checked predictors: a matrix of numbers, and what each of its columns means."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from circumflex.arrays import Floats, Ints
from circumflex.data import identifiers
from circumflex.data.labels import label_text, levels_and_codes, require_one_spelling
from circumflex.data.limits import require_size
from circumflex.data.words import require_categories
from circumflex.errors import InputError, listing, place

_NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}


@dataclass(frozen=True)
class Column:
    """A number, or a factor if it has `levels`. `unused` are declared levels that no row has.

    A `logical` column holds 0 and 1. As in R it is a factor in a formula, and no step changes it.
    """

    name: str
    levels: tuple[str, ...] = ()
    ordered: bool = False
    unused: tuple[str, ...] = ()
    logical: bool = False
    pivoted: bool = True
    """False in models saved in formats 1 and 2, whose contrasts were not R's beyond 17 levels."""

    @property
    def is_number(self) -> bool:
        return not self.levels and not self.logical

    @property
    def is_factor(self) -> bool:
        """A single level gives no contrast, so such a column counts as a constant number."""
        return len(self.levels) > 1

    def read(self, cells: "pd.Series[Any]") -> Floats:
        """New cells of this column as numbers, level positions and NaN."""
        if self.logical:
            return _truths(cells, self.name)
        if not self.levels:
            return _numbers(cells, self.name)
        labels, codes = levels_and_codes(cells)
        texts = [label_text(label) for label in labels]
        known = {text: i for i, text in enumerate(self.levels) if text not in self.unused}
        present = np.flatnonzero(_counts(codes, len(texts)))
        unseen = [texts[code] for code in present if texts[code] not in known]
        if unseen:
            raise InputError(
                f"Column {self.name!r} has {listing(unseen)}, never seen in training. The known "
                f"levels are {listing(known, limit=60)}. Recode or drop those rows."
            )
        return np.array([*(known.get(text, np.nan) for text in texts), np.nan])[codes]


@dataclass(frozen=True, eq=False)
class Table:
    """`values[j]` is column j: numbers, or positions in its levels, with NaN for missing."""

    columns: tuple[Column, ...]
    values: Floats = field(repr=False)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def n_rows(self) -> int:
        return int(self.values.shape[1])

    @property
    def has_factors(self) -> bool:
        return any(column.is_factor for column in self.columns)

    def take(self, rows: Ints) -> "Table":
        return Table(self.columns, self.values.take(rows, axis=1))

    def select(self, names: Sequence[str]) -> "Table":
        where = {name: position for position, name in enumerate(self.names)}
        positions = [where[name] for name in names]
        return Table(tuple(self.columns[i] for i in positions), self.values[positions])


def _counts(codes: Ints, n_levels: int) -> Ints:
    return np.bincount(codes + 1, minlength=n_levels + 1)[1:]


def as_pandas(table: Table, index: Any = None) -> pd.DataFrame:
    """Numbers as floats, and factors as categoricals."""
    cells = {
        column.name: pd.Categorical.from_codes(
            np.nan_to_num(values, nan=-1).astype(int), pd.Index(column.levels), column.ordered
        )
        if column.levels
        else values
        for column, values in zip(table.columns, table.values, strict=True)
    }
    return pd.DataFrame(cells, index)


def read_predictors(frame: pd.DataFrame, *, logicals: bool = False) -> Table:
    """Without `logicals`, as in the studies, true and false are simply the numbers 1 and 0."""
    if frame.empty:
        height, width = frame.shape
        raise InputError(f"There is nothing to fit: {height} rows and {width} predictors.")
    require_size(*frame.shape)
    columns = [
        Column(name)
        if is_plain and not identifiers.could_name_rows(name)
        else _describe(name, frame[name])
        for name, is_plain in zip(frame.columns.tolist(), _are_plain_numbers(frame), strict=True)
    ]
    if logicals and (names := set(logical_columns(frame))):
        columns = [Column(c.name, logical=True) if c.name in names else c for c in columns]
    return read_as(frame, columns)


def logical_columns(frame: pd.DataFrame) -> list[str]:
    """Those that hold only true, false and gaps."""
    return [
        name
        for name, kind in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
        if kind.kind in "bO" and types.infer_dtype(frame[name]) == "boolean"
    ]


def _are_plain_numbers(frame: pd.DataFrame) -> list[bool]:
    return [isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in frame.dtypes.tolist()]


def read_as(frame: pd.DataFrame, columns: Sequence[Column]) -> Table:
    """Read the named columns of `frame` as they were read in training.

    Plain numbers are taken all at once, since pandas is slow to hand over single columns.
    """
    require_columns(frame, [column.name for column in columns])
    where = {name: position for position, name in enumerate(frame.columns.tolist())}
    is_plain, values = _are_plain_numbers(frame), np.full((len(columns), len(frame)), np.inf)
    together = [
        i for i, each in enumerate(columns) if is_plain[where[each.name]] and each.is_number
    ]
    positions = [where[columns[i].name] for i in together]
    first, last = (positions[0], positions[-1]) if positions else (0, -1)
    is_a_run = positions == list(range(first, last + 1))
    part = (
        frame
        if len(positions) == len(where) and is_a_run
        else frame.iloc[:, slice(first, last + 1) if is_a_run else positions]
    )
    values[together] = part.to_numpy(np.float64).T
    for i in np.flatnonzero(np.isinf(values).any(axis=1)).tolist():  # The rest, and any to refuse.
        values[i] = columns[i].read(frame[columns[i].name])
    return Table(tuple(columns), values)


def require_columns(frame: pd.DataFrame, names: Sequence[str]) -> None:
    present = set(frame.columns.tolist())
    absent = [name for name in names if name not in present]
    if absent:
        raise InputError(
            f"The data lack {listing(absent)}, which the model needs. Columns are matched by "
            f"name, and these data have {listing(frame.columns)}."
        )


def _describe(name: str, cells: "pd.Series[Any]") -> Column:
    if identifiers.is_named_identifier(name, cells):
        raise identifiers.refusal(name, cells)
    declared = isinstance(cells.dtype, pd.CategoricalDtype)
    if not declared:
        kind = types.infer_dtype(cells)
        if kind in _NUMBER_KINDS or cells.isna().all():
            return Column(name)
        if kind.startswith("date"):
            raise InputError(
                f"Column {name!r} holds dates. Exclude it, or convert it to a number, such as "
                "years since baseline."
            )
        if kind not in ("string", "mixed", "mixed-integer"):
            raise InputError(f"Column {name!r} holds {kind} values. Convert it to numbers or text.")
        require_categories(name, cells)
        require_one_spelling(cells, name)
    labels, codes = levels_and_codes(cells)
    levels = tuple(label_text(label) for label in labels)
    unused = tuple(levels[code] for code in np.flatnonzero(_counts(codes, len(levels)) == 0))
    return Column(name, levels, declared and bool(cells.cat.ordered), unused)


def _truths(cells: "pd.Series[Any]", name: str) -> Floats:
    values = _numbers(cells, name)
    strays = np.flatnonzero((values != 0) & (values != 1) & ~np.isnan(values))
    if len(strays):
        raise InputError(
            f"Column {name!r} was true or false in training, but has {values[strays[0]]:g} at "
            f"{place(strays[0])}. Use True and False, or 1 and 0."
        )
    return values


def _numbers(cells: "pd.Series[Any]", name: str) -> Floats:
    if not types.is_numeric_dtype(cells):
        parsed = pd.to_numeric(cells.astype(object), errors="coerce")
        strays = np.flatnonzero(parsed.isna() & cells.notna())
        if len(strays):
            raise InputError(
                f"Column {name!r} must hold numbers, but has {cells.iloc[strays[0]]!r} at "
                f"{place(strays[0])}."
            )
        cells = parsed
    values = cells.to_numpy(np.float64, na_value=np.nan)
    infinite = np.flatnonzero(np.isinf(values))
    if len(infinite):
        raise InputError(
            f"Column {name!r} is infinite at {place(infinite[0])}, and in {len(infinite):,} "
            "cells in all. Replace those with numbers or missing values."
        )
    return values
