"""What becomes of a table with factors when R's `as.matrix` turns all of it into text.

caret's glmnet and knn do that in an x/y call, and then read the text as numbers. `as_in` copies it.
"""

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.data.table import Column, Table
from circumflex.preprocess.design import Design
from circumflex.preprocess.folds import Folds
from circumflex.preprocess.options import StepOptions

_DIGITS = 7


def _labels(column: Column) -> Floats:
    return np.asarray(pd.to_numeric(pd.Series(column.levels), errors="coerce"), np.float64)


def reads_as_numbers(table: Table) -> bool:
    """Whether it has factors, and their labels are all numbers."""
    labels = [_labels(column) for column in table.columns if column.levels]
    has_logicals = any(column.logical for column in table.columns)
    return bool(labels) and not has_logicals and not np.isnan(np.concatenate(labels)).any()


def labels_as_numbers(design: Design) -> Design:
    """Steps leave those columns alone, since they are still factors then."""
    table = design.table()
    values = [
        _labels(column)[cells.astype(int)] if column.levels else cells
        for column, cells in zip(table.columns, table.values, strict=True)
    ]
    numbers = Table(tuple(map(Column, table.names)), np.array(values))
    coded = design.with_table(numbers, np.arange(len(values)))
    coded.folds.numeric[0] = [not column.levels for column in table.columns]
    return coded


def _as_printed(values: Floats) -> list[float]:
    """R prints a column with the fewest decimals that give each value seven significant digits."""
    if not len(values) or not np.isfinite(values).all():
        return list(values)
    parts = [f"{abs(value):.{_DIGITS - 1}e}".split("e") for value in values]
    exponents = np.array([int(exponent) for _, exponent in parts])
    n_digits = np.array([max(len(digits.rstrip("0")) - 1, 1) for digits, _ in parts])
    decimals = max(int((n_digits - exponents - 1).max()), 0)
    fixed, scientific = (
        [f"{value:.{decimals}f}" for value in values],
        [f"{value:.{n_digits.max() - 1}e}" for value in values],
    )
    is_shorter = max(map(len, scientific)) < max(map(len, fixed))
    return [float(text) for text in (scientific if is_shorter else fixed)]


def through_text(folds: Folds, learned: Floats, options: StepOptions) -> Folds:
    """The training rows and the held-out rows are printed apart."""
    for fold, is_number in enumerate(folds.numeric & folds.in_use()):
        if is_number.sum() == folds.n_columns[fold]:
            continue
        n_train, n_rows = folds.n_train[fold], folds.n_train[fold] + folds.n_held[fold]
        for column in np.flatnonzero(is_number):
            for rows in (slice(n_train), slice(n_train, n_rows)):
                folds.x[fold, column, rows] = _as_printed(folds.x[fold, column, rows])
    return folds
