"""R's `sort.int(method = "quick")`: Singleton's quicksort (CACM algorithm 347, 1969).

It is not stable, and the order in which it leaves equal values changes a forest's sums.
"""

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline

STACK_SIZE = 64


@inline
def swap(values: Floats, order: Ints, i: int, j: int) -> None:
    values[i], values[j] = values[j], values[i]
    order[i], order[j] = order[j], order[i]


@helper
def _partition(
    values: Floats, order: Ints, first: int, last: int, fraction: float
) -> tuple[int, int]:
    """Split a range around a median of three; return the lower end and the upper start."""
    slot = first + int((last - first) * fraction)
    if values[first] > values[slot]:
        swap(values, order, first, slot)
    if values[last] < values[slot]:
        swap(values, order, last, slot)
        if values[first] > values[slot]:
            swap(values, order, first, slot)
    pivot, left, right = values[slot], first, last
    while True:
        right -= 1
        while values[right] > pivot:
            right -= 1
        left += 1
        while values[left] < pivot:
            left += 1
        if left > right:
            return right, left
        swap(values, order, left, right)


@helper
def insertion_sort(values: Floats, order: Ints, first: int, last: int) -> None:
    for entering in range(first + 1, last + 1):
        place = entering
        while place > first and values[place - 1] > values[place]:
            swap(values, order, place - 1, place)
            place -= 1


@helper
def quicksort(values: Floats, order: Ints, stack: Ints) -> None:
    """Sort `values` in place, and fill `order` with where each one came from."""
    for i in range(len(values)):
        order[i] = i
    first, last, depth, fraction, opening = 0, len(values) - 1, 0, 0.375, True
    while True:
        is_long = last - first > 10
        if is_long or (first == 0 and last > 0):
            if opening or not is_long:
                fraction += 0.0390625 if fraction < 0.5898437 else -0.21875
            opening = False
            lower_end, upper_start = _partition(values, order, first, last, fraction)
            if lower_end - first <= last - upper_start:
                stack[depth], stack[depth + 1], last = upper_start, last, lower_end
            else:
                stack[depth], stack[depth + 1], first = first, lower_end, upper_start
            depth += 2
        else:
            insertion_sort(values, order, first, last)
            if depth == 0:
                return
            depth -= 2
            first, last = stack[depth], stack[depth + 1]
