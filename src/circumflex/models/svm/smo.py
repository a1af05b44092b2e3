"""Sequential minimal optimisation with second-order pair choice (Fan, Chen and Lin 2005).

kernlab stops at a gap of 0.001, well short of the optimum, so its numbers are reached only by
taking the same steps: a kernel rounded to single precision, the same ties, the same shrinking.

A problem is a list of rows of the fold's kernel, and a row that is not in the problem, or is
shrunk, is barred from being chosen. So the inner fits share the fold's matrix. Once many rows are
barred, steps are taken on a packed copy of the rest.
"""

from typing import Any, NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints, Singles
from circumflex.compiled.jit import helper, inline
from circumflex.compiled.lanes import (
    WIDTH,
    aligned_zeros,
    largest,
    load,
    maximum,
    multiply_add,
    spread,
    store,
    where,
)

GAP = 1e-3
FLAT = 1e-12
MAX_STEPS = 10_000_000
_ROW_BITS = 24


class Solver(NamedTuple):
    kernel: Singles
    diagonal: Floats
    sign: Floats
    """-1 for the first class and +1 for the second."""
    aim: Floats
    """The pull at weights of 0. In a classification it is the sign."""
    weight: Floats
    """The multiplier times the sign."""
    pull: Floats
    """The aim minus the weighted kernel sum: how much the row's weight wants to rise."""
    capped: Floats
    """The part of that sum that comes from multipliers at their bound C."""
    rise_bar: Floats
    """0 where the weight may rise, and minus infinity where not."""
    fall_bar: Floats
    gain: Floats
    seniority: Floats
    """A row's place in `order`, above its number. The later place wins a tie."""
    order: Ints
    packed: Floats
    """Room for a copy of the fields of `Active` that are vectors."""
    packed_kernel: Singles


class Active(NamedTuple):
    """The rows that steps choose from: all of the solver's, or a packed copy of some."""

    kernel: Singles
    diagonal: Floats
    sign: Floats
    weight: Floats
    pull: Floats
    rise_bar: Floats
    fall_bar: Floats
    gain: Floats
    seniority: Floats


def solver_for(n_distinct: int, n_copies: int = 1) -> Solver:
    n_rows = n_distinct * n_copies
    matrix = aligned_zeros(n_distinct, n_rows, dtype=np.float32)
    diagonal, sign, *vectors = aligned_zeros(9, n_rows)
    most = len(sign) * 3 // 4
    room = aligned_zeros(8, most), aligned_zeros(most, most, dtype=np.float32)
    return Solver._make(
        [matrix, diagonal, sign, sign, *vectors, np.zeros(n_rows, np.uint32), *room]
    )


@inline
def _line(kernel: Singles, row: int) -> Any:
    """A row's second copy shares the kernel's line of its first."""
    return np.uint32(row - len(kernel) if row >= len(kernel) else row)


@inline
def _bounds(sign: float, cost: float) -> tuple[float, float]:
    return min(sign * cost, 0.0), max(sign * cost, 0.0)


@inline
def _set_bars(s: Solver | Active, row: int, cost: float) -> None:
    low, high = _bounds(s.sign[row], cost)
    s.rise_bar[row] = 0.0 if s.weight[row] < high else -np.inf
    s.fall_bar[row] = 0.0 if s.weight[row] > low else -np.inf


@inline
def _place(s: Solver, place: int, row: int) -> None:
    s.order[place], s.seniority[row] = row, (place << _ROW_BITS) + row


@inline
def _extremes(s: Solver | Active) -> tuple[float, float]:
    """The largest pull among rows that may rise, and the smallest among those that may fall."""
    top, bottom = spread(-np.inf), spread(-np.inf)
    for start in range(0, len(s.pull), WIDTH):
        pull = load(s.pull, start)
        top = maximum(top, load(s.rise_bar, start) + pull)
        bottom = maximum(bottom, load(s.fall_bar, start) - pull)
    return largest(top), -largest(bottom)


@inline
def _senior_row_with(s: Active, values: Floats, wanted: float, must_rise: bool) -> Any:
    senior = spread(0.0)
    for start in range(0, len(values), WIDTH):
        found = load(values, start)
        matches = (found + load(s.rise_bar, start) if must_rise else found) == wanted
        senior = maximum(senior, where(matches, load(s.seniority, start), 0.0))
    return np.uint32(int(largest(senior)) & ((1 << _ROW_BITS) - 1))


