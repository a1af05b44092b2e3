"""Design matrices: factors as R's contrasts, and terms as their products."""

import itertools
import math

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.data.formula import Terms
from circumflex.data.limits import require_size
from circumflex.data.table import Column, Table

Coded = list[tuple[str, Floats]]


def expand(
    table: Table, terms: Terms | None = None, *, every_level: bool = False, sep: str = ""
) -> tuple[Table, Ints]:
    """R's `model.matrix` without its intercept, and the term that each column comes from.

    By default each column of `table` is one term. `sep` stands between a factor and its level.
    """
    if terms is None:
        if not any(column.is_factor for column in table.columns):
            return table, np.arange(len(table.columns))
        terms = tuple((position,) for position in range(len(table.columns)))
    widths = [max(len(column.levels) - (not every_level), 1) for column in table.columns]
    width = sum(math.prod(widths[variable] for variable in term) for term in terms)
    require_size(table.n_rows, width, "With its dummies and interactions, the table")
    coded: Coded = []
    origins: list[int] = []
    for position, term in enumerate(terms):
        earlier = terms[: position * (len(term) > 1)]
        products = _term_columns(table, term, None if every_level else earlier, sep)
        coded += products
        origins += [position] * len(products)
    columns = tuple(Column(name) for name in distinct_names([name for name, _ in coded]))
    return Table(columns, np.array([values for _, values in coded])), np.array(origins)


def _term_columns(table: Table, term: tuple[int, ...], earlier: Terms | None, sep: str) -> Coded:
    """Without `earlier` terms to go by, every level gets a dummy."""
    products: Coded = [("", np.ones(table.n_rows))]
    for variable in term:
        rest = set(term) - {variable}
        has_margin = earlier is not None and (
            not rest or any(rest <= set(other) for other in earlier)
        )
        products = [
            (f"{so_far}:{name}" if so_far else name, product * values)
            for name, values in _coded(
                table.columns[variable], table.values[variable], has_margin, sep
            )
            for so_far, product in products
        ]
    return products


def _coded(column: Column, values: Floats, use_contrasts: bool, sep: str) -> Coded:
    if not column.is_factor:
        return [(column.name, values)]
    n_levels = len(column.levels)
    suffixes, coding = [sep + level for level in column.levels], np.eye(n_levels)
    if use_contrasts and column.ordered:
        suffixes = [".L", ".Q", ".C", *(f"^{power}" for power in range(4, n_levels))]
        coding = _polynomial_contrasts(n_levels)
    elif use_contrasts:
        suffixes, coding = suffixes[1:], coding[1:]
    rows = np.nan_to_num(values, nan=n_levels).astype(int)
    return [
        (column.name + suffix, np.append(contrast, np.nan)[rows])
        for suffix, contrast in zip(suffixes, coding, strict=False)
    ]


def _polynomial_contrasts(n_levels: int) -> Floats:
    """Orthonormal polynomials of degree 1 and up on evenly spaced levels, one per row.

    Entries that are equal on paper differ by rounding in R, and a forest splits on that. So this
    is R's own decomposition.
    """
    from circumflex.rcompat import linpack

    powers = np.vander(np.arange(n_levels) - (n_levels - 1) / 2, increasing=True).T.astype(
        np.float64, "C"
    )
    basis = np.diag(linpack.decompose(powers, n_levels, n_levels, 0.0)[1])[1:]
    for polynomial, degree in itertools.product(basis, reversed(range(n_levels - 1))):
        linpack.reflect(powers[degree, degree:], polynomial[degree:])
    lengths = np.sqrt((basis**2).sum(axis=1, dtype=np.longdouble).astype(float))
    return np.asarray(basis / lengths[:, None])


def distinct_names(names: list[str]) -> list[str]:
    """A dummy can be spelt like another column: factor `a` at level `1`, and column `a1`."""
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "'"
        taken[name] = None
    return list(taken)
