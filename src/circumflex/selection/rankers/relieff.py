"""ReliefF (Kononenko 1994) for two classes, visiting every row."""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.compiled.lanes import (
    WIDTH,
    Lanes,
    aligned_zeros,
    load,
    maximum,
    spread,
    store,
    where,
)
from circumflex.selection.rankers.sample import Sample

N_NEIGHBOURS = 5
_GRID = 2.0**36  # On this grid sums are exact, so equal distances tie in any units and order.
_SPAN = 4 * WIDTH


@inline
def _gap(a: Lanes | float, b: Lanes, cap: Lanes | float) -> Lanes:
    size = maximum(a - b, b - a)
    return where(size > cap, cap, size)


@helper
def _fill_distances(x: Floats, caps: Floats, row: int, distances: Floats) -> None:
    """Manhattan distances from one row to all. A factor's gap is capped at 1."""
    for start in range(0, x.shape[1], _SPAN):
        first = second = third = fourth = spread(0.0)
        for feature in range(len(x)):
            values, own, cap = x[feature], x[feature, row], caps[feature]
            first = first + _gap(own, load(values, start), cap)
            second = second + _gap(own, load(values, start + WIDTH), cap)
            third = third + _gap(own, load(values, start + 2 * WIDTH), cap)
            fourth = fourth + _gap(own, load(values, start + 3 * WIDTH), cap)
        for offset, sums in enumerate((first, second, third, fourth)):
            store(distances, start + offset * WIDTH, sums)


@helper
def _find_nearest(distances: Floats, y: Ints, row: int, group: int, nearest: Ints) -> int:
    """List the nearest other rows of one class, the earlier first among equals."""
    count, farthest = 0, np.inf
    for other in range(len(y)):
        if distances[other] < farthest and y[other] == group and other != row:
            place = min(count, len(nearest) - 1)
            count = min(count + 1, len(nearest))
            while place and distances[nearest[place - 1]] > distances[other]:
                nearest[place], place = nearest[place - 1], place - 1
            nearest[place] = other
            farthest = distances[nearest[count - 1]] if count == len(nearest) else np.inf
    return count


@kernel
def _sum_gaps(
    x: Floats, by_row: Floats, y: Ints, caps: Floats, distances: Floats, nearest: Ints, sums: Floats
) -> None:
    """`sums[own class, neighbour's class]` gathers each feature's gaps to the nearest rows."""
    for row in range(len(y)):
        _fill_distances(x, caps, row, distances)
        for group in range(2):
            gaps = sums[y[row], group]
            for other in nearest[: _find_nearest(distances, y, row, group, nearest)]:
                for start in range(0, len(x), WIDTH):
                    gap = _gap(
                        load(by_row[row], start), load(by_row[other], start), load(caps, start)
                    )
                    store(gaps, start, load(gaps, start) + gap)


def relieff(sample: Sample, n_neighbours: int = N_NEIGHBOURS) -> Floats:
    """The mean gap to near rows of the other class, less that to near rows of the same class.

    Gaps are shares of a feature's range. Raw, they are in its own units, and summed over rows.
    """
    (n_features, n_rows), values = sample.x.shape, sample.x
    caps = aligned_zeros(n_features) + np.inf
    if not sample.raw:
        ranges = np.where(sample.is_factor, 1, np.ptp(values, axis=1))[:, None]
        values = (
            np.rint((values - values.min(axis=1)[:, None]) / np.where(ranges, ranges, 1) * _GRID)
            / _GRID
        )
        caps[:] = 1
    x = aligned_zeros(n_features, -(-n_rows // _SPAN) * _SPAN)
    by_row = aligned_zeros(n_rows, n_features)
    x[:, :n_rows], by_row[:, :n_features] = values, values.T
    sums = aligned_zeros(2, 2, n_features)
    nearest = np.zeros(n_neighbours, np.int64)
    _sum_gaps(x, by_row, sample.y, caps, aligned_zeros(x.shape[1]), nearest, sums)
    found = np.clip(np.bincount(sample.y, minlength=2) - np.eye(2), 1, n_neighbours)
    scores = ((1 - 2 * np.eye(2))[:, :, None] * sums / found[:, :, None]).sum(axis=(0, 1))[
        :n_features
    ]
    return np.asarray(scores if sample.raw else np.round(scores / n_rows, 10))
