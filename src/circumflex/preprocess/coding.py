"""Steps that turn factors, and numbers, into the columns that a method takes.

They learn nothing, so a search codes its rows once, before it resamples them. A logical column is
0 and 1 that no later step changes.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from circumflex.data.design import distinct_names, expand, with_logicals_as_factors
from circumflex.data.table import Column, Table
from circumflex.preprocess.as_text import labels_as_numbers
from circumflex.preprocess.design import Design

Coding = Callable[[Design], Design]
KEEP_GAPS = "keep gaps"
"""A last step that changes nothing. It says that the method takes missing values itself."""


def _levels(design: Design) -> Design:
    """Every factor stays whole, and a logical column is one too."""
    is_logical = [column.logical for column in design.columns]
    n_levels = np.where(is_logical, 2, design.folds.n_levels)
    return replace(design, folds=design.folds._replace(n_levels=n_levels))


def _splits(design: Design) -> Design:
    """For trees: unordered factors stay whole, and ordered ones count as their ranks."""
    is_ordered = [column.ordered for column in design.columns]
    n_levels = np.where(is_ordered, 0, design.folds.n_levels)
    return replace(design, folds=design.folds._replace(n_levels=n_levels))


def _dummies(design: Design) -> Design:
    """As under a formula: later steps take the dummies for numbers."""
    if not design.folds.n_levels.any():
        return _levels(design)
    table, origins = expand(design.table())
    coded = design.with_table(table, origins)
    is_logical = np.array([column.logical for column in design.columns])[origins]
    coded.folds.numeric[0] = ~is_logical
    coded.folds.n_levels[0] = np.where(is_logical, 2, 0)
    return coded


def _terms(design: Design) -> Design:
    """As a method makes its own dummies, after preprocessing: later steps leave them alone."""
    table, origins = expand(with_logicals_as_factors(design.table()))
    coded = design.with_table(table, origins)
    is_first = np.diff(origins, prepend=-1) > 0
    coded.folds.numeric[0] = design.folds.numeric[0, origins]
    coded.folds.n_levels[0] = np.where(is_first, _levels(design).folds.n_levels[0, origins], 0)
    return coded


def polynomials(design: Design, degree: int) -> Design:
    """Dummies, and the raw powers of each column that steps apply to."""
    dummies, origins = expand(design.table())
    is_raised = design.folds.numeric[0, origins]
    labels = dummies.names
    terms = [
        (position, power)
        for position in range(len(origins))
        for power in range(1, (degree if is_raised[position] else 1) + 1)
    ]
    names = [labels[i] if power == 1 else f"{labels[i]}^{power}" for i, power in terms]
    values = np.array([dummies.values[i] ** power for i, power in terms])
    table = Table(tuple(map(Column, distinct_names(names))), values)
    return design.with_table(table, origins[[i for i, _ in terms]])


FACTOR_CODINGS: dict[str, Coding] = {
    "levels": _levels,
    "splits": _splits,
    "dummies": _dummies,
    "terms": _terms,
    "labels as numbers": labels_as_numbers,
    KEEP_GAPS: lambda design: design,
}
"""They leave a table of plain numbers as it is."""
CODINGS = FACTOR_CODINGS | {
    "linear terms": lambda design: polynomials(design, 1),
    "cubic terms": lambda design: polynomials(design, 3),
}