@inline
def _best_partner(s: Active, i: int, top: float) -> Any:
    best, similarity, own = spread(0.0), s.kernel[_line(s.kernel, i)], s.diagonal[i]
    for start in range(0, len(s.pull), WIDTH):
        gap = maximum(top - load(s.pull, start) + load(s.fall_bar, start), 0.0)
        curvature = multiply_add(-2.0, load(similarity, start), own + load(s.diagonal, start))
        gain = gap * gap / where(curvature > 0.0, curvature, FLAT)
        store(s.gain, start, gain)
        best = maximum(best, gain)
    return _senior_row_with(s, s.gain, largest(best), False)  # A barred row gains 0.


@inline
def _set_weight(s: Active, whole: Solver, row: int, weight: float, cost: float) -> None:
    change = (abs(weight) >= cost) - (abs(s.weight[row]) >= cost)
    s.weight[row] = weight
    _set_bars(s, row, cost)
    if change:
        amount = change * s.sign[row] * cost
        similarity, capped = (
            whole.kernel[_line(whole.kernel, whole.order[int(s.seniority[row]) >> _ROW_BITS])],
            whole.capped,
        )
        for start in range(0, len(capped), WIDTH):
            store(capped, start, load(capped, start) + amount * load(similarity, start))


@inline
def _step(s: Active, whole: Solver, i: int, j: int, cost: float) -> tuple[float, float]:
    """Move weight from row j to row i, as far as pays and the bounds allow. Give `_extremes`."""
    curvature = s.diagonal[i] + s.diagonal[j] - 2.0 * s.kernel[_line(s.kernel, i)][j]
    amount = (s.pull[i] - s.pull[j]) / (curvature if curvature > 0 else FLAT)
    ceiling, floor = _bounds(s.sign[i], cost)[1], _bounds(s.sign[j], cost)[0]
    both, risen, fallen = s.weight[i] + s.weight[j], s.weight[i] + amount, s.weight[j] - amount
    if both > ceiling + floor:
        if risen > ceiling:
            risen, fallen = ceiling, both - ceiling
    elif fallen < floor:
        risen, fallen = both - floor, floor
    rise, fall, from_i, from_j = (
        risen - s.weight[i],
        fallen - s.weight[j],
        s.kernel[_line(s.kernel, i)],
        s.kernel[_line(s.kernel, j)],
    )
    _set_weight(s, whole, i, risen, cost)
    _set_weight(s, whole, j, fallen, cost)
    top, bottom = spread(-np.inf), spread(-np.inf)
    for start in range(0, len(s.pull), WIDTH):
        pull = load(s.pull, start) - (load(from_i, start) * rise + load(from_j, start) * fall)
        store(s.pull, start, pull)
        top = maximum(top, load(s.rise_bar, start) + pull)
        bottom = maximum(bottom, load(s.fall_bar, start) - pull)
    return largest(top), -largest(bottom)


@helper
def _take_steps(s: Active, whole: Solver, most: int, cost: float) -> int:
    """Return how many were taken before the gap closed."""
    top, bottom = _extremes(s)
    for count in range(most):
        if not top - bottom >= GAP:
            return count
        i = _senior_row_with(s, s.pull, top, True)
        top, bottom = _step(s, whole, i, _best_partner(s, i, top), cost)
    return most


