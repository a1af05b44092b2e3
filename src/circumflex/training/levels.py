"""Factors in an x/y call: where caret would fail, and what is done instead."""

from collections.abc import Callable

import numpy as np

from circumflex.arrays import Bools, Ints
from circumflex.data.table import Table
from circumflex.resampling.resamples import Resamples


def lacks_a_level(
    table: Table,
    resamples: Resamples,
    first: int,
    stop: int,
    fitted_rows: Callable[[int], Ints] | None = None,
) -> Bools:
    """For each of these resamples, whether R's glm would refuse one of its factors.

    `fitted_rows` gives the rows that a resample's model sees, if not all its training rows.
    """
    factors = table.values[[column.is_factor for column in table.columns]].astype(np.int64)
    if not len(factors):
        return np.zeros(stop - first, np.bool_)
    rows_of = fitted_rows or resamples.training_rows
    splits = ((rows_of(i), resamples.held_out[i]) for i in range(first, stop))
    return np.array([any(_is_refused(codes, *split) for codes in factors) for split in splits])


def _is_refused(codes: Ints, training: Ints, held_out: Ints) -> bool:
    counts = np.bincount(codes[training], minlength=codes.max() + 1)
    return bool(np.count_nonzero(counts) < 2 or not counts[codes[held_out]].all())
