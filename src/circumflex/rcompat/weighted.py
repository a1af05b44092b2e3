"""R's samples with unequal probabilities.

With many likely items and replacement they follow Walker's alias method (ACM TOMS 3, 1977).
Otherwise each draw is looked up in the running sum of the probabilities, largest first.
"""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, kernel
from circumflex.rcompat import twister
from circumflex.rcompat.sorting import swap

_MOST_WITHOUT_ALIASES = 200
_LIKELY = 0.1  # Of an equal share.


def draw_weighted(state: twister.State, weights: Floats, replace: bool, drawn: Ints) -> None:
    """Fill `drawn` with positions in `weights`."""
    n = len(weights)
    shares = weights / weights.cumsum()[-1]  # Summed from left to right, as in R.
    if replace and np.count_nonzero(n * shares > _LIKELY) > _MOST_WITHOUT_ALIASES:
        _draw_by_alias(state, *_alias_table(shares), drawn)
        return
    items, uniforms = np.arange(n), np.empty(len(drawn))
    _sort_descending(shares, items)
    twister.fill_uniforms(state, uniforms)
    if replace:
        drawn[:] = items[shares.cumsum()[:-1].searchsorted(uniforms)]
    else:
        _draw_and_remove(shares, items, uniforms, drawn)


@helper
def _sift_down(values: Floats, items: Ints, parent: int, size: int) -> None:
    """Restore a heap that has its smallest value on top."""
    while 2 * parent + 1 < size:
        child = 2 * parent + 1
        if child + 1 < size and values[child + 1] < values[child]:
            child += 1
        if values[child] >= values[parent]:
            return
        swap(values, items, parent, child)
        parent = child


@kernel
def _sort_descending(values: Floats, items: Ints) -> None:
    """By heapsort, whose order among equal values decides which of them a draw finds."""
    for parent in range(len(values) // 2 - 1, -1, -1):
        _sift_down(values, items, parent, len(values))
    for last in range(len(values) - 1, 0, -1):
        swap(values, items, 0, last)
        _sift_down(values, items, 0, last)


@kernel
def _draw_and_remove(shares: Floats, items: Ints, uniforms: Floats, drawn: Ints) -> None:
    mass_left = 1.0
    for draw in range(len(drawn)):
        last, target = len(shares) - 1 - draw, mass_left * uniforms[draw]
        place, reached = 0, shares[0]
        while place < last and reached < target:
            place += 1
            reached += shares[place]
        drawn[draw] = items[place]
        mass_left -= shares[place]
        for later in range(place, last):
            shares[later], items[later] = shares[later + 1], items[later + 1]


def _alias_table(shares: Floats) -> tuple[Floats, Ints]:
    """Item i owns the span from i to i + 1 up to its cutoff, and its alias owns the rest."""
    n = len(shares)
    is_short = n * shares < 1
    queue = [*np.flatnonzero(is_short).tolist(), *np.flatnonzero(~is_short)[::-1].tolist()]
    heights, aliases, donor = (n * shares).tolist(), np.arange(n), int(is_short.sum())
    for item in queue[:-1]:
        if not 0 < donor < n:
            break
        aliases[item] = queue[donor]
        heights[queue[donor]] += heights[item] - 1
        if heights[queue[donor]] < 1:
            donor += 1
    return np.arange(n) + heights, aliases


@kernel
def _draw_by_alias(state: twister.State, cutoffs: Floats, aliases: Ints, drawn: Ints) -> None:
    for draw in range(len(drawn)):
        if state[twister.ROUNDING]:
            point = twister.uniform(state) * len(cutoffs)
            item = int(point)
            is_own = point < cutoffs[item]
        else:
            item = twister.draw_index(state, len(cutoffs))
            is_own = twister.uniform(state) < cutoffs[item] - item
        drawn[draw] = item if is_own else aliases[item]
