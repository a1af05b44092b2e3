"""The range of each number in the training rows, and new values that lie far outside it."""

from collections.abc import Mapping

import numpy as np

from circumflex.arrays import Bools, Floats
from circumflex.data.table import Table

Ranges = Mapping[str, tuple[float, float]]

_WIDTHS = 2
_ENOUGH_ROWS = 10


def ranges_of(table: Table) -> Ranges:
    lows, highs = np.fmin.reduce(table.values, axis=1), np.fmax.reduce(table.values, axis=1)
    return {
        column.name: (low, high)
        for column, low, high in zip(table.columns, lows.tolist(), highs.tolist(), strict=True)
        if not column.levels and low <= high
    }


def _is_far_outside(values: Floats, low: float, high: float) -> Bools:
    """Further from the range than twice its width or, on the log scale, than half its width.

    Where most of ten values or more lie on one side of the range, those count too.
    """
    is_far = (values < low - _WIDTHS * (high - low)) | (values > high + _WIDTHS * (high - low))
    if low > 0:
        ratio = np.sqrt(high / low)
        is_far |= ((values > 0) & (values < low / ratio)) | (values > high * ratio)
    for is_outside in (values < low, values > high):
        if len(values) >= _ENOUGH_ROWS and is_outside.mean() > 0.5:
            is_far |= is_outside
    return is_far


def extrapolations(table: Table, ranges: Ranges) -> list[str]:
    """A sentence for each column that has values far outside its training range."""
    found = []
    lows, highs = (
        extreme.reduce(table.values, axis=1, initial=np.nan) for extreme in (np.fmin, np.fmax)
    )
    for position, name in enumerate(table.names):
        low, high = ranges.get(name, (-np.inf, np.inf))
        if lows[position] < low or highs[position] > high:
            values = table.values[position][~np.isnan(table.values[position])]
            far = values[_is_far_outside(values, low, high)]
            if len(far):
                found.append(
                    f"In column {name!r}, {len(far):,} of {len(values):,} values lie far outside "
                    f"the training range of {low:g} to {high:g}; the first is {far[0]:g}. Check "
                    "that the units are the same."
                )
    return found
