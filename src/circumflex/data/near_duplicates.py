"""Find a column that names subjects from the rows themselves, whatever the column is called.

Two rows are nearly duplicates if their distance in the predictors is under half the usual distance
between two rows. A column names subjects if that holds for three in four of the pairs that share
one of its values, and neither chance nor the column's own order explains it. The order explains it
for a total score, whose rows are also close to those with the next value.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Floats, Ints

NEAR = 0.5
"""Of the root mean square distance between two rows taken at random."""
LEAST_SHARE = 0.75
"""Of the pairs that share a value, this many must be near."""
MOST_SHARE_OF_NEIGHBOURS = 0.5
"""Of the pairs with neighbouring values, no more than this many may be near."""
FALSE_ALARMS = 1e-4
"""The chance that any column of a table passes by luck."""
FEW_VALUES = 10
"""A column with no more values than this names classes or arms."""

_MAX_PREDICTORS = 64
_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class NearDuplicates:
    column: str
    rows: tuple[int, int]
    """The positions of two such rows."""


class _Distances:
    """Each predictor counts alike: a number by its ranks, and a category by whether it differs."""

    def __init__(self, predictors: pd.DataFrame) -> None:
        self.predictors: list[tuple[Floats, bool, float]] = []
        for _, cells in predictors.items():
            ranks = pd.Series(_sortable(cells)).rank()
            if ranks.nunique() < 2:
                continue
            is_category = cells.dtype.kind == "O"
            if is_category:
                usual = 1 - (ranks.value_counts(normalize=True) ** 2).sum()
            else:
                usual = 2 * np.nanvar(ranks)
            self.predictors.append((np.asarray(ranks, np.float64), is_category, float(usual)))

    def are_near(self, first: Ints, second: Ints) -> Bools:
        """A predictor that either row lacks is left out."""
        total, count = np.zeros(first.shape), np.zeros(first.shape)
        for ranks, is_category, usual in self.predictors:
            gaps = ranks[first] - ranks[second]
            squares = (np.sign(gaps) if is_category else gaps) ** 2
            total += np.fmax(squares, 0) / usual
            count += ~np.isnan(squares)
        return total < NEAR**2 * count


def near_duplicates(
    frame: pd.DataFrame, unused: Sequence[str], predictors: pd.DataFrame
) -> NearDuplicates | None:
    """The one of the `unused` columns whose equal values most clearly mark near duplicates."""
    if not unused or len(frame) <= FEW_VALUES:
        return None
    rows = _shuffled_rows(len(frame))
    step = max(1, math.ceil(predictors.shape[1] / _MAX_PREDICTORS))
    distances = None
    suspects = []
    for names, values in _columns_with_repeats(frame, unused, rows):
        distances = distances or _Distances(predictors.iloc[:, ::step].iloc[rows])
        order, is_shared = _sorted_rows(values)
        is_near = distances.are_near(order[:, :-1], order[:, 1:]) & is_shared
        shares = is_near.sum(axis=1) / is_shared.sum(axis=1)
        suspects += [
            (shares[i], names[i], values[i]) for i in np.flatnonzero(shares >= LEAST_SHARE)
        ]
    for _, name, values in sorted(suspects, key=lambda suspect: -suspect[0]):
        assert distances is not None
        if pair := _unexplained_pair(values, distances, FALSE_ALARMS / len(unused)):
            first, second = sorted(rows[list(pair)].tolist())
            return NearDuplicates(name, (first, second))
    return None


def _shuffled_rows(n_rows: int) -> Ints:
    """Shuffled, since a file's order can put like rows together.

    A long table is sampled. With two rows to a subject, the sample still holds 400 subjects twice.
    """
    size = min(n_rows, max(2000, math.isqrt(800 * n_rows)))
    return np.random.default_rng(0).choice(n_rows, size, replace=False)


def _sortable(cells: "pd.Series[Any]") -> Floats:
    """Numbers that are equal where the cells are, and in their order. NaN is missing."""
    if cells.dtype == object:
        cells = cells.astype(str).where(cells.notna())
    codes = pd.factorize(cells, sort=True)[0]
    return np.where(codes < 0, np.nan, codes)


def _columns_with_repeats(
    frame: pd.DataFrame, names: Sequence[str], rows: Ints
) -> Iterator[tuple[list[str], Floats]]:
    """In blocks, the columns that have more than a few values, and one of them twice.

    A column with fractions is a measurement, whose ties say nothing about subjects.
    """
    width = max(1, _CELLS_AT_ONCE // len(rows))
    for start in range(0, len(names), width):
        block = frame[list(names[start : start + width])].iloc[rows]
        is_plain = np.array(
            [isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in block.dtypes]
        )
        values = np.empty(block.shape[::-1])
        values[is_plain] = block.loc[:, is_plain].to_numpy(float).T
        too_long_for_floats = (np.abs(values[is_plain]) > 2**53).any(axis=1)
        is_plain[np.flatnonzero(is_plain)[too_long_for_floats]] = False
        for position in np.flatnonzero(~is_plain).tolist():
            values[position] = _sortable(block.iloc[:, position])
        ordered = np.sort(values, axis=1)
        n_repeats = (ordered[:, 1:] == ordered[:, :-1]).sum(axis=1)
        n_values = (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) + 1
        is_measured = (values > np.floor(values)).any(axis=1)
        kept = (n_repeats > 0) & (n_values > FEW_VALUES) & ~is_measured
        if kept.any():
            yield block.columns[kept].tolist(), values[kept]


def _sorted_rows(values: Floats) -> tuple[Ints, Bools]:
    """The rows in the order of a column, and whether each shares its value with the next."""
    order = np.argsort(values, axis=-1, kind="stable")
    ordered = np.take_along_axis(values, order, axis=-1)
    return order, ordered[..., 1:] == ordered[..., :-1]


def _unexplained_pair(
    values: Floats, distances: _Distances, level: float
) -> tuple[int, int] | None:
    """Two near rows that share a value, unless luck or the order of the values explains them."""
    from scipy.special import bdtrc

    order, is_shared = _sorted_rows(values)
    is_near = distances.are_near(order[:-1], order[1:]) & is_shared

    present = order[~np.isnan(values[order])]
    sizes = np.unique(values[present], return_counts=True)[1]
    in_next_value = np.arange(len(present)) + np.repeat(sizes, sizes)
    has_next = in_next_value < len(present)
    neighbours = distances.are_near(present[has_next], present[in_next_value[has_next]]).mean()
    if neighbours > MOST_SHARE_OF_NEIGHBOURS:
        return None

    everyone = np.arange(len(values))
    strangers = (distances.are_near(everyone[:-1], everyone[1:]).sum() + 1) / (len(values) + 1)
    if bdtrc(is_near.sum() - 1, is_shared.sum(), max(neighbours, strangers)) > level:
        return None
    first = int(np.argmax(is_near))
    return int(order[first]), int(order[first + 1])
