"""Predictors in the form that a method takes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from circumflex.arrays import Floats
from circumflex.data.design import expand
from circumflex.data.table import Table
from circumflex.errors import InputError
from circumflex.models.contract import Method
from circumflex.preprocess.folds import Matrix
from circumflex.preprocess.steps import STEPS

MAX_SPLIT_LEVELS = 53


def encode(table: Table, method: Method, weights: Floats | None = None) -> Matrix:
    matrix = _encode(table, method)
    return matrix if weights is None else replace(matrix, weights=weights)


def column_names(table: Table, method: Method) -> list[str]:
    """Of the columns that `encode` gives."""
    return (table if method.factors in ("split", "levels") else expand(table)[0]).names


def _encode(table: Table, method: Method) -> Matrix:
    is_number = np.array([not column.is_factor for column in table.columns])
    if method.factors == "split":
        return Matrix(table.values, np.array(_unordered_levels(table)), is_number)
    if method.factors == "levels":
        return Matrix(
            table.values, np.array([len(c.levels) * c.is_factor for c in table.columns]), is_number
        )
    dummies, origins = expand(table)
    numeric = is_number[origins] | (method.factors == "dummies")
    is_first_dummy = (np.diff(origins, prepend=-1) > 0) & ~numeric
    n_levels = np.array([len(column.levels) for column in table.columns])[origins] * is_first_dummy
    return Matrix(dummies.values, n_levels, numeric)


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
        else:
            continue
        raise InputError(
            f"Column {column.name!r} has {len(missing):,} missing values, first at position "
            f"{missing[0]}. {way_out}"
        )
