"""What a ranker is handed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import kernel

N_BINS = 5


@kernel
def _fill_ranks(x: Floats, orders: Ints, middle: Floats, dense: Ints) -> None:
    for column in range(len(x)):
        values, order, first, n_distinct = x[column], orders[column], 0, 0
        for stop in range(1, len(order) + 1):
            if stop == len(order) or values[order[stop]] != values[order[first]]:
                for place in range(first, stop):
                    middle[column, order[place]] = (first + stop) / 2
                    dense[column, order[place]] = n_distinct
                first, n_distinct = stop, n_distinct + 1


@dataclass(frozen=True, eq=False)
class Sample:
    """Complete training rows. `x[j]` is feature j: numbers, or the codes of a factor."""

    x: Floats
    y: Ints
    """1 for the event, and 0 otherwise."""
    is_factor: Ints
    raw: bool = False
    """Take the values as they are, units and all, as scikit-feature does."""

    @cached_property
    def ranks(self) -> tuple[Floats, Ints]:
        """Each value's mid-rank, from 0 to n, and its place among its feature's distinct values."""
        middle = np.empty(self.x.shape)
        dense = np.empty(self.x.shape, np.uint32)
        _fill_ranks(self.x, np.argsort(self.x), middle, dense)
        return middle, dense

    @cached_property
    def categories(self) -> Ints:
        """Up to five bins of about equal size, which keep equal values together."""
        middle, dense = self.ranks
        is_binned = (dense.max(axis=1) >= N_BINS) & (self.is_factor == 0) & (not self.raw)
        return np.where(
            is_binned[:, None], (middle * N_BINS / len(self.y)).astype(np.uint32), dense
        )

    def separation(self) -> Floats:
        """How far each feature's own AUC is from 0.5, up to a common factor."""
        middle, is_event = self.ranks[0], self.y == 1
        return np.asarray(abs((middle[:, is_event] - len(self.y) / 2).sum(axis=1)))

    def indicators(self) -> tuple[Floats, Ints]:
        """Numbers as they are and a 0/1 column per level, with the feature that each comes from."""
        blocks = [
            np.equal.outer(np.unique(values), values)
            if is_factor and len(np.unique(values)) > 2
            else values[None]
            for values, is_factor in zip(self.x, self.is_factor, strict=True)
        ]
        origins = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
        return np.concatenate(blocks, dtype=np.float64), origins
