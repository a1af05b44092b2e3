"""The nearest rows, with ties settled as the k-d tree of the R package RANN settles them.

Of rows that are equally near, it keeps those that its search meets first. The tree is split at
sliding midpoints (Maneewongvatana and Mount 1999), and is built here only as far as a tie needs.
"""

import math

import numpy as np

from circumflex.arrays import Bools, Floats, Ints
from circumflex.compiled.jit import kernel

_NEARLY_LONGEST = 1 - 1e-3


@kernel
def _measure(points: Floats, query: Floats, distances: Floats, order: Ints) -> bool:
    """Fill in the squared distances and the nearest rows. Say whether the last of them is tied."""
    for column in range(len(points)):
        for row in range(len(distances) * (not math.isnan(query[column]))):
            distances[row] += (points[column, row] - query[column]) ** 2
    last = len(order) - 1
    for row in range(len(distances)):
        place = min(row, last + 1)
        while place and distances[row] < distances[order[place - 1]]:
            order[min(place, last)], place = order[place - 1], place - 1
        if place <= last:
            order[place] = row
    n_within = 0
    for row in range(len(distances)):
        n_within += distances[row] <= distances[order[last]]
    return n_within > len(order)


def nearest(points: Floats, query: Floats, count: int) -> Ints:
    """Positions in [column, row], judged by the columns in which the query has a value."""
    distances, order = np.zeros(points.shape[1]), np.zeros(count, np.int64)
    if not _measure(np.ascontiguousarray(points), query.copy(), distances, order):
        return order
    edge, known = distances[order[-1]], ~np.isnan(query)
    closer = order[: np.count_nonzero(distances < edge)]
    tied = _first_met(points[known], query[known], distances == edge, count - len(closer))
    return np.append(closer, tied)


def _move_to_front(rows: Ints, belongs: Bools) -> int:
    """Swap from both ends, as Hoare does. Return how many rows belong in front."""
    size = np.count_nonzero(belongs)
    early, late = np.flatnonzero(~belongs[:size]), size + np.flatnonzero(belongs[size:])[::-1]
    rows[early], rows[late] = rows[late], rows[early]
    return int(size)


def _split(points: Floats, rows: Ints, box: Floats) -> tuple[int, float, int]:
    """Reorder `rows`, and return the column, the cut and how many rows lie below it."""
    lengths = box[1] - box[0]
    spreads = np.where(
        lengths >= _NEARLY_LONGEST * lengths.max(), np.ptp(points[:, rows], axis=1), -1
    )
    column = int(spreads.argmax())
    values, middle = points[column], (box[0, column] + box[1, column]) / 2
    cut = float(np.clip(middle, values[rows].min(), values[rows].max()))
    below = _move_to_front(rows, values[rows] < cut)
    up_to = below + _move_to_front(rows[below:], values[rows[below:]] <= cut)
    if cut != middle:
        return column, cut, 1 if middle < cut else len(rows) - 1
    return column, cut, min(max(len(rows) // 2, below), up_to)


def _first_met(points: Floats, query: Floats, is_tied: Bools, count: int) -> list[int]:
    met: list[int] = []
    waiting: list[tuple[Ints, Floats]] = [
        (np.arange(points.shape[1]), np.array([points.min(axis=1), points.max(axis=1)]))
    ]
    while len(met) < count:
        rows, box = waiting.pop()
        tied = rows[is_tied[rows]]
        if len(met) + len(tied) <= count:
            met += tied.tolist()
            continue
        column, cut, n_low = _split(points, rows, box)
        low, high = box.copy(), box.copy()
        low[1, column] = high[0, column] = cut
        halves = [(rows[:n_low], low), (rows[n_low:], high)]
        waiting += halves[::-1] if query[column] < cut else halves
    return met