@inline
def _pack(s: Solver, n_active: int) -> Active:
    rows, room = s.order[:n_active], s.packed
    width = -(-n_active // WIDTH) * WIDTH
    a = Active(
        s.packed_kernel, room[0, :width], room[1, :width], room[2, :width], room[3, :width],
        room[4, :width], room[5, :width], room[6, :width], room[7, :width],
    )  # fmt: skip
    for place in range(n_active, width):
        a.rise_bar[place] = a.fall_bar[place] = -np.inf
    for place in range(n_active):
        row = rows[place]
        a.diagonal[place], a.sign[place], a.weight[place] = (
            s.diagonal[row],
            s.sign[row],
            s.weight[row],
        )
        a.pull[place], a.seniority[place] = s.pull[row], (place << _ROW_BITS) + place
        _set_bars_as(a, place, s, row)
        line, source = a.kernel[place], s.kernel[_line(s.kernel, row)]
        for other in range(n_active):
            line[other] = source[rows[other]]
    return a


@inline
def _set_bars_as(s: Solver | Active, row: int, other: Solver | Active, other_row: int) -> None:
    s.rise_bar[row], s.fall_bar[row] = other.rise_bar[other_row], other.fall_bar[other_row]


@helper
def _advance(s: Solver, n_active: int, size: int, most: int, cost: float) -> int:
    """Packing pays sooner once rows have been shrunk, since the run is then a long one."""
    if most == 1 or n_active >= (len(s.packed_kernel) if n_active < size else len(s.pull) // 2):
        vectors = s.diagonal, s.sign, s.weight, s.pull, s.rise_bar, s.fall_bar, s.gain, s.seniority
        return _take_steps(Active(s.kernel, *vectors), s, most, cost)
    packed = _pack(s, n_active)
    count = _take_steps(packed, s, most, cost)
    for place in range(n_active):
        row = s.order[place]
        s.weight[row], s.pull[row] = packed.weight[place], packed.pull[place]
        _set_bars_as(s, row, packed, place)
    return count


@inline
def _is_free(s: Solver, row: int) -> bool:
    return bool(s.rise_bar[row] == 0 and s.fall_bar[row] == 0)


@helper
def _unshrink(s: Solver, n_active: int, size: int, cost: float) -> None:
    """Bring the shrunk rows back, with their pulls computed afresh."""
    if n_active == size:
        return
    fresh = s.gain
    for start in range(0, len(fresh), WIDTH):
        store(fresh, start, load(s.aim, start) - load(s.capped, start))
    for free in s.order[:n_active]:
        if _is_free(s, free):
            weight, similarity = s.weight[free], s.kernel[_line(s.kernel, free)]
            for start in range(0, len(fresh), WIDTH):
                store(fresh, start, load(fresh, start) - weight * load(similarity, start))
    for row in s.order[n_active:size]:
        s.pull[row] = fresh[row]
        _set_bars(s, row, cost)


@inline
def _is_settled(s: Solver, row: int, top: float, bottom: float) -> bool:
    """Whether a row is at a bound and pulled firmly against it."""
    if s.rise_bar[row] < 0:
        return bool(s.pull[row] > top)
    return bool(s.fall_bar[row] < 0 and s.pull[row] < bottom)


@helper
def _shrink(s: Solver, n_active: int, top: float, bottom: float) -> int:
    """Swap settled rows to the end of the order and bar them. Return how many stay active."""
    before, place = n_active, 0
    while place < n_active:
        row = s.order[place]
        if _is_settled(s, row, top, bottom):
            n_active -= 1
            while n_active > place and _is_settled(s, s.order[n_active], top, bottom):
                n_active -= 1
            _place(s, place, s.order[n_active])
            _place(s, n_active, row)
        place += 1
    for row in s.order[n_active:before]:
        s.rise_bar[row] = s.fall_bar[row] = -np.inf
    return n_active


@helper
def _offset(s: Solver, size: int, top: float, bottom: float) -> float:
    n_free, pulls = 0, 0.0
    for row in s.order[:size]:
        if _is_free(s, row):
            n_free, pulls = n_free + 1, pulls + s.pull[row]
    return pulls / n_free if n_free else (top + bottom) / 2


@helper
def _start(s: Solver, size: int, cost: float) -> None:
    for row in range(len(s.pull)):
        s.weight[row], s.capped[row], s.pull[row] = 0.0, 0.0, s.aim[row]
        s.rise_bar[row] = s.fall_bar[row] = -np.inf
    for place in range(size):
        _place(s, place, s.order[place])
        _set_bars(s, s.order[place], cost)


@helper
def solve(s: Solver, size: int, cost: float) -> float:
    """Find the weights of the rows `order[:size]`, and return the decision function's offset."""
    _start(s, size, cost)
    n_active, period, was_unshrunk = size, min(size, 1000), False
    countdown, n_steps, top, bottom = period, 0, 0.0, 0.0
    while n_steps < MAX_STEPS:
        count = _advance(s, n_active, size, countdown, cost)
        countdown, n_steps = countdown - count, n_steps + count
        top, bottom = _extremes(s)
        if countdown == 0:
            if not was_unshrunk and top - bottom <= 10 * GAP:
                _unshrink(s, n_active, size, cost)
                n_active, was_unshrunk = size, True
            n_active, countdown = _shrink(s, n_active, top, bottom), period
            top, bottom = _extremes(s)
        if not top - bottom >= GAP:
            _unshrink(s, n_active, size, cost)
            n_active, countdown = size, 1
            top, bottom = _extremes(s)
            if not top - bottom >= GAP:
                break
    return _offset(s, size, top, bottom)
