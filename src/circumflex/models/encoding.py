"""Predictors in the form that a method takes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.data.design import expand, with_logicals_as_factors
from circumflex.data.table import Table
from circumflex.errors import InputError
from circumflex.models.contract import Method
from circumflex.preprocess.folds import Matrix
from circumflex.preprocess.steps import STEPS

MAX_SPLIT_LEVELS = 53


def encode(table: Table, method: Method, weights: Floats | None = None) -> Matrix:
    matrix = _encode(table, method)
    return matrix if weights is None else replace(matrix, weights=weights)


def coded_columns(table: Table, method: Method) -> tuple[Table, Ints]:
    """The columns that `encode` gives, named as in R, and the predictor that each comes from."""
    if method.factors in ("split", "levels"):
        return table, np.arange(len(table.columns))
    if method.factors == "dummies":
        return expand(table)
    return expand(with_logicals_as_factors(table))


def column_names(table: Table, method: Method) -> list[str]:
    return coded_columns(table, method)[0].names


def _encode(table: Table, method: Method) -> Matrix:
    """A logical column is 0 and 1 that no step changes. Trees split it as a number."""
    is_logical = np.array([column.logical for column in table.columns])
    is_factor = np.array([column.is_factor for column in table.columns])
    is_number = ~is_factor & ~is_logical
    if method.factors == "split":
        return Matrix(table.values, np.array(_unordered_levels(table)), is_number)
    n_levels = np.select([is_logical, is_factor], [2, [len(c.levels) for c in table.columns]], 0)
    if method.factors == "levels":
        return Matrix(table.values, n_levels, is_number)
    dummies, origins = expand(table)
    numeric = (~is_logical if method.factors == "dummies" else is_number)[origins]
    is_first_dummy = (np.diff(origins, prepend=-1) > 0) & ~numeric
    return Matrix(dummies.values, np.where(is_first_dummy, n_levels[origins], 0), numeric)


def _unordered_levels(table: Table) -> list[int]:
    for column in table.columns:
        if len(column.levels) > MAX_SPLIT_LEVELS and not column.ordered:
            raise InputError(
                f"Column {column.name!r} has {len(column.levels)} levels, and trees split on "
                f"at most {MAX_SPLIT_LEVELS}. Merge levels, or use a formula to get dummies."
            )
    return [len(c.levels) if c.is_factor and not c.ordered else 0 for c in table.columns]


def require_usable_values(table: Table, method: Method, steps: Sequence[str]) -> None:
    """Refuse missing values that no step will fill in."""
    imputes = any(STEPS[step].imputes for step in steps)
    for position in np.flatnonzero(np.isnan(table.values).any(axis=1)):
        column, missing = table.columns[position], np.flatnonzero(np.isnan(table.values[position]))
        if not imputes:
            way_out = "Drop those rows, or train with pre_process=['medianImpute']."
        elif column.is_factor and method.factors != "dummies":
            way_out = "Imputation fills in numbers only: give those rows a level, or drop them."
        elif column.logical:
            way_out = "Imputation fills in numbers only: convert it with .astype(float)."
        else:
            continue
        raise InputError(
            f"Column {column.name!r} has {len(missing):,} missing values, first at position "
            f"{missing[0]}. {way_out}"
        )
