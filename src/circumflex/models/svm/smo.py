"""Sequential minimal optimisation with second-order working set selection (Fan, Chen and Lin 2005).

kernlab stops at a tolerance of 0.001, well short of the optimum, so its numbers are reached only by
keeping its habits: a kernel rounded to single precision, ties won by the later row, and shrinking
at the same steps.

A problem is a list of rows of the fold's kernel. A row that is not in the problem, or is shrunk, is
masked so that it cannot be selected. So the inner fits share the fold's matrix. Once many rows are
masked, steps are taken on a packed copy of the rest.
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

TOLERANCE = 1e-3
LEAST_CURVATURE = 1e-12
MAX_STEPS = 10_000_000
MOST_PACKED = 4096  # Copying more rows would cost more than it saves.
_ROW_BITS = 24


class Solver(NamedTuple):
    kernel: Singles
    diagonal: Floats
    sign: Floats
    """-1 for the first class and +1 for the second."""
    target: Floats
    """The sign in a classification, and in a regression the outcome less or plus epsilon."""
    weight: Floats
    """The multiplier times the sign."""
    residual: Floats
    """The target minus the weighted kernel sum: the dual objective's slope in the row's weight."""
    bounded_sum: Floats
    """The part of that sum that comes from multipliers at their bound C."""
    rise_mask: Floats
    """0 where the weight may rise, and minus infinity where not."""
    fall_mask: Floats
    gain: Floats
    tie_rank: Floats
    """A row's place in `order` in the high bits, and its number in the low ones.

    The later place wins a tie.
    """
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
    residual: Floats
    rise_mask: Floats
    fall_mask: Floats
    gain: Floats
    tie_rank: Floats


def solver_for(n_rows: int, matrix: Singles | None = None) -> Solver:
    """`matrix` is room for the kernel, if the caller has some."""
    diagonal, sign, *vectors = aligned_zeros(9, n_rows)
    if matrix is None:
        matrix = aligned_zeros(n_rows, n_rows, dtype=np.float32)
    most = min(len(sign) * 3 // 4, MOST_PACKED)
    room = aligned_zeros(8, most), aligned_zeros(most, most, dtype=np.float32)
    return Solver._make(
        [matrix, diagonal, sign, sign, *vectors, np.zeros(n_rows, np.uint32), *room]
    )


@inline
def _kernel_row(kernel: Singles, row: int) -> Any:
    """A row's second copy, in a regression, shares the kernel's row with its first."""
    return np.uint32(row - len(kernel) if row >= len(kernel) else row)


@inline
def _bounds(sign: float, cost: float) -> tuple[float, float]:
    return min(sign * cost, 0.0), max(sign * cost, 0.0)


@inline
def _set_masks(solver: Solver | Active, row: int, cost: float) -> None:
    low, high = _bounds(solver.sign[row], cost)
    solver.rise_mask[row] = 0.0 if solver.weight[row] < high else -np.inf
    solver.fall_mask[row] = 0.0 if solver.weight[row] > low else -np.inf


@inline
def _place(solver: Solver, place: int, row: int) -> None:
    solver.order[place], solver.tie_rank[row] = row, (place << _ROW_BITS) + row


@inline
def _extremes(solver: Solver | Active) -> tuple[float, float]:
    """The largest residual among rows that may rise, and the smallest among those that may fall."""
    top, bottom = spread(-np.inf), spread(-np.inf)
    for start in range(0, len(solver.residual), WIDTH):
        residual = load(solver.residual, start)
        top = maximum(top, load(solver.rise_mask, start) + residual)
        bottom = maximum(bottom, load(solver.fall_mask, start) - residual)
    return largest(top), -largest(bottom)


@inline
def _last_row_with(solver: Active, values: Floats, wanted: float, must_rise: bool) -> Any:
    last = spread(0.0)
    for start in range(0, len(values), WIDTH):
        found = load(values, start)
        matches = (found + load(solver.rise_mask, start) if must_rise else found) == wanted
        last = maximum(last, where(matches, load(solver.tie_rank, start), 0.0))
    return np.uint32(int(largest(last)) & ((1 << _ROW_BITS) - 1))


@inline
def _select_second(solver: Active, i: int, top: float) -> Any:
    best, similarity, own = (
        spread(0.0),
        solver.kernel[_kernel_row(solver.kernel, i)],
        solver.diagonal[i],
    )
    for start in range(0, len(solver.residual), WIDTH):
        gap = maximum(top - load(solver.residual, start) + load(solver.fall_mask, start), 0.0)
        curvature = multiply_add(-2.0, load(similarity, start), own + load(solver.diagonal, start))
        gain = gap * gap / where(curvature > 0.0, curvature, LEAST_CURVATURE)
        store(solver.gain, start, gain)
        best = maximum(best, gain)
    return _last_row_with(solver, solver.gain, largest(best), False)  # A masked row gains 0.


@inline
def _set_weight(solver: Active, whole: Solver, row: int, weight: float, cost: float) -> None:
    change = (abs(weight) >= cost) - (abs(solver.weight[row]) >= cost)
    solver.weight[row] = weight
    _set_masks(solver, row, cost)
    if change:
        amount = change * solver.sign[row] * cost
        in_whole = whole.order[int(solver.tie_rank[row]) >> _ROW_BITS]
        similarity = whole.kernel[_kernel_row(whole.kernel, in_whole)]
        bounded_sum = whole.bounded_sum
        for start in range(0, len(bounded_sum), WIDTH):
            store(bounded_sum, start, load(bounded_sum, start) + amount * load(similarity, start))


@inline
def _step(solver: Active, whole: Solver, i: int, j: int, cost: float) -> tuple[float, float]:
    """Move weight from row j to row i, as far as pays and the bounds allow. Give `_extremes`."""
    curvature = (
        solver.diagonal[i]
        + solver.diagonal[j]
        - 2.0 * solver.kernel[_kernel_row(solver.kernel, i)][j]
    )
    amount = (solver.residual[i] - solver.residual[j]) / (
        curvature if curvature > 0 else LEAST_CURVATURE
    )
    ceiling, floor = _bounds(solver.sign[i], cost)[1], _bounds(solver.sign[j], cost)[0]
    both, risen, fallen = (
        solver.weight[i] + solver.weight[j],
        solver.weight[i] + amount,
        solver.weight[j] - amount,
    )
    if both > ceiling + floor:
        if risen > ceiling:
            risen, fallen = ceiling, both - ceiling
    elif fallen < floor:
        risen, fallen = both - floor, floor
    rise, fall = risen - solver.weight[i], fallen - solver.weight[j]
    from_i = solver.kernel[_kernel_row(solver.kernel, i)]
    from_j = solver.kernel[_kernel_row(solver.kernel, j)]
    _set_weight(solver, whole, i, risen, cost)
    _set_weight(solver, whole, j, fallen, cost)
    top, bottom = spread(-np.inf), spread(-np.inf)
    for start in range(0, len(solver.residual), WIDTH):
        residual = load(solver.residual, start) - (
            load(from_i, start) * rise + load(from_j, start) * fall
        )
        store(solver.residual, start, residual)
        top = maximum(top, load(solver.rise_mask, start) + residual)
        bottom = maximum(bottom, load(solver.fall_mask, start) - residual)
    return largest(top), -largest(bottom)


@helper
def _take_steps(solver: Active, whole: Solver, most: int, cost: float) -> int:
    """Return how many were taken before the gap closed."""
    top, bottom = _extremes(solver)
    for count in range(most):
        if not top - bottom >= TOLERANCE:
            return count
        i = _last_row_with(solver, solver.residual, top, True)
        top, bottom = _step(solver, whole, i, _select_second(solver, i, top), cost)
    return most


@inline
def _pack(solver: Solver, n_active: int) -> Active:
    rows, room = solver.order[:n_active], solver.packed
    width = -(-n_active // WIDTH) * WIDTH
    active = Active(
        solver.packed_kernel, room[0, :width], room[1, :width], room[2, :width], room[3, :width],
        room[4, :width], room[5, :width], room[6, :width], room[7, :width],
    )  # fmt: skip
    for place in range(n_active, width):
        active.rise_mask[place] = active.fall_mask[place] = -np.inf
    for place in range(n_active):
        row = rows[place]
        active.diagonal[place], active.sign[place] = solver.diagonal[row], solver.sign[row]
        active.weight[place] = solver.weight[row]
        active.residual[place], active.tie_rank[place] = (
            solver.residual[row],
            (place << _ROW_BITS) + place,
        )
        _copy_masks(active, place, solver, row)
        line, source = active.kernel[place], solver.kernel[_kernel_row(solver.kernel, row)]
        for other in range(n_active):
            line[other] = source[rows[other]]
    return active


@inline
def _copy_masks(solver: Solver | Active, row: int, other: Solver | Active, other_row: int) -> None:
    solver.rise_mask[row], solver.fall_mask[row] = (
        other.rise_mask[other_row],
        other.fall_mask[other_row],
    )


@helper
def _advance(solver: Solver, n_active: int, size: int, most: int, cost: float) -> int:
    """Packing pays sooner once rows have been shrunk, since the run is then a long one."""
    pack_below = len(solver.packed_kernel)
    if n_active == size:
        pack_below = min(pack_below, len(solver.residual) // 2)
    if most == 1 or n_active >= pack_below:
        vectors = (
            solver.diagonal,
            solver.sign,
            solver.weight,
            solver.residual,
            solver.rise_mask,
            solver.fall_mask,
            solver.gain,
            solver.tie_rank,
        )
        return _take_steps(Active(solver.kernel, *vectors), solver, most, cost)
    packed = _pack(solver, n_active)
    count = _take_steps(packed, solver, most, cost)
    for place in range(n_active):
        row = solver.order[place]
        solver.weight[row], solver.residual[row] = packed.weight[place], packed.residual[place]
        _copy_masks(solver, row, packed, place)
    return count


@inline
def _is_free(solver: Solver, row: int) -> bool:
    return bool(solver.rise_mask[row] == 0 and solver.fall_mask[row] == 0)


@helper
def _unshrink(solver: Solver, n_active: int, size: int, cost: float) -> None:
    """Bring the shrunk rows back, with their residuals computed afresh."""
    if n_active == size:
        return
    fresh = solver.gain
    for start in range(0, len(fresh), WIDTH):
        store(fresh, start, load(solver.target, start) - load(solver.bounded_sum, start))
    for free in solver.order[:n_active]:
        if _is_free(solver, free):
            weight, similarity = (
                solver.weight[free],
                solver.kernel[_kernel_row(solver.kernel, free)],
            )
            for start in range(0, len(fresh), WIDTH):
                store(fresh, start, load(fresh, start) - weight * load(similarity, start))
    for row in solver.order[n_active:size]:
        solver.residual[row] = fresh[row]
        _set_masks(solver, row, cost)


@inline
def _can_shrink(solver: Solver, row: int, top: float, bottom: float) -> bool:
    """Whether a row is at a bound, with a residual that will keep it there."""
    if solver.rise_mask[row] < 0:
        return bool(solver.residual[row] > top)
    return bool(solver.fall_mask[row] < 0 and solver.residual[row] < bottom)


@helper
def _shrink(solver: Solver, n_active: int, top: float, bottom: float) -> int:
    """Swap the rows that can be shrunk to the end of the order, mask them, and count the others."""
    before, place = n_active, 0
    while place < n_active:
        row = solver.order[place]
        if _can_shrink(solver, row, top, bottom):
            n_active -= 1
            while n_active > place and _can_shrink(solver, solver.order[n_active], top, bottom):
                n_active -= 1
            _place(solver, place, solver.order[n_active])
            _place(solver, n_active, row)
        place += 1
    for row in solver.order[n_active:before]:
        solver.rise_mask[row] = solver.fall_mask[row] = -np.inf
    return n_active


@helper
def _offset(solver: Solver, size: int, top: float, bottom: float) -> float:
    n_free, residuals = 0, 0.0
    for row in solver.order[:size]:
        if _is_free(solver, row):
            n_free, residuals = n_free + 1, residuals + solver.residual[row]
    return residuals / n_free if n_free else (top + bottom) / 2


@helper
def _start(solver: Solver, size: int, cost: float) -> None:
    for row in range(len(solver.residual)):
        solver.weight[row], solver.bounded_sum[row], solver.residual[row] = (
            0.0,
            0.0,
            solver.target[row],
        )
        solver.rise_mask[row] = solver.fall_mask[row] = -np.inf
    for place in range(size):
        _place(solver, place, solver.order[place])
        _set_masks(solver, solver.order[place], cost)


@helper
def solve(solver: Solver, size: int, cost: float) -> float:
    """Find the weights of the rows `order[:size]`, and return the decision function's offset."""
    _start(solver, size, cost)
    n_active, period, was_unshrunk = size, min(size, 1000), False
    countdown, n_steps, top, bottom = period, 0, 0.0, 0.0
    while n_steps < MAX_STEPS:
        count = _advance(solver, n_active, size, countdown, cost)
        countdown, n_steps = countdown - count, n_steps + count
        top, bottom = _extremes(solver)
        if countdown == 0:
            if not was_unshrunk and top - bottom <= 10 * TOLERANCE:
                _unshrink(solver, n_active, size, cost)
                n_active, was_unshrunk = size, True
            n_active, countdown = _shrink(solver, n_active, top, bottom), period
            top, bottom = _extremes(solver)
        if not top - bottom >= TOLERANCE:
            _unshrink(solver, n_active, size, cost)
            n_active, countdown = size, 1
            top, bottom = _extremes(solver)
            if not top - bottom >= TOLERANCE:
                break
    return _offset(solver, size, top, bottom)
