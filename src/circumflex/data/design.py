"""Design matrices: factors as R's contrasts, and terms as their products."""

import itertools
import math
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.data.arithmetic import power
from circumflex.data.limits import require_size
from circumflex.data.polynomials import QR_TOLERANCE
from circumflex.data.table import Column, Table
from circumflex.data.terms import Terms
from circumflex.errors import InputError

Coded = list[tuple[str, Floats]]
MAX_ORDERED_LEVELS = 95


def expand(
    table: Table,
    terms: Terms | None = None,
    *,
    intercept: bool = True,
    every_level: bool = False,
    sep: str = "",
    separated: Collection[str] = (),
    widths: Mapping[int, int] = {},
) -> tuple[Table, Ints]:
    """R's `model.matrix` without its intercept, and the term that each column comes from.

    By default each column of `table` is one term, and a logical column stays 0 and 1.
    `every_level` gives unordered factors a dummy for their first level too. In the main effects of
    the `separated` factors, `sep` stands between the name and the level. `widths` has the
    variables that fill several adjacent columns, as a polynomial does, by their first column.
    """
    if terms is None:
        if not any(column.is_factor for column in table.columns):
            return table, np.arange(len(table.columns))
        terms = tuple((position,) for position in range(len(table.columns)))
    else:
        table = with_logicals_as_factors(table)
    columns = table.columns
    in_full = coded_in_full(columns, terms, intercept)
    if every_level:
        for term, variables in zip(terms, in_full, strict=True):
            variables.update(variable for variable in term if not columns[variable].ordered)
    width = sum(
        math.prod(max(len(columns[i].levels) - (i not in full), widths.get(i, 1)) for i in term)
        for term, full in zip(terms, in_full, strict=True)
    )
    require_size(table.n_rows, width, "With its dummies and interactions, the table")
    coded: Coded = []
    origins: list[int] = []
    for position, (term, full) in enumerate(zip(terms, in_full, strict=True)):
        is_separated = len(term) == 1 and columns[term[0]].name in separated
        products = _term_columns(table, term, full, sep if is_separated else "", widths)
        coded += products
        origins += [position] * len(products)
    names = distinct_names([name for name, _ in coded])
    values = np.array([values for _, values in coded])
    return Table(tuple(map(Column, names)), values), np.array(origins)


def with_logicals_as_factors(table: Table) -> Table:
    """In a formula, R gives a logical column both levels, even if it holds only one."""
    columns = tuple(
        replace(column, levels=("FALSE", "TRUE"), logical=False) if column.logical else column
        for column in table.columns
    )
    return Table(columns, table.values)


def coded_in_full(columns: tuple[Column, ...], terms: Terms, intercept: bool) -> list[set[int]]:
    """For each term, the factors that get a dummy for every level, and not contrasts.

    Those are the factors without which the term is part of no earlier term. Without an intercept,
    the very first factor is one too.
    """
    in_full: list[set[int]] = []
    earlier: dict[int, list[set[int]]] = {}
    lacks_intercept = not intercept
    for term in terms:
        in_full.append(set())
        for factor in (variable for variable in term if columns[variable].levels):
            rest = set(term) - {factor}
            if rest and not any(rest <= other for other in earlier.get(min(rest), ())):
                in_full[-1].add(factor)
            if lacks_intercept and columns[factor].is_factor:
                in_full[-1].add(factor)
                lacks_intercept = False
        for variable in term:
            earlier.setdefault(variable, []).append(set(term))
    return in_full


def require_levels_to_nest_in(columns: tuple[Column, ...], terms: Terms) -> None:
    """A column with one level is a constant 0, which would wipe out a term such as `site:dose`."""
    if all(len(column.levels) != 1 for column in columns):
        return
    for variables in coded_in_full(columns, terms, intercept=True):
        for column in (columns[variable] for variable in variables):
            if not column.is_factor:
                raise InputError(
                    f"Column {column.name!r} has the single level {column.levels[0]!r}, so it "
                    "cannot be part of an interaction. Take it out of the formula."
                )


def _term_columns(
    table: Table, term: tuple[int, ...], in_full: set[int], sep: str, widths: Mapping[int, int]
) -> Coded:
    """Multiplied from left to right, and the first variable's columns vary fastest."""
    products, *others = (
        [
            coded
            for i in range(first, first + widths.get(first, 1))
            for coded in _coded(table.columns[i], table.values[i], i not in in_full, sep)
        ]
        for first in term
    )
    for other in others:
        products = [
            (f"{so_far}:{name}", product * values)
            for name, values in other
            for so_far, product in products
        ]
    return products


def _coded(column: Column, values: Floats, use_contrasts: bool, sep: str) -> Coded:
    if not column.is_factor:
        return [(column.name, values)]
    n_levels = len(column.levels)
    suffixes = [sep + level for level in column.levels]
    coding = np.eye(n_levels)
    if use_contrasts and column.ordered:
        if column.pivoted and n_levels > MAX_ORDERED_LEVELS:
            raise InputError(
                f"Column {column.name!r} has {n_levels:,} ordered levels, and polynomial contrasts "
                f"allow {MAX_ORDERED_LEVELS}. Convert it to numbers, or merge levels."
            )
        suffixes = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, n_levels))]
        coding = _polynomial_contrasts(n_levels, column.pivoted)
    elif use_contrasts:
        suffixes, coding = suffixes[1:], coding[1:]
    rows = np.nan_to_num(values, nan=n_levels).astype(int)
    return [
        (column.name + suffix, np.append(contrast, np.nan)[rows])
        for suffix, contrast in zip(suffixes, coding, strict=False)
    ]


def _polynomial_contrasts(n_levels: int, pivoted: bool) -> Floats:
    """Orthonormal polynomials of degree 1 and up on evenly spaced levels, one per row.

    Entries that are equal on paper differ by rounding in R, and a forest splits on that. So this
    is R's own decomposition, which from 23 levels on moves nearly dependent powers to the end.
    """
    from circumflex.rcompat import linpack

    scores = np.arange(n_levels) - (n_levels - 1) / 2
    degrees = np.arange(n_levels)
    if pivoted:
        powers = power(scores, degrees[:, None])
        kept = linpack.decompose(powers.copy(), n_levels, n_levels, QR_TOLERANCE)[0]
        powers = powers[np.append(kept, np.setdiff1d(degrees, kept))]
        rank = len(kept)
    else:
        powers = np.vander(scores, increasing=True).T.astype(np.float64, "C")
        rank = n_levels
    basis = np.diag(linpack.decompose(powers, n_levels, n_levels, 0.0)[1])[1:]
    for polynomial, degree in itertools.product(basis, reversed(range(min(rank, n_levels - 1)))):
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
